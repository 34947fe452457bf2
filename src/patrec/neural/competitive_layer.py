"""The competitive layer, in which the winner takes all."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator

from patrec.arrays import FloatArray
from patrec.cluster.base import CentreClusterer, nearest_centres, require_distinct, validate_samples
from patrec.cluster.starts import STARTS
from patrec.kernels.competing import Competition
from patrec.kernels.partition import Rows
from patrec.kernels.pool import checkpoint
from patrec.neural.schedules import given_weights, linear, showings, snapshots, span_of, step_count
from patrec.stats.settings import keep_history
from patrec.stats.validation import require_count, seed_from

_MOST_REVIVALS = 10


class CompetitiveLayer(CentreClusterer):
    """Units compete for each sample, and only the nearest one learns: w ← w + rate·(x − w).

    For rows and weights of unit length, the nearest unit is the one of the largest w·x.

    Parameters
    ----------
    n_clusters
        The number of units.
    init
        The first weights, units × features, or the name of one of the starts of `CMeans`.
    n_steps
        Samples to show. "auto" is 1,000 for each unit, and at least two passes.
    learning_rate
        The first rate, which falls linearly to 0; or (first, last).
    revive
        A dead unit wins no sample, and so never learns. Move it to the sample that is farthest
        from its winner: now and then between passes, and at the end.
    shuffle
        Show the samples in a new order in each pass, rather than as given.
    trace
        Keep the weights and the rate of up to 200 steps in `history_`.
    random_state
        Seeds the start and the order.
    n_jobs
        Threads, for all but the steps themselves; all cores by default.

    Attributes
    ----------
    cluster_centers_
        The weights.
    labels_, inertia_
        The winner of each training sample, and the sum of the squared distances to the winners.

    Examples
    --------
    The second unit starts too far away to win anything.

    >>> X, start = [[0], [1], [10], [11]], [[5], [100]]
    >>> CompetitiveLayer(2, init=start, revive=False).fit_predict(X).tolist()
    [0, 0, 0, 0]
    >>> np.bincount(CompetitiveLayer(2, init=start).fit_predict(X)).tolist()
    [2, 2]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_steps: int | str = "auto",
        learning_rate: Any = 0.1,
        revive: bool = True,
        shuffle: bool = True,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_steps = n_steps
        self.learning_rate = learning_rate
        self.revive = revive
        self.shuffle = shuffle
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require_count("n_clusters", self.n_clusters)
        rates = span_of("learning_rate", self.learning_rate, 0, 1)
        X, _ = validate_samples(self, X)
        require_distinct(X, self.n_clusters)
        n_steps = step_count(self.n_steps, max(1000 * int(self.n_clusters), 2 * len(X)))
        random = np.random.default_rng(seed_from(self.random_state))
        weights = self._start(X, random)
        in_a_row = np.c_[np.arange(len(weights)), np.zeros(len(weights))]
        units, history = Competition(X, weights, in_a_row), []
        kept = snapshots(n_steps, weights.size, self.trace)
        gap = len(X) * -(-n_steps // (len(X) * _MOST_REVIVALS))
        revivals = {*range(gap, n_steps, gap), n_steps} if self.revive else set()
        for steps, rows in showings(len(X), kept | revivals, random if self.shuffle else None):
            pulls = linear(rates, steps, n_steps)
            units.learn(rows, pulls, np.zeros(len(rows)))
            weights, step = units.weights, int(steps[-1]) + 1
            revived = _revive(X, weights, self.n_jobs) if step in revivals else 0
            if revived:
                units.weights = weights
            if step in kept:
                history.append({"step": step, "learning_rate": pulls[-1], "weights": weights})
        self.labels_, squares = nearest_centres(X, weights, self.n_jobs)
        self.cluster_centers_, self.inertia_, self.n_iter_ = weights, float(squares.sum()), n_steps
        keep_history(self, history)
        return self

    def _start(self, X: FloatArray, random: Generator) -> FloatArray:
        if isinstance(self.init, str) and self.init in STARTS:
            rows = Rows(X, np.ones(len(X)), self.n_jobs)
            return STARTS[self.init](rows, self.n_clusters, random)
        shape = int(self.n_clusters), X.shape[1]
        return given_weights(self.init, shape, f"one of {', '.join(STARTS)},")


def _revive(X: FloatArray, weights: FloatArray, n_jobs: int | None) -> int:
    """Move dead units, in place. One that sits on a row never dies again. Returns how many."""
    winners, squares = nearest_centres(X, weights, n_jobs)
    for revived in range(len(weights)):
        checkpoint()
        counts = np.bincount(winners, minlength=len(weights))
        if counts.all():
            return revived
        dead = int(counts.argmin())
        weights[dead] = X[squares.argmax()]
        to_dead = nearest_centres(X, weights[[dead]], n_jobs)[1]
        winners[to_dead < squares] = dead
        squares = np.minimum(squares, to_dead)
    return len(weights)
