"""Knowledge that was written by hand, in the place of an `Ensemble`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.columns.coding import Columns
from patrec.columns.overflow import plausible_range
from patrec.recognizer.ensemble import Member


class Written:
    """Nothing is scaled, filled or calibrated: what is written decides."""

    classifier: Any
    method = ""  # its name in the method table
    noun = ""  # what was written
    unused = ""  # why a column is left out
    unknown_when = ""  # said to whoever sets an unknown rate

    @property
    def members(self) -> list[Member]:
        return [Member(self.method, "given", {}, self.classifier)]

    @property
    def width(self) -> int:
        """Of what `encode` gives."""
        raise NotImplementedError

    def columns(self, table: pd.DataFrame | None) -> Columns:
        """The columns that it reads, and no others. `table` has samples, with names."""
        raise NotImplementedError

    def notes(self, table: pd.DataFrame | None) -> list[str]:
        """What looks like a slip of the pen."""
        return []

    def encode(self, columns: Columns, table: pd.DataFrame) -> tuple[FloatArray, list[str]]:
        """The features, and notes on what is missing."""
        raise NotImplementedError

    def estimate(
        self, X: FloatArray, n_jobs: int | None, typicality: bool = True
    ) -> tuple[FloatArray, FloatArray]:
        raise NotImplementedError

    def statuses(self, X: FloatArray, n_jobs: int | None) -> Array:
        raise NotImplementedError

    def degrees(self, X: FloatArray, n_jobs: int | None) -> pd.DataFrame:
        """A column for each class, to stand beside the decisions."""
        raise NotImplementedError

    def rule_text(self) -> str:
        raise NotImplementedError


def bounds_around(known: Iterable[FloatArray]) -> FloatArray:
    """An overflow code is a reading only where a limit or a sample comes near it."""
    return np.array([*map(plausible_range, known)]).reshape(-1, 2)
