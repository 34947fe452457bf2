"""Whether the mistakes gather in one group, or toward the end."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.data import Dataset
from patrec.decide.rule import UNKNOWN
from patrec.evaluate import share_interval
from patrec.report.evidence.samples import group_names

_FEWEST_IN_TIME = 40
_LEAST_GAP = 0.1  # in accuracy, to be worth a sentence


@dataclass(frozen=True)
class Trends:
    """An entry for each answered sample of a trained class."""

    hits: BoolArray
    labels: IntArray
    unknown: BoolArray
    groups: Array | None
    moments: FloatArray | None  # times or row numbers; None if the order says nothing of time

    @classmethod
    def of(cls, data: Dataset, answers: pd.DataFrame, in_order: bool) -> Self:
        """`in_order` says that the rows are known to follow each other in time."""
        answers = answers[answers["is_trained"]]
        places = answers.index.to_numpy()
        groups = None if data.groups is None else group_names(data)[places]
        labels = pd.factorize(answers["label"])[0]
        is_sorted = np.count_nonzero(np.diff(labels)) == labels.max(initial=0) > 0
        moments = None
        if data.times is not None:
            moments = data.times.to_numpy(np.float64)[places]
        elif data.kind == "table" and (in_order or not is_sorted):
            moments = np.asarray(data.extras.index[places] + 1, np.float64)
        return cls(
            answers["is_right"].to_numpy(),
            labels,
            (answers["status"] == UNKNOWN).to_numpy(),
            groups if groups is not None and 1 < len(set(groups)) <= len(groups) // 2 else None,
            moments if len(places) >= _FEWEST_IN_TIME else None,
        )

    def weakest_group(self) -> tuple[str, float, float] | None:
        """Its name, its accuracy and that of the others, if chance does not explain the gap."""
        if self.groups is None:
            return None
        groups = pd.Series(self.hits).groupby(self.groups).agg(["mean", "size"])
        # Of many groups one is always the worst, so the margin grows with their number.
        errors = np.sqrt(self.hits.var() / groups["size"]) * np.sqrt(4 + 2 * np.log(len(groups)))
        name = (groups["mean"] + errors).idxmin()
        own, others = groups["mean"][name], float(self.hits[self.groups != name].mean())
        is_clear = own + max(errors[name], _LEAST_GAP) < others
        return (str(name), float(own), others) if is_clear else None

    def decline(self) -> tuple[float, float] | None:
        """The accuracy in the first and the last third, if it clearly falls."""
        if self.moments is None:
            return None
        early, _, late = np.array_split(np.argsort(self.moments, kind="stable"), 3)
        first, last = self.hits[early], self.hits[late]
        is_clear = share_interval(last)[1] < share_interval(first)[0]
        # Hard classes that were measured last are no drift, so each is compared with itself.
        usual = np.bincount(self.labels, self.hits) / np.bincount(self.labels)
        beyond = self.hits - usual[self.labels]
        fall = first.mean() - last.mean()
        is_large = beyond[early].mean() - beyond[late].mean() >= max(_LEAST_GAP, fall) / 2
        return (float(first.mean()), float(last.mean())) if is_clear and is_large else None
