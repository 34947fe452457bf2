"""Methods with a bound on what they keep."""

from dataclasses import replace
from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify import ExtraTrees, GaussianBayes
from patrec.classify.gaussian_bayes import SHRINKAGES
from patrec.neural import BPClassifier
from patrec.recognizer.methods import METHODS, Method, Setting, Task

WHOLE = 127  # the largest number that takes one byte
_KEEP_ROWS = {  # or more parameters, the more rows they see
    *("svm", "knn", "parzen", "knndensity", "potential", "template"),
    *("som", "mixture", "sharedkernel", "piecewise"),
}


class LinearGaussian(Method):
    name = "gaussian"
    description = "Bayes' rule with one covariance for all classes, which leaves a plane for each"
    space = "compact"
    grid = (("shrinkage", SHRINKAGES),)

    def build(self, setting: Setting, task: Task) -> GaussianBayes:
        return GaussianBayes("shared", **setting, n_jobs=task.n_jobs)


class Bounded(Method):
    """With one setting, as each takes room. `count` bounds whatever makes the method large."""

    def __init__(self, method: Method, count: int = 0) -> None:
        self.method, self.count, self.name, self.grid = method, count, method.name, method.grid
        self.space, self.most_rows = method.space, method.most_rows
        self.keeps_order = method.keeps_order

    def counts(self, n_rows: int, n_classes: int) -> tuple[int, int]:
        """The least and the most that are of use."""
        return 0, 0

    def bytes_each(self, width: int, n_classes: int) -> int | None:
        """What one more adds, if that is known without training."""
        return None

    def fit(self, setting: Setting, task: Task) -> Any:
        return self.method.fit(setting, task)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        return self.method.try_all(task, held)


class OnPrototypes(Bounded):
    """The local hull of the prototypes that typicality keeps anyway."""

    def __init__(self, method: Method, count: int = 0) -> None:
        super().__init__(method, count)
        self.space = "whitened"


class _OnSample(Bounded):
    def __init__(self, method: Method, count: int = 0) -> None:
        super().__init__(method, count)
        self.most_rows = count

    def counts(self, n_rows: int, n_classes: int) -> tuple[int, int]:
        return min(3 * n_classes, n_rows), min(n_rows, self.method.most_rows or n_rows)


class _Rebuilt(Bounded):
    fit, try_all = Method.fit, Method.try_all


class _Network(_Rebuilt):
    """Of `count` hidden units, with a byte for each weight."""

    def counts(self, n_rows: int, n_classes: int) -> tuple[int, int]:
        return 8, int(np.clip(4 * n_rows**0.5, 32, 256))  # further bytes serve typicality better

    def bytes_each(self, width: int, n_classes: int) -> int:
        return width + n_classes + 4

    def build(self, setting: Setting, task: Task) -> Any:
        return self.method.build(setting, task).set_params(hidden_layer_sizes=(self.count,))

    def fit(self, setting: Setting, task: Task) -> BPClassifier:
        """A rectifier passes a factor on, so the input can take up both layers' units."""
        network: BPClassifier = super().fit(setting, task)
        weights = network.weights_.astype(np.float64)
        layers, biases = network.unpack(weights)
        units = [np.abs(each).max() / WHOLE or 1.0 for each in layers]
        for layer, unit in zip(layers, units, strict=True):
            layer[:] = np.rint(layer / unit)
        biases[0] *= units[1]
        network.weights_ = weights.astype(np.float32).astype(network.weights_.dtype)
        network.scaling_ = replace(network.scaling_, scale=network.scaling_.scale / np.prod(units))
        return network


class _RadialBasis(_Rebuilt):
    def counts(self, n_rows: int, n_classes: int) -> tuple[int, int]:
        return n_classes, max(n_classes, min(int(6 * n_rows**0.5), 600))

    def bytes_each(self, width: int, n_classes: int) -> int:
        return 8 * (width + n_classes)

    def build(self, setting: Setting, task: Task) -> Any:
        return self.method.build(setting, task).set_params(n_components=self.count)


class _Trees(_Rebuilt):
    """Of up to about `count` leaves in all: first deeper trees, and then more of them."""

    def counts(self, n_rows: int, n_classes: int) -> tuple[int, int]:
        return 20, 200 * n_rows

    def build(self, setting: Setting, task: Task) -> ExtraTrees:
        count = max(10, round((200 * self.count / len(task.X)) ** 0.5))
        return ExtraTrees(
            count,
            min_samples_split=max(2, count * len(task.X) // self.count),
            random_state=task.seed,
            n_jobs=task.n_jobs,
        )


_KINDS: dict[str, type[Bounded]] = {
    **dict.fromkeys(_KEEP_ROWS, _OnSample),
    **{"hull": OnPrototypes, "bp": _Network, "rbf": _RadialBasis, "trees": _Trees},
}


def bounded(method: Method, count: int = 0) -> Bounded:
    """A classifier of the user's stays as it is set."""
    return (_KINDS.get(method.name, Bounded) if method.name in METHODS else Bounded)(method, count)
