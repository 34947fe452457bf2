"""How results change with more training, more samples or more features."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing as rows_of

from patrec.arrays import FloatArray
from patrec.columns.given import group_numbers, time_numbers, unpacked
from patrec.drawing.canvas import axes, finished, in_percent, in_whole_numbers, legend, titles
from patrec.drawing.lettering import short
from patrec.drawing.palette import BLUE, GREY, RED, stroke
from patrec.errors import DataNote, InputError
from patrec.evaluate.splits import choose_split
from patrec.report.plots.classes import Entries, Labels, per_sample
from patrec.report.plots.clusters import scale_for
from patrec.report.plots.given import Shown, fitted, history_to, named, numbers, step_among, thinned
from patrec.stats.validation import require

_MEASURES = {
    "error": "error",
    "errors": "errors",
    "inertia": "sum of squares J",
    "objective": "objective J",
    "log_likelihood": "log-likelihood",
    "quantization_error": "quantisation error",
    "score": "score",
    "moved": "samples that moved",
}
_MOST_ROWS = 20_000


def training_curve(model: Any, *, step: int | None = None, ax: Axes | None = None) -> Axes:
    """A network's error by epoch, or the error, J or likelihood of the steps in `history_`.

    `model` may map names to models. `step` rings a place in `history_`, or else in `loss_curve_`.
    """
    curves = {name: _progress(each, step) for name, each in named(model).items()}
    ax = axes(ax)
    entries: Entries = []
    for place, (name, (x, values, _, _, at)) in enumerate(curves.items()):
        kept = thinned(values, 1000)
        marks: dict[str, Any] = {"marker": ""} if name is None else {}
        marks = {"markevery": 1, "ms": 5} if len(x) <= 30 else marks
        line = ax.plot(x[kept], values[kept], **stroke(place, **marks))[0]
        entries.append((line, "training" if name is None else name))
        if at is not None:
            ax.plot(x[at], values[at], "o", ms=11, mfc="none", mec=RED, mew=2)
    drawn = [each[1] for each in curves.values()]
    if len(held_out := getattr(model, "validation_loss_curve_", ())):
        kept = thinned(held_out := np.asarray(held_out), 1000)
        line = ax.plot(kept + 1, held_out[kept], **stroke(1, marker=""))[0]
        best = ax.axvline(model.kept_epoch_, color=GREY, lw=1, ls=":")
        entries += [(line, "held out"), (best, "kept")]
        drawn.append(held_out)
    in_whole_numbers(ax.xaxis)
    scale_for(ax, np.concatenate(drawn))
    titles(ax, *next(iter(curves.values()))[2:4])
    legend(ax, entries if len(entries) > 1 else [])
    return finished(ax, 2.5)


def _progress(model: Any, step: int | None) -> tuple[FloatArray, FloatArray, str, str, int | None]:
    """The curve's x and y, their names, and the place on it of the step."""
    fitted(model, ["loss_curve_", "history_", "trace"], "a BP network, or a model with history_")
    if len(losses := np.asarray(getattr(model, "loss_curve_", ()), float)):
        at = None
        if step is not None and getattr(model, "history_", None):
            at = int(np.clip(history_to(model, step)[-1]["epoch"] - 1, 0, len(losses) - 1))
        elif step is not None:
            at = step_among(step, len(losses))
        return np.arange(1.0, len(losses) + 1), losses, "epoch", "error", at
    history = history_to(model, -1)
    at = None if step is None else step_among(step, len(history))
    if measure := next((each for each in _MEASURES if each in history[-1]), None):
        values = [each.get(measure, np.nan) for each in history]
        name = "length of the error vector" if np.ndim(values[-1]) else _MEASURES[measure]
        sizes = np.array(
            [np.linalg.norm(each) if np.ndim(each) else each for each in values], float
        )
        x = np.array([each.get("step", place) for place, each in enumerate(history)], float)
        return (
            x if (np.diff(x) > 0).all() else np.arange(len(x), dtype=float),
            sizes,
            "step",
            name,
            at,
        )
    if "epoch" not in history[-1]:
        raise InputError(f"The steps of this {type(model).__name__} have no error to draw.")
    epochs = np.array([each["epoch"] for each in history])  # a step for each correction
    counts = np.bincount(epochs - epochs.min()).astype(float)
    at = None if at is None else int(epochs[at] - epochs.min())
    return np.arange(len(counts), dtype=float) + epochs.min(), counts, "epoch", "corrections", at


