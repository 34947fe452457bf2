"""A 3-8-3 BP network learns to tell buses, trucks and cars apart."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patrec.demos import vehicle_table
from patrec.neural import BPClassifier
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

HIDDEN, RATE, MOMENTUM, GOALS = 8, 0.2, 0.9, (0.01, 1e-5)
VEHICLES = vehicle_table()
X, y = VEHICLES.drop(columns="label"), VEHICLES["label"]


def trained(goal: float, **changes: Any) -> BPClassifier:
    """Every other vehicle trains. Those between are only watched."""
    network = BPClassifier(HIDDEN, "logistic", solver="classic", max_iter=100_000, goal=goal)
    network.set_params(**{"learning_rate_init": RATE, "momentum": MOMENTUM} | changes)
    return network.fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2])


def outputs_at(network: BPClassifier, epoch: int) -> Any:
    """The forward pass by hand, with the weights of that epoch."""
    signals = (X - X[::2].mean()) / X[::2].std(ddof=0)
    for weights, biases in zip(*network.unpack(network.history_[epoch]["weights"]), strict=True):
        signals = 1 / (1 + np.exp(-network.slope * (np.asarray(signals) @ weights + biases)))
    return signals


def frame(network: BPClassifier, epoch: int) -> tuple[list[Any], str]:
    outputs, ax = outputs_at(network, epoch), Page.axes()
    for name, values, marker in zip(network.classes_, outputs.T, "os^", strict=True):
        ax.plot(values, marker, label=name)
    middles = pd.Series(range(len(y))).groupby(y).mean()
    ax.set_xticks(middles, middles.index)
    ax.set(ylim=(-0.05, 1.05), xlabel="the vehicles, by their true class", ylabel="output")
    ax.legend(title="output unit", ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    now, right = network.history_[epoch], np.sum(network.classes_[outputs.argmax(axis=1)] == y)
    return (
        [ax, plots.training_curve(network, step=epoch, ax=blank_axes())],
        f"Epoch {epoch}: E = {now['error']:.2g}, α = {now['rate']:.3g}, {right} of {len(y)} right.",
    )


def training(page: Page) -> None:
    networks = [trained(goal, trace=True) for goal in GOALS]
    page.section("Training")
    page.text(
        f"A {X.shape[1]}-{HIDDEN}-{y.nunique()} network starts from random weights, with the rate "
        f"α = {RATE} and the momentum η = {MOMENTUM}. It learns from {len(X[::2])} vehicles, and "
        f"the other {len(X[1::2])} test it."
    )
    page.key_figures(
        {
            f"To an error of {network.goal:g}": (
                f"{np.sum(network.predict(X) == y)} of {len(y)} right",
                f"E = {network.loss_:.4g} after {network.n_iter_:,} epochs",
            )
            for network in networks
        }
    )
    network = networks[-1]
    epochs = np.unique((np.linspace(0, 1, 11) ** 1.5 * (len(network.history_) - 1)).astype(int))
    page.slider((frame(network, epoch) for epoch in epochs.tolist()), "Training", start=1)
    steps = pd.DataFrame(network.history_).loc[epochs, ["epoch", "error", "rate", "undone"]]
    page.table(steps, "The steps of the slider.")

    page.section("The answers")
    outputs = pd.DataFrame(network.outputs(X), columns=network.classes_)
    answers = VEHICLES.assign(part=np.resize(["training", "test"], len(y))).join(outputs)
    answers = answers.assign(decision=network.predict(X)).rename(
        columns=lambda name: name.replace("_", " ")
    )
    page.table(answers, "The largest output decides.", dict.fromkeys(outputs.columns, ".3f"))


def solvers(page: Page) -> None:
    networks = {
        "adaptive rate": trained(GOALS[0]),
        "constant rate": trained(GOALS[0], learning_rate="constant"),
    }
    page.section("What the adaptive rate is worth")
    epochs = ", ".join(f"{each.n_iter_:,} with the {name}" for name, each in networks.items())
    page.figure(
        plots.training_curve(networks, ax=blank_axes()),
        f"Epochs to an error of {GOALS[0]:g}: {epochs}.",
    )


def main(program: Path) -> Path:
    page = Page("Vehicle type (车型识别)", "A BP network reads three ratios of the outline.")
    page.facts(
        {
            "Unit": "y = 1 / (1 + exp(−w·x − b)), on standardised inputs",
            "Error": "E = the mean of (output − target)², "
            "with the target 1 for the true class and else 0",
            "Step": "Δw(k+1) = η·Δw(k) − α(k)·(1 − η)·∂E/∂w",
            "Rate": "α × 1.05 when E falls. When E rises by over 4%, "
            "the step is undone and α × 0.7",
        }
    )
    page.section("The vehicles")
    page.text(
        f"The textbook's {len(y)} vehicles, each with {', '.join(X.columns).replace('_', ' ')}."
    )
    for pair in X.columns[:2], X.columns[1:]:
        page.figure(plots.sample_map(X[pair], y, method="none", ax=blank_axes()))
    training(page)
    solvers(page)
    page.section("What to try next").bullets(
        [
            "Lower HIDDEN. How few hidden units are enough?",
            "Set RATE to 50, and see how the adaptive and the constant rate each cope.",
            "Give trained() slope=2 or random_state=1, and compare the epochs.",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
