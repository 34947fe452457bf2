"""A BP network's parameters: their checks, and what "auto" stands for."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from patrec.kernels import backpropagation as bp
from patrec.kernels import layers
from patrec.kernels.pool import single_blas_thread
from patrec.stats.least_squares import PseudoInverse
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, require_count

HIDDEN = {
    "relu": layers.RELU,
    "tanh": layers.TANH,
    "logistic": layers.LOGISTIC,
    "sigmoid": layers.LOGISTIC,
}
OUTPUT = {"softmax": layers.SOFTMAX, "logistic": layers.LOGISTIC, "identity": layers.LINEAR}
MOST_WEIGHTS = 50_000_000
MOST_HIDDEN_UNITS = 100_000
MOST_HIDDEN_LAYERS = 100

_SOLVERS = {"adam": bp.ADAM, "classic": bp.CLASSIC, "lbfgs": bp.GRADIENT}
_SCHEDULES = {  # the first is the default
    "adam": {"cosine": bp.COSINE, "constant": bp.CONSTANT},
    "classic": {"adaptive": bp.ADAPTIVE, "constant": bp.CONSTANT},
    "lbfgs": {"adaptive": bp.ADAPTIVE},
}
_NEVER = 2**62
_ROWS_FOR_NOISE = 500
_ROWS_FOR_TRIAL = (100, 3000)  # fewer could not tell, and more seldom overfit


def check_settings(model: Any) -> None:
    def require_among(name: str, choices: Any, hint: str = "") -> None:
        value, quoted = getattr(model, name), ", ".join(f'"{each}"' for each in choices)
        require(
            isinstance(value, str) and value in choices, f"{name} must be one of {quoted}{hint}."
        )

    require_among("activation", HIDDEN)
    require_among("solver", _SOLVERS, '; "classic" is gradient descent with momentum')
    hint = " for this solver. The rate itself is learning_rate_init"
    require_among("learning_rate", ["auto", *_SCHEDULES[model.solver]], hint)
    require_number("slope", model.slope, most=1e6)
    require_number("alpha", model.alpha, zero=True, most=1e12, auto=True)
    require_number("noise", model.noise, zero=True, most=1e12, auto=True)
    require_number("learning_rate_init", model.learning_rate_init, most=1e12, auto=True)
    require_number("tol", model.tol, zero=True)
    if model.goal is not None:
        require_number("goal", model.goal, zero=True)
    for name, zero in ("momentum", True), ("validation_fraction", False):
        require_number(name, getattr(model, name), zero=zero)
        require(getattr(model, name) < 1, f"{name} must be below 1.")
    for name in "batch_size", "max_iter", "n_iter_no_change":
        value = getattr(model, name)
        if not is_auto(value) and not (name == "n_iter_no_change" and value == np.inf):
            require_count(name, value)
    for name in "early_stopping", "shuffle", "standardize":
        require(isinstance(getattr(model, name), bool | np.bool_), f"{name} must be True or False.")
    require(model.solver == "adam" or model.noise in ("auto", 0), 'noise needs the solver "adam".')


def layer_sizes(hidden: Any, inputs: int, outputs: int) -> list[int]:
    hidden = list(hidden) if np.iterable(hidden) else [hidden]
    for units in hidden:
        require_count("Each of hidden_layer_sizes", units)
    sizes = [inputs, *map(int, hidden), outputs]
    for count, most, things in (
        (len(hidden), MOST_HIDDEN_LAYERS, "hidden layers"),
        (sum(sizes[1:-1]), MOST_HIDDEN_UNITS, "hidden units"),
        (count_weights(sizes), MOST_WEIGHTS, "weights"),
    ):
        require(
            count <= most,
            f"The network would have {count:,} {things}; the limit is {most:,}. "
            "Lower hidden_layer_sizes.",
        )
    return sizes


def count_weights(sizes: list[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))


def wants_trial(model: Any, examples: layers.Examples, output: str) -> bool:
    """Whether a classifier's penalty is to come from a trial: only if training is left to us."""
    rows = len(examples.X)
    return (
        (output, model.solver) == ("softmax", "adam")
        and all(map(is_auto, (model.alpha, model.max_iter, model.learning_rate_init)))
        and model.goal is None
        and not model.early_stopping
        and max(_ROWS_FOR_TRIAL[0], 10 * len(examples.targets)) <= rows <= _ROWS_FOR_TRIAL[1]
    )


