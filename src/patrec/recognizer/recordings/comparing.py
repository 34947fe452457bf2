"""Held-out scores of quick classifiers on each description, and the choices that they lead to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.classify import ExtraTrees
from patrec.kernels.pool import parallel_map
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
        seen = {id(each): each[rows] for each in {*map(self.pieces, tested)}}

        def held_out(place: int) -> FloatArray:
            table.report("Describing", place / len(options))
            features = {key: options[place].features(each, 1) for key, each in seen.items()}
            shape = len(outers), len(SHRINKAGES) + 1, len(rows), table.n_classes
            scores, done = np.zeros(shape, np.float32), {}
            for (outer, fold), training in lessons.items():
                X, key = features[id(self.pieces(fold))], training.tobytes()
                if key not in done:
                    done[key] = self._quick_scores(X, labels, training)
                scores[outers.index(outer)][:, folds == fold] = done[key][:, folds == fold]
            return scores

        # Outer fold × description × classifier × row × class, the forest last.
        scores = np.stack(parallel_map(held_out, range(len(options)), table.n_jobs), axis=1)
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
        scores, jobs = (
            np.zeros(shape, np.float32),
            [*product(table.split.trials(), range(shape[0]))],
        )

        def held_out(turn: int) -> None:
            table.report("Convolving", turn / len(jobs))
            (fold, training, tested), place = jobs[turn]
            pieces, training, tested = self.pieces(fold)[rows], training[rows], tested[rows]
            description = options[place].fit(pieces[training], table.seed, 1, labels[training])
            X, held = (description.features(pieces[each], 1) for each in (training, tested))
            scores[place][:, tested] = self._linear_scores(X, labels[training], held)

        parallel_map(held_out, range(len(jobs)), table.n_jobs)
        return scores.reshape(-1, *shape[2:])

    def _quick_scores(self, X: FloatArray, labels: IntArray, training: BoolArray) -> FloatArray:
        """Of the rows outside `training`, by each discriminant and by a small forest."""
        scores = np.zeros((len(SHRINKAGES) + 1, len(X), self.table.n_classes), np.float32)
        if not training.any():
            return scores
        X, held, labels = X[training], X[~training], labels[training]
        scores[:-1, ~training] = self._linear_scores(X, labels, held)
        rows = sample_rows(labels, _MOST_FOR_TREES, self.table.seed)
        trees = ExtraTrees(40, random_state=self.table.seed, n_jobs=1)
        trees.fit(np.nan_to_num(X[rows]), labels[rows])
        shares = np.zeros((len(held), self.table.n_classes))
        shares[:, trees.classes_] = trees.predict_proba(np.nan_to_num(held))
        scores[-1, ~training] = np.log(shares + 0.01)
        return scores

    def _linear_scores(self, X: FloatArray, labels: IntArray, held: FloatArray) -> FloatArray:
        fitted = Discriminant.fit_each(X, labels, self.table.n_classes, SHRINKAGES)
        return np.array([each.scores(held) for each in fitted])
