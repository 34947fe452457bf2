"""How a model was validated, and what that showed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from patrec.arrays import BoolArray, IntArray
from patrec.classify import ExtraTrees
from patrec.data.source import listed
from patrec.decide import DecisionRule
from patrec.evaluate import Scores, score_decisions, share_interval
from patrec.evaluate.intervals import counted_interval, cross_validated_interval
from patrec.evaluate.splits import Split
from patrec.recognizer.held_out import HeldOutAnswers
from patrec.recognizer.learning import Job, Learned
from patrec.recognizer.material import Material
from patrec.recognizer.search import Search, Trial


@dataclass(frozen=True)
class Validation:
    """How a model was validated. `scores` is None if no class had enough samples.

    `scores_without` are those of the same training without the `suspects`: columns that may give
    the label away. `shuffled_accuracy` is what a quick classifier would claim on shuffled rows,
    where these are not independent. `candidates` has, for each method that was tried, its `method`,
    its held-out `accuracy` by itself and whether it was `kept`.
    """

    kind: str  # "stratified", "groups", "blocks", "time", "recalibration" or "written"
    folds: int
    reason: str
    training_rows: int
    scores: Scores | None
    suspects: Sequence[str] = ()
    scores_without: Scores | None = None
    shuffled_accuracy: float | None = None
    candidates: Sequence[dict[str, Any]] = ()

    @classmethod
    def of(
        cls,
        job: Job,
        learned: Learned,
        rule: DecisionRule,
        material: Material,
        answers: HeldOutAnswers | None,
    ) -> Self:
        search, found, ambient = learned.search, material.found, material.ambient
        split, scores = search.split, _scores(learned, rule, answers)
        folds = len(np.unique(split.folds[split.tested]))
        validation = cls(split.kind, folds, split.reason, len(job.labels), scores)
        if scores is None or scores.accuracy is None or search.n_classes == 1:
            return validation
        kept = {each.name for each in learned.ensemble.members}
        candidates = [
            {"method": each.name, "accuracy": accuracy, "kept": each.name in kept}
            for each, accuracy in zip(search.methods, learned.trial.alone, strict=True)
        ]
        validation = replace(validation, candidates=candidates)
        others = ~found.columns.features_of(found.suspects) | ambient
        if not others.all() and (others & ~ambient).any():
            learned = job.learn(found.features[:, others], ambient[others])
            answers = HeldOutAnswers.of(learned, rule, material.places)
            search, scores = learned.search, _scores(learned, rule, answers) or scores
            validation = replace(validation, suspects=found.suspects, scores_without=scores)
        if split.kind != "stratified" and len(search.X) >= 100:
            hits = _shuffled_hits(search)
            if share_interval(hits)[0] > (scores.accuracy or 0) + 0.02:
                validation = replace(validation, shuffled_accuracy=float(hits.mean()))
        return validation

    def __str__(self) -> str:
        if self.kind == "recalibration":
            return f"recalibrated {self.reason}"
        if self.kind == "written":
            return self.reason
        text = f"{self.folds}-fold cross-validation ({self.kind}): {self.reason}"
        if self.shuffled_accuracy is None:
            return text
        return (
            f"{text}. Shuffled rows would give about {self.shuffled_accuracy:.0%}, which new data "
            "would not reach: each test row would have close relatives among the training rows"
        )

    def lines_without(self) -> list[tuple[str, str]]:
        facts = self.facts_without()
        if facts is None:
            return []
        low, high = facts["accuracy_interval"]
        figures = f"{facts['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})"
        return [("", f"{figures} without {listed(self.suspects)}, which may give the label away")]

    def facts_without(self) -> dict[str, Any] | None:
        if (scores := self.scores_without) is None:
            return None
        return {
            "columns": list(self.suspects),
            "accuracy": scores.accuracy,
            "accuracy_interval": scores.accuracy_interval,
        }


def _scores(learned: Learned, rule: DecisionRule, answers: HeldOutAnswers | None) -> Scores | None:
    if answers is None:
        return None
    truth, units = rule.classes[answers.labels], learned.search.split.units[learned.trial.rows]
    scores = score_decisions(answers.decisions, truth, rule, units, answers.posteriors)
    hits = answers.decisions["best"].to_numpy() == truth
    interval = cross_validated_interval(hits, units, answers.labels)
    return replace(scores, accuracy_interval=interval)


def _shuffled_hits(search: Search) -> BoolArray:
    """Of a small forest, on a random fifth of the rows."""
    most = max(100, min(10_000, 2_000_000 // search.X.shape[1]))
    rows = np.random.default_rng(search.seed).permutation(len(search.X))[:most]
    X, labels, cut = np.nan_to_num(search.X[rows]), search.labels[rows], len(rows) // 5
    trees = ExtraTrees(30, random_state=search.seed, n_jobs=search.n_jobs)
    return np.asarray(trees.fit(X[cut:], labels[cut:]).predict(X[:cut]) == labels[:cut])


def few_groups_note(split: Split, rows: IntArray, hits: BoolArray, by_chance: float) -> str | None:
    """Where the interval reaches down to chance only for want of groups."""
    if split.kind != "groups":
        return None
    units = np.unique(split.units[rows], return_inverse=True)[1]
    sizes = np.bincount(units)
    shares = np.bincount(units, hits) / sizes
    each_is_above = all(
        counted_interval(*group)[0] > by_chance for group in zip(shares, sizes, strict=True)
    )
    if not each_is_above and hits.mean() <= (3 + by_chance) / 4:
        return None
    right = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (shares.min(), shares.max())))
    return (
        f"The held-out groups were {right} right, but so few say little about the next: the "
        f"interval reaches down to chance, {by_chance:.1%}. Collect more groups."
    )


def trial_notes(
    search: Search, trial: Trial, rule: DecisionRule, scores: Scores | None
) -> Iterator[str]:
    """What a single accuracy would hide."""
    if search.has_prototypes:
        yield (
            "With so few patterns a class, the confidences are unchecked. They assume that a tenth "
            "of the bits are wrong."
        )
    elif scores is None and len(rule.classes) > 1:
        yield "Nothing could be held out, so the confidences are unchecked and are kept low."
    if scores is None or scores.accuracy_interval is None:
        return
    labels, split = search.labels, search.split
    classes, truth = rule.classes, labels[trial.rows]
    counts = np.bincount(truth, minlength=len(classes))
    hits = truth == rule.best(trial.posteriors)
    found = np.bincount(truth, hits, len(classes))
    by_chance = counts.max() / len(truth)
    is_comparable = len(classes) > 1 and rule.is_plain and rule.priors is None
    is_unproven = is_comparable and scores.accuracy_interval[0] <= by_chance
    if is_unproven:
        yield few_groups_note(split, trial.rows, hits, by_chance) or (
            "The accuracy is not clearly above chance: always answering "
            f'"{classes[counts.argmax()]}" gets {by_chance:.1%}. Collect more '
            f"{'groups' if split.kind == 'groups' else 'samples'}, or measure something more."
        )
    if len(missed := np.flatnonzero((counts >= 5) & (found < 0.25 * counts))):
        shares = (f'"{classes[at]}" {found[at]:,.0f} of {counts[at]:,}' for at in missed)
        yield (
            f"Seldom recognised in validation: {listed(shares, quote='')}. If these matter, say "
            "what missing them costs with --loss."
        )
    is_past_chance = share_interval(trial.typicalities < rule.unknown_rate)[0] > rule.unknown_rate
    is_many = is_past_chance and scores.unknown > 0.03 + 2 * rule.unknown_rate
    if split.kind != "stratified" and is_many:
        yield (
            f"Some {'periods' if split.kind == 'time' else split.kind} differ much more than "
            f"others, as under drift: {scores.unknown:.0%} of the held-out samples were unknown."
        )
