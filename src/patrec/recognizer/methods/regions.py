"""Methods that learn a region for each class, and know what lies outside them all."""

from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify import BiomimeticCover, FuzzyClassifier
from patrec.recognizer.methods.base import Method, Setting, Task


class _Fuzzy(Method):
    name, description = "fuzzy", "fuzzy sets, learned or written by hand: the greatest membership"
    grid = (("combine", ("minimum", "product", "mean")), ("pooling", (0.0, 0.5, 1.0)))
    most_rows = 50_000
    keeps_order = True

    def build(self, setting: Setting, task: Task) -> Any:
        return FuzzyClassifier(**setting, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        """Scores need no threshold, which takes most of a fit."""
        models = (self.build({**each, "threshold": 0}, task) for each in self.settings)
        return np.array([each.fit(task.X, task.labels).class_scores(held) for each in models])


class _Cover(Method):
    name, description = "cover", "biomimetic covers: each class alone, and unknown outside them all"
    space = "pixels"
    grid = (("triangles", (False, True)),)
    most_rows = 20_000
    keeps_order = True  # `status` speaks of the nearest class

    def build(self, setting: Setting, task: Task) -> BiomimeticCover:
        return BiomimeticCover(**setting, standardise=False, n_jobs=task.n_jobs)


ROWS: tuple[Method, ...] = (_Fuzzy(), _Cover())
