"""A Hopfield network recalls smudged letters, until it is overfilled."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patrec.neural import Hopfield
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

NAMES = "TLXOEH"
DRAWING = """
######## ##...... ##....## ..####.. ######## ##....##
######## ##...... ###..### .######. ##...... ##....##
...##... ##...... .######. ##....## ##...... ##....##
...##... ##...... ..####.. ##....## ######.. ########
...##... ##...... ..####.. ##....## ######.. ########
...##... ##...... .######. ##....## ##...... ##....##
...##... ######## ###..### .######. ##...... ##....##
...##... ######## ##....## ..####.. ######## ##....##
"""
STORED, FLIPS = 3, 12
DOTS = np.array([[list(row) for row in line.split()] for line in DRAWING.strip().splitlines()])
LETTERS = np.where(DOTS == "#", 1, -1).swapaxes(0, 1).reshape(len(NAMES), -1)
SHAPE = DOTS.shape[::2]


def smudged(patterns: Any, flips: int) -> Any:
    signs = np.ones_like(patterns)
    signs[:, :flips] = -1
    return patterns * np.random.default_rng(0).permuted(signs, axis=1)


def stored(patterns: Any, rule: Any) -> Hopfield:
    with warnings.catch_warnings(action="ignore"):  # this page overfills networks on purpose
        return Hopfield(rule, random_state=0).fit(patterns)


def drawn(patterns: Any, names: Any) -> Any:
    return plots.patterns(patterns, shape=SHAPE, names=list(names), ax=blank_axes())


def recall(page: Page) -> None:
    network = stored(LETTERS[:STORED], "hebb")
    start = smudged(LETTERS, FLIPS)[0]
    steps, end = network.steps(start), network.recall([start]).iloc[0]
    page.section("Recall")
    page.text(
        f"{', '.join(NAMES[:STORED])} are stored in {len(start)} units by the outer product. Then "
        f"{FLIPS} dots of {NAMES[0]} are flipped. Recall takes {len(steps) - 1} flips, and ends in "
        f'a state of the kind "{end["kind"]}", {end["distance"]} dots from {NAMES[end["pattern"]]}.'
    )
    page.slider(
        (
            (
                [
                    drawn([start, now["state"]], ["start", "now"]),
                    plots.energy(network, start, step=step, ax=blank_axes()),
                ],
                (f"Unit {now['unit'] + 1} flips" if step else "The start")
                + f": E = {now['energy']:.2f}.",
            )
            for step, now in enumerate(steps)
        ),
        "State",
        start=1,
    )

    page.section("Valleys that nobody stored")
    starts = np.array(
        [-LETTERS[0], np.where(LETTERS[:3].sum(axis=0) > 0, 1, -1), start * start[::-1]]
    )
    ends = network.recall(starts)[["kind", "energy"]]
    ends.insert(0, "start", [f"{NAMES[0]} inverted", f"majority of {NAMES[:3]}", "a jumble"])
    page.text("Recall always comes to rest, but not always in a stored pattern.")
    page.figure(drawn(network.transform(starts), ends["start"]), "Where three other starts end.")
    page.table(ends)


def capacity(page: Page) -> None:
    rules = {"outer product": "hebb", "projection": "projection"}
    page.section("How much it holds")
    starts = smudged(LETTERS, FLIPS // 2)
    page.figure(drawn(LETTERS, NAMES), f"Now all {len(NAMES)} letters are stored.")
    page.figure(drawn(starts, NAMES), f"Each has {FLIPS // 2} dots flipped.")
    for name, rule in rules.items():
        ends = stored(LETTERS, rule).transform(starts)
        right = (ends == LETTERS).all(axis=1).sum()
        page.figure(drawn(ends, NAMES), f"The {name} rule recalls {right} of {len(NAMES)}.")

    units, loads = 400, np.r_[0.04:0.25:0.02, 0.3:0.61:0.1].round(2)
    patterns = np.random.default_rng(0).choice([-1, 1], (units, units))
    kept = pd.DataFrame(index=loads, columns=list(rules), dtype=float)
    ax = Page.axes()
    for (name, rule), marker in zip(rules.items(), "os", strict=True):
        for load in loads:
            some = patterns[: round(load * units)]
            same = (stored(some, rule).transform(some) == some).mean(axis=1)
            kept.loc[load, name] = np.mean(same >= 0.97)
        ax.plot(kept[name], marker=marker, label=name)
    ax.set(xlabel="patterns / units", ylabel="share of the patterns kept")
    ax.legend()
    most = {name: loads[kept[name] >= 0.9].max() for name in rules}
    page.figure(
        ax,
        f"Simulated random patterns in N = {units} units. One is kept if recall from it changes at "
        "most 3% of its bits. The highest load tried at which nine in ten are kept: "
        + ", ".join(f"{load:g}·N by {name}" for name, load in most.items())
        + ".",
    )


def main(program: Path) -> Path:
    page = Page("The Hopfield network", "A memory that is addressed by a part of its content.")
    page.facts(
        {
            "Store": "W = XᵀX / N (outer product) or W = X⁺X (projection), with a zero diagonal. "
            "The rows of X are patterns of N values ±1",
            "Recall": "one unit at a time, vᵢ ← sign(Σⱼ Wᵢⱼ·vⱼ), until none changes",
            "Energy": "E = −½·vᵀWv. W is symmetric, so no flip can raise it",
        }
    )
    recall(page)
    capacity(page)
    page.section("What to try next").bullets(
        [
            "Raise FLIPS until recall fails. Where does it end when over half the dots are "
            "flipped?",
            "Raise STORED. Why do letters fill the network sooner than random patterns?",
            'Draw letters of your own, or store them in recall() by "projection".',
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
