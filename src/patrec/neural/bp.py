"""What the two back-propagation networks share."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.kernels.backpropagation import BLOCK_ROWS
from patrec.kernels.feedforward import matrices, net_inputs
from patrec.kernels.layers import Examples, Net
from patrec.neural.bp_outcome import report
from patrec.neural.bp_settings import (
    HIDDEN,
    OUTPUT,
    check_settings,
    count_weights,
    layer_sizes,
    plan,
    wants_trial,
)
from patrec.neural.bp_training import Training
from patrec.stats.sampling import rows_by_class
from patrec.stats.scaling import Scaling
from patrec.stats.settings import keep_history, most_traced
from patrec.stats.validation import require, seed_from, validate_new

Auto = Literal["auto"]
_LARGEST = 1e15  # of what goes into float32
_OVERFITTING = (0.45, 1.0)  # held-out less training error, over that of ignoring the inputs


class BPNetwork(BaseEstimator):
    """Layers of units y = f(w·x + b), trained by back-propagation. See `BPClassifier`."""

    scaling_: Scaling
    layer_sizes_: IntArray
    weights_: FloatArray
    out_activation_: str

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = (256,),
        activation: Literal["relu", "tanh", "logistic", "sigmoid"] = "relu",
        *,
        slope: float = 1.0,
        solver: Literal["adam", "classic", "lbfgs"] = "adam",
        alpha: float | Auto = "auto",
        noise: float | Auto = "auto",
        batch_size: int | Auto = "auto",
        learning_rate: Literal["auto", "constant", "adaptive", "cosine"] = "auto",
        learning_rate_init: float | Auto = "auto",
        momentum: float = 0.9,
        max_iter: int | Auto = "auto",
        goal: float | None = None,
        tol: float = 1e-4,
        n_iter_no_change: int | Auto = "auto",
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        shuffle: bool = True,
        standardize: bool = True,
        trace: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.slope = slope
        self.solver = solver
        self.alpha = alpha
        self.noise = noise
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.momentum = momentum
        self.max_iter = max_iter
        self.goal = goal
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.shuffle = shuffle
        self.standardize = standardize
        self.trace = trace
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def coefs_(self) -> list[FloatArray]:
        return self.unpack(self.weights_)[0]

    @property
    def intercepts_(self) -> list[FloatArray]:
        return self.unpack(self.weights_)[1]

    @property
    def n_layers_(self) -> int:
        return len(self.layer_sizes_)

    @property
    def n_outputs_(self) -> int:
        return int(self.layer_sizes_[-1])

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    @property
    def loss_(self) -> float:
        return float(self.loss_curve_[self.kept_epoch_ - 1])

    @property
    def best_loss_(self) -> float:
        return float(self.loss_curve_.min())

    def unpack(self, weights: FloatArray) -> tuple[list[FloatArray], list[FloatArray]]:
        """Flat weights, such as those of a step in `history_`, as `coefs_` and `intercepts_`."""
        layers = matrices(weights, self.layer_sizes_)
        return [each[:-1] for each in layers], [each[-1] for each in layers]

    def _net_inputs(self, X: Any) -> FloatArray:
        return net_inputs(
            validate_new(self, X),
            self.scaling_.mean,
            self.scaling_.scale,
            self.weights_,
            self.layer_sizes_,
            HIDDEN[self.activation],
            float(self.slope),
            self.n_jobs,
        )

    def _learn(
        self,
        examples: Examples,
        held_out: Examples | None,
        output: str,
        start: tuple[Any, Any],
        unit: float = 1.0,
    ) -> None:
        """The inputs are still raw. The errors are reported times `unit`."""
        check_settings(self)
        sizes = layer_sizes(self.hidden_layer_sizes, examples.X.shape[1], examples.targets.shape[1])
        random = np.random.default_rng(seed_from(self.random_state))
        if self.early_stopping and held_out is None:
            examples, held_out = _split(examples, output, self.validation_fraction, random)
        # Measured from a row, so that an offset changes no rounding, which training would magnify.
        origin = examples.X[0] * bool(self.standardize)
        scaling = self._scaling_of(examples.X - origin)
        examples = _prepared(examples, origin, scaling)
        held_out = held_out and _prepared(held_out, origin, scaling)
        alpha = (
            self._tried_alpha(examples, sizes, output)
            if wants_trial(self, examples, output)
            else self.alpha
        )
        weights = _first_weights(sizes, examples.X, random, *start)
        training = self._training(examples, held_out, sizes, output, unit, alpha, random)
        weights, rule = training.run(weights), training.rule
        report(self, training, unit)
        if rule.noise:  # all that a constant column has learned from
            matrices(weights, np.array(sizes))[0][:-1][~examples.X.any(axis=0)] = 0
        self.scaling_ = Scaling(origin + scaling.mean, scaling.scale)
        self.layer_sizes_, self.weights_, self.out_activation_ = np.array(sizes), weights, output
        self.loss_curve_ = unit * np.array(training.errors)
        self.validation_loss_curve_ = unit * np.array(training.held_out_errors)
        self.kept_epoch_, self.alpha_ = training.kept_epoch, rule.alpha
        keep_history(self, [step | {"error": unit * step["error"]} for step in training.history])

    def _training(
        self,
        examples: Examples,
        held_out: Examples | None,
        sizes: list[int],
        output: str,
        unit: float,
        alpha: float | Auto,
        random: np.random.Generator,
    ) -> Training:
        rule, epochs, patience = plan(self, examples, sizes, output, unit)
        rows = min(BLOCK_ROWS, rule.batch)
        return Training(
            Net.of(sizes, HIDDEN[self.activation], OUTPUT[output], float(self.slope), rows),
            examples,
            held_out,
            rule if alpha == "auto" else rule._replace(alpha=float(alpha)),
            epochs,
            self.tol,
            patience,
            bool(self.early_stopping),
            most_traced(count_weights(sizes)) if self.trace else 0,
            int(random.integers(2**62)),
            self.n_jobs,
        )

    def _tried_alpha(self, examples: Examples, sizes: list[int], output: str) -> float | Auto:
        """The usual penalty, times up to 16 if a trial does far worse on unseen rows."""
        random = np.random.default_rng(seed_from(self.random_state))
        shown, hidden = _split(examples, output, 0.3, random)
        trial = self._training(shown, hidden, sizes, output, 1.0, "auto", random)
        trial.most_traced = 0
        trial.run(_first_weights(sizes, shown.X, random, None, None))
        gap = (trial.held_out_errors[-1] - trial.errors[-1]) / (trial.blind_error or 1)
        if not gap > _OVERFITTING[0]:
            return "auto"
        usual = plan(self, examples, sizes, output, 1.0)[0].alpha
        return round(usual * 16 ** float(np.interp(gap, _OVERFITTING, (0, 1))), 1)

    def _scaling_of(self, values: FloatArray) -> Scaling:
        if self.standardize:
            return Scaling.standardising(values)
        require(
            np.abs(values).max() < _LARGEST,
            f"Values beyond ±{_LARGEST:.0e} are too large as they are. Use standardize=True.",
        )
        return Scaling(np.zeros(values.shape[1]), np.ones(values.shape[1]))


def _prepared(examples: Examples, origin: FloatArray, scaling: Scaling) -> Examples:
    with np.errstate(over="ignore"):  # a held-out row may be far away
        X = examples.X - origin
        X -= scaling.mean
        X /= scaling.scale
    X = X.clip(-_LARGEST, _LARGEST, out=np.empty(X.shape, np.float32))
    targets = np.array(examples.targets.clip(-_LARGEST, _LARGEST), np.float32, order="C")
    return Examples(X, targets, examples.labels.astype(np.int64))


def _split(
    examples: Examples, output: str, share: float, random: np.random.Generator
) -> tuple[Examples, Examples]:
    """Hold out a share of each class, but never its last row."""
    X, targets, labels = examples
    groups = [np.arange(len(X))] if output == "identity" else rows_by_class(labels, len(targets))
    is_held = np.zeros(len(X), bool)
    for rows in groups:
        is_held[random.permutation(rows)[: min(math.ceil(share * len(rows)), len(rows) - 1)]] = True
    require(is_held.any(), "There are too few rows to hold any out. Use early_stopping=False.")
    return (
        Examples(X[~is_held], targets, labels[~is_held]),
        Examples(X[is_held], targets, labels[is_held]),
    )


def _first_weights(
    sizes: list[int], X: FloatArray, random: np.random.Generator, coefs: Any, intercepts: Any
) -> FloatArray:
    """Those given, else uniform within ±√(6/(inputs + units)), after Glorot and Bengio."""
    layers = [
        random.uniform(-1, 1, (a + 1, b)) * math.sqrt(6 / (a + b)) for a, b in pairwise(sizes)
    ]
    layers[0][:-1][~X.any(axis=0)] = 0  # nothing would ever correct the weights of a constant
    for name, given, parts in (
        ("coefs_init", coefs, [layer[:-1] for layer in layers]),
        ("intercepts_init", intercepts, [layer[-1] for layer in layers]),
    ):
        if given is not None:
            shapes = [part.shape for part in parts]
            message = f"{name} must be a list of arrays of finite numbers, in the shapes {shapes}."
            try:
                arrays = [np.asarray(each, np.float64) for each in given]
            except (TypeError, ValueError):
                raise InputError(message) from None
            require([each.shape for each in arrays] == shapes, message)
            for part, array in zip(parts, arrays, strict=True):
                require((np.abs(array) < _LARGEST).all(), message)
                part[:] = array
    return np.concatenate([layer.ravel() for layer in layers])
