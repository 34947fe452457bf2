"""The print of an invented currency, and of its copies."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from patrec.arrays import FloatArray
from patrec.demos.sensors import generator

LENGTH, WIDTH = 150, 70  # mm; the maps have a point for each
BANDS = ("red", "green", "infrared")
_ALONG, _ACROSS = np.mgrid[-LENGTH / 2 : LENGTH / 2 + 1, -WIDTH / 2 : WIDTH / 2 + 1]
_SPOT, _COPY_BLUR = 1.2, 2.0  # deviations in mm
_PAPER = 1.0
# How much of each band an ink absorbs. The two blacks differ only in the infrared.
_CARBON_BLACK, _CLEAR_BLACK = np.array([1, 1, 0.9]), np.array([1, 1, 0.05])
_TINT_IN_INFRARED = 0.03


@dataclass(frozen=True)
class Print:
    """Absorbances, −ln of the share of light that passes once, as a sensor's spot sees them.

    Both faces are mapped as seen from the front, so a place has the same indices in each.

    Attributes
    ----------
    ink : face (front, back) × band × along × across.
    paper : along × across, with the watermark and the thread.
    """

    ink: FloatArray
    paper: FloatArray

    @classmethod
    def drawn(cls, value: int, hue: float, likeness: float, seed: int) -> Self:
        """One denomination. `likeness` is the share of its plates' variance that all have."""

        def pattern(*name: object, grain: float) -> FloatArray:
            shared, own = (_field(generator(seed, "plate", of, *name), grain) for of in (0, value))
            return np.asarray(likeness**0.5 * shared + (1 - likeness) ** 0.5 * own)

        def plate(*name: object) -> FloatArray:
            """Large figures, filled with finer shading."""
            figures = 1 + np.tanh(2 * pattern(*name, "figures", grain=9))
            return np.asarray(figures * (1 + np.tanh(pattern(*name, "shading", grain=2))) / 4)

        window = np.hypot((_ALONG + 50) / 16, _ACROSS / 22) < 1  # left blank for the watermark
        printed = (abs(_ALONG) < LENGTH / 2 - 4) & (abs(_ACROSS) < WIDTH / 2 - 4) & ~window
        tint = np.array([0.3 + 0.2 * np.cos(hue), 0.3 + 0.2 * np.sin(hue), _TINT_IN_INFRARED])
        colours = tint, 0.5 * _CARBON_BLACK, 0.4 * _CLEAR_BLACK
        plates = [[plate(face, ink) * printed for ink in range(3)] for face in range(2)]
        watermark = 0.15 * window * pattern("watermark", grain=3)
        thread = 0.8 * (abs(_ALONG - generator(seed, "thread", value).uniform(-20, 20)) < 1)
        ink = np.einsum("fixy,ib->fbxy", plates, colours)
        return cls(_blurred(ink, _SPOT), _blurred(_PAPER + watermark + thread, _SPOT))

    def copied(self) -> Self:
        """An office copy: blurred, on plain paper, with one black that absorbs infrared."""
        ink = _blurred(self.ink, _COPY_BLUR)
        ink[:, 2] = ink[:, :2].min(axis=1) * _CARBON_BLACK[2] / 2  # half the grey is black toner
        return type(self)(ink, np.full_like(self.paper, _PAPER))


def looked_up(chart: FloatArray, along: FloatArray, across: FloatArray) -> FloatArray:
    """A map's values at places in mm from the note's centre."""
    places = [along + LENGTH / 2, across + WIDTH / 2]
    return np.asarray(map_coordinates(chart, places, order=1, mode="nearest"))


def _blurred(maps: FloatArray, millimetres: float) -> FloatArray:
    return np.asarray(gaussian_filter(maps, millimetres, axes=(-2, -1)))


def _field(random: np.random.Generator, grain: float) -> FloatArray:
    """A smooth random map with mean 0 and deviation 1."""
    field = _blurred(random.normal(size=_ALONG.shape), grain)
    return np.asarray((field - field.mean()) / field.std())
