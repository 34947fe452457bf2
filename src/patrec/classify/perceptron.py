"""The perceptron."""

import warnings
from itertools import islice
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray
from patrec.classify.linear import (
    LinearClassifier,
    Scheme,
    require_scheme,
    sides_of_planes,
    sides_of_rows,
)
from patrec.kernels import corrections
from patrec.kernels.corrections import Rule, Run, Samples
from patrec.kernels.pool import parallel_map
from patrec.kernels.tiles import read_only
from patrec.stats.scaling import Scaling
from patrec.stats.settings import (
    keep_history,
    most_traced,
    require_number,
    require_switch,
    switched,
)
from patrec.stats.validation import require, require_count, seed_from, validate_training

_PATIENCE = 3
_PERSISTENCE = 25_000
_CELLS_FOR_THREADS = 20_000


class Perceptron(LinearClassifier):
    """Linear discriminants, corrected by each sample that they get wrong.

    With x augmented by a 1, a sample of class i makes every class m with d_m ≥ d_i lose ρx, and
    class i gain ρx once. If no plane is found that separates the classes, it keeps the weights
    with the fewest errors (the pocket), and warns.

    `Perceptron(shuffle=False)` is the textbook run: the features as they are, the samples in their
    order. The default also turns on the aids below, which real data need.

    Parameters
    ----------
    multi_class
        "argmax" is the rule above. "ovr" sets each class against the rest and "ovo" each pair
        against each other; `status` is "uncertain" in the regions that they leave undecided.
    eta0
        ρ.
    max_iter
        Epochs to run, unless one passes without a correction. By default up to 1,000, or 100,000
        steps if that is more; a shuffled run then also stops when its errors no longer fall.
    shuffle
        Whether each epoch takes the samples in a new order.
    standardize, average, one_rival
        Whether to learn on standardised features; to pocket the running mean of the weights rather
        than the latest; and to let only the strongest rival lose, which does better among many
        classes. "auto" follows `shuffle`.
    margin
        A sample counts as wrong until its class leads by more than this. "auto" is 0; with
        `shuffle` it is what one correction adds to a usual d(x), over the epoch's number.
    trace
        Keep the first 10,000 corrections in `history_`: each one's `epoch`, `sample`, `plane`
        (0 for "argmax"), and the `coef` and `intercept` after it.
    random_state
        Seeds the shuffling.
    n_jobs
        Threads for the planes of "ovr" and "ovo"; all cores by default.

    Attributes
    ----------
    coef_, intercept_
        In the features' own units. See `LinearClassifier`.
    separated_
        Whether every training sample is on the right side of every plane.
    n_iter_, n_corrections_
        Epochs, the most of any plane; and corrections in all.

    Examples
    --------
    >>> model = Perceptron(shuffle=False).fit([[0, 0], [1, 1], [-1, 1]], [1, 2, 3])
    >>> np.c_[model.coef_, model.intercept_]
    array([[ 0., -2.,  0.],
           [ 2.,  0., -2.],
           [-2.,  0., -2.]])
    """

    def __init__(
        self,
        multi_class: Scheme = "argmax",
        *,
        eta0: float = 1.0,
        max_iter: int | None = None,
        shuffle: bool = True,
        standardize: bool | Literal["auto"] = "auto",
        average: bool | Literal["auto"] = "auto",
        one_rival: bool | Literal["auto"] = "auto",
        margin: float | Literal["auto"] = "auto",
        trace: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.multi_class = multi_class
        self.eta0 = eta0
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.standardize = standardize
        self.average = average
        self.one_rival = one_rival
        self.margin = margin
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def scheme(self) -> Scheme:
        return self.multi_class

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None) -> Self:
        """The start is zero, unless given in the shape of `coef_` and `intercept_`."""
        self._check_settings()
        X, self.classes_, labels = validate_training(self, X, y)
        is_scaled = switched(self.standardize, self.shuffle)
        samples = standardised(X) if is_scaled else _as_they_are(X)
        rule = self._rule(samples, is_scaled)
        planes = sides_of_planes(self.multi_class, len(self.classes_))
        start = _start((len(planes), X.shape[1]), coef_init, intercept_init, samples.mean)
        is_joint = self.multi_class == "argmax" and len(planes) > 1
        seed = self.random_state
        if not (isinstance(seed, int) and 0 <= seed < 2**32):  # seed_from outlasts a small fit
            seed = seed_from(seed)
        history: list[dict[str, Any]] = []

        def train(plane: int) -> tuple[FloatArray, Any]:
            if is_joint:
                run = Run(samples, labels, start, rule, seed)
            else:
                sides = sides_of_rows(labels, *planes[plane])
                run = Run(samples, sides, start[plane : plane + 1], rule, seed)
            if self.trace:
                room = most_traced(run.weights.current.size) - len(history)
                for epoch, row in islice(run.corrections(), room):
                    coef, intercept = in_own_units(run.weights.current, samples.mean)
                    step = {"epoch": epoch, "sample": row, "plane": plane}
                    history.append(step | {"coef": coef, "intercept": intercept})
            run.finish()
            return run.weights.pocket, run.counts

        n_jobs = 1 if self.trace or X.size < _CELLS_FOR_THREADS else self.n_jobs
        runs = parallel_map(train, range(1 if is_joint else len(planes)), n_jobs)
        pockets, counts = np.concatenate([run[0] for run in runs]), np.array([r[1] for r in runs])
        self.coef_, self.intercept_ = in_own_units(pockets, samples.mean)
        self.n_iter_ = int(counts[:, corrections.EPOCH].max())
        self.n_corrections_ = int(counts[:, corrections.CORRECTIONS].sum())
        errors = int(counts[:, corrections.FEWEST].sum())
        self.separated_ = errors == 0
        keep_history(self, history)
        if errors:
            warnings.warn(
                f"The perceptron did not converge in {self.n_iter_:,} epochs, and keeps the best "
                f"weights seen. Training errors: {errors:,}. That does not show whether the "
                "classes are linearly separable, as HoKashyap does. If they are, give a higher "
                "max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _check_settings(self) -> None:
        require_scheme(self.multi_class)
        require_number("eta0", self.eta0)
        require_number("margin", self.margin, zero=True, auto=True)
        if self.max_iter is not None:
            require_count("max_iter", self.max_iter)
        for name in "standardize", "average", "one_rival":
            require_switch(name, getattr(self, name))

    def _rule(self, samples: Samples, is_scaled: bool) -> Rule:
        X, margin = samples.X, self.margin
        if margin == "auto" and self.shuffle:  # ρ times the mean of ‖x‖²
            square = np.count_nonzero(samples.inverse) if is_scaled else np.vdot(X, X) / len(X)
            margin = self.eta0 * (1 + square)
        most = min(self.max_iter or max(1000, 100_000 // len(X)), 2**62)
        return Rule(
            float(self.eta0),
            0.0 if margin == "auto" else float(margin),
            self.margin == "auto",
            switched(self.one_rival, self.shuffle),
            bool(self.shuffle),
            switched(self.average, self.shuffle),
            int(most),
            _PATIENCE if self.shuffle and self.max_iter is None else int(most),
            _PERSISTENCE,
        )


def standardised(X: FloatArray) -> Samples:
    """X with its means and 1/scale, which is 0 for a constant column."""
    mean, variance = corrections.means_and_variances(X)
    scale = np.sqrt(variance)
    if not np.isfinite(scale).all():
        scaling = Scaling.standardising(X)
        mean, scale = scaling.mean, scaling.scale * (X[0] != X).any(axis=0)
    return Samples(read_only(X), mean, 1 / np.where(scale > 0, scale, np.inf))


def in_own_units(weights: FloatArray, mean: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Coefficients and intercepts, from augmented weights for x − mean."""
    return weights[:, :-1].copy(), weights[:, -1] - weights[:, :-1] @ mean


def _as_they_are(X: FloatArray) -> Samples:
    require(
        bool(np.vdot(X, X) < 1e200),
        "The features are too large to be multiplied as they are. Use standardize=True.",
    )
    return Samples(read_only(X), np.zeros(X.shape[1]), np.ones(X.shape[1]), is_plain=True)


def _start(shape: tuple[int, int], coef: Any, intercept: Any, mean: FloatArray) -> FloatArray:
    start = np.zeros((shape[0], shape[1] + 1))
    for name, given, part in (
        ("coef_init", coef, start[:, :-1]),
        ("intercept_init", intercept, start[:, -1]),
    ):
        if given is not None:
            values = np.asarray(given, np.float64)
            require(
                values.squeeze().shape == part.squeeze().shape and np.isfinite(values).all(),
                f"{name} must be finite numbers in the shape {part.shape}.",
            )
            part[:] = values.reshape(part.shape)
    start[:, -1] += start[:, :-1] @ mean
    return start
