"""A table of numbers, text and gaps, read one column at a time."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, column_or_1d

from patrec.arrays import Array, FloatArray, IntArray
from patrec.columns.table import as_numbers, as_table, as_text, has_names, is_text
from patrec.data.roles import find_columns, numbered
from patrec.errors import InputError, closest_hint
from patrec.stats.validation import encode_labels, require


@dataclass(frozen=True)
class Cells:
    """Columns without names are x1, x2, …"""

    table: pd.DataFrame | Array  # an array holds numbers only
    names: list[str]
    is_named: bool

    @classmethod
    def of(cls, X: Any) -> Self:
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf":
            return cls(X, numbered(X.shape[1]), False)
        table = as_table(X)
        is_named = has_names(table)
        return cls(table, [*table.columns] if is_named else numbered(table.shape[1]), is_named)

    @classmethod
    def for_training(cls, estimator: Any, X: Any) -> Self:
        """Also sets `n_features_in_` and `feature_names_in_`."""
        cells = cls.of(X)
        estimator.n_features_in_ = len(cells.names)
        vars(estimator).pop("feature_names_in_", None)
        if cells.is_named:
            estimator.feature_names_in_ = np.array(cells.names, object)
        return cells

    def __len__(self) -> int:
        return len(self.table)

    def places(self, estimator: Any, used: Any) -> list[int]:
        """Where those columns of the training table are now: by name, if both tables have names."""
        check_is_fitted(estimator)
        if self.is_named and hasattr(estimator, "feature_names_in_"):
            return self.places_of(estimator.feature_names_in_[[*used]].tolist())
        require(
            len(self.names) == estimator.n_features_in_,
            f"X has {len(self.names)} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input.",
        )
        return [*used]

    def places_of(self, wanted: Any) -> list[int]:
        return places_among(self.names, wanted)

    def is_text(self, place: int) -> bool:
        return isinstance(self.table, pd.DataFrame) and is_text(self.table.iloc[:, place])

    def numbers(self, place: int) -> FloatArray:
        """With NaN for gaps and infinities."""
        if isinstance(self.table, pd.DataFrame):
            values = as_numbers(self.table.iloc[:, place].rename(self.names[place]))
        else:
            values = self.table[:, place].astype(np.float64)
        return np.where(np.isfinite(values), values, np.nan)

    def texts(self, place: int) -> tuple[IntArray, Array]:
        """Each row's place among the values, which are tidy text or NaN and may repeat."""
        table = self.table
        column = table.iloc[:, place] if isinstance(table, pd.DataFrame) else table[:, place]
        try:
            codes, values = pd.factorize(column, use_na_sentinel=False)
        except TypeError:  # cells such as lists
            codes, values = pd.factorize(pd.Series(column).map(str))
        return codes, as_text(pd.Series(np.asarray(values, object), dtype=object)).to_numpy()

    def labels(self, y: Any) -> tuple[Array, IntArray]:
        """The sorted classes, and each row's place among them."""
        require(y is not None, "This method requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        require(len(y) == len(self), f"X has {len(self):,} rows, but y has {len(y):,} labels.")
        require(
            y.dtype.kind != "f" or not np.isinf(y).any(), "y holds infinity, which is no class."
        )
        return encode_labels(y)


def places_among(names: list[str], wanted: Any) -> list[int]:
    """`wanted` is one column or several, each by its name or its place from 0."""
    wanted = [wanted] if isinstance(wanted, str | int | np.integer) else [*wanted]
    places: dict[Any, int] = {name: place for place, name in enumerate(names)}
    places |= {place: place for place in range(len(names))}
    if absent := [each for each in wanted if each not in places]:
        found = find_columns(names, [str(each) for each in absent])
        for each in absent:
            if str(each) not in found:
                raise InputError(f'X has no column "{each}".{closest_hint(str(each), names)}')
            places[each] = places[found[str(each)]]
    return [places[each] for each in wanted]


def allow_mixed(tags: Any) -> Any:
    tags.input_tags.allow_nan = tags.input_tags.string = True
    return tags
