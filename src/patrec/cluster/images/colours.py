"""Colours in CIE L*a*b*, where a distance of about 2.3 is the least that the eye notices."""

import numpy as np

from patrec.arrays import Array, FloatArray

_COARSEST_GRAIN = 45
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_TO_XYZ /= _TO_XYZ.sum(axis=1, keepdims=True)  # relative to white
_TO_LAB = np.array([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])


def to_lab(pixels: Array) -> FloatArray:
    """Pixels × 3, from 8-bit sRGB.

    >>> to_lab(np.array([[255, 0, 0]], np.uint8)).round()
    array([[53., 80., 67.]])
    """
    xyz = _LINEAR.take(pixels) @ _TO_XYZ.T
    lab: FloatArray = (
        np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29) @ _TO_LAB.T
    )
    lab[:, 0] -= 16
    return lab


def smoothed(colours: FloatArray) -> FloatArray:
    """Rows × columns × 3: each colour averaged with those around it that differ only by grain.

    Edges stay sharp, and an image without grain stays as it is.
    """
    planes = np.ascontiguousarray(colours.transpose(2, 0, 1), np.float32)
    sums, counts = np.zeros_like(planes), np.ones(planes.shape[1:], np.float32)
    steps = np.square(np.diff(planes, axis=1 + int(planes.shape[2] > 1))).sum(axis=0).ravel()
    limit = min(6 * np.quantile(steps[::7], 0.75), _COARSEST_GRAIN**2)
    whole, first, last = slice(None), slice(-1), slice(1, None)
    for here, there in (
        ((whole, first), (whole, last)),
        ((first, whole), (last, whole)),
        ((first, first), (last, last)),
        ((first, last), (last, first)),
    ):
        offsets = planes[:, *there] - planes[:, *here]
        is_alike = np.square(offsets).sum(axis=0) <= limit
        offsets *= is_alike
        sums[:, *here] += offsets
        sums[:, *there] -= offsets
        counts[here] += is_alike
        counts[there] += is_alike
    return np.asarray(colours + (sums / counts).transpose(1, 2, 0))
