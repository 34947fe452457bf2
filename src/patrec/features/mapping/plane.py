"""Two axes through centred data, and the way back from them."""

import warnings

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from patrec.arrays import FloatArray, IntArray
from patrec.stats.axes import spanning_axes

_NEGLIGIBLE = 1e-10  # of the data's sum of squares


def pls_axes(Z: FloatArray, labels: IntArray) -> FloatArray:
    """Features × at most 2, of greatest covariance with the marks of the classes."""
    marks = labels[:, None] == np.arange(labels.max() + 1)
    rank = len(spanning_axes(Z)[0])
    if not rank or not (Z.T @ (marks - marks.mean(axis=0))).any():
        return np.empty((Z.shape[1], 0))
    with warnings.catch_warnings(action="ignore"):  # that one axis has explained everything
        model = PLSRegression(min(2, rank), scale=False).fit(Z, 1.0 * marks)
    return np.asarray(model.x_rotations_)


def completed(Z: FloatArray, axes: FloatArray) -> FloatArray:
    """Features × 2: the useful ones of the `axes`, then principal axes of what those leave.

    Where the data span no plane, directions in which they do not vary make it up.
    """
    least = _NEGLIGIBLE * np.square(Z).sum()
    axes = axes[:, np.square(Z @ axes).sum(axis=0) > least * np.square(axes).sum(axis=0)][:, :2]
    if axes.shape[1] < 2:
        back = loadings(Z, axes)
        squares, rest = spanning_axes(Z - Z @ axes @ back)
        more = rest[squares > least][: 2 - axes.shape[1]].T
        more *= np.sign(more[np.abs(more).round(6).argmax(axis=0), np.arange(more.shape[1])])
        axes = np.hstack([axes, more - axes @ (back @ more)])
    while axes.shape[1] < 2:
        basis = np.linalg.qr(loadings(Z, axes).T)[0]
        column = np.square(basis).sum(axis=1).argmin()
        spare = (np.arange(len(axes)) == column) - basis @ basis[column]
        axes = np.column_stack([axes, spare / np.linalg.norm(spare)])
    return axes


def loadings(Z: FloatArray, axes: FloatArray) -> FloatArray:
    """The regression of the features on the coordinates, (WᵀΣW)⁻¹WᵀΣ. Times W, it is the identity.

    A trace of a ridge in Σ lets an axis along which nothing varies map back to itself.
    """
    pulled = (Z @ axes).T @ Z + (_NEGLIGIBLE * np.square(Z).sum() or 1) * axes.T
    return np.asarray(np.linalg.solve(pulled @ axes, pulled))
