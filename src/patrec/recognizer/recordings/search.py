"""Choose how to describe the recordings, search the methods on that, and blend in linear votes.

Each choice is made twice: from all folds for the model, and without a fold for that fold's score.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify import ExtraTrees
from patrec.decide import Calibration
from patrec.kernels.pool import parallel_map
from patrec.recognizer.choosing import Chooser, HeldOut
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.recordings.chain import Chain, Voter, log_of
from patrec.recognizer.recordings.cutting import Cutting, pooled
from patrec.recognizer.recordings.descriptions import (
    CONVOLUTIONS,
    Description,
    candidates,
)
from patrec.recognizer.recordings.linear import Discriminant
from patrec.recognizer.search import ALL_FOLDS, Search, Trial
from patrec.signals import Recordings
from patrec.stats.sampling import sample_rows

_MOST_ROWS = 3000  # for the linear votes
_MOST_FOR_TREES = 1000
_SHRINKAGES = (0.003, 0.03, 0.3)
_AVERAGED = (1, 4, 6)  # settings: of the ensemble, the descriptions, and the convolutions


@dataclass(frozen=True)
class RecordingSearch:
    """`table` is the search for the methods, and has the labels and the split but no features yet.

    `pieces` gives the recordings or windows as a model that lacks a fold would see them.
    """

    table: Search
    pieces: Callable[[int], Recordings]
    cutting: Cutting | None
    owners: IntArray | None  # of each window, where a recording's windows are fused
    votes: bool  # False if one method was asked for
    _features: dict[tuple[int, int], FloatArray] = field(default_factory=dict)

    def run(self) -> tuple[Chain, Ensemble, Search, Trial]:
        """Also gives the search for the methods, now with its features."""
        table, everything = self.table, self.pieces(ALL_FOLDS)
        rows, (options, convolved) = self._sample(), candidates(everything)
        options = [each.fit(everything, table.seed, table.n_jobs) for each in options]
        linear, trees = self._try_descriptions(options, rows)
        chosen = self._best_descriptions(rows, linear, trees)

        def features(fold: int) -> FloatArray:
            return self._described(options, chosen[fold], fold)

        table = replace(table, X=features(ALL_FOLDS), X_without=features)
        ensemble, trial = table.run()
        by_row = self.cutting is not None and self.owners is None
        chain = Chain(self.cutting, by_row, options[chosen[ALL_FOLDS]], [], None, None)
        counted = np.isin(trial.rows, rows)
        if table.n_classes == 1 or not counted.any():
            return chain, ensemble, table, trial
        scores = [log_of(trial.posteriors[counted])[None]]
        if self.votes:
            places = np.searchsorted(rows, trial.rows[counted])
            scores += [linear[:, places], self._try_convolutions(convolved, rows)[:, places]]
        chooser, trial = self._blend(trial.only(counted), scores)
        choice = chooser.choose()
        voters, weights = [], [choice.calibration.weights[0] * choice.picks[0].factors[0]]
        families: Sequence[list[Description]] = (options, convolved)
        for family, pick, weight in zip(
            families, choice.picks[1:], choice.calibration.weights[1:], strict=False
        ):
            if weight > 0:
                settings = [*product(family, _SHRINKAGES)]
                voters += [self._voter(rows, *settings[each]) for each in pick.settings.tolist()]
                weights += list(weight * pick.factors)
        blend = Calibration(np.array(weights), choice.calibration.bias)
        typicality = None if self.owners is None else choice.typicality
        return (
            replace(chain, voters=voters, blend=blend, typicality=typicality),
            ensemble,
            table,
            trial,
        )

    def _sample(self) -> IntArray:
        table = self.table
        rows = sample_rows(table.labels, _MOST_ROWS, table.seed)
        return np.union1d(rows, np.unique(table.split.folds, return_index=True)[1])

    def _described(self, options: Sequence[Description], place: int, fold: int) -> FloatArray:
        pieces = self.pieces(fold)
        if (key := (place, id(pieces))) not in self._features:
            self._features[key] = options[place].features(pieces, self.table.n_jobs)
        return self._features[key]

    def _try_descriptions(
        self, options: Sequence[Description], rows: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """Held-out scores of the discriminants and of a small forest: settings × rows × classes."""
        table, labels = self.table, self.table.labels[rows]
        trials = [(fold, a[rows], b[rows]) for fold, a, b in table.split.trials()]
        seen = {id(self.pieces(fold)): self.pieces(fold)[rows] for fold, _, _ in trials}

        def held_out(place: int) -> FloatArray:
            table.report("Describing", place / len(options))
            features = {key: options[place].features(each, 1) for key, each in seen.items()}
            scores = np.zeros((len(_SHRINKAGES) + 1, len(rows), table.n_classes), np.float32)
            for fold, training, tested in trials:
                X = features[id(self.pieces(fold))]
                scores[:-1, tested] = self._linear_scores(X[training], labels[training], X[tested])
                scores[-1, tested] = self._tree_scores(X[training], labels[training], X[tested])
            return scores

        scores = np.array(parallel_map(held_out, range(len(options)), table.n_jobs))
        return scores[:, :-1].reshape(-1, *scores.shape[2:]), scores[:, -1]

    def _best_descriptions(
        self, rows: IntArray, linear: FloatArray, trees: FloatArray
    ) -> dict[int, int]:
        """For each fold, the description on which the other folds did best."""
        split, labels = self.table.split, self.table.labels
        folds = [ALL_FOLDS, *(fold for fold, _, _ in split.trials())]
        if self.table.n_classes == 1:  # the first has both level and shape
            return dict.fromkeys(folds, 0)
        taught = np.zeros(len(labels), bool)
        for _, training, tested in split.trials():
            taught[tested] = np.isin(labels[tested], labels[rows[training[rows]]])
        scores = [np.concatenate([trees, linear])]
        held = HeldOut(
            rows, labels[rows], split.folds[rows], True, taught[rows], scores, np.zeros(len(rows))
        )
        places = np.r_[np.arange(len(trees)), np.arange(len(linear)) // len(_SHRINKAGES)]
        chooser = Chooser(held, self.table.n_classes, [1])
        return {fold: int(places[chooser.choose(fold).picks[0].settings[0]]) for fold in folds}

    def _try_convolutions(self, options: Sequence[Description], rows: IntArray) -> FloatArray:
        table, labels = self.table, self.table.labels[rows]
        shape = (len(options), len(_SHRINKAGES), len(rows), table.n_classes)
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

    def _linear_scores(self, X: FloatArray, labels: IntArray, held: FloatArray) -> FloatArray:
        fitted = Discriminant.fit_each(X, labels, self.table.n_classes, _SHRINKAGES)
        return np.array([each.scores(held) for each in fitted])

    def _tree_scores(self, X: FloatArray, labels: IntArray, held: FloatArray) -> FloatArray:
        rows = sample_rows(labels, _MOST_FOR_TREES, self.table.seed)
        trees = ExtraTrees(50, random_state=self.table.seed, n_jobs=1)
        trees.fit(np.nan_to_num(X[rows]), labels[rows])
        shares = np.zeros((len(held), self.table.n_classes))
        shares[:, trees.classes_] = trees.predict_proba(np.nan_to_num(held))
        return np.log(shares + 0.01)

    def _blend(self, trial: Trial, scores: list[FloatArray]) -> tuple[Chooser, Trial]:
        """The chooser of the weights, and the trial of the samples under its nested choices."""
        split, surprise = self.table.split, -log_of(trial.typicalities)
        if self.owners is not None:  # a recording that is split in blocks is a sample in each
            parts = self.owners[trial.rows] * (split.folds.max() + 1) + split.folds[trial.rows]
            scores = [pooled(each.swapaxes(0, 1), parts).swapaxes(0, 1) for each in scores]
            surprise = pooled(surprise, parts)
            trial = trial.only(np.unique(parts, return_index=True)[1])
        rows, taught = trial.rows, np.ones(len(trial.rows), bool)
        held = HeldOut(
            rows, self.table.labels[rows], split.folds[rows], True, taught, scores, surprise
        )
        chooser = Chooser(held, self.table.n_classes, _AVERAGED)
        if not np.ptp(held.folds):  # there is no other fold to choose on
            return chooser, trial
        posteriors, typicalities = chooser.nested_estimates(self.table.n_jobs)
        return chooser, Trial(
            rows, posteriors, trial.typicalities if self.owners is None else typicalities
        )

    def _voter(self, rows: IntArray, description: Description, shrinkage: float) -> Voter:
        table, pieces = self.table, self.pieces(ALL_FOLDS)[rows]
        if description.kind == CONVOLUTIONS:
            description = description.fit(pieces, table.seed, table.n_jobs, table.labels[rows])
        X = description.features(pieces, table.n_jobs)
        (fitted,) = Discriminant.fit_each(X, table.labels[rows], table.n_classes, [shrinkage])
        return Voter(description, fitted)
