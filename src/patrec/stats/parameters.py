"""Checks of parameters that are arrays."""

from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.stats.validation import require


def checked_array(name: str, value: Any, shape: tuple[int, ...]) -> FloatArray:
    """A parameter as an array of its own."""
    message = f"{name} must be finite numbers in the shape {shape}."
    array = _numbers(value, len(shape))
    require(array.shape == shape and np.isfinite(array).all(), message)
    return array


def checked_priors(priors: Any, counts: Array) -> FloatArray:
    """Class probabilities that sum to 1: those given, or else the shares of the `counts`."""
    if priors is None:
        return np.asarray(counts / counts.sum())
    priors = _numbers(priors, 1)
    require(
        priors.shape == counts.shape and bool(priors.min() >= 0 and 0 < priors.sum() < np.inf),
        f"priors must be {len(counts)} probabilities, one for each class, in sorted order.",
    )
    return np.asarray(priors / priors.sum())


def _numbers(value: Any, ndmin: int) -> FloatArray:
    """NaN for what is not numbers."""
    try:
        return np.array(value, np.float64, ndmin=ndmin)
    except (TypeError, ValueError):
        return np.array(np.nan)