def learning_curve(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    sizes: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Accuracy against the number of training samples. It trains three copies for each size.

    `sizes` are counts, or shares of the two thirds that a fold trains on. The split is that of
    `estimate_accuracy`: groups, copies and neighbours in time stay on one side.
    """
    require(
        hasattr(model, "get_params") and not isinstance(model, type) and is_classifier(model),
        f"This plot takes a classifier, not {type(model).__name__}.",
    )
    X, y, groups, times = unpacked(X, y, groups)
    require(y is not None, "A learning curve needs labels. Give y.")
    y = np.asarray(per_sample(y, "y", len(X)))
    labels = Labels.of(y, len(X))
    rows, note = labels.sample(_MOST_ROWS)
    rows = rows[labels.places[rows] >= 0]
    places, units = labels.places[rows], group_numbers(groups, len(X))
    require(len(rows) >= 6 and np.ptp(places) > 0, "Give 6 or more samples, of 2 or more classes.")
    y = pd.Series(y[rows]).infer_objects().to_numpy()
    random = np.random.default_rng(0)
    values = Shown.of(rows_of(X, rows), None, most=len(rows)).table(with_text=True)[0]
    ties: list[Any] = [
        None if each is None else each[rows] for each in (units, time_numbers(times, len(X)))
    ]
    split = choose_split(values, places, ties[0], 3, 0, ties[1])
    # In this order every start has the classes in proportion, after two of each.
    order = random.permutation(len(rows))
    splits = []
    for _, training, tested in split.trials():
        own = order[training[order]]
        ranks = pd.Series(own).groupby(places[own]).cumcount().to_numpy()
        turns = np.where(ranks < 2, ranks - 2, ranks / np.bincount(places[own])[places[own]])
        splits.append((own[np.argsort(turns, kind="stable")], np.flatnonzero(tested)))
    most, count = min(len(own) for own, _ in splits), len(labels.present)
    wanted = np.geomspace(min(max(4 * count, most / 30), most), most, 6)
    if sizes is not None:
        wanted = np.ravel(numbers(sizes, "sizes"))
        wanted = wanted * most if (wanted <= 1).all() else wanted
    counts = np.unique(np.nan_to_num(wanted).round().astype(int))
    require(
        len(counts) > 0 and counts[0] >= 2 and counts[-1] <= most,
        f"sizes must be from 2 to {most:,} samples, or shares of that many.",
    )

    def accuracies(own: Any, others: Any) -> list[float]:
        copy = clone(model).fit(rows_of(X, rows[own]), y[own])
        return [np.mean(copy.predict(rows_of(X, rows[each])) == y[each]) for each in (others, own)]

    with warnings.catch_warnings(action="ignore", category=DataNote):
        found = np.array([[accuracies(own[:n], rest) for own, rest in splits] for n in counts])
    ax = axes(ax)
    entries: Entries = []
    for place, name in enumerate(["held-out samples", "training samples"]):
        shares, style = found[:, :, place], stroke(place, markevery=1)
        ax.fill_between(
            counts, shares.min(1), shares.max(1), color=style["color"], alpha=0.15, lw=0
        )
        entries.append((ax.plot(counts, shares.mean(axis=1), **style)[0], name))
    in_whole_numbers(ax.xaxis)
    in_percent(ax.yaxis)
    titles(
        ax, "training samples", "accuracy", ["Bands span the folds.", note.replace("Drawn", "Used")]
    )
    legend(ax, entries)
    return finished(ax, 2.5)


def selection_curve(selection: Any, *, ax: Axes | None = None) -> Axes:
    """Accuracy against the number of sensors or features, from `select_features`."""
    fitted(selection, ["curve"], "the result of select_features")
    choices = [each for each in selection.curve if each.accuracy.value is not None]
    require(len(choices) > 0, "This selection was not validated, so it has no curve.")
    counts = np.array([len(each.sensors) for each in choices])
    shares = np.array([each.accuracy.value for each in choices])
    ends = np.array([each.accuracy.interval for each in choices])
    ax = axes(ax)
    entries: Entries = []
    # The last choice is that of all, which may lie far to the right.
    near = slice(-1) if len(counts) > 1 and counts[-1] > 2 * counts[-2] else slice(None)
    ax.vlines(counts[near], *ends[near].T, color=BLUE, lw=1, alpha=0.5)
    ax.plot(counts[near], shares[near], "o-", color=BLUE, ms=4)
    whole = ax.axhline(shares[-1], color=GREY, lw=1, ls="--")
    count, share = len(selection.choice.sensors), selection.choice.accuracy.value
    ring = ax.plot(count, share, "o", ms=12, mfc="none", mec=RED, mew=2)[0]
    entries = [
        (ring, f"chosen {count:,}: {share:.1%}"),
        (whole, f"all {counts[-1]:,}: {shares[-1]:.1%}"),
    ]
    in_whole_numbers(ax.xaxis)
    in_percent(ax.yaxis)
    titles(ax, short(f"{selection.noun}s kept"), "accuracy", ["Lines are 95% intervals."])
    legend(ax, entries)
    return finished(ax, 2.5)
