"""How much each sensor tells of the class, measured on rows that were held out."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.classify import ExtraTrees
from patrec.recognizer import Recognizer
from patrec.recognizer.reference import Reference
from patrec.report.evidence.grouping import Grouping
from patrec.stats.sampling import sample_rows

MOST_SENSORS = 20
_FOLDS, _TREES, _TREES_ALONE = 3, 40, 8
_MOST_ROWS, _MOST_CELLS, _MOST_VOTES = 2400, 300_000, 100_000
_FEWEST_ROWS = 12


@dataclass(frozen=True)
class Worth:
    """`table` has `lost` and `alone` for the most telling sensors. All classes count alike.

    `lost` is the share of a forest's votes that the right class loses when the sensor's readings
    are shuffled among the rows. `alone` is the accuracy of a forest that has no other sensor.
    """

    table: pd.DataFrame
    grouping: Grouping
    rows: int
    accuracy: float  # with all
    chance: float
    is_telling: bool  # whether that accuracy is clearly above chance

    @classmethod
    def of(cls, model: Recognizer) -> Self | None:
        """From the training rows that the model keeps; None if they cannot tell."""
        reference = model.parts.reference
        is_guessed = model.validation_.kind == "recalibration"
        if reference is None or is_guessed or len(model.classes_) == 1:
            return None
        grouping, trial = Grouping.of(model, reference), _Trial.of(reference, model.n_jobs)
        owners, names = pd.factorize(np.array(grouping.sensors, object))
        if len(names) < 2 or len(trial.labels) < _FEWEST_ROWS or len(trial.tests) < 2:
            return None
        X = trial.X
        forests = trial.forests(X, _TREES)
        # Impurity favours noisy columns, so it only draws up the short list.
        used = np.bincount(owners, np.sum([each.feature_importances_ for each in forests], axis=0))
        listed = np.argsort(-used, kind="stable")[: 2 * MOST_SENSORS]
        random, votes = np.random.default_rng(0), trial.votes(forests, X)
        lost, shuffled = {}, X.copy()
        for sensor in listed:
            is_own = owners == sensor
            shuffled[:, is_own] = random.permutation(X[:, is_own])
            lost[sensor] = trial.right_share(votes - trial.votes(forests, shuffled))
            shuffled[:, is_own] = X[:, is_own]
        rows = {}
        for sensor in sorted(lost, key=lambda each: -lost[each])[:MOST_SENSORS]:
            own = X[:, owners == sensor]
            alone = trial.accuracy(trial.votes(trial.forests(own, _TREES_ALONE), own))
            rows[names[sensor]] = {"lost": lost[sensor], "alone": alone}
        accuracy, chance = trial.accuracy(votes), 1 / len(trial.counts)
        error = np.sqrt(chance * (1 - chance) * np.sum(1 / trial.counts)) * chance
        table = pd.DataFrame.from_dict(rows, orient="index")
        return cls(table, grouping, len(X), accuracy, chance, accuracy > chance + 3 * error)


@dataclass(frozen=True)
class _Trial:
    """Ranked rows without gaps, in folds that keep dependent rows together."""

    X: FloatArray
    labels: IntArray
    counts: IntArray
    tests: list[BoolArray]
    n_jobs: int | None

    @classmethod
    def of(cls, reference: Reference, n_jobs: int | None) -> Self:
        most = min(_MOST_CELLS // reference.X.shape[1], _MOST_VOTES // (reference.labels.max() + 1))
        # With hundreds of classes, some of them must stand for all.
        rows = np.flatnonzero(reference.labels % (1 + reference.labels.max() // 200) == 0)
        rows = rows[sample_rows(reference.labels[rows], int(np.clip(most, 300, _MOST_ROWS)), 0)]
        X = pd.DataFrame(reference.X[rows]).rank(pct=True).fillna(0.5).to_numpy()
        _, labels, counts = np.unique(
            reference.labels[rows], return_inverse=True, return_counts=True
        )
        _, firsts, units = np.unique(reference.units[rows], return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(0).random(len(firsts)), labels[firsts]))
        folds = np.argsort(order)[units] % _FOLDS
        return cls(X, labels, counts, [folds == fold for fold in np.unique(folds)], n_jobs)

    def forests(self, X: FloatArray, trees: int) -> list[ExtraTrees]:
        # Few trees on few features must stay shallow, or their votes are noise.
        leaf = max(2, len(X) // (len(self.counts) * (10 if trees < _TREES else 100)))
        forest = partial(ExtraTrees, min_samples_split=leaf, random_state=0, n_jobs=self.n_jobs)
        return [forest(trees).fit(X[~test], self.labels[~test]) for test in self.tests]

    def votes(self, forests: list[ExtraTrees], X: FloatArray) -> FloatArray:
        """Rows × classes, from the forest that has not seen the row, for classes of one size."""
        votes = np.zeros((len(X), len(self.counts)))
        for forest, test in zip(forests, self.tests, strict=True):
            sizes = np.bincount(self.labels[~test])[forest.classes_]
            votes[np.ix_(test, forest.classes_)] = forest.predict_proba(X[test]) / sizes
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def right_share(self, votes: FloatArray) -> float:
        return self._mean(votes[np.arange(len(votes)), self.labels])

    def accuracy(self, votes: FloatArray) -> float:
        return self._mean(votes.argmax(axis=1) == self.labels)

    def _mean(self, values: FloatArray | BoolArray) -> float:
        return float(np.mean(np.bincount(self.labels, values) / self.counts))
