"""Rows or recordings as tables of numbers, in which each sensor has its own features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.recognizer.material import Material
from patrec.recognizer.recordings.cutting import packed
from patrec.recognizer.recordings.descriptions import (
    LEVELS,
    RESPONSE,
    SPECTRUM,
    WAVEFORM,
    Description,
)
from patrec.stats.scaling import GuardedScaling

_OF_RECORDINGS = (
    Description(LEVELS),
    Description(LEVELS, "difference"),
    *map(Description, (WAVEFORM, SPECTRUM, RESPONSE)),
)


@dataclass(frozen=True)
class View:
    X: FloatArray
    groups: list[list[int]]  # each sensor's features

    def scaled(self, basis: IntArray, *others: IntArray) -> list[FloatArray]:
        """These rows, standardised as the first are.

        A gap stands at the mean: filled from other columns, it would carry over what they know.
        """
        scaling = GuardedScaling.fit(self.X[basis])
        return [
            np.nan_to_num(scaling.transform(self.X[rows]), copy=False) for rows in (basis, *others)
        ]

    def of(self, sensors: Sequence[int], rows: IntArray) -> "View":
        groups = [self.groups[sensor] for sensor in sensors]
        ends = np.cumsum([len(group) for group in groups]).tolist()
        places = [[*range(end - len(own), end)] for own, end in zip(groups, ends, strict=True)]
        return View(self.X[np.ix_(rows, np.concatenate(groups))], places)


def views_of(
    material: Material, sensors: Sequence[Sequence[str]], seed: int, n_jobs: int | None
) -> list[View]:
    """One for a table. Recordings are described in several ways, each channel by itself."""
    columns, values = material.found.columns, material.found.features
    sources = [*columns.numbers, *(each.name for each in columns.texts for _ in range(each.width))]
    tables = [values]
    if (lengths := material.samples.lengths) is not None:
        recordings = packed(values, lengths)
        fitted = (each.fit(recordings, seed, n_jobs) for each in _OF_RECORDINGS)
        tables = [each.features(recordings, n_jobs) for each in fitted]
    views = []
    for X in tables:
        places: dict[str, list[int]] = {}
        for place in range(X.shape[1]):
            places.setdefault(sources[place * len(sources) // X.shape[1]], []).append(place)
        views.append(View(X, [[at for name in own for at in places[name]] for own in sensors]))
    return views
