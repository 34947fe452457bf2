"""Bayes' rule on estimated densities."""

from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify import DensityBayes, SharedKernelClassifier
from patrec.density import GaussianMixture, KNNDensity, Parzen
from patrec.kernels.pool import parallel_map
from patrec.recognizer.methods.base import Method, Setting, Task, class_scores

_POOL_WORK = 2**28  # rows × kernels × features², in one step of EM


class _Parzen(Method):
    name = "parzen"
    description = "Bayes' rule with Parzen windows"
    space = "weighted"
    grid = (("bandwidth", (0.12, 0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 6.0)),)
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> DensityBayes:
        return DensityBayes(Parzen(**setting), n_jobs=task.n_jobs)


class _NeighbourDensity(Method):
    name = "knndensity"
    description = "Bayes' rule with k-neighbour densities"
    space = "weighted"
    grid = (("n_neighbors", (1, 2, 4, 8, 16, 32)),)
    most_averaged = 3
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> DensityBayes:
        return DensityBayes(KNNDensity(**setting, standardise=False), n_jobs=task.n_jobs)


class _Mixture(Method):
    name = "mixture"
    description = "Bayes' rule with a mixture of Gaussians for each class"
    space = "compact"
    grid = (("n_components", (1, 3, 8, 16)), ("reg_covar", ("auto", 0.05)))
    most_averaged = 3
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> Any:
        return DensityBayes(GaussianMixture(**self._options(setting, task)), n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        """Settings that come to the same are fitted once."""
        keys = [tuple(self._options(setting, task).values()) for setting in self.settings]
        distinct = dict(zip(keys, self.settings, strict=True))
        scores = parallel_map(
            lambda setting: class_scores(self.fit(setting, task), held),
            list(distinct.values()),
            task.n_jobs,
        )
        return np.array([scores[list(distinct).index(key)] for key in keys])

    def _options(self, setting: Setting, task: Task) -> Setting:
        count = max(1, min(setting["n_components"], self._most_components(task)))
        fixed = {"tol": 0.003, "max_iter": 500, "random_state": task.seed}
        return setting | fixed | {"n_components": count}

    def _most_components(self, task: Task) -> int:
        """As many as leave a kernel of a usual class about as many rows as features."""
        return int(len(task.X) // (task.n_classes * (task.X.shape[1] + 2)))


class _SharedKernel(_Mixture):
    name = "sharedkernel"
    description = "Bayes' rule with Gaussian kernels that the classes share"
    most_rows = 10_000

    def build(self, setting: Setting, task: Task) -> SharedKernelClassifier:
        return SharedKernelClassifier(**self._options(setting, task), n_jobs=task.n_jobs)

    def _most_components(self, task: Task) -> int:
        """Here each row meets the kernels of every class."""
        work = task.n_classes * task.X.size * task.X.shape[1]
        return min(super()._most_components(task), _POOL_WORK // work)


ROWS: tuple[Method, ...] = (_Parzen(), _NeighbourDensity(), _Mixture(), _SharedKernel())
