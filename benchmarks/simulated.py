"""Simulated problems whose true accuracy can be measured on as many new rows as wanted."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter


class Problem(NamedTuple):
    rows: int
    features: int
    distance: float  # between class means, in units of the noise
    classes: int = 2
    groups: int = 0
    group_spread: float = 0.0  # of each group's offset
    one_class_a_group: bool = False
    memory: float = 0.0  # correlation of successive rows' noise

    def draw(self, random, rows=None):
        """X, y and groups. More rows come from more groups of the same size."""
        rows = rows or self.rows
        groups = np.arange(rows) * self.groups // self.rows
        y = random.integers(self.classes, size=rows)
        if self.one_class_a_group:
            y = groups % self.classes
        noise = random.normal(size=(rows, self.features))
        if self.memory:
            y = np.arange(rows) // 20 % self.classes
            noise = lfilter([(1 - self.memory**2) ** 0.5], [1, -self.memory], noise, axis=0)
        X = noise + self.distance / 2**0.5 * np.eye(self.classes, self.features)[y]
        X += self.group_spread * random.normal(size=(groups.max() + 1, self.features))[groups]
        return X, y, groups if self.groups else None


PROBLEMS = {
    "noise, 100 × 10": Problem(100, 10, 0),
    "60 × 5": Problem(60, 5, 2),
    "100 × 30": Problem(100, 30, 2),
    "400 × 8, 4 classes": Problem(400, 8, 2.5, 4),
    "5 groups of 60": Problem(300, 6, 2.5, 3, 5, 0.7),
    "20 groups of 15": Problem(300, 6, 2.5, 2, 20, 1.0),
    "6 groups of 100, far apart": Problem(600, 4, 6, 3, 6, 1.0),
    "30 one-class groups of 10": Problem(300, 6, 3, 3, 30, 1.0, True),
    "a log of 600 rows": Problem(600, 6, 2, memory=0.9),
}
