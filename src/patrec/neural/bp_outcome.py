"""Saying so if a BP network's training went wrong or fell short."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.errors import InputError
from patrec.kernels.layers import SOFTMAX
from patrec.neural.bp_training import Training


def report(model: Any, training: Training, unit: float) -> None:
    """An overflow leaves no network, and is an error. The rest are warnings."""
    errors, epochs = training.errors, len(training.errors)
    if training.stop == "overflow":
        raise InputError(
            f"Training diverged: the numbers overflowed in epoch {epochs:,}. "
            + _cause(model, training)
        )
    first, peak, last, blind = training.first_error, max(errors), errors[-1], _blind_error(training)
    usual = max(first, blind, 0.01)
    is_stuck = epochs >= 20 and abs(errors[epochs // 2] - last) < 1e-4 * last
    if last > 3 * usual or (peak > 10 * usual and last > blind / 10):
        message = (
            f"Training diverged: the error rose from {unit * first:.3g} to {unit * peak:.3g}, "
            f"and ended at {unit * last:.3g}. {_cause(model, training)}"
        )
    elif is_stuck and last > 1.01 * blind > 0 and not training.early_stopping:
        message = (
            f"Training is stuck at the error {unit * last:.3g}, where ignoring the inputs would "
            f"give {unit * blind:.3g}. Either it diverged and saturated the units, or the rate is "
            "far too low. Change learning_rate_init, lower the slope, and keep standardize=True."
        )
    elif model.goal is not None and training.stop != "goal":
        message = (
            f"The error is {unit * last:.3g} after {epochs:,} epochs, short of the goal "
            f"{model.goal:g}. Raise max_iter, add hidden units, or try another random_state."
        )
        if training.early_stopping and training.stop == "settled":
            return
    elif training.stop == "max_iter" and not training.rule.is_planned:
        message = f"Training stopped at max_iter={epochs:,} before the error settled. Raise it."
    else:
        return
    warnings.warn(message, ConvergenceWarning, stacklevel=4)


def _cause(model: Any, training: Training) -> str:
    scaling = "" if model.standardize else " Large values do that: use standardize=True."
    if model.solver == "lbfgs":
        return "The sums grew too large." + (scaling or " Use smaller first weights.")
    adapting = ', or use learning_rate="adaptive"' * (model.solver == "classic")
    return (
        f"The rate {training.rule.rate:g} is too high for these data, so each step overshoots."
        f"{scaling} Lower learning_rate_init{adapting * (model.learning_rate == 'constant')}."
    )


def _blind_error(training: Training) -> float:
    """The least error of a network that ignores its inputs."""
    _, targets, labels = training.examples
    shares = np.bincount(labels, minlength=len(targets)) / len(labels)
    if training.net.output == SOFTMAX:
        return float(-shares @ np.log(shares.clip(1e-300)))
    return float(np.mean(shares @ (targets - shares @ targets) ** 2))
