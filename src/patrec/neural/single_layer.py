"""A single layer of units, trained by the Hebb rule or the delta rule."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray, IntArray
from patrec.classify.linear import LinearClassifier
from patrec.kernels import hebbian
from patrec.kernels.pool import checkpoint
from patrec.stats.scaling import Scaling
from patrec.stats.settings import (
    keep_history,
    most_traced,
    require_number,
    require_switch,
    switched,
)
from patrec.stats.validation import require, require_count, seed_from, validate_training

OUTPUTS = {
    "threshold": hebbian.THRESHOLD,
    "sigmoid": hebbian.SIGMOID,
    "piecewise": hebbian.PIECEWISE,
}
_HALVINGS = 8  # of the rate, after which a shuffled run has settled
_STEPS_TO_JUDGE = 1000  # the error of fewer is too noisy
_WORK_IN_A_CALL = 2**26


class SingleLayer(LinearClassifier):
    """Units y = f(w·x + b): one for two classes, else one for each, of which the strongest wins.

    A unit's target t is 1 for its class, and −1 or 0 for the others. With x augmented by a 1, each
    sample changes the weights, which start at zero:

    - Hebb: Δw = η·t·x, in one pass;
    - delta: Δw = η·(t − y)·x, epoch after epoch.

    `SingleLayer(shuffle=False)` is the textbook run: the features as they are, the samples in their
    order, and one rate throughout.

    Parameters
    ----------
    activation, slope
        With z = w·x + b, a "threshold" gives 1 where z > 0. A "sigmoid" is 1/(1 + exp(−slope·z)),
        stretched to the targets' range. "piecewise" is a line of that slope, cut off there.
    rule
        "delta" or "hebb".
    bipolar
        Whether targets and outputs run from −1 to 1, rather than from 0 to 1.
    eta0
        η. "auto" is 1 for the Hebb rule and for a threshold. Otherwise it is small enough not to
        overshoot on a usual sample.
    max_iter, goal, tol
        The delta rule ends when an epoch's mean (t − y)² is down to `goal`, or after `max_iter`
        epochs. A shuffled run halves η whenever that error falls by less than the share `tol`, and
        ends at the eighth halving. A threshold has no goal but to make no mistake.
    shuffle
        Whether each epoch of the delta rule takes the samples in a new order.
    standardize
        Whether to learn on standardised features. "auto" follows `shuffle`.
    trace
        Keep the first 10,000 steps in `history_`: each one's `epoch`, `sample` and squared `error`,
        and the `coef` and `intercept` after it.
    random_state
        Seeds the shuffling.

    Attributes
    ----------
    coef_, intercept_
        In the features' own units; a unit's threshold is −intercept. See `LinearClassifier`.
    loss_curve_, n_iter_
        The mean (t − y)² as the samples came, for each epoch; and the number of epochs.

    Examples
    --------
    The AND gate by Hebb's rule:

    >>> X, y = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, -1, -1, -1]
    >>> model = SingleLayer("threshold", "hebb", shuffle=False).fit(X, y)
    >>> model.coef_, model.intercept_
    (array([[2., 2.]]), array([-2.]))
    """

    def __init__(
        self,
        activation: Literal["threshold", "sigmoid", "piecewise"] = "sigmoid",
        rule: Literal["delta", "hebb"] = "delta",
        *,
        slope: float = 1.0,
        bipolar: bool = True,
        eta0: float | Literal["auto"] = "auto",
        max_iter: int = 10_000,
        goal: float = 1e-3,
        tol: float = 1e-2,
        shuffle: bool = True,
        standardize: bool | Literal["auto"] = "auto",
        trace: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.activation = activation
        self.rule = rule
        self.slope = slope
        self.bipolar = bipolar
        self.eta0 = eta0
        self.max_iter = max_iter
        self.goal = goal
        self.tol = tol
        self.shuffle = shuffle
        self.standardize = standardize
        self.trace = trace
        self.random_state = random_state

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        X, self.classes_, labels = validate_training(self, X, y)
        scaling = Scaling(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        if switched(self.standardize, self.shuffle):
            scaling = Scaling.standardising(X)
        X, is_pair = scaling.transform(X), len(self.classes_) == 2
        require(
            np.abs(X).max() < 1e50,
            "The features are too large to be multiplied as they are. Use standardize=True.",
        )
        weights = np.zeros((len(self.classes_) - is_pair, X.shape[1] + 1))
        history: list[dict[str, Any]] = []
        errors, has_ended = self._train(X, (labels - is_pair).astype(np.int64), weights, history)
        self.coef_, self.intercept_ = _in_own_units(weights, scaling)
        self.loss_curve_ = np.array(errors)
        for step in history:
            step["coef"], step["intercept"] = _in_own_units(step.pop("weights"), scaling)
        keep_history(self, history)
        if not has_ended:
            warnings.warn(
                f"The delta rule stopped at max_iter={self.max_iter:,} with the error "
                f"{errors[-1]:.3g}. One layer cannot learn classes that no plane separates, such "
                "as XOR: use BPClassifier for those. Otherwise use standardize=True, raise "
                "max_iter, or change eta0.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def outputs(self, X: Any) -> FloatArray:
        """y, rows × units."""
        values = np.array(self.discriminants(X), order="C")
        hebbian.fire(values.ravel(), *self._function())
        return values

    def _function(self) -> tuple[int, float, float]:
        return OUTPUTS[self.activation], float(self.slope), -1.0 if self.bipolar else 0.0

    def _check_settings(self) -> None:
        require(
            self.activation in tuple(OUTPUTS),
            'activation must be "threshold", "sigmoid" or "piecewise".',
        )
        require(self.rule in ("delta", "hebb"), 'rule must be "delta" or "hebb".')
        require_number("slope", self.slope, most=1e6)
        require_number("eta0", self.eta0, most=1e12, auto=True)
        require_number("goal", self.goal, zero=True)
        require_number("tol", self.tol, zero=True, most=1)
        require_count("max_iter", self.max_iter)
        require_switch("standardize", self.standardize)

    def _first_rate(self, X: FloatArray) -> float:
        if self.eta0 != "auto":
            return float(self.eta0)
        if self.rule == "hebb" or self.activation == "threshold":
            return 1.0
        steepest = self.slope * (
            (1 + bool(self.bipolar)) / 4 if self.activation == "sigmoid" else 1
        )
        return float(1 / (steepest * (1 + np.vdot(X, X) / len(X))))

    def _train(
        self, X: FloatArray, units: IntArray, weights: FloatArray, history: list[dict[str, Any]]
    ) -> tuple[list[float], bool]:
        """The error of each epoch, and whether the run ended by itself."""
        is_hebb, first_rate, function = self.rule == "hebb", self._first_rate(X), self._function()
        random, order = np.random.default_rng(seed_from(self.random_state)), np.arange(len(X))
        room = most_traced(weights.size) if self.trace else 0
        errors: list[float] = []
        window, former, halvings = min(-(-_STEPS_TO_JUDGE // len(X)), 50), np.inf, 0
        for epoch in range(1, self.max_iter + 1):
            if self.shuffle and not is_hebb:
                random.shuffle(order)
            rate, total, start = first_rate / 2**halvings, 0.0, 0
            while start < len(X):
                checkpoint()
                is_traced = len(history) < room
                rows = order[
                    start : start + (1 if is_traced else 1 + _WORK_IN_A_CALL // weights.size)
                ]
                error = hebbian.present(X, units, rows, weights, is_hebb, rate, *function)
                total, start = total + error, start + len(rows)
                if is_traced:
                    step = {"epoch": epoch, "sample": int(rows[0]), "error": error / len(weights)}
                    history.append(step | {"weights": weights.copy()})
            errors.append(total / (len(X) * len(weights)))
            if self.shuffle and epoch % window == 0:
                recent = sum(errors[-window:])
                halvings, former = halvings + (recent >= former * (1 - self.tol)), recent
            # A threshold is right or wrong, and so goes on while any sample is wrong.
            goal = 0 if self.activation == "threshold" else self.goal
            if is_hebb or errors[-1] <= goal or halvings == _HALVINGS:
                return errors, True
        return errors, False


def _in_own_units(weights: FloatArray, scaling: Scaling) -> tuple[FloatArray, FloatArray]:
    coef = weights[:, :-1] / scaling.scale
    return coef, weights[:, -1] - coef @ scaling.mean
