"""The checks that every estimator makes on its input."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from patrec.arrays import Array, FloatArray, IntArray
from patrec.errors import InputError
from patrec.limits import FAR
from patrec.stats.lazy import require_in_memory

_LABEL_KINDS = "iubU"  # NumPy's types in which any value is a label


def encode_labels(y: Array) -> tuple[Array, IntArray]:
    """The sorted classes, and each row's place among them."""
    if y.dtype.kind == "i" and len(y) and y.min() >= 0 and y.max() < len(y):
        occurs = np.bincount(y) > 0
        return occurs.nonzero()[0].astype(y.dtype), (occurs.cumsum() - 1).take(y)
    codes, classes = pd.factorize(y, sort=True)  # by hashing: sorting all the labels is far slower
    if (codes < 0).any():
        raise InputError(f"Row {np.argmax(codes < 0) + 1} has no label. Label it or leave it out.")
    if y.dtype.kind not in _LABEL_KINDS:
        check_classification_targets(np.tile(classes, 3))  # thrice, or it warns of "many classes"
    return np.asarray(classes, y.dtype), codes


def validate_training(
    estimator: Any, X: Any, y: Any, *, copy: bool = False, **options: Any
) -> tuple[FloatArray, Array, IntArray]:
    """scikit-learn's checks for `fit`. Gives X in float64, the classes and the numbered labels."""
    if (
        not options
        and _is_plain(estimator, X)
        and type(y) is np.ndarray
        and y.dtype.kind in _LABEL_KINDS
        and y.shape == X.shape[:1]
        and np.isfinite(X).all()
    ):
        estimator.n_features_in_ = X.shape[1]
        X = np.array(X, np.float64, order="C", copy=copy or None)
    else:
        require_in_memory(X)
        X, y = validate_data(estimator, X, y, dtype=np.float64, order="C", copy=copy, **options)
    return X, *encode_labels(y)


def validate_rows(estimator: Any, X: Any, *, reset: bool = True, finite: bool = True) -> FloatArray:
    """scikit-learn's checks for a `fit` without labels. A caller may see to `finite` itself."""
    if reset and _is_plain(estimator, X) and (not finite or np.isfinite(X).all()):
        estimator.n_features_in_ = X.shape[1]
        return np.ascontiguousarray(X, np.float64)
    require_in_memory(X)
    options = {"dtype": np.float64, "order": "C", "ensure_all_finite": finite}
    checked: FloatArray = validate_data(estimator, X, reset=reset, **options)
    return checked


def validate_new(estimator: Any, X: Any, *, shape_only: bool = False) -> FloatArray:
    """scikit-learn's checks for `predict` and `transform`.

    `shape_only` is for a caller that converts the values and refuses NaN as it reads them.
    """
    if _is_plain(estimator, X) and X.shape[1] == getattr(estimator, "n_features_in_", None):
        if shape_only:
            return np.asarray(X)
        if np.isfinite(X).all():
            return np.ascontiguousarray(X, np.float64)
    check_is_fitted(estimator)
    require_in_memory(X)
    checked: FloatArray = validate_data(estimator, X, dtype=np.float64, order="C", reset=False)
    return checked


def validate_clipped(estimator: Any, X: Any) -> FloatArray:
    """As `validate_new`, with values cut off at ±FAR. Nearly always that takes no copy."""
    rows = np.ascontiguousarray(validate_new(estimator, X, shape_only=True), np.float64)
    if rows.min() >= -FAR and rows.max() <= FAR:  # which no NaN is
        return rows
    return validate_new(estimator, X).clip(-FAR, FAR)


def _is_plain(estimator: Any, X: Any) -> bool:
    """Whether X, if finite, may skip scikit-learn's checks, which take longer than a small job."""
    return (
        type(X) is np.ndarray
        and X.dtype in (np.float64, np.float32)
        and X.ndim == 2
        and X.size > 0
        and not hasattr(estimator, "feature_names_in_")
    )


def require(condition: bool | np.bool_, message: str) -> None:
    """Refuse a parameter."""
    if not condition:
        raise InputError(message)


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse a parameter that is not 1, 2, 3 …"""
    whole = isinstance(value, int | np.integer)
    require(whole and value >= least, f"{name} must be a whole number, at least {least}.")


def encode_groups(groups: Any, n_rows: int) -> IntArray:
    """Each row's group as a number, counted in order of appearance."""
    groups = np.asarray(groups)
    require(groups.shape == (n_rows,), f"groups must have one entry for each of the {n_rows} rows.")
    return np.asarray(pd.factorize(groups, use_na_sentinel=False)[0])


def seed_from(random_state: Any) -> int:
    """A seed, from anything that scikit-learn takes as a `random_state`."""
    return int(check_random_state(random_state).randint(2**31 - 1))