def plan(
    model: Any, examples: layers.Examples, sizes: list[int], output: str, unit: float
) -> tuple[bp.Rule, int, int]:
    """The solver's rule, the most epochs, and how many of them may pass without progress."""

    def given(name: str, otherwise: float) -> Any:
        return otherwise if is_auto(value := getattr(model, name)) else value

    schedules, is_adam = _SCHEDULES[model.solver], model.solver == "adam"
    schedule = schedules.get(model.learning_rate, next(iter(schedules.values())))
    is_regression, rows = output == "identity", len(examples.X)
    batch, rate, noise = rows, 0.2, 0.0
    if is_adam:
        batch = min(rows, given("batch_size", min(max(64, rows // 500), 256)))
        batches = math.ceil(rows / batch)
        epochs = max(min(100, 10_000_000 // rows), 5, (1000 if is_regression else 300) // batches)
        patience = max(10, 200 // batches)
        # Adam moves each weight by about the rate, so a unit with many inputs needs a lower one.
        rate = 0.01 * min(1, math.sqrt(64 / sizes[0]))
        noise = 0.1 * (model.standardize and not is_regression)
    elif model.solver == "classic":
        epochs = min(max(10**11 // (rows * count_weights(sizes)), 1000), 100_000)
        patience = 1000
    else:
        epochs, patience = 1000, 20
    alpha = 0.0
    if model.goal is not None:  # an error is asked for, which these two would keep out of reach
        noise = 0.0
    elif is_auto(model.alpha) and model.solver != "classic":
        # Measured to suit: the noisier the targets, the smoother the fit; and a few rows, as in an
        # exercise, could not hold their own against a full penalty.
        alpha = round(16 * _unexplained(examples) ** 2, 3) if is_regression else 1.0
        alpha *= min(1.0, rows / 200)
    if not model.early_stopping and (model.goal is not None or schedule == bp.COSINE):
        patience = _NEVER
    epochs = int(min(given("max_iter", epochs), _NEVER))
    rule = bp.Rule(
        solver=_SOLVERS[model.solver],
        batch=int(batch),
        alpha=float(given("alpha", alpha)),
        schedule=schedule,
        rate=float(given("learning_rate_init", rate)),
        momentum=float(model.momentum),
        noise=float(given("noise", noise)),
        steps=float(epochs * math.ceil(rows / batch)),
        goal=-1.0 if model.goal is None else float(model.goal / unit),
        shuffle=bool(is_adam and model.shuffle),
    )
    return rule, epochs, int(min(given("n_iter_no_change", patience), _NEVER))


def _unexplained(examples: layers.Examples) -> float:
    """The share of the targets' variance left by a linear fit or, if less, between neighbours."""
    step = math.ceil(len(examples.X) / _ROWS_FOR_NOISE)
    X = examples.X[::step].astype(np.float64)
    Y = examples.targets[examples.labels[::step]].astype(np.float64)
    if not (variance := Y.var(axis=0).mean()):
        return 0.0
    with single_blas_thread():
        linear = PseudoInverse.of(X)
        ridge = linear.best_ridge(Y)
        residuals = linear.values(linear.solve(Y, ridge)) - Y
        freedom = 1 - (1 + np.sum(linear.squares / (linear.squares + ridge))) / len(X)
        products = linear.Z @ linear.Z.T
    nearness = 2 * products - products.diagonal()
    np.fill_diagonal(nearness, -np.inf)
    between = np.mean((Y - Y[nearness.argmax(axis=1)]) ** 2) / 2
    return float(min(np.mean(residuals**2) / max(freedom, 1e-6) ** 2, between, variance) / variance)
