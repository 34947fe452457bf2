"""A banknote validator: first which denomination, then whether the note is genuine."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import patrec
from patrec.decide import fuse
from patrec.demos import BanknoteSimulator, BanknoteValidator, face_value_loss, sensor_densities
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

READER = BanknoteSimulator(wear=0.8, skew=1.0)
SHOWN, REFUSAL_RATE, QUALITIES = "20_up", 0.02, (0, 0.3, 0.6, 0.9)
READINGS = [1, 2, 3, 5, 8, 12, 20, 30, 45, 60]


def the_notes(page: Page, train: patrec.Dataset) -> None:
    notes = [
        note for note, label in zip(train.X, pd.Series(train.y), strict=True) if label == SHOWN
    ]
    readings, sensors = notes[0].shape
    page.section("The notes")
    page.text(
        f"{sensors} optical sensors each take {readings} readings along a note. There are "
        f"{pd.Series(train.y).nunique()} classes, one for each denomination and way of "
        "feeding, and "
        f"{len(notes)} notes of each for training."
    )
    ax = Page.axes(4.8, 3)
    front = READER.prints[int(SHOWN.split("_")[0])].ink[0, 0]  # its absorbance of red light
    ax.imshow(np.exp(-2 * front).T, "gray", vmin=0, interpolation="none")
    ax.set(xlabel="mm along the note", ylabel="mm across")
    page.figure(ax, f"The face of {SHOWN} in red light, with its window for the watermark.")
    some = np.flatnonzero(pd.Series(train.y).isin([SHOWN, "20_down", "50_up"]))
    traces, labels = [train.X[row] for row in some], pd.Series(train.y)[some]
    page.figure(
        plots.traces(traces, labels, channel="top_red", ax=blank_axes()),
        "What one sensor sees of three classes.",
    )
    ax = Page.axes()
    for (name, density), style in zip(
        sensor_densities(notes).iloc[:, [0, 2, 6]].items(), ["-", "--", ":"], strict=True
    ):
        ax.plot(density, style, label=name)
    ax.set(xlabel="reading", ylabel="density")
    ax.legend()
    page.figure(ax, f"Three sensors' densities in {SHOWN}, by √N neighbours.")


def fusing(page: Page, validator: BanknoteValidator, test: patrec.Dataset) -> None:
    bayes, values = validator.bayes_, test.extras["denomination"].to_numpy()
    each = bayes.predict_proba(pd.concat(test.X)).reshape(len(values), -1, len(bayes.classes_))
    worth = pd.Series([int(label.split("_")[0]) for label in bayes.classes_])

    def after(count: int) -> pd.DataFrame:
        """Notes × denominations, from the first readings alone."""
        owners = np.arange(len(values)).repeat(count)
        fused = fuse(np.concatenate(each[:, :count]), owners, bayes.priors_)
        return pd.DataFrame(fused.T).groupby(worth).sum().T

    posteriors = {count: after(count) for count in READINGS}
    right = pd.Series(
        {count: np.mean(p.idxmax(axis=1) == values) for count, p in posteriors.items()}
    )
    shown = list(pd.Series(test.y)).index(SHOWN)

    def frame(count: int) -> tuple[list[Any], str]:
        now, read, bars = posteriors[count].iloc[shown], Page.axes(4.8, 3), Page.axes(4.8, 3)
        read.imshow(
            test.X[shown][:count].T, "gray", vmin=0, vmax=1, aspect="auto", interpolation="none"
        )
        read.set(xlim=(-0.5, each.shape[1] - 0.5), xlabel="reading")
        read.set_yticks(range(test.X[shown].shape[1]), test.X[shown].columns)
        bars.bar(range(len(now)), now, tick_label=now.index)
        bars.set(ylim=(0, 1), xlabel="denomination", ylabel="posterior")
        return [read, bars], (
            f"A new {SHOWN}, up to reading {count}: {now.idxmax()} leads with {now.max():.0%}. "
            f"Of all {len(values)} new notes, {right[count]:.0%} would be right by now."
        )

    page.section("Fusing a note's readings")
    page.text("One reading says little. Each further one multiplies the evidence.")
    page.slider(map(frame, READINGS), "Readings", start=1)
    ax = Page.axes(4.8, 3)
    ax.plot(100 * right, marker="o")
    ax.set(ylim=(0, 105), xlabel="readings fused", ylabel="% of new notes right")
    page.figure(ax, "How often the likeliest denomination is the true one.")
    loss = face_value_loss(map(str, sorted(set(worth)))).rename_axis("true ↓, taken for →")
    page.table(loss, "The loss is the money gained or lost. The way of feeding costs nothing.")


def counterfeits(page: Page, validator: BanknoteValidator, test: patrec.Dataset) -> None:
    kinds = {"genuine": test} | {
        f"copy, quality {q}": READER.notes(2, quality=q) for q in QUALITIES
    }
    answers = {name: validator.decide(notes) for name, notes in kinds.items()}
    genuine, ax = answers["genuine"], Page.axes()
    accepted = genuine["status"] == "accepted"
    right = genuine["best"] == test.extras["denomination"]
    page.section("Genuine or counterfeit")
    page.text(
        "Only genuine notes were learned. A copy of quality 0 is from an office copier, and one of "
        "quality 1 has no flaw at all."
    )
    page.key_figures(
        {
            "Credited rightly": (
                f"{np.mean(accepted & right):.1%}",
                f"of {len(genuine)} new genuine notes",
            ),
            "Credited wrongly": f"{np.mean(accepted & ~right):.1%}",
            "Refused": f"{np.mean(~accepted):.1%}",
            "Threshold": (
                f"{validator.matcher_.threshold:.3f}",
                f"set to refuse {REFUSAL_RATE:.0%}",
            ),
        }
    )
    for row, each in enumerate(answers.values()):
        ax.plot(each["correlation"], row + np.linspace(-0.25, 0.25, len(each)), ".", markersize=4)
    ax.axvline(validator.matcher_.threshold or 0, color="black", linestyle="--")
    ax.set_yticks(range(len(answers)), list(answers))
    ax.set(xlabel="correlation")
    page.figure(ax, "Notes to the left of the line are refused.")
    rows = {
        name: (len(each), np.mean(each["status"] != "accepted")) for name, each in answers.items()
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["notes", "refused"])
    page.table(table, formats={"refused": ".1%"})


def main(program: Path) -> Path:
    page = Page("The banknote validator (纸币识别)", "The currency and all readings are simulated.")
    page.facts(
        {
            "Density": "each reading of all sensors is a vector x, and p(x | c) is a Gaussian with "
            "the mean and covariance of class c",
            "Fuse": "P(c | note) ∝ P(c)·Π p(xₜ | c), over the note's readings",
            "Decide": "the denomination a of least risk, R(a) = Σ P(c | note)·loss[c, a]",
            "Check": "the correlation with the nearest genuine note of that class must reach a "
            "threshold",
        }
    )
    train, test = READER.notes(repeats=5), READER.notes(repeats=5, batch=1)
    validator = BanknoteValidator(REFUSAL_RATE).fit(train)
    the_notes(page, train)
    fusing(page, validator, test)
    counterfeits(page, validator, test)
    page.section("What to try next").bullets(
        [
            "Raise REFUSAL_RATE to 0.1. How many more copies are caught, and at what price?",
            "Set wear and skew to 0, and watch the threshold.",
            "Give BanknoteSimulator likeness=0.95. How many readings does a note need now?",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
