"""The radial basis function network."""

from typing import Any, Literal, NamedTuple, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.cluster import CMeans
from patrec.cluster.base import count_distinct
from patrec.kernels.aside import aside
from patrec.kernels.pool import blocks, checkpoint, parallel_map, single_blas_thread
from patrec.limits import FAR
from patrec.stats.sampling import rows_by_class, sample_rows
from patrec.stats.scaling import Scaling
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import (
    require,
    require_count,
    seed_from,
    validate_new,
    validate_training,
)

MOST_CENTRES = 2000  # an eigendecomposition cannot be interrupted, and takes their cube
_GAMMAS = 3.0 ** np.arange(-3, 4)  # over the features' summed variance
_RIDGES = 10 ** np.arange(-8, 0.1, 0.8)  # times a unit's mean sum of squares
_ROWS_TO_CHOOSE = 4000
_ROWS_TO_CLUSTER = 20_000
_CELLS_IN_A_BLOCK = 2**19


class RBFNetwork(Classifier):
    """Gaussian hidden units exp(−γ‖x − c‖²), and a linear output for each class.

    `CMeans` places the centres c within each class. The outputs are then fitted at once, by least
    squares, to 1 for their class and 0 for the others.

    Parameters
    ----------
    n_components
        Hidden units, shared among the classes by the root of their sizes. A class gets at least
        one, and at most its distinct rows. "auto" is 6·√rows, up to 600.
    gamma
        γ = 1/(2σ²), for a width σ in standard units. "auto" chooses it by leaving one row out.
    alpha
        A penalty on the squared output weights, chosen likewise by "auto". With 0 and a unit for
        each row, the network interpolates.
    standardize
        Whether to bring each feature to variance 1. Otherwise σ is in the features' units.
    random_state
        Seeds the clustering.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    cluster_centers_
        In the features' own units.
    gamma_, alpha_
        The values used.
    coef_, intercept_
        The output layer: classes × hidden units, and classes.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> RBFNetwork(4, gamma=0.5, alpha=0).fit(X, [0, 1, 1, 0]).class_scores(X)[:, 1].round(6) + 0
    array([0., 1., 1., 0.])
    """

    def __init__(
        self,
        n_components: int | Literal["auto"] = "auto",
        *,
        gamma: float | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        standardize: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.alpha = alpha
        self.standardize = standardize
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        if not is_auto(self.n_components):
            require_count("n_components", self.n_components)
        require_number("gamma", self.gamma, most=1e12, auto=True)
        require_number("alpha", self.alpha, zero=True, auto=True)
        X, self.classes_, labels = validate_training(self, X, y)
        # Measured from a row, so that an offset changes no rounding, and so no cluster.
        scaling, seed = Scaling.standardising(X - X[0]), seed_from(self.random_state)
        if not self.standardize:
            require(
                bool(np.all(scaling.scale < 1e50)),
                "The features are too large to be squared as they are. Use standardize=True.",
            )
            scaling = Scaling(scaling.mean, np.ones(X.shape[1]))
        self.scaling_, X = Scaling(X[0] + scaling.mean, scaling.scale), scaling.transform(X - X[0])
        with single_blas_thread():
            self.scaled_centers_ = self._centres(X, labels, self._count(len(X)), seed)
            rows = sample_rows(labels, _ROWS_TO_CHOOSE, seed)
            self.gamma_, self.alpha_ = self._choose(X[rows], labels[rows], seed)
            self.coef_, self.intercept_ = self._solve(X, labels)
        return self

    @property
    def cluster_centers_(self) -> FloatArray:
        return self.scaled_centers_ * self.scaling_.scale + self.scaling_.mean

    def hidden_outputs(self, X: Any) -> FloatArray:
        """Rows × hidden units."""
        return self._respond(self._scaled(X))

    def class_scores(self, X: Any) -> FloatArray:
        """The outputs, which estimate the posteriors, but are not held between 0 and 1."""
        X = self._scaled(X)

        def answer(rows: slice) -> FloatArray:
            return self._respond(X[rows]) @ self.coef_.T + self.intercept_

        if len(X) == 1:
            return answer(slice(1))
        with single_blas_thread():
            return np.concatenate(parallel_map(answer, self._blocks(X), self.n_jobs))

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))

    def _scaled(self, X: Any) -> FloatArray:
        X = validate_new(self, X)
        with np.errstate(over="ignore"):
            return self.scaling_.transform(X).clip(-FAR, FAR)

    def _blocks(self, X: FloatArray) -> list[slice]:
        return blocks(len(X), 1 + _CELLS_IN_A_BLOCK // len(self.scaled_centers_))

    def _respond(self, X: FloatArray) -> FloatArray:
        return _gaussian(_squares(X, self.scaled_centers_), self.gamma_)

    def _count(self, rows: int) -> int:
        wanted = min(int(6 * rows**0.5), 600) if is_auto(self.n_components) else self.n_components
        count = max(min(int(wanted), rows), len(self.classes_))
        require(
            count <= MOST_CENTRES,
            f"{count:,} hidden units are too many; the limit is {MOST_CENTRES:,}. "
            "Lower n_components, or use SVM.",
        )
        return count

    def _centres(self, X: FloatArray, labels: IntArray, wanted: int, seed: int) -> FloatArray:
        rows = sample_rows(labels, _ROWS_TO_CLUSTER, seed)
        classes = [X[rows[each]] for each in rows_by_class(labels[rows], labels.max() + 1)]
        classes = [each for each in classes if len(each)]
        room = np.array([count_distinct(each, wanted) for each in classes])
        counts, claims = np.ones(len(classes), int), np.sqrt([len(each) for each in classes])
        for _ in range(min(wanted, room.sum()) - len(classes)):
            counts[np.argmax((counts < room) * claims / (counts + 0.5))] += 1

        def cluster(label: int) -> FloatArray:
            if counts[label] == len(classes[label]):
                return classes[label]
            clusters = CMeans(counts[label], refine=False, random_state=seed, n_jobs=1)
            return clusters.fit(classes[label]).cluster_centers_

        return np.concatenate(parallel_map(cluster, range(len(classes)), self.n_jobs))

    def _choose(self, X: FloatArray, labels: IntArray, seed: int) -> tuple[float, float]:
        """Go downhill from the middle γ on the squared leave-one-out error.

        A row that has helped to place a centre would flatter a narrow unit. So trial centres come
        from one half of the rows, and only the other half is judged.
        """
        variance = max(X.var(axis=0).sum(), 1e-200) if X.any() else 1.0
        gammas = _GAMMAS / variance if is_auto(self.gamma) else [self.gamma]
        if len(X) == 1 or not (is_auto(self.gamma) or is_auto(self.alpha)):
            return float(gammas[0]), 0.0 if is_auto(self.alpha) else float(self.alpha)
        mixed = np.random.default_rng(seed).permutation(len(X))
        dealt = mixed[np.argsort(labels[mixed], kind="stable")]
        halves, count = (dealt[::2], dealt[1::2]), len(self.scaled_centers_)
        trials = [
            (_squares(X, self._centres(X[placing], labels[placing], count, seed)), judged)
            for placing, judged in [halves, halves[::-1]][: 1 + (len(X) < _ROWS_TO_CHOOSE // 2)]
        ]
        targets = np.eye(len(self.classes_))[labels]

        def tried(place: int) -> _Trial:
            checkpoint()
            layers = [(_gaussian(each, float(gammas[place])), rows) for each, rows in trials]
            size = float(layers[0][0].var(axis=0).mean()) * len(X) or 1
            ridges = _RIDGES * size if is_auto(self.alpha) else np.array([self.alpha], float)
            errors = sum(_left_out_errors(H, targets, rows, ridges) for H, rows in layers)
            return _Trial(float(np.min(errors)), float(ridges[np.argmin(errors)]))

        here = middle = len(gammas) // 2
        best = tried(here)
        for step in -1, 1:
            while 0 <= here + step < len(gammas) and (trial := tried(here + step)) < best:
                here, best = here + step, trial
            if here != middle:
                break
        return float(gammas[here]), best.alpha

    def _solve(self, X: FloatArray, labels: IntArray) -> tuple[FloatArray, FloatArray]:
        """By the normal equations, summed over blocks of rows."""
        count, shares = len(self.scaled_centers_), np.bincount(labels) / len(X)
        origin = self._respond(X[:: 1 + len(X) // 256]).mean(axis=0)  # so that little cancels
        gram, moments, sums = np.zeros((count, count)), np.zeros((count, len(shares))), 0 * origin
        for rows in self._blocks(X):
            checkpoint()
            H = self._respond(X[rows]) - origin
            gram += H.T @ H
            moments += H.T @ ((labels[rows, None] == np.arange(len(shares))) - shares)
            sums += H.sum(axis=0)
        values, axes = _spanning(gram - np.outer(sums, sums) / len(X))
        coef = (moments.T @ axes / (values + self.alpha_)) @ axes.T
        return coef, shares - coef @ (origin + sums / len(X))


class _Trial(NamedTuple):
    error: float
    alpha: float


def _squares(X: FloatArray, centres: FloatArray) -> FloatArray:
    squares = X @ (-2 * centres.T)
    squares += np.square(X).sum(axis=1, keepdims=True)
    squares += np.square(centres).sum(axis=1)
    return np.asarray(squares.clip(0, out=squares))


def _gaussian(squares: FloatArray, gamma: float) -> FloatArray:
    powers = np.minimum(squares, 200 / gamma)  # or there would be denormal numbers, which are slow
    powers *= -gamma
    return np.asarray(np.exp(powers, out=powers))


def _spanning(gram: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The eigenvalues that are more than rounding, and their axes as columns."""
    values, axes = aside(np.linalg.eigh, gram)
    kept = values > max(1e-14 * values[-1], 1e-24)
    return values[kept], axes[:, kept]


def _left_out_errors(
    H: FloatArray, targets: FloatArray, judged: IntArray, ridges: FloatArray
) -> FloatArray:
    """For each ridge. Leaving a row out turns its residual r into r/(1 − leverage)."""
    H, targets = H - H.mean(axis=0), targets - targets.mean(axis=0)
    values, axes = _spanning(H.T @ H)
    along, inverses = axes.T @ (H.T @ targets), 1 / (values[:, None] + ridges)
    rows = H[judged] @ axes
    freedom = (1 - 1 / len(H) - np.square(rows) @ inverses).clip(1e-9)
    errors = [
        np.square(rows @ (along * inverse[:, None]) - targets[judged]).sum(axis=1) @ free**-2.0
        for inverse, free in zip(inverses.T, freedom.T, strict=True)
    ]
    return np.array(errors)
