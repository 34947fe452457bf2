"""A language for each class: inferring them, measuring strings by them, and choosing their kind."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.kernels.pool import blocks, checkpoint, parallel_map
from patrec.stats.sampling import rows_by_class
from patrec.symbolic.syntactic.grammar import EDIT_FIRST, Grammar
from patrec.symbolic.syntactic.inference import infer_by_merging, infer_k_testable
from patrec.symbolic.syntactic.profile import ELASTIC, RIGID, Coded, Profile, alphabet_of

Languages = list[Grammar] | list[Profile]
PROFILES = {"profile": ELASTIC, "rigid-profile": RIGID}
INFERENCES = (*PROFILES, "k-testable", "state-merging")
_FOLDS, _MOST_HELD_OUT, _AT_ONCE = 4, 600, 40
_WORTH_THREADS = 5000  # symbols
# Correcting takes a step for each symbol and production. A trial may take so many, and for each
# training symbol about as many as a profile needs.
_STEPS_FOR_A_TRIAL, _STEPS_FOR_A_SYMBOL = 2 * 10**8, 2000


class Kind(NamedTuple):
    inference: str
    k: int = 0


class Sample(NamedTuple):
    """Training strings, with labels 0 … `n_classes` − 1."""

    strings: list[str]
    labels: IntArray
    n_classes: int
    n_jobs: int | None

    @property
    def n_symbols(self) -> int:
        return sum(map(len, self.strings))

    def take(self, rows: IntArray) -> "Sample":
        return self._replace(strings=[self.strings[row] for row in rows], labels=self.labels[rows])

    def by_class(self) -> list[list[str]]:
        return [self.take(rows).strings for rows in rows_by_class(self.labels, self.n_classes)]

    def priors(self) -> FloatArray:
        return np.bincount(self.labels, minlength=self.n_classes) / len(self.labels)

    def infer(self, kind: Kind) -> Languages:
        if kind.inference == "k-testable":
            return [infer_k_testable(strings, kind.k) for strings in self.by_class()]
        if kind.inference == "state-merging":
            return [infer_by_merging(strings) for strings in self.by_class()]
        alphabet, shape = alphabet_of(self.strings), PROFILES[kind.inference]
        return parallel_map(
            lambda strings: Profile.learn(strings, alphabet, shape, self.n_classes),
            self.by_class(),
            _threads(self.strings, self.n_jobs),
        )


class Trial(NamedTuple):
    """How one kind of language fared on held-out strings."""

    kind: Kind
    wrong: FloatArray  # for each string: 1 if it was given another class
    costs: FloatArray  # −ln P under its own class
    folds: list[tuple[Languages, Sample]]


def costs_by(
    languages: Languages, strings: Sequence[str], n_jobs: int | None, penalty: float | None = None
) -> FloatArray:
    """−ln P(string | class), strings × classes, errors included.

    By default an edit is as unlikely as a 5% chance, spread over the alphabet.
    """
    if isinstance(languages[0], Profile):
        coded = Coded.of(strings, languages[0].alphabet)
        n_jobs = _threads(strings, n_jobs)
        return -np.array(
            parallel_map(lambda each: each.log_probabilities(coded), languages, n_jobs)
        ).T
    each_edit = penalty or math.log(20 * max(1, *(len(each.terminals) for each in languages)))
    distinct = list(dict.fromkeys(strings))
    rows = parallel_map(
        lambda string: _costs(languages, string, each_edit), distinct, _threads(strings, n_jobs)
    )
    known = dict(zip(distinct, rows, strict=True))
    return np.array([known[string] for string in strings])


def edits_and_costs(
    grammars: list[Grammar], strings: Sequence[str], n_jobs: int | None
) -> tuple[IntArray, FloatArray]:
    """The fewest edits to each language, and −ln P of the best tree with so few."""
    costs = costs_by(grammars, strings, n_jobs, EDIT_FIRST)
    edits = costs // EDIT_FIRST
    return edits.astype(np.int64), costs - edits * EDIT_FIRST


def best_trial(sample: Sample, kinds: Sequence[Kind], seed: int) -> Trial:
    """The kind with the fewest errors on held-out strings, and then the highest probability.

    After the first, a kind is passed over if its grammars are too large to be tried in proportion.
    """
    splits, best = _splits(sample, seed), None
    steps = _STEPS_FOR_A_TRIAL + _STEPS_FOR_A_SYMBOL * sample.n_symbols
    most_productions = steps / max(1, sum(held.n_symbols for _, held in splits))
    for kind in kinds:
        try:
            best = _trial(kind, splits, best, most_productions) or best
        except InputError:  # too large for this kind
            if best is None:
                raise
    assert best is not None
    return best


def held_out_folds(sample: Sample, kind: Kind, seed: int) -> list[tuple[Languages, Sample]]:
    """Languages of one kind, each with strings that it was not inferred from."""
    return [(training.infer(kind), held) for training, held in _splits(sample, seed)]


def _costs(grammars: list[Grammar], string: str, penalty: float) -> list[float]:
    checkpoint()
    costs: dict[int, float] = {}
    for label, grammar in enumerate(grammars):
        with suppress(InputError):
            costs[label] = grammar.cost(string, penalty)
    # A string that is too long to correct needs no correction if one language holds it as it is.
    held = [cost for cost in costs.values() if cost < penalty]
    return [
        costs[label]
        if label in costs
        else penalty + min(held)
        if held
        else each.cost(string, penalty)
        for label, each in enumerate(grammars)
    ]


def _splits(sample: Sample, seed: int) -> list[tuple[Sample, Sample]]:
    """Copies of a string stay together, and every class keeps some string for training."""
    random, folds = np.random.default_rng(seed), np.full(len(sample.labels), -1)
    for label, rows in enumerate(rows_by_class(sample.labels, sample.n_classes)):
        strings = sample.take(rows).strings
        distinct = sorted(set(strings))
        if len(distinct) > 1:
            fold_of = dict(zip(distinct, random.permutation(len(distinct)) + label, strict=True))
            folds[rows] = [fold_of[string] % _FOLDS for string in strings]
    if (folds < 0).all():  # nothing can be held out
        return [(sample, sample.take(random.permutation(len(folds))[:_MOST_HELD_OUT]))]
    splits, count = [], 0
    for fold in np.unique(folds[folds >= 0]):
        if count < _MOST_HELD_OUT // 2:
            held = random.permutation(np.flatnonzero(folds == fold))[:_MOST_HELD_OUT]
            splits.append((sample.take(np.flatnonzero(folds != fold)), sample.take(held)))
            count += len(held)
    return splits


def _trial(
    kind: Kind, splits: list[tuple[Sample, Sample]], best: Trial | None, most_productions: float
) -> Trial | None:
    """None if it does not beat `best`. It is given up as soon as that is clear."""
    wrong, costs, folds = np.zeros(0), np.zeros(0), []
    for training, held in splits:
        folds.append((languages := training.infer(kind), held))
        size = sum(len(each.productions) for each in languages if isinstance(each, Grammar))
        if best and size > most_productions:
            return None
        at_once = _MOST_HELD_OUT if kind.inference in PROFILES else _AT_ONCE
        for part in blocks(len(held.strings), at_once):
            found, labels = costs_by(languages, held.strings[part], held.n_jobs), held.labels[part]
            wrong = np.append(wrong, (found - np.log(training.priors())).argmin(axis=1) != labels)
            costs = np.append(costs, found[np.arange(len(labels)), labels])
            if best and _is_hopeless(wrong, costs, best):
                return None
    if best and (best.wrong.sum(), best.costs.sum()) <= (wrong.sum(), costs.sum()):
        return None
    return Trial(kind, wrong, costs, folds)


def _is_hopeless(wrong: FloatArray, costs: FloatArray, best: Trial) -> bool:
    behind, left = wrong - best.wrong[: len(wrong)], best.wrong.sum() - wrong.sum()
    is_less_likely = len(costs) >= 10 and costs.sum() > best.costs[: len(costs)].sum()
    return bool(
        left < 0 or (left == 0 and is_less_likely) or behind.sum() > 2.5 * np.linalg.norm(behind)
    )


def _threads(strings: Sequence[str], n_jobs: int | None) -> int | None:
    return n_jobs if sum(map(len, strings)) > _WORTH_THREADS else 1
