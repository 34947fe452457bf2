"""The training rows that a model keeps, to notice drift and to be recalibrated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.data import Dataset
from patrec.data.origins import origins
from patrec.stats.sampling import sample_rows

_MOST_ROWS, _MOST_CELLS = 3000, 500_000


@dataclass(frozen=True, eq=False)
class Reference:
    """A bounded sample in the order of training. `X` is in the features' own units, with gaps."""

    X: FloatArray
    labels: IntArray  # places in `classes_`
    units: IntArray  # rows that share one are not independent
    places: IntArray | None = None  # of each row's sample in its source, from 0, where known
    files: Sequence[str] = ()  # of each row, if the training data came from several

    @classmethod
    def of(
        cls,
        X: FloatArray,
        labels: IntArray,
        units: IntArray,
        seed: int,
        places: IntArray | None = None,
    ) -> Self:
        rows = sample_rows(labels, int(np.clip(_MOST_CELLS // X.shape[1], 300, _MOST_ROWS)), seed)
        return cls(X[rows], labels[rows], units[rows], None if places is None else places[rows])

    def traced_to(self, data: Dataset | None) -> Self:
        """With the places that the samples had in their source, of which `data` may be a part."""
        if data is None or self.places is None or len(data.extras) != len(data.X):
            return self
        files, places = origins(data, self.places)
        if data.kind == "recordings" and "file" in data.extras:
            files = data.extras["file"].to_numpy()[self.places]
        return replace(self, places=places, files=[] if files is None else [*map(str, files)])
