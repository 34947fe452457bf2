"""A short way through the checks for `fit`, for small jobs that take less time than they do."""

from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.stats.validation import validate_training


def validate_quickly(estimator: Any, X: Any, y: Any) -> tuple[FloatArray, Array, IntArray]:
    """As `validate_training`, whose checks are skipped by arrays that would pass them."""
    if not (
        type(X) is type(y) is np.ndarray
        and X.dtype in (np.float64, np.float32)
        and y.dtype.kind in "iubU"
        and X.ndim == 2
        and X.size
        and y.shape == X.shape[:1]
        and not hasattr(estimator, "feature_names_in_")
        and np.isfinite(X).all()
    ):
        return validate_training(estimator, X, y)
    estimator.n_features_in_ = X.shape[1]
    X = np.ascontiguousarray(X, np.float64)
    if y.dtype.kind == "i" and y.min() >= 0 and y.max() < len(y):
        occurs = np.bincount(y) > 0
        return X, np.flatnonzero(occurs).astype(y.dtype), (occurs.cumsum() - 1)[y]
    labels, classes = pd.factorize(y, sort=True)
    return X, np.asarray(classes, y.dtype), labels
