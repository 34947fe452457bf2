"""Regressions of centred targets on centred rows. Each learner fits all its settings at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from patrec.arrays import FloatArray, IntArray
from patrec.classify import ExtraTrees
from patrec.kernels.aside import aside
from patrec.neural import BPRegressor

_PENALTIES = 10.0 ** np.arange(-6, 1)
_KERNEL_PENALTIES = (1e-4, 3e-3, 0.1)
_KERNEL_COLUMNS = 256
_COMPONENTS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20])
_DECAYS = (0.01, 0.1, 1.0)
_HIDDEN_UNITS = 8
_NETWORK_STEPS = 200
_TREES = 50
_LEVELS = 64


@dataclass(frozen=True)
class Kernel:
    """A row's likeness to each centre, at the distance d over the stretched `columns`.

    "laplace" is exp(−d) by city blocks, and forgives a few odd columns. "matern" is
    (1 + d)·exp(−d) by Euclid, and is smoother.
    """

    name: Literal["laplace", "matern"]
    columns: IntArray
    stretch: FloatArray
    centres: FloatArray  # stretched

    def __call__(self, X: FloatArray) -> FloatArray:
        points = X[:, self.columns] * self.stretch
        if self.name == "laplace":
            return np.asarray(np.exp(-cdist(points, self.centres, "cityblock")))
        distances = cdist(points, self.centres)
        return np.asarray((1 + distances) * np.exp(-distances))


@dataclass(frozen=True)
class HiddenLayer:
    weights: FloatArray
    biases: FloatArray

    def __call__(self, X: FloatArray) -> FloatArray:
        return np.asarray(np.tanh(X @ self.weights + self.biases))


@dataclass(frozen=True)
class Levels:
    """The probability that a row's amount is at each of a few dozen levels."""

    trees: ExtraTrees

    def __call__(self, X: FloatArray) -> FloatArray:
        return self.trees.predict_proba(X)


@dataclass(frozen=True)
class Regression:
    """basis(X) @ coefficients + intercepts. With no basis it is linear."""

    basis: Kernel | HiddenLayer | Levels | None
    coefficients: FloatArray
    intercepts: FloatArray

    def __call__(self, X: FloatArray) -> FloatArray:
        return (X if self.basis is None else self.basis(X)) @ self.coefficients + self.intercepts


class Lesson(NamedTuple):
    X: FloatArray
    targets: FloatArray  # the amounts on one or more scales
    most_centres: int
    seed: int


# Its outputs are all targets for the first setting, then for the second, …
Learner: TypeAlias = Callable[[Lesson], Regression]


def least_squares(lesson: Lesson) -> Regression:
    """Of equally good solutions, the shortest."""
    return _linear(lesson, lambda X, targets: [aside(np.linalg.lstsq, X, targets, rcond=1e-9)[0]])


def ridge(lesson: Lesson) -> Regression:
    def solutions(X: FloatArray, targets: FloatArray) -> list[FloatArray]:
        stretch = _relevance(X, targets)
        X = X * (stretch := stretch / np.linalg.norm(stretch))
        is_wide = X.shape[1] > len(X)
        values, axes = aside(np.linalg.eigh, X @ X.T if is_wide else X.T @ X)
        along = axes.T @ (targets if is_wide else X.T @ targets)
        solved = [axes @ (along / (values + each * len(X))[:, None]) for each in _PENALTIES]
        return [stretch[:, None] * (X.T @ each if is_wide else each) for each in solved]

    return _linear(lesson, solutions)


def partial_least_squares(lesson: Lesson) -> Regression:
    from sklearn.cross_decomposition import PLSRegression

    def solutions(X: FloatArray, targets: FloatArray) -> list[FloatArray]:
        # There is a component for each distinct singular value along which the targets vary.
        axes, values, _ = aside(np.linalg.svd, X, full_matrices=False)
        useful = values[np.abs(axes.T @ targets).max(axis=1) > 1e-12]
        rank = min(_COMPONENTS[-1], int(np.sum(-np.diff(useful, append=0) > 1e-9 * values[0])))
        if not rank or np.abs(X.T @ targets).max() < 1e-12:
            return [np.zeros((X.shape[1], targets.shape[1]))] * len(_COMPONENTS)
        model = PLSRegression(rank, scale=False).fit(X, targets)
        # The first k components of a larger model are the model with k.
        return [model.x_rotations_[:, :k] @ model.y_loadings_[:, :k].T for k in _COMPONENTS]

    return _linear(lesson, solutions)


