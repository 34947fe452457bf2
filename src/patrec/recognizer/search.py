"""Cross-validate the methods, choose among them, and fit the choice on all rows.

Effort depends on the size of the data alone. Up to `_ROWS_AT_ONCE` rows, one cross-validation tries
every setting. With more, it runs on a sample, and a second one tries just the chosen settings at
full size, because calibration and accuracy depend on how many rows a model has seen.

Under Dask's joblib backend the workers do the training. All choices are made here, from the same
numbers, so the model is the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.decide import Calibration
from patrec.decide.rule import ACCEPTED
from patrec.evaluate.splits import Split, stratified_folds
from patrec.kernels.crew import Crew
from patrec.recognizer.choosing import Choice, Chooser, HeldOut
from patrec.recognizer.ensemble import Ensemble, Training
from patrec.recognizer.lessons import ALL_FOLDS, Lesson, Lessons, batches
from patrec.recognizer.methods import Method, Setting
from patrec.recognizer.prototypes import are_prototypes
from patrec.stats.sampling import rows_by_class, sample_rows

__all__ = ["ALL_FOLDS", "Search", "Trial"]

_ROWS_AT_ONCE = 8000
_CELLS_AT_ONCE = 2_000_000
_MOST_TESTED = 30_000
_MOST_SCORES = 3_000_000  # held-out rows × classes


@dataclass(frozen=True)
class Trial:
    """Estimates for rows that had no part in any choice made for them."""

    rows: IntArray
    posteriors: FloatArray
    typicalities: FloatArray
    final_posteriors: FloatArray  # under the choice that is kept, which these rows helped to make
    statuses: Array | None = None  # where a member rejects by itself
    others: "Trial | None" = None  # held out too, but they helped to choose or are no fair sample
    alone: Sequence[float] = ()  # the accuracy of each of the search's methods by itself

    def only(self, places: BoolArray | IntArray) -> "Trial":
        statuses = None if self.statuses is None else self.statuses[places]
        return Trial(
            self.rows[places],
            self.posteriors[places],
            self.typicalities[places],
            self.final_posteriors[places],
            statuses,
            alone=self.alone,
        )


@dataclass(frozen=True)
class Search:
    X: FloatArray
    labels: IntArray
    n_classes: int
    split: Split
    methods: Sequence[Method]
    seed: int
    n_jobs: int | None
    report: Callable[[str, float], None]  # the stage, and the share of it that is done
    # Where the features themselves were chosen or learned: as they are without a fold's labels.
    X_without: Callable[[int], FloatArray] | None = None
    tested: IntArray | None = None  # rows of each class to hold out at least, if there are so many

    @property
    def has_prototypes(self) -> bool:
        """Whether a method that counts bits has too few patterns to be calibrated on."""
        counts_bits = any(each.space == "bits" for each in self.methods)
        return counts_bits and are_prototypes(np.c_[self.X, self.labels], self.n_classes)

    def run(self) -> tuple[Ensemble, Trial]:
        everything, crew = np.arange(len(self.X)), Crew(self)
        if len(self.X) <= (at_once := self._rows_at_once):
            grids, unspoilt = [each.settings for each in self.methods], np.ones(len(self.X), bool)
            sole = grids[0] if [*map(len, grids)] == [1] else None
            chooser = self._cross_validate(crew, "Searching", everything, everything, sole)
        else:
            settings, unspoilt = self._search_sample(crew, at_once * 3 // 4)
            grids = [[setting] for setting in settings]
            fair = self._tested()
            chooser = self._cross_validate(
                crew, "Validating", everything, fair, settings, self._more(fair)
            )
        held, ensemble = chooser.held, self._fit(crew, choice := chooser.choose(), grids)
        estimates = *chooser.nested_estimates(self.n_jobs), chooser.posteriors(choice)
        trial = Trial(held.rows, *estimates, self._statuses(ensemble, held))
        counted = unspoilt[held.rows] & held.taught
        others = trial.only(~counted & (held.taught | held.extra))
        alone = chooser.nested_hits()[:, counted].mean(axis=1).tolist() if counted.any() else []
        return ensemble, replace(trial.only(counted), others=others, alone=alone)

    def __getstate__(self) -> dict[str, Any]:
        """For the workers: no progress bar, and each fold's features ready made."""
        folds = np.unique(self.split.folds[self.split.tested]).tolist()
        ready = self.X_without and {fold: self.X_without(fold) for fold in folds}.__getitem__
        return vars(self) | {"report": None, "X_without": ready}

    @property
    def _rows_at_once(self) -> int:
        return min(_ROWS_AT_ONCE, max(2000, _CELLS_AT_ONCE // int(self.X.shape[1])))

    @property
    def _most_tested(self) -> int:
        return min(_MOST_TESTED, _MOST_SCORES // self.n_classes, 4_000_000 // int(self.X.shape[1]))

    def samples(self, fold: int) -> Array:
        """As a model that lacks the fold sees them."""
        return self.X_without(fold) if self.X_without else self.X

    def training(self, X: Array, rows: IntArray) -> Any:
        """A `Training`, or its like for another kind of samples."""
        return Training.of(X, self.labels, rows, self.seed, self.n_jobs)

    def views(self, training: Any, samples: Array) -> Any:
        return training.spaces.views(samples, self.n_jobs)

    def _fit(
        self, crew: "Crew[Search]", choice: Choice, grids: Sequence[Sequence[Setting]]
    ) -> Ensemble:
        blend, weights, wanted = choice.calibration, [], list[Lesson]()
        for place, (method, pick) in enumerate(zip(self.methods, choice.picks, strict=True)):
            if blend.weights[place] == 0 and (blend.weights.any() or wanted):
                continue
            wanted += [Lesson(ALL_FOLDS, method, grids[place][each]) for each in pick.settings]
            weights += list(blend.weights[place] * pick.factors)
        task, report = (
            Lessons(np.arange(len(self.X)), np.arange(0)).fitted,
            partial(self.report, "Fitting"),
        )
        *members, bare = crew.map(task, [*wanted, Lesson(ALL_FOLDS)], 1, report)
        blend = Calibration(np.array(weights), blend.bias)
        if self.has_prototypes:
            blend = Calibration(np.ones(len(members)), np.zeros(self.n_classes))
        ensemble: Ensemble = replace(
            bare, members=members, calibration=blend, typicality=choice.typicality
        )
        return ensemble

    def _search_sample(self, crew: "Crew[Search]", size: int) -> tuple[list[Setting], BoolArray]:
        """Settings chosen on a sample of half the rows, and the other half."""
        unspoilt = stratified_folds(self.labels, 2, self.seed + 1) == 1
        if all(len(method.settings) == 1 for method in self.methods):
            return [method.settings[0] for method in self.methods], np.ones_like(unspoilt)
        half = np.flatnonzero(~unspoilt)
        rows = half[sample_rows(self.labels[half], size, self.seed)]
        if len(np.unique(self.split.folds[rows])) <= self.split.folds.max():  # a fold is tiny
            rows = np.union1d(rows, np.unique(self.split.folds, return_index=True)[1])
        picks = self._cross_validate(crew, "Searching", rows, rows, None).choose().picks
        chosen = zip(self.methods, picks, strict=True)
        return [method.settings[pick.settings[0]] for method, pick in chosen], unspoilt

    def _tested(self) -> IntArray:
        """Rows to validate on: a plain random sample, so that the classes keep their shares."""
        most = self._most_tested
        rows = np.random.default_rng(self.seed).permutation(len(self.X))
        if self.split.kind == "stratified":  # folds are then all alike, and two can be enough
            rows = rows[self.split.folds[rows] < max(2, 5 * most // len(rows))]
        return np.sort(rows[: max(most, 1000)])

    def _more(self, fair: IntArray) -> IntArray | None:
        """Further rows, of the classes that the sample has too few of."""
        if self.tested is None:
            return None
        lacking = self.tested - np.bincount(self.labels[fair], minlength=self.n_classes)
        rows = np.random.default_rng(self.seed).permutation(np.delete(np.arange(len(self.X)), fair))
        places = zip(rows_by_class(self.labels[rows], self.n_classes), lacking.clip(0), strict=True)
        return np.concatenate([rows[each[:most]] for each, most in places])

    def _statuses(self, ensemble: Ensemble, held: HeldOut) -> Array | None:
        """What the members that reject by themselves say of the held-out rows."""
        if not ensemble.rejecting:
            return None
        if held.statuses is not None:
            return held.statuses
        methods = {method.name: method for method in self.methods}
        statuses = np.full(len(held.rows), ACCEPTED, object)
        for fold in np.unique(held.folds).tolist():
            X, here = self.samples(fold), held.folds == fold
            training = self.training(X, np.flatnonzero(self.split.training(fold)))
            if len(training.classes) > 1:
                members = [
                    training.member(methods[each.name], each.setting) for each in ensemble.rejecting
                ]
                fitted = training.ensemble(members, ensemble.calibration, ensemble.typicality)
                statuses[here] = fitted.statuses(X[held.rows[here]], self.n_jobs)
        return statuses

    def _cross_validate(
        self,
        crew: "Crew[Search]",
        stage: str,
        rows: IntArray,
        tested: IntArray,
        settings: Sequence[Setting] | None,
        more: IntArray | None = None,
    ) -> Chooser:
        """Train on `rows` and score `tested`, fold by fold, with every setting or the one given.

        `more` rows are scored too, and have no say in any choice.
        """
        fair, tested = tested, tested if more is None else np.union1d(tested, more)
        tested = tested[self.split.tested[tested]]
        folds = self.split.folds[tested]
        counts = [len(method.settings) if settings is None else 1 for method in self.methods]
        scores = [np.zeros((count, len(tested), self.n_classes), np.float32) for count in counts]
        strangeness, taught = np.empty(len(tested)), np.empty(len(tested), bool)
        workers = crew.size
        parts = [
            (place, part, None if settings is None else settings[place])
            for place, method in enumerate(self.methods)
            for part in (method.parts if settings is None and workers else [method])
        ]
        occurring = np.unique(folds).tolist()
        lessons = [
            [Lesson(fold), *(Lesson(fold, method, setting) for _, method, setting in parts)]
            for fold in occurring
        ]
        task, report = Lessons(rows, tested).held_out, partial(self.report, stage)
        found = [*chain(*crew.map(task, batches(lessons, workers), 1, report))]
        statuses, has_statuses = np.full(len(tested), ACCEPTED, object), False
        for fold in occurring:
            here = folds == fold
            strangeness[here], taught[here] = found.pop(0)
            for place, own in groupby(parts, key=lambda part: part[0]):
                scored = [found.pop(0) for _ in own]
                scores[place][:, here] = np.concatenate([each.scores for each in scored])
                if scored[0].statuses is not None:
                    statuses[here], has_statuses = scored[0].statuses, True
        shuffled = self.split.kind == "stratified"
        extra = taught & ~np.isin(tested, fair)
        held_out = HeldOut(
            tested,
            self.labels[tested],
            folds,
            shuffled,
            taught & ~extra,
            scores,
            strangeness,
            extra,
            statuses if has_statuses else None,
        )
        averaged = [each.most_averaged for each in self.methods]
        keeps_order = any(each.keeps_order for each in self.methods)
        return Chooser(held_out, self.n_classes, averaged, keeps_order)
