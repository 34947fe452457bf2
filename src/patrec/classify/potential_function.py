"""The method of potential functions."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.kernels.charges import Potential
from patrec.kernels.pool import blocks, single_blas_thread
from patrec.kernels.tiles import middle
from patrec.limits import FAR
from patrec.stats.scaling import Scaling
from patrec.stats.settings import (
    keep_history,
    most_traced,
    require_number,
    require_switch,
    switched,
)
from patrec.stats.validation import (
    require,
    require_count,
    seed_from,
    validate_new,
    validate_training,
)

_BLOCK = 256
_PATIENCE = 3  # epochs without progress
_MOST_EPOCHS = 100


class PotentialFunction(Classifier):
    """Each sample that is got wrong becomes a charge, whose potential adds to its class's d(x).

    The classes that did as well or better get the opposite charge. With two classes, d(x) is the
    textbook's cumulative potential, positive for the second.

    `PotentialFunction(shuffle=False, gamma=1)` is the textbook run: the features as they are, the
    samples in their order. The default also standardises, asks for a margin, and averages the
    epochs' charges.

    Parameters
    ----------
    kernel
        The potential at a distance r: "rbf" is exp(−γr²), and "inverse" is 1/(1 + γr²).
    gamma
        γ. "scale" is 1 over the sum of the features' variances.
    margin
        A sample counts as wrong until its class leads by more than this. "auto" is 0, or 1 with
        `shuffle`.
    max_iter
        Epochs to run, unless one passes without a correction. By default up to 100; a shuffled run
        then also stops when its errors no longer fall. The best epoch's charges are kept.
    shuffle
        Whether each epoch takes the samples in a new order, and the epochs are averaged.
    standardize
        Whether distances are between standardised features. "auto" follows `shuffle`.
    trace
        Keep the first 10,000 corrections in `history_`: each one's `epoch`, `sample`, and the
        `charges` that it added.
    random_state
        Seeds the shuffling.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    support_, centres_, charges_
        The charged training rows, their places after `scaling_`, and their charges for each d(x).
    separated_
        Whether every training sample is classified rightly.
    gamma_, n_iter_
        The γ used, and the epochs run.

    Examples
    --------
    >>> X, y = [[0, 0], [2, 0], [1, 1], [1, -1]], [1, 1, -1, -1]
    >>> PotentialFunction(shuffle=False, gamma=1).fit(X, y).charges_.ravel()
    array([ 1.,  1., -1., -1.])
    """

    def __init__(
        self,
        kernel: Literal["rbf", "inverse"] = "rbf",
        *,
        gamma: float | Literal["scale"] = "scale",
        margin: float | Literal["auto"] = "auto",
        max_iter: int | None = None,
        shuffle: bool = True,
        standardize: bool | Literal["auto"] = "auto",
        trace: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.margin = margin
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.standardize = standardize
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require(self.kernel in ("rbf", "inverse"), 'kernel must be "rbf" or "inverse".')
        if self.gamma != "scale":
            require_number("gamma", self.gamma)
        require_number("margin", self.margin, zero=True, auto=True)
        if self.max_iter is not None:
            require_count("max_iter", self.max_iter)
        require_switch("standardize", self.standardize)
        X, self.classes_, labels = validate_training(self, X, y)
        is_scaled = switched(self.standardize, self.shuffle)
        # Measured from one of their own values, whole numbers stay whole, and ties stay ties.
        self.scaling_ = (
            Scaling.standardising(X) if is_scaled else Scaling(middle(X), np.ones(X.shape[1]))
        )
        Z = self._placed(X)
        spread = float(Z.var(axis=0).sum()) or 1.0
        self.gamma_ = 1 / spread if self.gamma == "scale" else float(self.gamma)
        with single_blas_thread():
            charges, errors = self._train(Z, labels)
        self.support_ = np.flatnonzero(charges.any(axis=1))
        self.centres_, self.charges_ = Z[self.support_], charges[self.support_]
        self.separated_ = errors == 0
        if errors and self.n_iter_ == (self.max_iter or _MOST_EPOCHS):
            warnings.warn(
                f"The potentials did not separate the classes in {self.n_iter_:,} epochs. The best "
                f"epoch is kept; training errors: {errors:,}. Raise max_iter or gamma.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def class_scores(self, X: Any) -> FloatArray:
        Z = self._placed(validate_new(self, X))
        with single_blas_thread():
            values = self._potential.sums(Z, self.centres_, self.charges_, self.n_jobs, lifted=True)
        return values * [-0.5, 0.5] if len(self.classes_) == 2 else values

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))

    def _placed(self, X: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return self.scaling_.transform(X).clip(-FAR, FAR)

    @property
    def _potential(self) -> Potential:
        return Potential(self.kernel, self.gamma_)

    def _train(self, Z: FloatArray, labels: IntArray) -> tuple[FloatArray, int]:
        """The best epoch's charges, and its errors."""
        count = len(self.classes_)
        random = np.random.default_rng(seed_from(self.random_state))
        latest = np.zeros((2, len(Z), 1 if count == 2 else count))
        charges, values = latest  # each row's charge, and d(x) there
        mean, best, fewest, gained = latest.copy(), charges, len(Z) + 1, 0
        history: list[dict[str, Any]] = []
        for epoch in range(1, (self.max_iter or _MOST_EPOCHS) + 1):
            order = random.permutation(len(Z)) if self.shuffle else np.arange(len(Z))
            is_clean = True
            for rows in (order[block] for block in blocks(len(Z), _BLOCK)):
                places, added = self._correct(Z[rows], values[rows], labels[rows])
                if len(places):
                    charges[rows[places]] += added
                    values += self._potential.sums(Z, Z[rows[places]], added, self.n_jobs)
                    is_clean = False
                if self.trace:
                    steps = zip(rows[places].tolist(), added, strict=True)
                    history += ({"epoch": epoch, "sample": r, "charges": a} for r, a in steps)
                    del history[most_traced(count) :]
            share = 2 / (epoch + 1) if self.shuffle and not is_clean else 1
            mean = (1 - share) * mean + share * latest
            errors = int(np.count_nonzero(_leads(mean[1], labels) <= 0))
            gained = epoch if errors < 0.95 * fewest else gained
            if errors <= fewest:
                best, fewest = mean[0], errors
            if is_clean or (self.shuffle and not self.max_iter and epoch - gained >= _PATIENCE):
                break
        self.n_iter_ = epoch
        keep_history(self, history)
        return best, fewest

    def _correct(
        self, Z: FloatArray, values: FloatArray, labels: IntArray
    ) -> tuple[IntArray, FloatArray]:
        """Take a few rows in turn. Gives those that were wrong, and the charges that they get."""
        margin = float(bool(self.shuffle)) if self.margin == "auto" else self.margin
        places, added, start, table = [], [], 0, None
        while len(wrong := np.flatnonzero(_leads(values[start:], labels[start:]) <= margin)):
            row = start + wrong[0]
            if values.shape[1] == 1:
                charge = np.array([2.0 * labels[row] - 1])
            else:
                charge = np.where(values[row, labels[row]] - values[row] <= margin, -1.0, 0.0)
                charge[labels[row]] = 1
            start, table = row + 1, self._potential.table(Z, Z) if table is None else table
            values[start:] += table[row, start:, None] * charge
            places.append(row)
            added.append(charge)
        return np.array(places, np.intp), np.array(added)


def _leads(values: FloatArray, labels: IntArray) -> FloatArray:
    """By how much each row's own class is ahead."""
    if values.shape[1] == 1:
        return values[:, 0] * (2 * labels - 1)
    rivals, rows = values.copy(), np.arange(len(values))
    rivals[rows, labels] = -np.inf
    return np.asarray(values[rows, labels] - rivals.max(axis=1))