def network(lesson: Lesson) -> Regression:
    mean, scale = lesson.targets.mean(), lesson.targets.std() or 1.0
    # Training magnifies rounding errors, which differ with the units.
    X, y = lesson.X.round(5), ((lesson.targets[:, 0] - mean) / scale).round(5)
    build = partial(
        BPRegressor,
        _HIDDEN_UNITS,
        "tanh",
        solver="lbfgs",
        max_iter=_NETWORK_STEPS,
        standardize=False,
        random_state=lesson.seed,
        n_jobs=1,
    )
    nets = [build(alpha=decay).fit(X, y) for decay in _DECAYS]
    first, second = zip(*(net.coefs_ for net in nets), strict=True)
    biases, intercepts = map(np.concatenate, zip(*(net.intercepts_ for net in nets), strict=True))
    hidden = HiddenLayer(np.hstack(first), biases)
    return Regression(hidden, scale * block_diag(*second), scale * intercepts + mean)


def kernel_ridge(name: Literal["laplace", "matern"], lesson: Lesson) -> Regression:
    relevance = _relevance(lesson.X, lesson.targets)
    columns = np.sort(np.argsort(-relevance, kind="stable")[:_KERNEL_COLUMNS])
    columns = columns[relevance[columns] > 0]
    stretch = relevance[columns]
    stretch /= 4 * stretch.sum() if name == "laplace" else 2 * np.linalg.norm(stretch)
    rows = _spread_out(lesson.X[:, columns] * stretch, lesson.most_centres, lesson.seed)
    X, targets = lesson.X[rows], lesson.targets[rows]
    kernel = Kernel(name, columns, stretch, X[:, columns] * stretch)
    gram, means = kernel(X), targets.mean(axis=0)
    solved = [
        cho_solve(cho_factor(gram + each * np.eye(len(X)), check_finite=False), targets - means)
        for each in _KERNEL_PENALTIES
    ]
    return Regression(kernel, np.hstack(solved), np.tile(means, len(solved)))


def forest(lesson: Lesson) -> Regression:
    ranks = rankdata(lesson.targets[:, 0], "min") - 1
    levels = np.unique(ranks * _LEVELS // len(ranks), return_inverse=True)[1]
    share = min(1 / 3, 64 / lesson.X.shape[1])
    trees = ExtraTrees(_TREES, max_features=share, random_state=lesson.seed, n_jobs=1)
    means = [np.bincount(levels, target) / np.bincount(levels) for target in lesson.targets.T]
    return Regression(
        Levels(trees.fit(lesson.X, levels)), np.transpose(means), np.zeros(len(means))
    )


def _spread_out(points: FloatArray, count: int, seed: int) -> IntArray:
    """Half at random, then each time the farthest from all so far, so that rare kinds are kept."""
    if len(points) <= count:
        return np.arange(len(points))
    rows = np.random.default_rng(seed).permutation(len(points))[: count // 2].tolist()
    lengths = (points**2).sum(axis=1)
    nearest = (lengths[rows] - 2 * points @ points[rows].T).min(axis=1) + lengths
    while len(rows) < count:
        rows.append(row := int(nearest.argmax()))
        nearest = np.minimum(nearest, lengths + lengths[row] - 2 * (points @ points[row]))
    return np.unique(rows)


def _linear(
    lesson: Lesson, solutions: Callable[[FloatArray, FloatArray], list[FloatArray]]
) -> Regression:
    centre, means = lesson.X.mean(axis=0), lesson.targets.mean(axis=0)
    solved = solutions(lesson.X - centre, lesson.targets - means)
    coefficients = np.hstack(solved)
    return Regression(None, coefficients, np.tile(means, len(solved)) - centre @ coefficients)


def _relevance(X: FloatArray, targets: FloatArray) -> FloatArray:
    """About each column's correlation with the amounts; 0 for a constant one, unless all are."""
    centred = targets[:, targets.shape[1] // 2] - targets[:, targets.shape[1] // 2].mean()
    relevance = np.abs(centred @ X) / (np.linalg.norm(centred) * np.sqrt(len(X)) or 1)
    varies = X.any(axis=0)
    return np.asarray(relevance + 0.01 * (varies | ~varies.any()))


LEARNERS: dict[str, list[Learner]] = {
    "auto": [ridge, partial(kernel_ridge, "laplace"), partial(kernel_ridge, "matern")],
    "linear": [least_squares],
    "pls": [partial_least_squares],
    "bp": [network],
}
