"""The coordinates in which covers are built: images are smoothed, and odd units evened out."""

from math import isqrt

import numpy as np
from scipy.ndimage import gaussian_filter

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.neighbours import NeighbourIndex, without_self
from patrec.stats.sampling import sample_rows
from patrec.stats.scaling import Scaling

_BLUR = 0.04  # of an image's side
_LEAST_SIDE = 16
_ROWS_TO_JUDGE = 2000


def square_image_shape(X: FloatArray) -> tuple[int, int] | None:
    """If the rows are square images: a pixel is like the next one and the one a side further on.

    In a spectrum or a recording, values half a side apart would be more alike than the latter.
    """
    side = isqrt(X.shape[1])
    if side < _LEAST_SIDE or side**2 != X.shape[1]:
        return None
    rows = X[:: 1 + len(X) // 200]
    rows = rows - rows.mean(axis=0)
    beside, below, apart = (
        np.abs(rows[:, lag:] - rows[:, :-lag]).mean() for lag in (1, side, side // 2)
    )
    return (side, side) if max(beside, below) < 0.7 * apart else None


def smoothed(X: FloatArray, shape: tuple[int, int]) -> FloatArray:
    """A blurred edge moves by fading, so views between two others come near their segment."""
    sigma = _BLUR * np.sqrt(X.shape[1])
    return np.reshape(gaussian_filter(X.reshape(-1, *shape), (0, sigma, sigma)), X.shape)


def needs_standardising(X: FloatArray, labels: IntArray, n_jobs: int | None) -> bool:
    """Whether it makes the nearest neighbour right more often, by two standard errors."""
    rows = sample_rows(labels, _ROWS_TO_JUDGE, seed=0)
    X, labels = X[rows], labels[rows]
    scaling = Scaling.standardising(X)
    if not np.ptp(labels) or scaling.scale.max() < 3 * scaling.scale.min():
        return False
    raw, standard = (
        labels[without_self(*NeighbourIndex(each).search(each, 2, n_jobs))[1][:, 0]] == labels
        for each in (X, scaling.transform(X))
    )
    return bool(standard.sum() - raw.sum() > 2 * np.sqrt(np.sum(raw != standard)))
