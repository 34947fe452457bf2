"""Checks of parameters that are arrays."""

from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.stats.validation import require


def checked_array(name: str, value: Any, shape: tuple[int, ...]) -> FloatArray:
    """A parameter as an array of its own."""
    message = f"{name} must be finite numbers in the shape {shape}."
    try:
        array = np.array(value, np.float64, ndmin=len(shape))
    except (TypeError, ValueError):
        array = np.array(np.nan)
    require(array.shape == shape and np.isfinite(array).all(), message)
    return array


def checked_priors(priors: Any, counts: Array) -> FloatArray:
    """Class probabilities that sum to 1: those given, or else the shares of the `counts`."""
    if priors is None:
        return np.asarray(counts / counts.sum())
    priors = np.asarray(priors, np.float64)
    require(
        priors.shape == counts.shape and bool(priors.min() >= 0 and 0 < priors.sum() < np.inf),
        f"priors must be {len(counts)} probabilities, one for each class.",
    )
    return np.asarray(priors / priors.sum())
