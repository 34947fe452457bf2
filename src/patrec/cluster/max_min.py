"""Clustering by the greatest of the least distances."""

from itertools import chain
from typing import Any, Literal, Self

import numpy as np

from patrec.cluster.base import validate_samples
from patrec.cluster.exemplars import ExemplarClusterer
from patrec.cluster.farthest import farthest_points, natural_radius
from patrec.stats.measures import Measure
from patrec.stats.settings import is_auto, keep_history, require_number
from patrec.stats.validation import require


class MaxMinClustering(ExemplarClusterer):
    """Add the sample farthest from all centres as a centre, while that is over θ·‖z1 − z2‖.

    z1 is a given sample, and z2 the one farthest from it. Each sample joins its nearest centre.

    Parameters
    ----------
    theta
        θ, above 0 and at most 1; textbooks often take 0.5. "auto" stops where the distance to the
        farthest sample drops most sharply.
    first
        The row of z1.
    metric, p
        The measure, as in `pairwise_distances`.
    trace
        Keep `history_`: for each farthest `row` after z1, its `distance` to the nearest centre, and
        whether it was `accepted`.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    cluster_centers_, center_indices_, n_clusters_, labels_
        The centres, their rows, their number, and each row's cluster.
    threshold_
        θ·‖z1 − z2‖.

    Examples
    --------
    >>> model = MaxMinClustering(0.3).fit([[0], [1], [5], [6], [12]])
    >>> model.center_indices_, model.labels_
    (array([0, 4, 3]), array([0, 0, 2, 2, 1]))
    """

    def __init__(
        self,
        theta: float | Literal["auto"] = "auto",
        *,
        first: int = 0,
        metric: str = "euclidean",
        p: float = 2,
        trace: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.theta = theta
        self.first = first
        self.metric = metric
        self.p = p
        self.trace = trace
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require_number("theta", self.theta, most=1, auto=True)
        X, _ = validate_samples(self, X)
        require(
            isinstance(self.first, int | np.integer) and 0 <= self.first < len(X),
            f"first must be the number of a row, from 0 to {len(X) - 1}.",
        )
        self.measure_ = Measure.fit(self.metric, self.p, X)
        rows = self.measure_.embed(X)
        points = farthest_points(rows, self.first, self.measure_)
        z1, _ = next(points)
        z2, span = next(points, (z1, 0.0))
        self.threshold_ = (
            natural_radius(rows, z1, self.measure_)
            if is_auto(self.theta)
            else float(self.theta) * span
        )
        steps: list[dict[str, Any]] = []
        for row, distance in chain([(z2, span)], points):
            steps.append({"row": row, "distance": distance, "accepted": distance > self.threshold_})
            if not steps[-1]["accepted"]:
                break
        self._keep(X, [z1, *(step["row"] for step in steps if step["accepted"])])
        keep_history(self, steps)
        return self
