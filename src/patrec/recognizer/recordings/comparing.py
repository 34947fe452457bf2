"""Held-out scores of quick classifiers on each description, and the choices that they lead to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.classify import ExtraTrees
from patrec.kernels.crew import spread
from patrec.recognizer.choosing import Chooser, HeldOut, Pick
from patrec.recognizer.recordings.descriptions import Description
from patrec.recognizer.recordings.linear import Discriminant
from patrec.recognizer.search import ALL_FOLDS, Search
from patrec.signals import Recordings
from patrec.stats.sampling import sample_rows

SHRINKAGES = (0.003, 0.03, 0.3)
_MOST_FOR_TREES = 1000
_MOST_AVERAGED = 4
_FEW_ROWS = 600


@dataclass(frozen=True)
class Comparison:
    """Settings are the pairs of a description and a shrinkage, in that order."""

    best: dict[int, int]  # for each fold, the description on which the other folds did best
    pick: Pick  # of settings, from all folds
    scores: FloatArray  # rows × classes: each fold's, by the settings that the others picked


@dataclass(frozen=True)
class Comparer:
    """Works on some `rows` of the table's split."""

    table: Search
    pieces: Callable[[int], Recordings]
    rows: IntArray

    def compare(self, options: Sequence[Description]) -> Comparison:
        """Another fold's score is a poor judge if its model learned from the fold in question: a
        chance likeness between the two helps both. With few rows, that would flatter by points.
        """
        table, split, rows = self.table, self.table.split, self.rows
        labels, folds = table.labels[rows], split.folds[rows]
        tested = [fold for fold, _, _ in split.trials()]
        is_nested = len(rows) <= _FEW_ROWS and len(tested) > 2
        outers = [ALL_FOLDS, *tested * is_nested]
        lessons = {
            (outer, fold): split.training(fold)[rows] & (folds != outer)
            for outer, fold in product(outers, tested)
        }
        seen = self._seen(tested)
        quick = _Quick(table.n_classes, table.seed)

        def held_out(option: Description) -> FloatArray:
            features = {each: option.features(each, 1) for each in {*seen.values()}}
            shape = len(outers), len(SHRINKAGES) + 1, len(rows), quick.n_classes
            scores, done = np.zeros(shape, np.float32), {}
            for (outer, fold), training in lessons.items():
                X, key = features[seen[fold]], training.tobytes()
                if key not in done:
                    done[key] = quick.scores(X, labels, training)
                scores[outers.index(outer)][:, folds == fold] = done[key][:, folds == fold]
            return scores

        # Outer fold × description × classifier × row × class, the forest last.
        report = partial(table.report, "Describing")
        scores = np.stack(spread(held_out, options, table.n_jobs, report), axis=1)
        best, picks, voted = {}, {}, np.zeros(scores.shape[-2:])
        places = np.r_[np.arange(len(options)), np.arange(len(options)).repeat(len(SHRINKAGES))]
        for outer in [ALL_FOLDS, *tested]:
            own, taught = outer if is_nested else ALL_FOLDS, np.zeros(len(rows), bool)
            for fold in tested:
                taught[folds == fold] = np.isin(labels[folds == fold], labels[lessons[own, fold]])
            mine = scores[outers.index(own)]
            linear = mine[:, :-1].reshape(-1, *voted.shape)
            both = [np.concatenate([mine[:, -1], linear]), linear]
            held = HeldOut(rows, labels, folds, True, taught, both, np.zeros(len(rows)))
            first, picks[outer] = (
                Chooser(held, table.n_classes, [1, _MOST_AVERAGED]).choose(outer).picks
            )
            best[outer], pick = int(places[first.settings[0]]), picks[outer]
            voted[folds == outer] = np.tensordot(pick.factors, linear[pick.settings], 1)[
                folds == outer
            ]
        return Comparison(best, picks[ALL_FOLDS], voted)

    def convolved(self, options: Sequence[Description]) -> FloatArray:
        """Settings × rows × classes. The filters' biases are drawn anew for each fold."""
        table, rows, labels = self.table, self.rows, self.table.labels[self.rows]
        shape = len(options), len(SHRINKAGES), len(rows), table.n_classes
        trials = {fold: (seen[rows], held[rows]) for fold, seen, held in table.split.trials()}
        jobs, quick = [*product(trials, range(len(options)))], _Quick(table.n_classes, table.seed)
        pieces_of = self._seen([*trials])

        def held_out(job: tuple[int, int]) -> FloatArray:
            pieces, (training, tested) = pieces_of[job[0]], trials[job[0]]
            description = options[job[1]].fit(pieces[training], quick.seed, 1, labels[training])
            X, held = (description.features(pieces[each], 1) for each in (training, tested))
            return quick.linear_scores(X, labels[training], held)

        found = spread(held_out, jobs, table.n_jobs, partial(table.report, "Convolving"))
        scores = np.zeros(shape, np.float32)
        for (fold, place), own in zip(jobs, found, strict=True):
            scores[place][:, trials[fold][1]] = own
        return scores.reshape(-1, *shape[2:])

    def _seen(self, folds: Sequence[int]) -> dict[int, Recordings]:
        """The rows' recordings for each fold: one and the same, unless they are compensated."""
        taken = {each: each[self.rows] for each in {*map(self.pieces, folds)}}
        return {fold: taken[self.pieces(fold)] for fold in folds}


@dataclass(frozen=True)
class _Quick:
    """The quick classifiers."""

    n_classes: int
    seed: int

    def scores(self, X: FloatArray, labels: IntArray, training: BoolArray) -> FloatArray:
        """Of the rows outside `training`, by each discriminant and by a small forest."""
        scores = np.zeros((len(SHRINKAGES) + 1, len(X), self.n_classes), np.float32)
        if not training.any():
            return scores
        X, held, labels = X[training], X[~training], labels[training]
        scores[:-1, ~training] = self.linear_scores(X, labels, held)
        rows = sample_rows(labels, _MOST_FOR_TREES, self.seed)
        trees = ExtraTrees(40, random_state=self.seed, n_jobs=1)
        trees.fit(np.nan_to_num(X[rows]), labels[rows])
        shares = np.zeros((len(held), self.n_classes))
        shares[:, trees.classes_] = trees.predict_proba(np.nan_to_num(held))
        scores[-1, ~training] = np.log(shares + 0.01)
        return scores

    def linear_scores(self, X: FloatArray, labels: IntArray, held: FloatArray) -> FloatArray:
        fitted = Discriminant.fit_each(X, labels, self.n_classes, SHRINKAGES)
        return np.array([each.scores(held) for each in fitted])
