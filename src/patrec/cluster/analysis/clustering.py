"""What `find_clusters` found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.cluster.analysis.describing import cluster_lines
from patrec.columns.identifiers import KINDS, has_id_name, names_rows
from patrec.data import Dataset
from patrec.data.source import counted, listed, titled

_SCALINGS = {
    "standard": "each column to a variance of 1",
    "none": "none: the columns keep their units",
    "range": "each column by its range",
    "within": "each column by its spread within clusters",
}
_MOST_LISTED = 100


@dataclass(frozen=True)
class Clustering:
    """The clusters of a table or of recordings.

    Attributes
    ----------
    labels : each sample's cluster, from 0 for the largest; −1 for a sample without readings.
    clusters : for each, its `size` and `share`; its `centre` and `spread` by column, in the data's
        units; the columns that set it `apart`; and its commonest `label` with that `label_share`.
    method, was_chosen, scaling : how they were found, and whether their number was too.
    features, left_out : the columns that counted, and why each other one did not.
    silhouette : from −1 to 1, on the scaled columns of a sample; None for one cluster.
    label, error_rate : the known classes' name, and the share of samples that disagree with them
        under the best one-to-one matching.
    notes : a sentence for everything that was left out or guessed.
    """

    labels: IntArray = field(repr=False)
    clusters: Sequence[dict[str, Any]] = field(repr=False)
    method: str
    was_chosen: bool
    scaling: str
    features: Sequence[str] = field(repr=False)
    left_out: Mapping[str, str]
    silhouette: float | None
    label: str | None
    error_rate: float | None
    noun: str = field(repr=False)
    notes: Sequence[str] = field(repr=False)

    @property
    def n_clusters(self) -> int:
        return len(self.clusters)

    @property
    def identifiers(self) -> list[str]:
        """The columns that were left out because they name, count or date the rows."""
        return [name for name, why in self.left_out.items() if why in KINDS]

    def table(self, data: Dataset | None = None) -> pd.DataFrame:
        """A row for each sample: the identifier columns of `data`, then `cluster`."""
        columns: dict[str, Any] = {}
        if data is not None:
            extras = {str(name): cells for name, cells in data.extras.items()}
            columns = {n: c for n, c in extras.items() if has_id_name(n) or names_rows(n, c)}
            for name in self.identifiers if data.kind == "table" else ():
                columns[name] = extras[name] if name in extras else _in_full(data.X[name])
            columns = {name: columns[name] for name in (*data.order, *columns) if name in columns}
        table = pd.DataFrame({name: cells.to_numpy() for name, cells in columns.items()})
        table = table.rename(columns={"cluster": "cluster (input)"})
        return table.assign(cluster=pd.arrays.IntegerArray(self.labels, self.labels < 0))

    def facts(self) -> dict[str, Any]:
        """The summary as plain data, ready for JSON."""
        names = "method n_clusters scaling features left_out silhouette label error_rate clusters"
        facts = {"rows": len(self.labels)} | {name: getattr(self, name) for name in names.split()}
        return facts | {"warnings": list(self.notes)}

    def summary(self) -> str:
        """What was found, in plain words."""
        size = f"{counted(len(self.labels), self.noun)}, {counted(len(self.features), 'feature')}"
        how = "chosen from the data" if self.was_chosen else "asked for"
        if self.was_chosen and self.n_clusters == 1:
            how += ", in which no groups stand apart. To divide it all the same, give --clusters"
        lines = [
            ("Data", f"{size}: {listed(self.features)}".removesuffix(": ")),
            ("Clusters", f"{self.n_clusters}, by {self.method}; the number was {how}"),
            ("Scaling", _SCALINGS[self.scaling]),
        ]
        if (width := self.silhouette) is not None:
            verdict = "well apart" if width > 0.5 else "overlapping" if width > 0.25 else "weak"
            lines.append(("Silhouette", f"{width:.2f}: {verdict}, if the clusters are round"))
        if self.error_rate is not None:
            against = f'against "{self.label}", under the best matching of clusters to classes'
            lines.append(("Error rate", f"{self.error_rate:.1%} {against}"))
        parts = [lines, *(cluster_lines(each, self.noun) for each in self.clusters[:_MOST_LISTED])]
        if (more := self.n_clusters - _MOST_LISTED) > 0:
            parts.append([("And", f"{counted(more, 'smaller cluster')}, which --json describes")])
        return "\n\n".join(map(titled, parts))


def _in_full(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Numbers as text, so that no writer rounds them."""
    if cells.dtype != np.float64:
        return cells
    return cells.map(lambda number: repr(number).removesuffix(".0"), na_action="ignore")
