"""What the linear discriminants share: planes d(x) = w·x + b, and three ways to read them."""

from itertools import combinations
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy.spatial.distance import cdist

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.limits import FAR
from patrec.stats.validation import require, validate_new

Scheme: TypeAlias = Literal["argmax", "ovr", "ovo"]

MOST_CLASSES_IN_PAIRS = 200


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
        return np.asarray(validate_new(self, X).clip(-FAR, FAR) @ self.coef_.T + self.intercept_)

    def class_scores(self, X: Any) -> FloatArray:
        values = self.discriminants(X)
        if len(self.classes_) == 2:
            return values * [-0.5, 0.5]
        return _least_by_class(values, len(self.classes_)) if self._is_pairwise else values

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))

    def signed_distance(self, X: Any) -> FloatArray:
        """d(x)/‖w‖, in the shape of `decision_function`; 0 where w is 0.

        With over two classes it is, for each class, the least such distance to the planes that
        bound it. So it is positive where the class claims the sample.
        """
        values, count = self.discriminants(X), len(self.classes_)
        if count > 2 and self.scheme == "argmax":  # the boundaries are d_i − d_j = 0
            lengths = cdist(self.coef_, self.coef_)
            leads = (
                np.delete(_divided(values[:, [i]] - values, lengths[i]), i, axis=1).min(axis=1)
                for i in range(count)
            )
            return np.column_stack(list(leads))
        distances = _divided(values, np.linalg.norm(self.coef_, axis=1))
        if self._is_pairwise:
            return _least_by_class(distances, count)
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


def _least_by_class(values: FloatArray, n_classes: int) -> FloatArray:
    """From pairwise values, each class's worst."""
    first, second = np.triu_indices(n_classes, 1)
    worst = (
        np.hstack([-values[:, first == label], values[:, second == label]]).min(axis=1)
        for label in range(n_classes)
    )
    return np.column_stack(list(worst))


def _divided(values: FloatArray, lengths: FloatArray) -> FloatArray:
    return np.asarray(values / np.where(lengths > 0, lengths, np.inf))
