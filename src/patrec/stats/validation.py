"""The checks that every estimator makes on its input."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from patrec.arrays import Array, FloatArray, IntArray
from patrec.errors import InputError


def encode_labels(y: Array) -> tuple[Array, IntArray]:
    """The sorted classes, and each row's place among them."""
    codes, classes = pd.factorize(y, sort=True)  # by hashing: sorting all the labels is far slower
    if (codes < 0).any():
        raise InputError(f"Row {np.argmax(codes < 0) + 1} has no label. Label it or leave it out.")
    check_classification_targets(np.tile(classes, 3))  # thrice, or it warns of "many classes"
    return np.asarray(classes, y.dtype), codes


def validate_training(
    estimator: Any, X: Any, y: Any, **options: Any
) -> tuple[FloatArray, Array, IntArray]:
    """scikit-learn's checks for `fit`. Gives X in float64, the classes and the numbered labels."""
    X, y = validate_data(estimator, X, y, dtype=np.float64, order="C", **options)
    return X, *encode_labels(y)


def validate_new(estimator: Any, X: Any) -> FloatArray:
    """scikit-learn's checks for `predict` and `transform`."""
    # Its checks take longer than deciding one sample, so an array that would pass them skips them.
    if (
        type(X) is np.ndarray
        and X.dtype in (np.float64, np.float32)
        and X.shape[1:] == (getattr(estimator, "n_features_in_", None),)
        and len(X)
        and not hasattr(estimator, "feature_names_in_")
        and np.isfinite(X).all()
    ):
        return np.ascontiguousarray(X, np.float64)
    check_is_fitted(estimator)
    checked: FloatArray = validate_data(estimator, X, dtype=np.float64, order="C", reset=False)
    return checked


def require(condition: bool | np.bool_, message: str) -> None:
    """Refuse a parameter."""
    if not condition:
        raise InputError(message)


def require_count(name: str, value: Any) -> None:
    """Refuse a parameter that is not 1, 2, 3 …"""
    whole = isinstance(value, int | np.integer)
    require(whole and value >= 1, f"{name} must be a whole number, at least 1.")


def encode_groups(groups: Any, n_rows: int) -> IntArray:
    """Each row's group as a number, counted in order of appearance."""
    groups = np.asarray(groups)
    require(groups.shape == (n_rows,), f"groups must have one entry for each of the {n_rows} rows.")
    return np.asarray(pd.factorize(groups, use_na_sentinel=False)[0])


def seed_from(random_state: Any) -> int:
    """A seed, from anything that scikit-learn takes as a `random_state`."""
    return int(check_random_state(random_state).randint(2**31 - 1))
