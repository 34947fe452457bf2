"""Saying so if a BP network's training went wrong or fell short."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from patrec.errors import InputError
from patrec.neural.bp_training import Training

_HIGH_FOR_ADAM = 0.3  # it moves each weight by about the rate, which then silences the units


def report(model: Any, training: Training, unit: float) -> None:
    """An overflow leaves no network, and is an error. The rest are warnings."""
    errors, epochs = training.errors, len(training.errors)
    if training.stop == "overflow":
        raise InputError(
            f"Training diverged: the numbers overflowed in epoch {epochs:,}. "
            + _cause(model, training)
        )
    first, peak, last, blind = training.first_error, max(errors), errors[-1], training.blind_error
    usual = max(first, blind, 0.01)
    is_stuck = epochs >= 20 and abs(errors[epochs * 3 // 4] - last) < 1e-4 * last
    is_blind = not training.early_stopping and last > 0.99 * blind > 0
    if last > 3 * usual or (peak > 10 * usual and last > blind / 10):
        message = (
            f"Training diverged: the error rose from {unit * first:.3g} to {unit * peak:.3g}, "
            f"and ended at {unit * last:.3g}. {_cause(model, training)}"
        )
    elif is_blind and model.solver == "adam" and training.rule.rate >= _HIGH_FOR_ADAM:
        message = (
            f"Training diverged: it ended at the error {unit * last:.3g}, no better than ignoring "
            f"the inputs. {_cause(model, training)}"
        )
    elif is_blind and is_stuck and last > 1.01 * blind:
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
