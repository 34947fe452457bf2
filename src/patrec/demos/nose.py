"""A simulated electronic nose, and the measuring campaigns that one can run with it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data import Dataset
from patrec.data.source import Source
from patrec.demos.sensors import AIR_SPREAD, USUAL_AIR, SensorArray, generator
from patrec.demos.writing import write_recordings
from patrec.errors import InputError, closest_hint
from patrec.stats.validation import require, require_count

CLEAN_AIR = "air"
AIR_CHANNELS = ("temperature", "humidity")
_SPREAD_WITHIN_A_DAY = 0.1  # of that between days
_NOISE_OF_A_FAILURE = 0.5
_MOST_DAYS = 36_500


@dataclass(frozen=True)
class Failure:
    """From `day` on, the sensor reads 0 (dead), its first baseline (stuck), or ±50% (noisy)."""

    sensor: str
    day: int = 0
    kind: Literal["dead", "stuck", "noisy"] = "dead"


@dataclass(frozen=True)
class _Sniff:
    label: str
    day: int
    file: str
    ppm: FloatArray  # of each gas
    air: FloatArray
    random: np.random.Generator


@dataclass(frozen=True)
class NoseSimulator:
    """An array of gas sensors that all answer to all gases, and that change with weather and age.

    A sample depends only on the settings, its day, its class and its number. So later days, or a
    `dataclasses.replace` with another gas or a failure, come from the same instrument.

    Parameters
    ----------
    gases, sensors
        Their names.
    classes
        What is measured: gases, mixtures such as "ethanol+acetone", and "air" for no gas.
        By default each gas alone.
    ppm
        The range of each component's concentration, drawn evenly on a logarithmic scale.
    selectivity
        The deviation of ln sensitivity between gases. At 0 only the dynamics tell them apart.
    noise
        The deviation of each reading, relative to it.
    air_effect
        The usual change in ln baseline and ln gain for 3 °C, or for 10 points of humidity.
    log_air
        Whether temperature and humidity are channels too.
    own_days
        Whether each day has one class only, in turn. The weather then tells the class.
    drift
        The deviation between sensors of the change in ln baseline and ln gain in a year.
    failures
        Sensors that fail.
    steps
        The steps before, during and after the exposure.
    jitter
        The share by which each of the three varies between recordings.
    seed
        Picks the instrument, the weather and the samples.

    Examples
    --------
    >>> nose = NoseSimulator(gases=("ethanol", "acetone"))
    >>> data = nose.recordings(days=[0, 30], repeats=3)
    >>> len(data.X), data.X[0].shape[1], data.groups.unique().tolist()
    (12, 8, ['0', '30'])
    """

    gases: Sequence[str] = ("ethanol", "acetone", "ammonia", "toluene")
    sensors: Sequence[str] = ("S1", "S2", "S3", "S4", "S5", "S6", "S7", "S8")
    classes: Sequence[str] | None = None
    ppm: tuple[float, float] = (20, 400)
    selectivity: float = 0.4
    noise: float = 0.01
    air_effect: float = 0.03
    log_air: bool = False
    own_days: bool = False
    drift: float = 0.3
    failures: Sequence[Failure] = ()
    steps: tuple[int, int, int] = (20, 40, 40)
    jitter: float = 0.2
    seed: int = 0

    def __post_init__(self) -> None:
        _check_names("gases", self.gases, reserved=[CLEAN_AIR])
        _check_names("sensors", self.sensors, reserved=AIR_CHANNELS)
        _check_names("classes", self.labels)
        for gas in self.gases:
            is_plain = all(letter.isalnum() or letter in " _-" for letter in gas)
            require(is_plain, f'"{gas}" cannot name a gas. Use letters, digits, spaces, _ and -.')
        for label in set(self.labels) - {CLEAN_AIR}:
            for gas in label.split("+"):
                _check_known("gas", gas, self.gases)
        for failure in self.failures:
            _check_known("sensor", failure.sensor, self.sensors)
            _check_known("kind of failure", failure.kind, ["dead", "stuck", "noisy"])
        is_range = np.shape(self.ppm) == (2,) and 0 < self.ppm[0] <= self.ppm[1] < np.inf
        require(is_range, "ppm must be a range above 0, such as (20, 400).")
        for name in "selectivity", "noise", "air_effect", "drift":
            require(0 <= getattr(self, name) <= 5, f"{name} must be between 0 and 5.")
        is_plan = np.shape(self.steps) == (3,) and min(self.steps) >= 0 and self.steps[1] >= 1
        require(is_plan, "steps must be three counts, such as (20, 40, 40); the second at least 1.")
        require(0 <= self.jitter < 1, "jitter must be at least 0 and below 1.")
        require_count("seed", self.seed, least=0)

    @property
    def labels(self) -> Sequence[str]:
        return self.gases if self.classes is None else self.classes

    @property
    def channels(self) -> list[str]:
        return [*self.sensors, *AIR_CHANNELS * self.log_air]

    @cached_property
    def array(self) -> SensorArray:
        """The instrument's true constants, and its equations."""
        return SensorArray.drawn(
            self.gases, self.sensors, self.seed, self.selectivity, self.air_effect, self.drift
        )

    def weather(self, day: int) -> FloatArray:
        """The day's mean temperature in °C and relative humidity in %."""
        deviations = generator(self.seed, "weather", day).normal(size=2).clip(-3.5, 3.5)
        return np.asarray(USUAL_AIR + AIR_SPREAD * deviations)

    def recordings(self, days: Iterable[int] = range(5), repeats: int = 4) -> Dataset:
        """`repeats` recordings of each class on each day, in order of time.

        `groups` and `times` are the day, and `amounts` the total ppm. `extras` has a `file` name,
        and each gas's concentration as a number in a column such as `ethanol_ppm`.
        """
        sniffs = self._plan(days, repeats, sum(self.steps))
        X = []
        for sniff in sniffs:
            stretch = 1 + self.jitter * sniff.random.uniform(-1, 1, 3)
            steps = np.maximum(np.rint(stretch * self.steps), [0, 1, 0]).astype(int).tolist()
            readings = self._measured(sniff, self.array.response(sniff.ppm, *steps))
            X.append(pd.DataFrame(readings, columns=self.channels))
        return self._dataset(X, sniffs)

    def table(self, days: Iterable[int] = range(5), repeats: int = 4) -> Dataset:
        """The same samples as rows: each sensor's settled reading less its reading in clean air."""
        sniffs, count = self._plan(days, repeats, 1), len(self.sensors)
        rows = np.empty((len(sniffs), len(self.channels)))
        for row, sniff in zip(rows, sniffs, strict=True):
            response = np.outer([0, 1], self.array.parts(sniff.ppm).sum(axis=0))
            clean, row[:] = self._measured(sniff, response)
            row[:count] -= clean[:count]
        return self._dataset(pd.DataFrame(rows, columns=self.channels), sniffs)

    def write(
        self, folder: str | os.PathLike[str], days: Iterable[int] = range(5), repeats: int = 4
    ) -> Dataset:
        """Save the `recordings` in a new or empty folder, with a listing, and give them."""
        data = self.recordings(days, repeats)
        listing = pd.concat([data.extras, data.y, data.groups, data.amounts], axis=1)
        components = list(data.extras.columns[1:]) if "+" in "".join(self.labels) else []
        write_recordings(folder, data.X, listing[["file", "label", "day", "ppm", *components]])
        return data

    def _plan(self, days: Iterable[int], repeats: int, steps: int) -> list[_Sniff]:
        given = list(days) if isinstance(days, Iterable) else []
        require(
            bool(given) and all(_is_whole(day) and day <= _MOST_DAYS for day in given),
            f"days must list whole numbers from 0 to {_MOST_DAYS:,}, such as range(5) or [0, 90].",
        )
        require_count("repeats", repeats)
        count = len(given) * repeats * (1 if self.own_days else len(self.labels))
        Source("The simulation").check_size(cells=count * steps * len(self.channels))
        return [
            sniff
            for turn, day in enumerate(sorted(set(map(int, given))))
            for sniff in self._sniffs_of(day, turn, repeats)
        ]

    def _sniffs_of(self, day: int, turn: int, repeats: int) -> Iterator[_Sniff]:
        labels = [self.labels[turn % len(self.labels)]] if self.own_days else self.labels
        weather = self.weather(day)
        for number in range(1, repeats + 1):
            for label in labels:
                random = generator(self.seed, "sniff", day, label, number)
                air = weather + _SPREAD_WITHIN_A_DAY * AIR_SPREAD * random.normal(size=2)
                ppm = np.zeros(len(self.gases))
                for gas in [] if label == CLEAN_AIR else label.split("+"):
                    drawn = np.exp(random.uniform(*np.log(self.ppm)))
                    ppm[self.gases.index(gas)] += float(f"{drawn:.4g}")
                yield _Sniff(label, day, f"{label}/day{day}_{number}.csv", ppm, air, random)

    def _measured(self, sniff: _Sniff, response: FloatArray) -> FloatArray:
        clean = self.array.readings(response, sniff.day, sniff.air)
        errors = sniff.random.normal(size=clean.shape)
        readings = clean * (1 + self.noise * errors)
        for failure in sorted(self.failures, key=lambda each: each.day):
            if sniff.day >= failure.day:
                sensor = self.sensors.index(failure.sensor)
                readings[:, sensor] = {
                    "dead": 0,
                    "stuck": self.array.baselines[sensor],
                    "noisy": clean[:, sensor] * (1 + _NOISE_OF_A_FAILURE * errors[:, sensor]),
                }[failure.kind]
        if not self.log_air:
            return readings
        air_errors = sniff.random.normal(size=(len(readings), 2))
        return np.hstack([readings, sniff.air + self.noise * AIR_SPREAD * air_errors])

    def _dataset(self, X: Any, sniffs: list[_Sniff]) -> Dataset:
        ppm, days = np.array([each.ppm for each in sniffs]), [each.day for each in sniffs]
        extras = pd.DataFrame(ppm, columns=[f"{gas}_ppm" for gas in self.gases])
        extras.insert(0, "file", pd.Series([each.file for each in sniffs], dtype=object))
        return Dataset(
            X,
            y=pd.Series([each.label for each in sniffs], name="label", dtype=object),
            groups=pd.Series([str(day) for day in days], name="day", dtype=object),
            amounts=pd.Series([float(f"{total:.10g}") for total in ppm.sum(axis=1)], name="ppm"),
            extras=extras,
            notes=(),
            order=(*self.channels, "label", "day", "ppm", *extras.columns),
            times=pd.Series(days, name="day", dtype=np.float64),
        )


def _is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= 0)


def _check_names(what: str, names: Sequence[str], reserved: Sequence[str] = ()) -> None:
    is_list = isinstance(names, list | tuple) and len(names) > 0
    are_names = is_list and all(isinstance(name, str) and name.strip() for name in names)
    require(are_names and len(set(names)) == len(names), f"{what} must list distinct names.")
    for name in set(names) & set(reserved):
        raise InputError(f'"{name}" has a meaning of its own. Give the {what} other names.')


def _check_known(what: str, name: str, names: Sequence[str]) -> None:
    hint = closest_hint(name, names) or f" Give one of {', '.join(names)}."
    require(name in names, f'There is no {what} "{name}".{hint}')
