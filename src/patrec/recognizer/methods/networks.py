"""Layered networks, trained on the labels."""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.pool import parallel_map
from patrec.neural import BPClassifier, RBFNetwork, SingleLayer
from patrec.recognizer.methods.base import Method, Setting, Task, class_scores

_HIDDEN_UNITS = 256
_MOST_WORK = 2**35  # weights × rows × epochs, in one fit


class _BackPropagation(Method):
    name = "bp"
    description = "back-propagation network with one hidden layer"
    space = "weighted"
    grid = (("alpha", (0.3, 3.0)),)
    most_averaged = 2
    most_rows = 100_000

    def build(self, setting: Setting, task: Task) -> BPClassifier:
        rows, features = task.X.shape
        affordable = _MOST_WORK // (rows * _HIDDEN_UNITS * (features + max(task.n_classes, 32)))
        return BPClassifier(
            (_HIDDEN_UNITS,),
            alpha=setting["alpha"] * min(1, rows / 200),
            max_iter="auto" if affordable >= 100 else max(10, affordable),
            standardize=False,  # which would undo the space's weighting
            random_state=task.seed,
            n_jobs=task.n_jobs,
        )

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        def scores(setting: Setting) -> FloatArray:
            return class_scores(self.fit(setting, task), held)

        return np.array(parallel_map(scores, self.settings, task.n_jobs))


class _RadialBasis(Method):
    name = "rbf"
    description = "radial basis function network"
    space = "reshaped"
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> RBFNetwork:
        return RBFNetwork(standardize=False, random_state=task.seed, n_jobs=task.n_jobs)


class _SingleLayer(Method):
    name = "singlelayer"
    description = "one layer of units, trained by the delta rule"
    grid = (("activation", ("sigmoid", "piecewise")),)
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> SingleLayer:
        return SingleLayer(**setting, random_state=task.seed)


ROWS: tuple[Method, ...] = (_BackPropagation(), _RadialBasis(), _SingleLayer())
