"""Discretisation (离散化): from numbers to a few intervals."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray, IntArray
from patrec.stats.sampling import sample_rows
from patrec.stats.validation import require, require_count
from patrec.symbolic.rough.attributes import Attribute
from patrec.symbolic.rough.cells import Cells, allow_mixed
from patrec.symbolic.rough.cuts import entropy_cuts, equal_frequency, equal_width, level_cuts
from patrec.symbolic.rough.jointly import joint_cuts
from patrec.symbolic.rough.partitions import is_mixed, partition

_METHODS = ("entropy", "width", "frequency")
_ROWS_FOR_ENTROPY = 50_000
_MOST_BINS = 100_000


class Discretiser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replaces each number by that of its interval, and each text by that of its category.

    The codes count from 0. A value on a cut belongs to the interval below it. A gap gets the code
    after the last, and a category that training did not have the one after that.

    Parameters
    ----------
    method
        "width" for intervals of equal width; "frequency" for about equally many rows in each; or
        "entropy" for Fayyad and Irani's cuts by minimum description length, which need the classes.
        Those are chosen on at most 50,000 rows.
    n_bins
        The intervals for "width" and "frequency".
    jointly
        For "entropy", which by itself gives no cut to columns that matter only together. A column
        without a cut is tried again within the quarters of another. If no column has a cut then,
        and the classes are not told apart, all columns are cut by frequency.
    keep_levels
        A column of whole numbers with at most so many different ones keeps them all apart.

    Attributes
    ----------
    cuts_
        Each column's cuts, in rising order; none for text.
    attributes_
        Each column's `name`, and its `cuts` or `categories`.

    Examples
    --------
    >>> X, y = np.arange(30.0)[:, None], np.arange(30) // 10
    >>> model = Discretiser().fit(X, y)
    >>> model.cuts_, model.transform([[3], [12], [99]]).ravel()
    ([array([ 9.5, 19.5])], array([0, 1, 2]))
    """

    def __init__(
        self,
        method: Literal["entropy", "width", "frequency"] = "entropy",
        n_bins: int = 4,
        *,
        jointly: bool = True,
        keep_levels: int = 0,
    ) -> None:
        self.method = method
        self.n_bins = n_bins
        self.jointly = jointly
        self.keep_levels = keep_levels

    def fit(self, X: Any, y: Any = None) -> Self:
        require(self.method in _METHODS, 'method must be "entropy", "width" or "frequency".')
        require_count("n_bins", self.n_bins)
        require(self.n_bins <= _MOST_BINS, f"n_bins must be at most {_MOST_BINS:,}.")
        require_count("keep_levels", self.keep_levels, least=0)
        require(self.jointly in (True, False), "jointly must be True or False.")
        cells = Cells.for_training(self, X)
        labels = cells.labels(y)[1] if self.method == "entropy" else np.zeros(len(cells), np.int64)
        rows = sample_rows(labels, _ROWS_FOR_ENTROPY, seed=0)
        attributes, measured = [], {}
        for place, name in enumerate(cells.names):
            if cells.is_text(place):
                attributes.append(Attribute.of_text(cells, place))
                continue
            values = cells.numbers(place)
            if (cuts := level_cuts(values, self.keep_levels)) is None:
                if self.method == "entropy":
                    measured[place] = values = values[rows]
                cuts = self._cuts(values, labels[rows], self.method)
            attributes.append(Attribute(name, None, cuts))
        if self.jointly and any(not len(attributes[place].cuts) for place in measured):
            codes = [each.codes(cells, place)[rows] for place, each in enumerate(attributes)]
            for place, cuts in self._joint(attributes, codes, measured, labels[rows]).items():
                attributes[place] = replace(attributes[place], cuts=cuts)
        self.attributes_ = attributes
        return self

    def transform(self, X: Any) -> IntArray:
        return np.array(self.columns(X), np.int64).T

    def columns(self, X: Any) -> list[Array]:
        """The columns of `transform`, each in the smallest type that holds it."""
        check_is_fitted(self)
        places = (cells := Cells.of(X)).places(self, range(self.n_features_in_))
        return [each.codes(cells, at) for each, at in zip(self.attributes_, places, strict=True)]

    @property
    def cuts_(self) -> list[FloatArray]:
        return [each.cuts for each in self.attributes_]

    def _cuts(self, values: FloatArray, labels: IntArray, method: str) -> FloatArray:
        if not (known := ~np.isnan(values)).any():
            return np.empty(0)
        if method == "entropy":
            return entropy_cuts(values[known], labels[known])
        return (equal_width if method == "width" else equal_frequency)(values[known], self.n_bins)

    def _joint(
        self,
        attributes: list[Attribute],
        codes: list[Array],
        measured: dict[int, FloatArray],
        labels: IntArray,
    ) -> dict[int, FloatArray]:
        uncut = [place for place in measured if not len(attributes[place].cuts)]
        found = joint_cuts(codes, measured, uncut, labels)
        if found or len(uncut) < len(measured):
            return found
        if not is_mixed(partition(codes, len(labels)), labels).any():
            return {}
        return {place: self._cuts(measured[place], labels, "frequency") for place in uncut}

    def __sklearn_tags__(self) -> Any:
        tags = allow_mixed(super().__sklearn_tags__())
        tags.target_tags.required = self.method == "entropy"
        tags.transformer_tags.preserves_dtype = []
        return tags
