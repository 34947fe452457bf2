"""Simple clustering by a distance threshold."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.cluster.base import validate_samples
from patrec.cluster.exemplars import ExemplarClusterer
from patrec.cluster.farthest import natural_radius
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import blocks
from patrec.stats.measures import Measure
from patrec.stats.settings import is_auto, keep_history, require_number

_BLOCK_ROWS = 1024


class ThresholdClustering(ExemplarClusterer):
    """Go through the samples once: one that is farther than T from all centres becomes a centre.

    At the end each sample belongs to its nearest centre. The result depends on the rows' order.

    Parameters
    ----------
    threshold
        T, in the units of the measure. "auto" takes it where the distance to the farthest sample
        drops most sharply as centres are added.
    metric, p
        The measure, as in `pairwise_distances`.
    trace
        Keep `history_`: for each `row`, its `distance` to the nearest centre so far, the `cluster`
        that it joined then, and whether it `founded` that.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    cluster_centers_, center_indices_, n_clusters_, labels_
        The centres, their rows, their number, and each row's cluster.
    threshold_
        T.

    Examples
    --------
    >>> ThresholdClustering(3).fit([[0], [1], [10], [2], [12]]).labels_
    array([0, 0, 1, 0, 1])
    """

    def __init__(
        self,
        threshold: float | Literal["auto"] = "auto",
        *,
        metric: str = "euclidean",
        p: float = 2,
        trace: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.metric = metric
        self.p = p
        self.trace = trace
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require_number("threshold", self.threshold, zero=True, most=np.inf, auto=True)
        X, _ = validate_samples(self, X)
        self.measure_ = Measure.fit(self.metric, self.p, X)
        rows = self.measure_.embed(X)
        self.threshold_ = float(
            natural_radius(rows, 0, self.measure_) if is_auto(self.threshold) else self.threshold
        )
        centres = self._found_centres(rows)
        self._keep(X, centres)
        keep_history(self, list(self._steps(rows, centres)) if self.trace else [])
        return self

    def _found_centres(self, rows: FloatArray) -> list[int]:
        measure, centres = self.measure_, [0]
        for block in blocks(len(rows), _BLOCK_ROWS):
            # The centres so far cover most of a block. Only the rest is gone through in turn.
            nearest = measure.nearest(rows[block], NeighbourIndex(rows[centres]), 1, self.n_jobs)[0]
            far = block.start + np.flatnonzero(nearest > self.threshold_)
            while len(far):
                centres.append(int(far[0]))
                far = far[1:][measure.table(rows[far[:1]], rows[far[1:]])[0] > self.threshold_]
        return centres

    def _steps(self, rows: FloatArray, centres: list[int]) -> Iterator[dict[str, Any]]:
        points, count = rows[centres], 1
        yield {"row": 0, "distance": np.inf, "cluster": 0, "founded": True}
        for row in range(1, len(rows)):
            distances = self.measure_.table(rows[row : row + 1], points[:count])[0]
            founded = count < len(centres) and centres[count] == row
            yield {
                "row": row,
                "distance": float(distances.min()),
                "cluster": count if founded else int(distances.argmin()),
                "founded": founded,
            }
            count += founded
