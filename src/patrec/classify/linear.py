"""What the linear discriminants share: planes d(x) = w·x + b, and three ways to read them."""

from itertools import combinations
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy.spatial.distance import cdist

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.kernels.gaussian import for_rows
from patrec.kernels.planes import Planes
from patrec.kernels.pool import blocks
from patrec.kernels.posteriors import most_probable
from patrec.kernels.transposing import Frame
from patrec.limits import FAR
from patrec.stats.validation import require, validate_clipped, validate_new

Scheme: TypeAlias = Literal["argmax", "ovr", "ovo"]

MOST_CLASSES_IN_PAIRS = 200
_FEW_PLANES = 8
_FEW_CELLS = 2**15  # of X; more are worth a kernel that checks, multiplies and picks in one pass
_CELLS_IN_A_BLOCK = 2**16


class LinearClassifier(Classifier):
    """Planes in `coef_` and `intercept_`, in the features' own units.

    Two classes have one plane, positive for the second. More classes have, by the scheme:

    - "argmax": a function for each class, of which the largest wins;
    - "ovr": a plane for each class, positive for it and negative for the rest;
    - "ovo": a plane for each pair (0, 1), (0, 2) … (1, 2) …, positive for the second class.
    """

    coef_: FloatArray
    intercept_: FloatArray

    @property
    def scheme(self) -> Scheme:
        return "argmax"

    def discriminants(self, X: Any) -> FloatArray:
        """d(x), rows × planes."""
        return linear_values(validate_clipped(self, X), self.coef_, self.intercept_)

    def class_scores(self, X: Any) -> FloatArray:
        X = validate_clipped(self, X)
        if self._is_pairwise:
            return _least_by_class(X, self.coef_, self.intercept_, len(self.classes_))
        values = linear_values(X, self.coef_, self.intercept_)
        return values * [-0.5, 0.5] if len(self.classes_) == 2 else values

    def predict(self, X: Any) -> Array:
        is_large = isinstance(X, np.ndarray) and X.size > _FEW_CELLS
        if is_large and len(getattr(self, "classes_", ())) > 2 and not self._is_pairwise:
            X = validate_new(self, X, shape_only=True)
            frame = Frame(np.zeros(X.shape[1]), np.ones(X.shape[1]), FAR)
            best = for_rows(Planes(self.intercept_, self.coef_), X, most_probable, 1, frame)
        else:
            best = self.class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))

    def signed_distance(self, X: Any) -> FloatArray:
        """d(x)/‖w‖, in the shape of `decision_function`; 0 where w is 0.

        With over two classes it is, for each class, the least such distance to the planes that
        bound it. So it is positive where the class claims the sample.
        """
        X, count = validate_clipped(self, X), len(self.classes_)
        lengths = np.linalg.norm(self.coef_, axis=1)
        if self._is_pairwise:
            units = _divided(self.coef_, lengths[:, None]), _divided(self.intercept_, lengths)
            return _least_by_class(X, *units, count)
        values = linear_values(X, self.coef_, self.intercept_)
        if count > 2 and self.scheme == "argmax":  # the boundaries are d_i − d_j = 0
            lengths = cdist(self.coef_, self.coef_)
            leads = (
                np.delete(_divided(values[:, [i]] - values, lengths[i]), i, axis=1).min(axis=1)
                for i in range(count)
            )
            return np.column_stack(list(leads))
        distances = _divided(values, lengths)
        return distances[:, 0] if count == 2 else distances

    def status(self, X: Any) -> Array:
        """Whether a sample is "accepted", or "uncertain" as no class or several claim it."""
        scores = self.class_scores(X)
        if self.scheme == "argmax" or len(self.classes_) == 1:
            claims = scores == scores.max(axis=1, keepdims=True)
        else:
            claims = scores > 0
        return np.where(claims.sum(axis=1) == 1, "accepted", "uncertain")

    @property
    def _is_pairwise(self) -> bool:
        return self.scheme == "ovo" and len(self.classes_) > 2


def linear_values(X: FloatArray, coef: FloatArray, intercept: FloatArray) -> FloatArray:
    """Rows × planes."""
    # BLAS and NumPy are both quicker along the longer side.
    values: FloatArray = (coef @ X.T).T if len(coef) < _FEW_PLANES else X @ coef.T
    values += intercept
    return values


def require_scheme(multi_class: Any) -> None:
    require(multi_class in get_args(Scheme), 'multi_class must be "argmax", "ovr" or "ovo".')


def one_plane_for_two(functions: FloatArray) -> FloatArray:
    """From a row for each class to the shape of `coef_` or `intercept_`."""
    return functions[1:] - functions[:1] if len(functions) == 2 else functions


def sides_of_planes(scheme: Scheme, n_classes: int) -> list[tuple[int | None, int]]:
    """Each plane's negative class, or None for the rest, and its positive class."""
    if n_classes == 2:
        return [(0, 1)]
    if scheme != "ovo" or n_classes == 1:
        return [(None, label) for label in range(n_classes)]
    require(
        n_classes <= MOST_CLASSES_IN_PAIRS,
        f'multi_class="ovo" takes up to {MOST_CLASSES_IN_PAIRS} classes, not {n_classes}. '
        'Use "ovr".',
    )
    return list(combinations(range(n_classes), 2))


def sides_of_rows(labels: IntArray, negative: int | None, positive: int) -> IntArray:
    """1 or 0 for the side of a plane that each row belongs on, and −1 if it takes no part."""
    sides: IntArray = (labels == positive).astype(np.int32)
    if negative is not None:
        sides -= (labels != positive) & (labels != negative)
    return sides


def _least_by_class(
    X: FloatArray, coef: FloatArray, intercept: FloatArray, n_classes: int
) -> FloatArray:
    """Each class's worst value in its pairs, without ever holding those of all pairs."""
    scores = np.empty((len(X), n_classes))
    for block in blocks(len(X), 1 + _CELLS_IN_A_BLOCK // n_classes):
        rows = X[block].T
        worst, start = np.full((n_classes, rows.shape[1]), np.inf), 0
        for first in range(n_classes - 1):
            pairs = slice(start, start := start + n_classes - 1 - first)
            values = coef[pairs] @ rows
            values += intercept[pairs, None]
            np.minimum(worst[first], -values.max(axis=0), out=worst[first])
            np.minimum(worst[first + 1 :], values, out=worst[first + 1 :])
        scores[block] = worst.T
    return scores


def _divided(values: FloatArray, lengths: FloatArray) -> FloatArray:
    return np.asarray(values / np.where(lengths > 0, lengths, np.inf))
