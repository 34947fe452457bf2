"""What clusterers share whose centres are samples, under any measure."""

from typing import Any

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import CentreClusterer
from patrec.kernels.neighbours import NeighbourIndex
from patrec.stats.measures import Measure
from patrec.stats.validation import validate_new


class ExemplarClusterer(CentreClusterer):
    """A clusterer whose `fit` picks some rows as the centres."""

    measure_: Measure
    n_jobs: int | None

    def predict(self, X: Any) -> IntArray:
        """The nearest centre of each row; of equally near ones, the first."""
        return self._assign(validate_new(self, X))

    def _assign(self, X: FloatArray) -> IntArray:
        centres = NeighbourIndex(self.measure_.embed(self.cluster_centers_))
        return self.measure_.nearest(self.measure_.embed(X), centres, 1, self.n_jobs)[1][:, 0]

    def _keep(self, X: FloatArray, centres: list[int]) -> None:
        self.center_indices_ = np.array(centres, np.int64)
        self.cluster_centers_, self.n_clusters_ = X[centres], len(centres)
        self.labels_ = self._assign(X)
