"""Choose how to describe the recordings, search the methods on that, and blend in linear votes.

Each choice is made twice: from all folds for the model, and without a fold for that fold's score.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.decide import Calibration
from patrec.recognizer.choosing import Chooser, HeldOut, Pick
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.recordings.chain import Chain, Voter, log_of
from patrec.recognizer.recordings.comparing import SHRINKAGES, Comparer
from patrec.recognizer.recordings.cutting import Cutting, pooled
from patrec.recognizer.recordings.descriptions import CONVOLUTIONS, Description, candidates
from patrec.recognizer.recordings.linear import Discriminant
from patrec.recognizer.search import ALL_FOLDS, Search, Trial
from patrec.recognizer.sizing.planning import Planner
from patrec.recognizer.sizing.search import Plan
from patrec.signals import AmbientCompensator, Recordings
from patrec.stats.sampling import sample_rows

_MOST_ROWS = 3000  # for the linear votes
_AVERAGED = (1, 1, 6)  # settings: of the ensemble, the descriptions, and the convolutions


@dataclass(frozen=True)
class RecordingSearch:
    """`table` is the search for the methods, and has the labels and the split but no features yet.

    `pieces` gives the recordings or windows as a model that lacks a fold would see them.
    """

    table: Search
    pieces: Callable[[int], Recordings]
    cutting: Cutting | None
    owners: IntArray | None  # of each window, where a recording's windows are fused
    votes: bool  # False if one method was asked for, or a small model
    sizing: Planner | Plan | None = None
    compensator: AmbientCompensator | None = None  # only its size matters here

    def run(self) -> tuple[Chain, Ensemble, Search, Trial]:
        """Also gives the search for the methods, now with its features."""
        table, everything = self.table, self.pieces(ALL_FOLDS)
        options, convolved = candidates(everything)
        options = [each.fit(everything, table.seed, table.n_jobs) for each in options]
        if self.sizing:
            chains = [*map(self._bare_chain, options)]
            options = self.sizing.affordable(chains, table, everything, self.compensator)
        rows = sample_rows(table.labels, _MOST_ROWS, table.seed)
        rows = np.union1d(rows, np.unique(table.split.folds, return_index=True)[1])
        comparer = Comparer(table, self.pieces, rows)
        # One class, or one sample of each, has nothing to compare by.
        # The first description has both level and shape.
        found = comparer.compare(options) if 1 < table.n_classes < len(table.labels) else None

        @cache
        def described(place: int, pieces: Recordings) -> FloatArray:
            return options[place].features(pieces, table.n_jobs)

        def features(fold: int) -> FloatArray:
            return described(found.best[fold] if found else 0, self.pieces(fold))

        table = replace(table, X=features(ALL_FOLDS), X_without=features)
        chain = self._bare_chain(options[found.best[ALL_FOLDS] if found else 0])
        table = self.sizing.bounded(table, chain, self.compensator) if self.sizing else table
        ensemble, trial = table.run()
        if not (counted := np.isin(trial.rows, rows)).any():
            return chain, ensemble, table, trial

        scores = [log_of(trial.posteriors[counted])[None]]
        if self.votes and found:
            places = np.searchsorted(rows, trial.rows[counted])
            scores += [found.scores[None, places], comparer.convolved(convolved)[:, places]]
        chooser, trial = self._blend(trial.only(counted), scores)
        choice = chooser.choose()
        trial = replace(trial, final_posteriors=chooser.posteriors(choice))
        shares, picks = choice.calibration.weights, choice.picks
        voters, weights = [], [shares[0] * picks[0].factors[0]]
        if self.votes and found:
            linear = Pick(found.pick.settings, found.pick.factors * picks[1].factors[0])
            for family, pick, share in (
                (options, linear, shares[1]),
                (convolved, picks[2], shares[2]),
            ):
                if share > 0:
                    voters += (more := self._voters(family, pick, rows))
                    weights += [share] * len(more)
        blend = Calibration(np.array(weights), choice.calibration.bias)
        typicality = None if self.owners is None else choice.typicality
        chain = replace(chain, voters=voters, blend=blend, typicality=typicality)
        return chain, ensemble, table, trial

    def _bare_chain(self, description: Description) -> Chain:
        by_row = self.cutting is not None and self.owners is None
        return Chain(self.cutting, by_row, description, [], None, None)

    def _blend(self, trial: Trial, scores: list[FloatArray]) -> tuple[Chooser, Trial]:
        """The chooser of the weights, and the trial of the samples under its nested choices."""
        split, surprise = self.table.split, -log_of(trial.typicalities)
        if self.owners is not None:  # a recording that is split in blocks is a sample in each
            parts = self.owners[trial.rows] * (split.folds.max() + 1) + split.folds[trial.rows]
            scores = [pooled(each.swapaxes(0, 1), parts).swapaxes(0, 1) for each in scores]
            surprise = pooled(surprise, parts)
            trial = replace(trial.only(np.unique(parts, return_index=True)[1]), statuses=None)
        rows, taught = trial.rows, np.ones(len(trial.rows), bool)
        labels, folds = self.table.labels[rows], split.folds[rows]
        held = HeldOut(rows, labels, folds, True, taught, scores, surprise)
        chooser = Chooser(held, self.table.n_classes, _AVERAGED)
        if not np.ptp(folds):  # there is no other fold to choose on
            return chooser, trial
        posteriors, typicalities = chooser.nested_estimates(self.table.n_jobs)
        typicalities = trial.typicalities if self.owners is None else typicalities
        return chooser, replace(trial, posteriors=posteriors, typicalities=typicalities)

    def _voters(self, family: Sequence[Description], pick: Pick, rows: IntArray) -> list[Voter]:
        """One for each description: its discriminants, times their factors, add up to one."""
        table, pieces, labels = self.table, self.pieces(ALL_FOLDS)[rows], self.table.labels[rows]
        places, shrinkages = np.divmod(pick.settings, len(SHRINKAGES))
        voters = []
        for place in dict.fromkeys(places.tolist()):
            description, own = family[place], places == place
            if description.kind == CONVOLUTIONS:
                description = description.fit(pieces, table.seed, table.n_jobs, labels)
            X, wanted = (
                description.features(pieces, table.n_jobs),
                np.take(SHRINKAGES, shrinkages[own]),
            )
            fitted = [*Discriminant.fit_each(X, labels, table.n_classes, wanted.tolist())]
            voters.append(Voter(description, Discriminant.summed(fitted, pick.factors[own])))
        return voters
