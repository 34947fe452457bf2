"""Counts, means and scatters of classes, in one pass over the rows.

Each class is measured from its first row. So a constant has no scatter at all, an offset costs no
precision, and the correction to the mean, n·δδᵀ, is at most n times the scatter that remains.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import kernel
from patrec.kernels.pool import checkpoint
from patrec.kernels.tiles import read_only


def class_moments(
    X: FloatArray, labels: IntArray, n_classes: int, covariance: str
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Scatters are "full", one "shared" by all classes, or "diagonal". An empty class has zeros.

    >>> class_moments(np.array([[1.0], [3], [7]]), np.array([0, 0, 1]), 2, "diagonal")[2].ravel()
    array([2., 0.])
    """
    counts, width = np.bincount(labels, minlength=n_classes), X.shape[1]
    if len(counts) != n_classes or len(labels) != len(X):
        raise ValueError(f"The labels do not fit {len(X)} rows of {n_classes} classes.")
    ends = counts.cumsum()
    offsets = np.empty((0 if covariance == "diagonal" else len(X), width))
    firsts, sums, squares = np.zeros((3, n_classes, width))
    starts = ends - counts
    labels = np.array(labels, np.int64)
    _gather(read_only(X), labels, starts, starts.copy(), firsts, sums, squares, offsets)
    shifts = sums / np.maximum(counts, 1)[:, None]
    if covariance == "diagonal":
        scatters = np.maximum(squares - sums * shifts, 0)
    elif covariance == "shared":
        scatters = (offsets.T @ offsets - sums.T @ shifts)[None]
    else:
        scatters = -sums[:, :, None] * shifts[:, None]
        for scatter, start, end in zip(scatters, starts.tolist(), ends.tolist(), strict=True):
            checkpoint()
            scatter += offsets[start:end].T @ offsets[start:end]
    return counts, firsts + shifts, scatters


@kernel
def _gather(
    X: FloatArray,
    labels: IntArray,
    starts: IntArray,
    places: IntArray,
    firsts: FloatArray,
    sums: FloatArray,
    squares: FloatArray,
    offsets: FloatArray,
) -> None:
    """Sum the offsets; and either sum their squares, or list them class by class."""
    for row in range(X.shape[0]):
        label = labels[row]
        x, first, total, place = X[row], firsts[label], sums[label], places[label]
        places[label] += 1
        if place == starts[label]:
            for i in range(len(x)):
                first[i] = x[i]
        if len(offsets):
            listed = offsets[place]
            for i in range(len(x)):
                listed[i] = offset = x[i] - first[i]
                total[i] += offset
        else:
            square = squares[label]
            for i in range(len(x)):
                offset = x[i] - first[i]
                square[i] += offset * offset
                total[i] += offset
