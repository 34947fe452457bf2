"""A few rows as a program's input, if they are so plain that nothing needs to be said of them."""

from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.columns.coding import Columns

_NUMBERS = (float, int, np.float64, np.float32, np.int64, np.int32)
_SEQUENCES = (list, tuple, np.ndarray)


class PlainRows:
    """Whatever is in doubt gives None, and is left to the checks and messages of the long path."""

    def __init__(self, columns: Columns) -> None:
        self._names, self._used = [*columns.names], columns.used
        self._places = self._places_among(self._names)
        numbered = {
            each.name: {text: at for at, text in enumerate(each.categories)}
            for each in columns.texts
        }
        self._categories = [numbered.get(name) for name in self._used]
        self._has_text = bool(numbered)
        # The shape of a row whose numbers are the input as they stand, if there is such a row.
        self.bare = (1, len(self._used)) if self._places is None and not numbered else None

    def of(self, X: Any) -> FloatArray | None:
        """X is an array, a list, a tuple or a DataFrame. Its numbers are copied."""
        places, width = self._places, len(self._names)
        if type(X) is pd.DataFrame:
            names = X.columns.tolist()
            if names != self._names and names != [*range(width)]:
                if not self._has_used(names):
                    return None
                places, width = self._places_among(names), len(names)
            X = X.to_numpy()
        elif type(X) is not np.ndarray:
            if not all(type(row) in _SEQUENCES for row in X):
                return None
            try:
                X = np.array(X, object if self._has_text else None)
            except ValueError:  # rows of unequal lengths
                return None
        if X.ndim != 2 or X.shape[1] != width:
            return None
        if places is not None:
            X = X.take(places, axis=1)
        if X.dtype.kind in "fiub" and not self._has_text:
            return np.array(X, np.float64, order="C")
        return self._of_cells(X) if X.dtype.kind == "O" else None

    def _has_used(self, names: list[Any]) -> bool:
        are_names = all(type(each) is str for each in names) and len({*names}) == len(names)
        return are_names and {*names}.issuperset(self._used)

    def _places_among(self, names: list[str]) -> Array | None:
        places = {name: place for place, name in enumerate(names)}
        return None if names == self._used else np.array([places[name] for name in self._used])

    def _of_cells(self, cells: Array) -> FloatArray | None:
        numbers = []
        for row in cells.tolist():
            for cell, categories in zip(row, self._categories, strict=True):
                if categories is None and type(cell) in _NUMBERS and abs(cell) < 2**62:
                    numbers.append(cell)
                elif categories is not None and type(cell) is str and cell in categories:
                    numbers.append(categories[cell])
                else:
                    return None
        return np.array(numbers, np.float64).reshape(cells.shape)
