"""Scores of more rows than fit in memory: the counts exact, the curves from a sample."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.bulk.dependence import Dependence, Known
from patrec.bulk.numbering import Numbering
from patrec.bulk.sample import Sample
from patrec.decide import DecisionRule
from patrec.decide.rule import STATUSES, status_ranks
from patrec.evaluate import Scores
from patrec.evaluate.breakdown import OTHER_NEW, Curves
from patrec.evaluate.curves import bins_of, reliability_sums
from patrec.evaluate.intervals import counted_interval
from patrec.evaluate.scores import scores_from
from patrec.limits import MOST_CLASSES

_SAMPLED_CELLS = 2**20  # of posteriors
_MOST_SAMPLED = 200_000
_MOST_LABELS = 10 * MOST_CLASSES  # beyond them, a column of identifiers was taken for the labels


class Tally:
    def __init__(self, rule: DecisionRule) -> None:
        self.rule, count = rule, len(rule.classes)
        self.labels = Numbering(_MOST_LABELS, rule.classes)
        self._outcomes = pd.Series(dtype=np.int64)  # rows by label, forced choice and status
        self._reliability = np.zeros((3, 10))
        most = min(_MOST_SAMPLED, _SAMPLED_CELLS // count)
        self._sample = Sample(most, least=max(10, most // (2 * count)))
        self._dependence = Dependence(count)

    def add(
        self,
        places: IntArray,
        y: Array,
        decisions: pd.DataFrame,
        posteriors: FloatArray,
        features: FloatArray,
        groups: Array | None,
        times: Array | None,
    ) -> None:
        """Labelled rows. Their `times` are cells as written."""
        count = len(self.rule.classes)
        truth = self.labels(y) % (_MOST_LABELS + 1)
        best = pd.Index(self.rule.classes).get_indexer(pd.Index(decisions["best"]))
        status = status_ranks(decisions["status"].to_numpy(), len(y))
        outcomes = pd.Series((truth * count + best) * len(STATUSES) + status).value_counts()
        self._outcomes = self._outcomes.add(outcomes, fill_value=0).astype(np.int64)
        if not (is_known := truth < count).any():
            return
        known: Any = slice(None) if is_known.all() else is_known
        places, truth, best, posteriors = (
            places[known],
            truth[known],
            best[known],
            posteriors[known],
        )
        self._reliability += reliability_sums(truth, posteriors)
        columns = [truth, best, decisions["risk"].to_numpy()[known], posteriors]
        self._sample.add(places, columns + ([] if times is None else [times[known]]), truth)
        groups = None if groups is None else groups[known]
        self._dependence.add(places, truth, truth == best, features[known], groups)

    def scores(
        self, as_times: Callable[[Array, IntArray], FloatArray]
    ) -> tuple[Scores, str | None]:
        """Also why rows count as one in the interval, if that is not plain."""
        rule, count = self.rule, len(self.rule.classes)
        pairs, status = np.divmod(self._outcomes.index.to_numpy(), len(STATUSES))
        truth, best = np.divmod(pairs, count)
        names = np.fromiter([*self.labels.known, OTHER_NEW], object).take(truth, mode="clip")
        table = pd.DataFrame({"best": rule.classes[best], "status": np.array(STATUSES)[status]})
        repeats = self._outcomes.to_numpy()
        scores = scores_from(table, names, rule, None, None, repeats)
        if scores.accuracy is None or scores.breakdown is None:
            return scores, None
        rows = np.bincount(truth, repeats, count)[:count]
        hits = np.bincount(truth, repeats * (truth == best), count)[:count]

        places, (truth, best, risk, posteriors, *cells) = self._sample.rows()
        weights = rows[truth] / np.bincount(truth)[truth]
        times = as_times(cells[0], places) if cells else None
        units, reason = self._dependence.units(Known(places, truth, truth == best, weights, times))
        recalls = np.full((count, 2), np.nan)
        for label in np.flatnonzero(rows):
            own = None if units is None else units[:, :, label]
            recalls[label] = _interval(hits[label], rows[label], own)
        curves = None
        if count > 1:
            curves = Curves.of(truth, best, risk, posteriors, weights)
            curves = replace(curves, reliability=bins_of(self._reliability))
        interval = _interval(hits.sum(), rows.sum(), None if units is None else units.sum(axis=2))
        breakdown = replace(scores.breakdown, recall_intervals=recalls)
        return replace(
            scores, accuracy_interval=interval, breakdown=breakdown, curves=curves
        ), reason


def _interval(hits: float, rows: float, units: FloatArray | None) -> tuple[float, float]:
    """`units` has the hits of each, and then the rows of each."""
    if units is None:
        return counted_interval(hits / rows, int(rows))
    surpluses = units[0] - units[1] * units[0].sum() / units[1].sum()
    return counted_interval(hits / rows, int(rows), surpluses, int(np.count_nonzero(units[1])))
