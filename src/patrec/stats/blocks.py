"""Statistics of a Dask array: each block's are worked out where it lies, and only they travel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple, Self, TypeVar
from uuid import uuid4

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from patrec.arrays import Array, FloatArray, IntArray
from patrec.errors import InputError
from patrec.kernels.pool import blocks, single_blas_thread
from patrec.kernels.tiles import read_only
from patrec.kernels.workers import computed
from patrec.limits import FAR
from patrec.stats.folding import Folding
from patrec.stats.lazy import is_lazy, lazy_rows, with_sizes
from patrec.stats.validation import encode_labels, require

Value = TypeVar("Value")

_PIECE_CELLS, _FEWEST_IN_PIECE = 2**19, 4096  # so that copies are small, whatever a block's size
_SAMPLE_CELLS, _SAMPLE_ROWS = 2**21, (2000, 50_000)


class Piece(NamedTuple):
    """At least one row, all finite."""

    X: FloatArray
    y: Any  # numbered labels, weights, or None
    start: int  # the place of its first row among all

    @property
    def places(self) -> IntArray:
        return np.arange(self.start, self.start + len(self.X))

    def at(self, places: IntArray) -> "Picked":
        """Those of the sorted `places` that it has."""
        first, last = np.searchsorted(places, [self.start, self.start + len(self.X)])
        return self.picked(places[first:last] - self.start)

    def picked(self, rows: IntArray) -> "Picked":
        y = np.ones(len(rows)) if self.y is None else self.y[rows]
        return Picked([(self.X[rows], y, rows + self.start)])


@dataclass(frozen=True)
class Picked:
    """Some rows, which `+` joins."""

    parts: list[tuple[FloatArray, Array, IntArray]]

    def __add__(self, other: "Picked") -> "Picked":
        return Picked(self.parts + other.parts)

    def joined(self) -> tuple[FloatArray, Array, IntArray]:
        """X, y and their places."""
        X, y, places = map(np.concatenate, zip(*self.parts, strict=True))
        return X, y, places


class Blocks:
    """The rows of a Dask array or table, for fitting `estimator`. The first pass checks them."""

    def __init__(self, estimator: Any, X: Any, reset: bool = True) -> None:
        rows, zeros = lazy_rows(X)
        validate_data(estimator, zeros, reset=reset)
        self._X = _with_lengths(rows)
        self._folding: Folding | None = None
        self._is_checked, self.classes = False, np.empty(0)
        require(len(self) > 0, "X has no rows. Pass some data.")

    def __len__(self) -> int:
        return int(self._X.shape[0])

    @property
    def n_features(self) -> int:
        return int(self._X.shape[1])

    def weighted(self, weights: Any) -> Self:
        """Give each piece its rows' weights as y."""
        if weights is not None:
            weights = self._beside("sample_weight", weights).astype(np.float64)
            least, most = weights.min(), weights.max()
            require(
                bool(computed((least >= 0) & (most > 0) & (most < np.inf))),
                "sample_weight must be finite and not negative, and some must be above 0.",
            )
            self._folding = Folding(self._X, weights)
        return self

    def labelled(self, y: Any) -> Self:
        """Find the `classes`, and give each piece its rows' places among them as y."""
        require(y is not None, "This requires y to be passed, but the target y is None.")
        y = self._beside("y", y)
        self.classes = Folding(y).fold(_classes_in, _union)
        numbered = partial(_numbered, self.classes)
        y = y.map_blocks(numbered, meta=np.empty(0, np.intp), name=f"labels-{uuid4().hex}")
        self._folding = Folding(self._X, y)
        return self

    def total(self, statistic: Callable[[Piece], Value]) -> Value:
        """One pass: the sum of `statistic` over all pieces. Tuples are added place by place."""
        self._folding = self._folding or Folding(self._X)
        of_block = partial(_of_block, statistic, not self._is_checked)
        total: Value = self._folding.fold(of_block, _added)
        self._is_checked = True
        return total

    def rows_at(self, places: IntArray) -> tuple[FloatArray, Array, IntArray]:
        """X, y and the sorted places."""
        return self.total(partial(Piece.at, places=places)).joined()

    def sample(self, seed: int, least: int = 0) -> tuple[FloatArray, Array, IntArray]:
        """Rows drawn by their places, so alike however the array is chunked or sorted."""
        size = max(int(np.clip(_SAMPLE_CELLS // self.n_features, *_SAMPLE_ROWS)), least)
        return self.total(partial(_sampled, len(self), min(size, len(self)), seed)).joined()

    def share_right(self, predicted: Any, y: Any, weights: Any) -> float:
        """Of lazy predictions for these rows."""
        predicted = predicted.map_blocks(
            np.asarray, chunks=self._X.chunks[:1], meta=predicted._meta
        )
        hits = predicted == self._beside("y", y)
        if weights is None:
            return float(computed(hits.sum()) / len(self))
        weights = self._beside("sample_weight", weights)
        return float(computed((hits * weights).sum() / weights.sum()))

    def _beside(self, name: str, values: Any) -> Any:
        """A Dask array with a value for each row, in the same blocks."""
        import dask.array as da

        if not is_lazy(values):
            values = da.from_array(np.asarray(values), chunks=2**20, name=False)
        elif hasattr(values, "to_dask_array"):
            plain = np.asarray(values._meta).dtype
            values = values.map_partitions(np.asarray, meta=np.empty((0,) * values.ndim, plain))
        values = _with_lengths(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
        require(
            values.shape == (len(self),),
            f"{name} must have one entry for each of the {len(self):,} rows, "
            f"and has the shape {values.shape}.",
        )
        return values.rechunk((self._X.chunks[0],))


class BlockScoring:
    """For a classifier whose `predict` is blockwise: `score` gathers no labels either."""

    predict: Any

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted right."""
        from sklearn.metrics import accuracy_score  # here, or every command would wait

        if not is_lazy(X):
            return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))
        blocks = Blocks(self, X, reset=False)
        return blocks.share_right(self.predict(X), y, sample_weight)


def _of_block(
    statistic: Callable[[Piece], Any], is_new: bool, start: int, X: Array, y: Any = None
) -> Any:
    def of_piece(rows: slice) -> Any:
        piece = Piece(read_only(np.asarray(X[rows], np.float64)), None, start + rows.start)
        if is_new:
            _require_finite(piece)
        return statistic(piece if y is None else piece._replace(y=y[rows]))

    size = max(_PIECE_CELLS // X.shape[1], _FEWEST_IN_PIECE)
    with single_blas_thread():
        return reduce(_added, map(of_piece, blocks(len(X), size)))


def _sampled(count: int, size: int, seed: int, piece: Piece) -> Picked:
    return piece.at(_drawn(count, size, seed))


@lru_cache(1)  # each worker draws them itself, or they would travel with every task
def _drawn(count: int, size: int, seed: int) -> IntArray:
    return np.sort(np.random.default_rng(seed).choice(count, size, replace=False))


def _added(one: Any, other: Any) -> Any:
    if isinstance(one, tuple):
        return tuple(map(_added, one, other))
    return one + other


def _require_finite(piece: Piece) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        if np.vdot(piece.X, piece.X) < FAR**2:  # one quick pass settles nearly all data
            return
    for row, column in np.argwhere(~(np.abs(piece.X) <= FAR))[:1]:
        value = piece.X[row, column]
        cause = "NaN" if np.isnan(value) else f"{value:g}, which is beyond ±{FAR:g}"
        raise InputError(
            f"Row {piece.start + row + 1:,}, column {column + 1} of X is {cause}. "
            "Leave such rows out, or fill in their values."
        )


def _with_lengths(array: Any) -> Any:
    return with_sizes(array) if np.isnan(array.shape).any() else array


def _classes_in(start: int, y: Array) -> Array:
    if len(gaps := np.flatnonzero(pd.isna(y := np.asarray(y)))):
        raise InputError(f"Row {start + gaps[0] + 1:,} has no label. Label it or leave it out.")
    return encode_labels(y)[0]


def _union(one: Array, other: Array) -> Array:
    return encode_labels(np.concatenate([one, other]))[0]


def _numbered(classes: Array, y: Array) -> IntArray:
    if not len(y):
        return np.empty(0, np.intp)
    own, labels = encode_labels(np.asarray(y))
    return np.asarray(pd.Index(classes).get_indexer(pd.Index(own))[labels])
