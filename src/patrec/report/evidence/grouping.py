"""Which of a model's features come from one sensor."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.recognizer import Recognizer
from patrec.recognizer.intake import feature_sources
from patrec.recognizer.reference import Reference

_PARTS = re.compile(r"(.+?)[_ .:\-]+(.+)"), re.compile(r"(.+)[_ .:\-]+(.+)")
_STATISTIC = re.compile(
    r"mean|avg|median|max|min|peak|slope|area|auc|std|sd|var|rms|range|rise|decay|base(line)?",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")
_FEWEST_PERIODS, _LONGEST_PERIOD = 4, 32
_EXPLAINED = 0.7  # of the variance of the columns' orders of magnitude


@dataclass(frozen=True)
class Grouping:
    sensors: list[str]  # of each feature
    noun: str
    remark: str = ""  # on what was guessed

    @classmethod
    def of(cls, model: Recognizer, reference: Reference) -> Self:
        sources = feature_sources(model, reference.X.shape[1])
        columns = [*dict.fromkeys(sources)]
        if model.parts.fitness:
            return cls(sources, "channel", "A channel's features count together.")
        named = sensors_by_name(columns)
        if len(set(named.values())) < len(columns):
            remark = "Columns that are named after one sensor count together."
            return cls([named[each] for each in sources], "sensor", remark)
        if len(columns) == len(sources) and (size := sensor_size(columns, reference.X)):
            spans = zip(columns[::size], columns[size - 1 :: size], strict=True)
            sensors = [f"{first} to {last}" for first, last in spans for _ in range(size)]
            remark = f"The columns' sizes repeat every {size}, so each {size} count as one sensor."
            return cls(sensors, "sensor", remark)
        return cls(sources, "column")


def sensors_by_name(columns: Sequence[str]) -> dict[str, str]:
    """Each column's sensor, where the names show that several sensors have the same features.

    >>> sorted({*sensors_by_name(["MQ3_peak", "MQ3_tau", "MQ5_peak", "MQ5_tau", "age"]).values()})
    ['MQ3', 'MQ5', 'age']
    >>> sorted({*sensors_by_name(["max left", "max right", "min left", "min right"]).values()})
    ['left', 'right']
    """
    alone = {name: name for name in columns}
    for pattern in _PARTS:
        parts = {name: found.groups() for name in columns if (found := pattern.fullmatch(name))}
        sides = [{each[side] for each in parts.values()} for side in (0, 1)]
        if min(map(len, sides)) < 2 or len(parts) < 0.75 * len(sides[0]) * len(sides[1]):
            continue
        names_features = [any(map(_STATISTIC.fullmatch, side)) for side in sides]
        are_numbered = [all(re.search(r"\D\d", name) for name in side) for side in sides]
        for side in 0, 1:
            if not names_features[side] and (names_features[1 - side] or are_numbered[side]):
                return alone | {name: each[side] for name, each in parts.items()}
    return alone


def sensor_size(columns: Sequence[str], X: FloatArray) -> int | None:
    """For columns that are merely numbered: after how many their orders of magnitude repeat.

    >>> X = np.random.default_rng(0).normal(size=(50, 12))
    >>> names = [f"x{number}" for number in range(12)]
    >>> sensor_size(names, X * np.tile([1000, 1, 30], 4)), sensor_size(names, X)
    (3, None)
    """
    found = [each for each in map(_NUMBERED.fullmatch, columns) if each]
    if len(found) < len(columns) or len({each[1] for each in found}) > 1:
        return None
    spreads = np.subtract(*np.percentile(np.nan_to_num(X[:: 1 + len(X) // 200]), [90, 10], axis=0))
    if (np.diff([int(each[2]) for each in found]) != 1).any() or not (spreads > 0).all():
        return None
    orders = np.log10(spreads)
    for size in range(2, min(len(columns) // _FEWEST_PERIODS, _LONGEST_PERIOD) + 1):
        if len(columns) % size == 0:
            periods = orders.reshape(-1, size)
            unexplained = periods.var(axis=0, ddof=1).mean()
            if np.ptp(periods.mean(axis=0)) >= 1 and unexplained <= (1 - _EXPLAINED) * orders.var():
                return size
    return None
