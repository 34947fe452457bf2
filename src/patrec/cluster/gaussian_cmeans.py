"""C-means with a Gaussian for each cluster."""

import warnings
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.base import count_distinct, nearest_centres, require_distinct, validate_samples
from patrec.cluster.cmeans import CMeans
from patrec.cluster.settings import given_centres, wanted_count
from patrec.cluster.shapes import Shapes, joined, rounding_variances
from patrec.kernels.pool import blocks, single_blas_thread
from patrec.stats.scaling import Scaling
from patrec.stats.settings import keep_history
from patrec.stats.validation import require, require_count, seed_from, validate_new

_SEARCHED = 10_000  # rows on which the starts are compared
_TRIAL_STEPS = 30
_MOST_PIECES, _MOST_FEATURES_FOR_PIECES = 200, 30


class _Run(NamedTuple):
    shapes: Shapes
    labels: IntArray
    steps: int
    has_settled: bool


class GaussianCMeans(ClusterMixin, BaseEstimator):
    """Clusters of any elliptic shape and size.

    Each sample goes to the cluster with the least ln|Σ_j| + (x − m_j)ᵀΣ_j⁻¹(x − m_j) − 2·ln(n_j/N),
    and the Gaussians are estimated again, until no sample moves. Textbooks call the Gaussian a
    kernel; this is not the kernel trick. A cluster with few samples borrows from the pooled
    covariance, and one that loses all its samples gets those that fit worst elsewhere.

    Parameters
    ----------
    n_clusters
        A number, or "auto" for the one of greatest penalised likelihood.
    covariance
        "full", or "diagonal" for hundreds of features.
    init
        "auto" takes the best of several starts: `CMeans`, and many small pieces joined by
        likelihood, each on the data as it is and whitened. Or centres, clusters × features.
    max_iter
        The cap on steps.
    trace
        Keep the steps in `history_`.
    random_state
        Seeds the starts.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    labels_, cluster_centers_, covariances_, weights_
        Each sample's cluster; and each cluster's m_j, Σ_j and n_j/N.
    inverse_factors_
        L⁻¹ for each Σ_j = LLᵀ.
    n_clusters_, n_iter_
        The number of clusters, and of steps from the best start.
    history_
        With `trace`, for each step: its `centers`, `covariances` and `weights`, the `labels` that
        they give, and how many samples `moved`.

    Examples
    --------
    Two long strips, side by side:

    >>> X = np.random.default_rng(0).normal(size=(200, 2)) * [10, 0.3]
    >>> X[100:, 1] += 3
    >>> labels = GaussianCMeans(2, random_state=0).fit_predict(X)
    >>> len(set(labels[:100])), len(set(labels[100:])), len(set(labels))
    (1, 1, 2)
    """

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        covariance: Literal["full", "diagonal"] = "full",
        init: Any = "auto",
        max_iter: int = 300,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.covariance = covariance
        self.init = init
        self.max_iter = max_iter
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require_count("max_iter", self.max_iter)
        require(self.covariance in ("full", "diagonal"), 'covariance must be "full" or "diagonal".')
        X = validate_samples(self, X)[0]
        wanted = wanted_count(self.n_clusters)
        centres = given_centres(self.init, X, wanted)
        wanted = wanted if centres is None else len(centres)
        require_distinct(X, wanted or 1)
        scaling = Scaling.standardising(X)
        Z = scaling.transform(X)
        floor, steps = rounding_variances(Z), list[dict[str, Any]]()
        with single_blas_thread():
            if centres is None:
                start = self._best_start(X, Z, wanted, floor)
            else:
                labels, squares = nearest_centres(X, centres, self.n_jobs)
                start = _refilled(labels, -squares, len(centres))
            run = self._run(Z, start, floor, self.max_iter, steps if self.trace else None)
        if not run.has_settled:
            message = f"GaussianCMeans stopped at max_iter={self.max_iter} steps. Raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)

        shapes = _in_units(run.shapes, scaling)
        self.weights_, self.cluster_centers_ = shapes.shares, shapes.means
        self.inverse_factors_, self.labels_ = shapes.factors, run.labels
        self.n_clusters_, self.n_iter_ = len(shapes.means), run.steps
        keep_history(self, [_as_plain(_in_units(s.pop("shapes"), scaling)) | s for s in steps])
        return self

    def predict(self, X: Any) -> IntArray:
        """The cluster of least cost for each row."""
        X = validate_new(self, X)
        return self._assigned(
            X, Shapes(self.weights_, self.cluster_centers_, self.inverse_factors_)
        )[0]

    @property
    def covariances_(self) -> FloatArray:
        return _covariances(self.inverse_factors_)

    def _assigned(self, X: FloatArray, shapes: Shapes) -> tuple[IntArray, FloatArray]:
        """Each row's best cluster, and its score there."""
        labels, best = np.empty(len(X), np.int64), np.empty(len(X))
        for block in blocks(len(X), 1 + 2**21 // len(shapes.means)):
            scores = shapes.scores(X[block], self.n_jobs)
            labels[block] = scores.argmax(axis=1)
            best[block] = np.take_along_axis(scores, labels[block, None], axis=1)[:, 0]
        return labels, best

    def _run(
        self, Z: FloatArray, labels: IntArray, floor: FloatArray, most: int, steps: Any = None
    ) -> _Run:
        seen = {hash(labels.tobytes())}  # with borrowed covariances, a sample may swing to and fro
        while True:
            shapes = Shapes.of(Z, labels, self.covariance, floor)
            before, labels = labels, _refilled(*self._assigned(Z, shapes), len(shapes.means))
            if steps is not None:
                moved = int((labels != before).sum())
                steps.append({"shapes": shapes, "labels": labels, "moved": moved})
            key = hash(labels.tobytes())
            if key in seen or len(seen) == most:
                return _Run(shapes, labels, len(seen), key in seen)
            seen.add(key)

    def _best_start(
        self, X: FloatArray, Z: FloatArray, wanted: int | None, floor: FloatArray
    ) -> IntArray:
        seed, rows = seed_from(self.random_state), np.arange(len(X))
        if len(X) > (most := max(_SEARCHED, 50 * (wanted or 1))):
            some = np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
            rows = some if count_distinct(X[some], wanted or 1) == (wanted or 1) else rows
        some_Z, runs = Z[rows], {}
        for start in self._starts(X[rows], some_Z, wanted, floor, seed):
            start = _in_order_of_appearance(start)
            if (key := start.tobytes()) not in runs:
                runs[key] = start, self._run(some_Z, start, floor, _TRIAL_STEPS).shapes
        for _, shapes in [] if wanted else list(runs.values()):  # is a stray worth a cluster?
            is_large = shapes.shares * len(rows) > X.shape[1]
            if is_large.any() and not is_large.all():
                nearest = shapes.scores(some_Z, self.n_jobs)[:, is_large].argmax(axis=1)
                start = _in_order_of_appearance(nearest)
                runs[start.tobytes()] = start, self._run(some_Z, start, floor, _TRIAL_STEPS).shapes
        # Heavy tails gain from further Gaussians that overlap. So more clusters than `CMeans`
        # found, whose start is the first, must do better even with each sample in only one.
        usual = len(next(iter(runs.values()))[1].means)
        merits = [
            shapes.merit(some_Z, self.n_jobs, is_mixture=len(shapes.means) <= usual)
            for _, shapes in runs.values()
        ]
        # The first of equals, whatever rounding makes of them.
        start, shapes = [*runs.values()][np.argmax(np.array(merits) > max(merits) - 1e-3)]
        if len(rows) == len(X):
            return start
        return _refilled(*self._assigned(Z, shapes), len(shapes.means))

    def _starts(
        self, X: FloatArray, Z: FloatArray, wanted: int | None, floor: FloatArray, seed: int
    ) -> Iterator[IntArray]:
        def cmeans(rows: FloatArray, count: Any, **options: Any) -> IntArray:
            model = CMeans(count, random_state=seed, n_jobs=self.n_jobs, **options)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                return _in_order_of_appearance(model.fit(rows).labels_)

        whole = np.zeros(len(X), np.int64)
        if wanted == 1 or count_distinct(X, 2) == 1:
            yield whole
            return
        yield (plain := cmeans(X, wanted or "auto"))
        if self.covariance == "diagonal" or len(X) < 4 * (X.shape[1] + 1):
            return
        whitened = Z @ Shapes.of(Z, whole, "full", floor).factors[0].T
        if wanted and count_distinct(whitened, wanted) == wanted:
            yield cmeans(whitened, wanted)
        found = int(plain.max()) + 1
        if 3 * found > _MOST_PIECES or X.shape[1] > _MOST_FEATURES_FOR_PIECES:
            return
        count = min(len(X) // (2 * X.shape[1] + 2), max(30, 10 * found), _MOST_PIECES)
        for view in X, whitened:
            pieces = cmeans(view, count_distinct(view, count), refine=False, max_iter=20)
            levels = [*joined(Z, pieces, floor)][::-1]
            if wanted is None:
                yield min(levels, key=lambda level: level[1])[0][pieces]
            elif wanted <= len(levels):
                yield levels[wanted - 1][0][pieces]


def _refilled(labels: IntArray, scores: FloatArray, count: int) -> IntArray:
    """Each empty cluster takes the sample of lowest score that another can spare."""
    sizes = np.bincount(labels, minlength=count)
    for empty in np.flatnonzero(sizes == 0):
        row = np.where(sizes[labels] > 1, scores, np.inf).argmin()
        sizes[labels[row]] -= 1
        labels[row], sizes[empty] = empty, 1
    return labels


def _in_order_of_appearance(labels: IntArray) -> IntArray:
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(firsts.argsort().argsort()[places])


def _in_units(shapes: Shapes, scaling: Scaling) -> Shapes:
    means = shapes.means * scaling.scale + scaling.mean
    return Shapes(shapes.shares, means, shapes.factors / scaling.scale)


def _as_plain(shapes: Shapes) -> dict[str, Any]:
    covariances = _covariances(shapes.factors)
    return {"centers": shapes.means, "covariances": covariances, "weights": shapes.shares}


def _covariances(factors: FloatArray) -> FloatArray:
    if factors.ndim == 2:
        return factors**-2.0
    lower = np.linalg.inv(factors)
    return np.asarray(lower @ lower.transpose(0, 2, 1))
