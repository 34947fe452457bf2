"""Kohonen's self-organising map."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier, log_shares
from patrec.cluster.base import require_squares, validate_samples
from patrec.kernels.competing import Competition
from patrec.kernels.partition import nearest
from patrec.kernels.tiles import middle
from patrec.neural.block_mapping import MapBlocks
from patrec.neural.lattice import TOPOLOGIES, Lattice
from patrec.neural.mapping import MapRows, batch_step, polished, principal_plane
from patrec.neural.schedules import (
    geometric,
    given_weights,
    linear,
    showings,
    snapshots,
    span_of,
    step_count,
)
from patrec.stats.blocks import Blocks, BlockScoring
from patrec.stats.lazy import blockwise, is_lazy
from patrec.stats.settings import is_auto, keep_history, require_switch, switched
from patrec.stats.validation import require, seed_from, validate_new, validate_training

MOST_UNITS = 40_000
_MOST_WEIGHTS = 50_000_000
_LAST_SIGMAS = (0.31, 0.45)
_ROWS_A_UNIT = (30, 150)  # for those. Crowded units lose little by a smoother end


class _Given(NamedTuple):
    """The rows are measured from `origin`, so that their sums lose no digits to an offset."""

    rows: MapRows | MapBlocks
    sample: FloatArray  # for the start
    origin: FloatArray
    classes: Array | None


class SOM(BlockScoring, TransformerMixin, Classifier):
    """A sheet of units that spreads over the data, so that neighbours answer to similar samples.

    A sample x pulls every unit by w ← w + rate·exp(−d²/2σ²)·(x − w), where d is the distance on the
    map from that unit to the winner, the one nearest to x. σ shrinks geometrically, the rate
    linearly. Distances are Euclidean, so scale columns of different units first.

    Labels play no part in training. Given to `fit`, they name the units, and `predict` answers with
    the winner's class. Without them each unit is a class, and `predict` gives its number.

    The batch solver fits a Dask array block by block, from a start that a sample gives.

    Parameters
    ----------
    shape
        (rows, columns). "auto" is a square of about 5·√samples units, at most 30 × 30.
    topology
        "rectangular", where a unit has 8 neighbours, or "hexagonal", where it has 6.
    solver
        "online" learns from one sample a step. "batch" sets every weight to the mean of all
        samples, weighted by the Gaussian; it has no rate.
    n_steps
        "auto" is 500 online steps for each unit, or 50 batch steps.
    sigma, learning_rate
        The first value, or (first, last). σ is in units of the map; "auto" goes from a third of the
        longer side to 0.31, or up to 0.45 if each unit has many samples. The rate ends at 0.
    init
        "pca" for the principal plane, "random" for samples, or rows × columns × features weights.
    polish
        At the end, let underused units take over samples from their neighbours, and move each
        unit toward the median of its samples. With up to 30 samples a unit, also mend the folds
        that a short step can. "auto" does so if `sigma` is "auto".
    shuffle
        Show the samples in a new order in each pass, rather than as given.
    trace
        Keep the weights, σ, the rate and both errors of up to 200 steps in `history_`.
    random_state
        Seeds the start and the order.
    n_jobs
        Threads, for all but the online steps; all cores by default.

    Attributes
    ----------
    cluster_centers_
        Units × features. Units are numbered row by row; `weights_` has them in the map's shape.
    hits_
        Rows × columns: how many training samples each unit wins.
    votes_
        Units × classes, or None without labels: the samples won, and under one vote more from the
        nearest samples, which settles ties and labels idle units.

    Examples
    --------
    A chain of five units lays itself out in order along a line.

    >>> X = np.arange(100.0)[:, None]
    >>> chain = SOM((1, 5), random_state=0).fit(X, np.where(X[:, 0] < 40, "low", "high"))
    >>> chain.topographic_error(X), round(chain.quantization_error(X))
    (0.0, 5)
    >>> chain.predict([[5], [80]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        shape: Any = "auto",
        *,
        topology: Literal["rectangular", "hexagonal"] = "rectangular",
        solver: Literal["online", "batch"] = "online",
        n_steps: int | str = "auto",
        sigma: Any = "auto",
        learning_rate: Any = 0.5,
        init: Any = "pca",
        polish: bool | str = "auto",
        shuffle: bool = True,
        trace: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.solver = solver
        self.n_steps = n_steps
        self.sigma = sigma
        self.learning_rate = learning_rate
        self.init = init
        self.polish = polish
        self.shuffle = shuffle
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require(self.topology in TOPOLOGIES, 'topology must be "rectangular" or "hexagonal".')
        require(self.solver in ("online", "batch"), 'solver must be "online" or "batch".')
        require_switch("polish", self.polish)
        rows, X, origin, classes = self._of_blocks(X, y) if is_lazy(X) else self._of_rows(X, y)
        lattice = Lattice(*_shape_for(self.shape, len(rows), X.shape[1]), self.topology)
        random = np.random.default_rng(seed_from(self.random_state))
        weights, history = self._start(X, origin, lattice, random), []
        for state in self._train(rows, weights, lattice, random):
            weights = state["weights"]
            if self.trace:
                distances, apart = rows.errors(weights, lattice)
                state["weights"] = (weights + origin).reshape(lattice.rows, lattice.columns, -1)
                history.append(
                    state | {"quantization_error": distances, "topographic_error": apart}
                )
        if switched(self.polish, is_auto(self.sigma)):
            weights = polished(rows, weights, lattice, self.n_jobs)

        if classes is None:
            hits, votes = rows.totals(weights)[:, 0].astype(np.int64), None
        else:
            counts, near = rows.tally(weights, len(classes))
            hits, votes = counts.sum(axis=1), _votes(counts, near)
        self.cluster_centers_, self.n_iter_ = weights + origin, state["step"]
        self.hits_, self.topology_ = hits.reshape(lattice.rows, -1), self.topology
        self.classes_ = np.arange(len(lattice)) if classes is None else classes
        self.votes_ = votes
        keep_history(self, history)
        return self

    @blockwise
    def winners(self, X: Any) -> IntArray:
        """The number of each sample's nearest unit: row · columns + column."""
        return nearest(validate_new(self, X), self.cluster_centers_, self.n_jobs)

    @blockwise
    def transform(self, X: Any) -> FloatArray:
        """Where each sample's winner lies on the map: x and y."""
        winners = self.winners(X)
        return self.positions_[winners]

    @blockwise
    def predict(self, X: Any) -> Array:
        winners = self.winners(X)
        return np.asarray(self.unit_labels_.ravel()[winners])

    @blockwise
    def class_scores(self, X: Any) -> FloatArray:
        """The logarithm of each class's share of the winner's votes, and of one spread evenly."""
        winners = self.winners(X)
        if self.votes_ is None:
            return log_shares(winners[:, None] == self.classes_)
        votes = self.votes_[winners] + 1 / len(self.classes_)
        return np.asarray(np.log(votes / votes.sum(axis=1, keepdims=True)))

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a sample to its winner."""
        return self._errors(X)[0]

    def topographic_error(self, X: Any) -> float:
        """The share of samples whose two nearest units are not neighbours on the map."""
        return self._errors(X)[1]

    def u_matrix(self) -> FloatArray:
        """Rows × columns: each unit's mean distance to its neighbours. Ridges part the clusters."""
        check_is_fitted(self)
        pairs, weights = self._lattice.pairs, self.cluster_centers_
        gaps = np.linalg.norm(weights[pairs[:, 0]] - weights[pairs[:, 1]], axis=1)
        totals = np.bincount(pairs.ravel(), gaps.repeat(2), len(weights))
        counts = np.bincount(pairs.ravel(), minlength=len(weights))
        return np.asarray(totals / counts.clip(1)).reshape(self.hits_.shape)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(["map_x", "map_y"], object)

    @property
    def weights_(self) -> FloatArray:
        """Rows × columns × features."""
        return np.reshape(self.cluster_centers_, (*self.hits_.shape, -1))

    @property
    def positions_(self) -> FloatArray:
        """Units × 2: x and y on the map. Odd rows of a hexagonal one are shifted by a half."""
        return self._lattice.positions

    @property
    def unit_labels_(self) -> Array:
        """Rows × columns: each unit's class."""
        labels = self.classes_ if self.votes_ is None else self.classes_[self.votes_.argmax(axis=1)]
        return np.reshape(labels, self.hits_.shape)

    @property
    def _lattice(self) -> Lattice:
        rows, columns = self.hits_.shape
        return Lattice(rows, columns, self.topology_)

    def _errors(self, X: Any) -> tuple[float, float]:
        check_is_fitted(self)
        if is_lazy(X):
            rows: Any = MapBlocks(Blocks(self, X, reset=False), np.zeros(1))
        else:
            rows = MapRows(validate_new(self, X), None, self.n_jobs)
        errors: tuple[float, float] = rows.errors(self.cluster_centers_, self._lattice)
        return errors

    def _of_rows(self, X: Any, y: Any) -> _Given:
        classes, labels = (None, None) if y is None else validate_training(self, X, y)[1:]
        X, _ = validate_samples(self, X)
        X = X - (origin := middle(X))
        return _Given(MapRows(X, labels, self.n_jobs), X, origin, classes)

    def _of_blocks(self, X: Any, y: Any) -> _Given:
        require(
            self.solver == "batch",
            'solver="online" learns from one row at a time, which a Dask array cannot give. '
            'Set solver="batch".',
        )
        blocks = Blocks(self, X)
        sample = blocks.sample(seed_from(self.random_state))[0]
        require_squares(sample)
        origin, classes = middle(sample), None if y is None else blocks.labelled(y).classes
        return _Given(MapBlocks(blocks, origin), sample - origin, origin, classes)

    def _start(
        self, X: FloatArray, origin: FloatArray, lattice: Lattice, random: Generator
    ) -> FloatArray:
        if isinstance(self.init, str) and self.init == "pca":
            return principal_plane(X, lattice, random)
        if isinstance(self.init, str) and self.init == "random":
            return X[np.resize(random.permutation(len(X)), len(lattice))]
        shape = lattice.rows, lattice.columns, X.shape[1]
        return given_weights(self.init, shape, '"pca", "random"') - origin

    def _train(
        self, rows: MapRows | MapBlocks, weights: FloatArray, lattice: Lattice, random: Generator
    ) -> Iterator[dict[str, Any]]:
        """The state after the last step and, if tracing, after some before it."""
        widest = max(lattice.rows, lattice.columns, 3) / 3 if is_auto(self.sigma) else self.sigma
        crowding = len(rows) / len(lattice) if is_auto(self.sigma) else 0
        last = float(np.interp(crowding, _ROWS_A_UNIT, _LAST_SIGMAS))
        sigmas = span_of("sigma", widest, last, MOST_UNITS)
        require(min(sigmas) >= 1e-6, "sigma must be above 0. For no neighbours, give 0.1.")
        rates = span_of("learning_rate", self.learning_rate, 0, 1)
        is_online = self.solver == "online"
        n_steps = step_count(self.n_steps, 500 * len(lattice) if is_online else 50)
        kept = snapshots(n_steps, weights.size, self.trace)
        if not is_online:
            for step in range(1, n_steps + 1):
                sigma = float(geometric(sigmas, np.array(step - 1), n_steps))
                weights = batch_step(rows, weights, lattice, sigma)
                if step in kept:
                    yield {"step": step, "sigma": sigma, "weights": weights}
            return
        units = Competition(rows.whole(), weights, lattice.positions)
        for steps, shown in showings(len(rows), kept, random if self.shuffle else None):
            pulls, widths = linear(rates, steps, n_steps), geometric(sigmas, steps, n_steps)
            units.learn(shown, pulls, widths)
            if (step := int(steps[-1]) + 1) in kept:
                settings = {"sigma": float(widths[-1]), "learning_rate": float(pulls[-1])}
                yield {"step": step, **settings, "weights": units.weights}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


def _shape_for(shape: Any, count: int, width: int) -> tuple[int, int]:
    if is_auto(shape):
        shape = (min(round((5 * count**0.5) ** 0.5), 30),) * 2
    require(
        isinstance(shape, tuple | list)
        and len(shape) == 2
        and all(isinstance(side, int | np.integer) and side >= 1 for side in shape),
        'shape must be "auto" or (rows, columns): two whole numbers, at least 1.',
    )
    rows, columns = map(int, shape)
    most = min(MOST_UNITS, _MOST_WEIGHTS // width)
    require(
        rows * columns <= most,
        f"A map of {rows:,} × {columns:,} is over the limit of {most:,} units for "
        f"{width:,} features. Give a smaller shape.",
    )
    return rows, columns


def _votes(counts: IntArray, near: IntArray) -> FloatArray:
    """From the rows won of each class, and the labels of each unit's nearest rows."""
    votes = counts.astype(np.float64)
    shares = 0.3 * 0.7 ** np.arange(near.shape[1])  # nearest first, and under 1 in all
    np.add.at(votes, (np.arange(len(votes))[:, None], near), shares)
    return votes
