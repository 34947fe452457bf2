"""A simulated banknote reader: notes of an invented currency pass eight optical sensors."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data import Dataset
from patrec.data.source import Source
from patrec.demos.printing import BANDS, LENGTH, Print, looked_up
from patrec.demos.sensors import generator
from patrec.demos.writing import write_recordings
from patrec.stats.settings import require_number
from patrec.stats.validation import require_count


class Sensor(NamedTuple):
    side: str  # "top" and "bottom" see reflected light
    band: str
    lane: float  # mm from the middle of the track


DENOMINATIONS = (1, 2, 5, 10, 20, 50, 100, 200)
# Half turns of the note, as the signs that they give to along, across and up.
WAYS = {
    "up": (1, 1, 1),
    "up-reversed": (-1, -1, 1),
    "down": (1, -1, -1),
    "down-reversed": (-1, 1, -1),
}
SENSORS = {
    f"{side}_{band}": Sensor(side, band, lane)
    for side, lanes in (("top", (22, -6, -16)), ("bottom", (-22, 6, 16)), ("through", (11, 0, -11)))
    for band, lane in zip(BANDS, lanes, strict=True)
    if lane
}
READINGS = 60
COUNTERFEIT = "counterfeit"

_TRACK = np.linspace(-0.47, 0.47, READINGS) * LENGTH  # where the readings fall at the set speed
_WHITE = 0.85  # the share of light that clean paper reflects
_SOIL = {"red": 0.12, "green": 0.18, "infrared": 0.06}  # absorbance at wear 1: dirt is brown
_FADING = 0.25  # the share of ink that is gone at wear 1
_INKING, _REGISTER = 0.04, 0.4  # deviations at the mint: of ln ink, and of each face's place in mm
_COPY_INKING, _COPY_REGISTER, _COPY_PAPER = 0.2, 1.5, 0.2  # further ones, at quality 0
_MOST = {"likeness": 1, "wear": 1, "skew": 10, "shift": 10, "speed": 0.2, "gain": 1, "noise": 1}


@dataclass(frozen=True)
class BanknoteSimulator:
    """8 sensors × 60 readings a note, in 32 classes: 8 denominations × 4 ways of feeding.

    A note depends only on the settings, its batch, its class and its number. So another batch, or
    a `dataclasses.replace` with more wear, is of the same currency in the same reader.

    Parameters
    ----------
    likeness
        The share of the design that all denominations have in common.
    wear
        Each note's wear is drawn evenly from 0 to this. Worn notes are soiled, creased and faded.
    skew, shift, speed
        Deviations between notes: of the angle in degrees, of the place along and across the track
        in mm, and of ln speed.
    gain
        The deviation of each sensor's ln gain between notes.
    noise
        The deviation of each reading, where 1 is all of the light.
    seed
        Picks the currency and the notes.

    Examples
    --------
    >>> data = BanknoteSimulator().notes(repeats=2)
    >>> len(data.X), data.X[0].shape, data.y[:3].tolist()
    (64, (60, 8), ['1_up', '1_up-reversed', '1_down'])
    """

    likeness: float = 0.7
    wear: float = 0.8
    skew: float = 1.0
    shift: float = 1.0
    speed: float = 0.01
    gain: float = 0.03
    noise: float = 0.01
    seed: int = 0

    def __post_init__(self) -> None:
        for name, most in _MOST.items():
            require_number(name, getattr(self, name), zero=True, most=most)
        require_count("seed", self.seed, least=0)

    @cached_property
    def prints(self) -> dict[int, Print]:
        """The true design of each denomination."""
        hues = generator(self.seed, "hues").permutation(len(DENOMINATIONS)) / len(DENOMINATIONS)
        return {
            value: Print.drawn(value, 2 * np.pi * hue, self.likeness, self.seed)
            for value, hue in zip(DENOMINATIONS, hues, strict=True)
        }

    def notes(self, repeats: int = 5, batch: int = 0, quality: float | None = None) -> Dataset:
        """`repeats` notes of each class: genuine, or counterfeits of a `quality` from 0 to 1.

        `y` is the class, such as "20_down", or "counterfeit". `extras` has a `file` name, the
        `denomination`, the `way`, and whether the note is `genuine`. Test on another `batch`.
        """
        require_count("repeats", repeats)
        require_count("batch", batch, least=0)
        genuine = quality is None
        if not genuine:
            require_number("quality", quality, zero=True, most=1)
        count = repeats * len(DENOMINATIONS) * len(WAYS)
        Source("The simulation").check_size(cells=count * READINGS * len(SENSORS))
        X, rows, names = [], [], pd.Index(list(SENSORS))
        for number, value, way in product(range(1, repeats + 1), DENOMINATIONS, WAYS):
            random = generator(self.seed, "note", batch, genuine, value, way, number)
            flaw = 0 if quality is None else 1 - quality
            X.append(pd.DataFrame(self._read(value, way, flaw, random), columns=names))
            label = f"{value}_{way}" if genuine else COUNTERFEIT
            rows.append((f"{label}/{value}_{way}_{number}.csv", value, way, genuine, label))
        extras = pd.DataFrame(rows, columns=["file", "denomination", "way", "genuine", "label"])
        y = extras.pop("label").astype(object)
        return Dataset(X, y, None, None, extras, notes=(), order=(*SENSORS, "label", *extras))

    def write(
        self,
        folder: str | os.PathLike[str],
        repeats: int = 5,
        batch: int = 0,
        quality: float | None = None,
    ) -> Dataset:
        """Save the `notes` in a new or empty folder, with a listing, and give them."""
        data = self.notes(repeats, batch, quality)
        write_recordings(folder, data.X, pd.concat([data.extras, data.y], axis=1))
        return data

    @cached_property
    def _copies(self) -> dict[int, Print]:
        return {value: each.copied() for value, each in self.prints.items()}

    def _read(self, value: int, way: str, flaw: float, random: np.random.Generator) -> FloatArray:
        """One note's readings × sensors."""
        along, across = self._paths(way, random)
        wear = self.wear * random.random()
        inking = np.exp(np.hypot(_INKING, flaw * _COPY_INKING) * random.normal(size=(2, 3)))
        register = np.hypot(_REGISTER, flaw * _COPY_REGISTER) * random.normal(size=(2, 2))
        thickness = np.exp(np.hypot(_INKING, flaw * _COPY_PAPER) * random.normal())
        true, copy = self.prints[value], self._copies[value]

        def seen(real: FloatArray, fake: FloatArray, *places: FloatArray) -> FloatArray:
            values = looked_up(real, *places)
            return values + flaw * (looked_up(fake, *places) - values) if flaw else values

        def coat(face: int, band: int, x: FloatArray, y: FloatArray) -> FloatArray:
            places = x + register[face, 0], y + register[face, 1]
            ink = seen(true.ink[face, band], copy.ink[face, band], *places) * inking[face, band]
            crease = 2 * np.exp(-((x / 2) ** 2))
            soil = wear * _SOIL[BANDS[band]] * (_blotches(x, random) + crease)
            return np.asarray(ink * (1 - _FADING * wear) + soil)

        light = np.empty((READINGS, len(SENSORS)))
        for trace, sensor, x, y in zip(light.T, SENSORS.values(), along, across, strict=True):
            band = BANDS.index(sensor.band)
            if sensor.side == "through":
                paper = thickness * seen(true.paper, copy.paper, x, y)
                trace[:] = np.exp(-paper - coat(0, band, x, y) - coat(1, band, x, y))
            else:  # reflected light passes the ink twice
                face = int((sensor.side == "top") != (WAYS[way][2] > 0))
                trace[:] = _WHITE * np.exp(-2 * coat(face, band, x, y))
            trace[abs(x) > LENGTH / 2] = sensor.side == "through"  # past the note's end
        gains = np.exp(self.gain * random.normal(size=len(SENSORS)))
        return np.asarray(light * gains + self.noise * random.normal(size=light.shape))

    def _paths(self, way: str, random: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        """The places on the note that pass each sensor: along and across, sensors × readings."""
        skew, speed, *shift = random.normal(size=4) * (self.skew, self.speed, *[self.shift] * 2)
        lanes = np.array([[sensor.lane] for sensor in SENSORS.values()])
        places = _TRACK * np.exp(speed) + shift[0] + 1j * (lanes + shift[1])
        places *= np.exp(1j * np.radians(skew))
        return WAYS[way][0] * places.real, WAYS[way][1] * places.imag


def _blotches(along: FloatArray, random: np.random.Generator) -> FloatArray:
    """How thick the dirt lies: 1 on average, and changing every 15 mm."""
    return np.interp(along, np.linspace(-0.5, 0.5, 11) * LENGTH, random.gamma(4, 1 / 4, 11))
