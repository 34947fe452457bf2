"""The samples that a model found hardest, and those among them whose label is probably wrong."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.columns.labels import as_trained
from patrec.data import Dataset
from patrec.decide.rule import UNKNOWN
from patrec.kernels.neighbours import NeighbourIndex
from patrec.recognizer import Recognizer
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.strings.intake import intake_of
from patrec.report.evidence.samples import affordable, spread, taken

FIT_TO_JUDGE = 0.6  # a model that is less accurate is more likely wrong than the label
_MOST_MISTAKES = 2000
_MOST_CELLS, _MOST_PRODUCTS = 1_000_000, 1e10  # of the samples around, and of comparing them
_NEAREST, _NEIGHBOURS = 5, 10
_FEWEST_OF_A_CLASS = 10  # answers, for its recall to count
_SURE, _VERY_SURE, _OUTVOTED = 0.7, 0.95, 0.8
_SEPARABLE = 0.85  # the accuracy below which classes overlap too much for _SURE to mean anything


def hardest_first(answers: pd.DataFrame) -> pd.DataFrame:
    """The surest mistakes, and then the narrowest successes. A sample stands once."""
    known = answers[answers["is_trained"] & (answers["status"] != UNKNOWN)]
    ease = known["confidence"].where(known["is_right"], -known["confidence"])
    ordered = known.iloc[np.argsort(ease.to_numpy(), kind="stable")]
    return ordered[~ordered.index.duplicated()]


@dataclass(frozen=True)
class Doubts:
    """The samples that are probably mislabelled, with `label`, `best` and `confidence`.

    The model must be sure of another class, and the samples around must not share the label: where
    they do, a whole batch has drifted or the model has a blind spot. `screened` counts the samples
    that had no answer, and were judged by their neighbours' labels alone.
    """

    table: pd.DataFrame
    screened: int = 0

    @classmethod
    def of(cls, model: Recognizer, data: Dataset, answers: pd.DataFrame, accuracy: float) -> Self:
        found = cls._in_any_class(model, data, answers, accuracy)
        # A high accuracy can hide a rare class that overlaps the rest, and is missed for that.
        hits = answers.groupby("label", sort=False)["is_right"].agg(["mean", "size"])
        recalls = hits["mean"].where(hits["size"] >= _FEWEST_OF_A_CLASS, 1.0)
        recall = recalls.reindex(found.table["label"], fill_value=1.0).to_numpy()
        is_sure = (recall >= _SEPARABLE) | (found.table["confidence"].to_numpy() >= _VERY_SURE)
        return cls(found.table[is_sure & (recall >= FIT_TO_JUDGE)], found.screened)

    @classmethod
    def _in_any_class(
        cls, model: Recognizer, data: Dataset, answers: pd.DataFrame, accuracy: float
    ) -> Self:
        wrong = hardest_first(answers[~answers["is_right"]])[["label", "best", "confidence"]]
        if accuracy < FIT_TO_JUDGE:
            return cls(wrong.head(0))
        is_separable = accuracy >= _SEPARABLE
        if model.parts.kind == "strings" or model.validation_.kind == "written":
            return cls(wrong[wrong["confidence"] >= _VERY_SURE])
        wrong = wrong[wrong["confidence"] >= (_SURE if is_separable else _VERY_SURE)]
        wrong = wrong.head(affordable(data, _MOST_MISTAKES, _MOST_CELLS // 2))
        most = int(np.sqrt(_MOST_PRODUCTS / max(16, model.columns_.width)))
        places = np.union1d(spread(data, affordable(data, most, _MOST_CELLS)), wrong.index)
        unanswered = np.setdiff1d(places, answers.index) if is_separable else places[:0]
        if len(places) < 2 or not (len(wrong) or len(unanswered)):
            return cls(wrong.head(0))
        around = _Neighbourhood.of(model, taken(data, places), places)
        wrong = wrong.iloc[around.lonely(wrong.index.to_numpy(np.int64))]
        if len(places) <= _NEIGHBOURS or not len(unanswered):
            return cls(wrong)
        return cls(pd.concat([wrong, around.outvoted(unanswered, model)]), len(unanswered))


@dataclass(frozen=True)
class _Neighbourhood:
    places: IntArray  # rising
    labels: IntArray  # places in `classes_`; −1 for another label or none
    points: FloatArray
    index: NeighbourIndex
    n_jobs: int | None

    @classmethod
    def of(cls, model: Recognizer, data: Dataset, places: IntArray) -> Self:
        assert data.y is not None
        truth = as_trained(data.y.to_numpy(), model.classes_)
        features, rows = intake_of(model, data).pieces(model)
        if isinstance(model.ensemble_, Ensemble):
            points = model.ensemble_.spaces.views(features[rows], model.n_jobs).weighted
        else:  # a recalibrated model has no one space
            points = pd.DataFrame(features[rows]).rank(pct=True).fillna(0.5).to_numpy()
        points = np.ascontiguousarray(points, np.float64)
        labels = pd.Index(model.classes_).get_indexer(pd.Index(truth))
        return cls(places, labels, points, NeighbourIndex(points), model.n_jobs)

    def lonely(self, places: IntArray) -> IntArray:
        """Which of these share their label with at most one of their nearest neighbours."""
        own, others = self._labels_around(places, _NEAREST)
        classmates = np.bincount(self.labels + 1)[own + 1] - 1
        alike = (others == own[:, None]).sum(axis=1)
        return np.flatnonzero(alike <= np.minimum(classmates, _NEAREST) // 4)

    def outvoted(self, places: IntArray, model: Recognizer) -> pd.DataFrame:
        """Those whose neighbours agree on another class. Their share stands for the confidence."""
        own, others = self._labels_around(places, _NEIGHBOURS)
        best = np.sort(others, axis=1)[:, _NEIGHBOURS // 2]  # a majority always holds the middle
        shares = (others == best[:, None]).mean(axis=1)
        is_lonely = (others[:, :_NEAREST] == own[:, None]).sum(axis=1) == 0
        is_common = np.bincount(self.labels + 1)[own + 1] > 2 * _NEIGHBOURS
        kept = np.flatnonzero(
            (shares >= _OUTVOTED) & is_lonely & is_common & (own >= 0) & (best >= 0)
        )
        kept = kept[np.argsort(-shares[kept], kind="stable")]
        labels = {"label": model.classes_[own[kept]], "best": model.classes_[best[kept]]}
        return pd.DataFrame({**labels, "confidence": shares[kept]}, places[kept])

    def _labels_around(self, places: IntArray, count: int) -> tuple[IntArray, IntArray]:
        """Each sample's own label, and those of its neighbours, nearest first."""
        rows, count = np.searchsorted(self.places, places), min(count, len(self.places) - 1)
        nearest = self.index.search(self.points[rows], count + 1, self.n_jobs)[1]
        self_last = np.argsort(nearest == rows[:, None], axis=1, kind="stable")  # copies may tie
        return self.labels[rows], self.labels[np.take_along_axis(nearest, self_last, 1)[:, :count]]
