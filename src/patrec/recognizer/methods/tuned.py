"""The general methods, each with a fast way to try all its settings."""

from itertools import product

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify import KNN, SVM, ExtraTrees, GaussianBayes, LocalHull
from patrec.classify.base import log_shares
from patrec.classify.bayes import tempered
from patrec.classify.gaussian_bayes import POOLINGS, SHRINKAGES, log_posteriors
from patrec.classify.knn import vote
from patrec.classify.tuned_svm import DEFAULT_CS, GAMMA_FACTORS
from patrec.kernels.pool import parallel_map
from patrec.kernels.svm import KernelFunction, Limits, train
from patrec.recognizer.methods.base import Method, Setting, Task
from patrec.stats.gaussian import Moments
from patrec.stats.scaling import Scaling


class _Svm(Method):
    name = "svm"
    description = "support vector machine with an RBF kernel"
    space = "reshaped"
    grid = (("gamma × features", GAMMA_FACTORS), ("C", DEFAULT_CS))
    most_averaged = 3
    most_rows = 100_000

    @property
    def parts(self) -> list[Method]:
        """The values of C share their kernel rows, and those of γ share nothing."""
        parts: list[Method] = [_Svm() for _ in GAMMA_FACTORS]
        for part, factor in zip(parts, GAMMA_FACTORS, strict=True):
            part.grid = (("gamma × features", (factor,)), ("C", DEFAULT_CS))
        return parts

    def build(self, setting: Setting, task: Task) -> SVM:
        gamma = setting["gamma × features"] / task.X.shape[1]
        return SVM(setting["C"], gamma=gamma, cache_size=256, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        X, weights = task.X, np.ones(len(task.X))
        functions = [KernelFunction.of("rbf", factor / X.shape[1], X) for factor in self.grid[0][1]]
        machines = train(
            X, task.labels, task.n_classes, weights, functions, DEFAULT_CS, Limits(), task.n_jobs
        )
        margins = parallel_map(lambda each: each[0].tally(held, 1).smallest, machines, task.n_jobs)
        return np.concatenate(margins, axis=1).transpose(1, 0, 2)


class _Hull(Method):
    name = "hull"
    description = "distance to each class's local hull"
    space = "weighted"
    ks, ridges = (5, 10, 20), (0.3, 2.0)
    grid = (("n_neighbors", ks), ("ridge", ridges))
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> LocalHull:
        return LocalHull(**setting, whiten=False, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        hull: LocalHull = self.fit({}, task)
        squares, _ = hull.measure(held, self.ks, self.ridges)
        return hull.scores_of(squares.reshape(-1, len(held), task.n_classes))


class _Trees(Method):
    name = "trees"
    description = "extremely randomised trees"
    space = "marked"

    def build(self, setting: Setting, task: Task) -> ExtraTrees:
        # Both keep the forest to a few million nodes.
        return ExtraTrees(
            int(np.clip(1_000_000 // len(task.X), 100, 400)),
            min_samples_split=max(2, len(task.X) // 10_000),
            random_state=task.seed,
            n_jobs=task.n_jobs,
        )


class _Gaussian(Method):
    name = "gaussian"
    description = "Bayes' rule with a Gaussian for each class"
    space = "compact"
    grid = (("pooling", POOLINGS), ("shrinkage", SHRINKAGES))

    def build(self, setting: Setting, task: Task) -> GaussianBayes:
        return GaussianBayes(**setting, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        scaling = Scaling.standardising(task.X)
        moments = Moments.of(scaling.transform(task.X), task.labels, task.n_classes, "full")
        held = scaling.transform(held)
        tried = parallel_map(
            lambda setting: log_posteriors(held, moments, **setting), self.settings, task.n_jobs
        )
        return tempered(np.array(tried))


class _Neighbours(Method):
    name = "knn"
    description = "vote of the k nearest neighbours"
    space = "weighted"
    ks, weightings = (1, 3, 5, 9, 15, 25, 45), ("uniform", "distance")
    grid = (("n_neighbors", ks), ("weights", weightings))
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> KNN:
        return KNN(**setting, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        distances, found = self.fit(self.settings[-1], task).kneighbors(held)
        shares = [
            vote(distances[:, :k], task.labels[found[:, :k]], task.n_classes, weights)
            for k, weights in product(self.ks, self.weightings)
        ]
        return log_shares(np.array(shares))


ROWS = (_Svm(), _Hull(), _Trees(), _Gaussian(), _Neighbours())
