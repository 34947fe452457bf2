"""Rough sets and a BP network judge whether a generator rides through a short circuit."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import patrec
from patrec.demos import GridSimulator
from patrec.neural import BPClassifier
from patrec.report import Page
from patrec.symbolic import DecisionTable, RoughBPClassifier, RoughClassifier

GRID, PRECISION = GridSimulator(noise=0.1), 0.9
CASE = {"power": 0.9, "voltage": 1.2, "inertia": 4, "damping": 0, "line": 0.5, "distance": 0.1}


def swinging(page: Page) -> None:
    cases = pd.DataFrame(CASE | {"clearing": np.arange(0.08, 0.29, 0.025)})
    times, angles, _ = GRID.swings(cases)
    power, (_, during, after) = CASE["power"], GRID.limits(cases)[:, 0]
    start, last = np.radians(angles[0, 0]), np.pi - np.arcsin(power / after)
    cosine = power * (last - start) + after * np.cos(last) - during * np.cos(start)
    critical = np.degrees(np.arccos(cosine / (after - during)))  # where the two areas are equal

    def frame(case: int) -> tuple[list[Any], str]:
        swing, areas, seconds = Page.axes(), Page.axes(), cases["clearing"][case]
        swing.plot(times[case], angles[case])
        swing.axvspan(0, seconds, color="0.85")
        swing.set(
            xlim=(0, 2), ylim=(-30, 240), xlabel="seconds (grey: the fault)", ylabel="δ, degrees"
        )
        cleared, delta = np.interp(seconds, times[case], angles[case]), np.linspace(0, 180, 181)
        for name, limit, style in ("in the fault", during, "--"), ("after it", after, "-"):
            areas.plot(delta, limit * np.sin(np.radians(delta)), style, color="0.3", label=name)
        span = np.linspace(angles[case, 0], np.degrees(last), 400)
        output = np.where(span < cleared, during, after) * np.sin(np.radians(span))
        areas.fill_between(span, power, np.minimum(output, power), linewidth=0, label="speeds up")
        areas.fill_between(span, power, np.maximum(output, power), linewidth=0, label="can brake")
        areas.set(xlim=(0, 180), xlabel="δ, degrees", ylabel="power delivered")
        areas.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
        verdict = "unstable" if angles[case].max() > 180 else "stable"
        return [swing, areas], f"Cleared after {seconds:.3f} s, at {cleared:.0f}°: {verdict}."

    page.section("The swing")
    page.text(
        "A generator feeds the grid over two lines. While one is short-circuited it cannot deliver "
        "its power, and its rotor runs ahead. It stays in step if it can brake as much as it sped "
        f"up. By this equal-area rule, the breakers must open before δ = {critical:.0f}° here."
    )
    page.slider(map(frame, range(len(cases))), "Clearing time", start=1)


def reducing(page: Page, data: patrec.Dataset) -> None:
    table = DecisionTable(data.X, data.y, precision=PRECISION)
    chosen: list[str] = []
    while left := [name for name in table.reduct() if name not in chosen]:
        chosen.append(max(left, key=lambda name: table.dependency([*chosen, name])))

    def frame(count: int) -> tuple[Any, str]:
        names, ax = chosen[:count], Page.axes()
        regions = {name: table.lower(name, names) for name in ("stable", "unstable")}
        regions["boundary"] = table.boundary(None, names)
        for (name, rows), marker in zip(regions.items(), "osx", strict=True):
            ax.plot(
                *data.X.loc[rows, ["angle", "power"]].T.to_numpy(),
                marker,
                markersize=2.5,
                label=name,
            )
        ax.set(xlabel="angle as the breakers open, degrees", ylabel="power")
        ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), markerscale=2)
        return ax, (
            f"With {', '.join(names)}: {len(regions['boundary'])} cases in the boundary, and "
            f"γ = {table.dependency(names):.3f}."
        )

    page.section("The reduct")
    page.text(
        f"{len(data.X):,} random faults were logged by noisy instruments, and "
        f"{np.mean(data.y == 'unstable'):.0%} of them were unstable. Each attribute is cut into "
        f"intervals. A reduct needs {len(chosen)} of the {data.X.shape[1]} attributes, and does "
        f"without {', '.join(name for name in data.X if name not in chosen) or 'none'}."
    )
    page.slider(map(frame, range(1, len(chosen) + 1)), "Attributes", start=1)
    rules = RoughClassifier().fit(data.X, data.y).rules_table()
    page.table(rules, "Rules from the same cases, on any attribute.", {"certainty": ".1%"})


def judging(page: Page, data: patrec.Dataset) -> None:
    new = GRID.table(2000, batch=1)
    rough = RoughBPClassifier(precision=PRECISION).fit(data.X, data.y)
    best, sure = rough.predict(new.X), rough.status(new.X) == "accepted"
    plain = BPClassifier(64).fit(data.X, data.y)
    page.section("Stable, unstable or uncertain")
    page.text(
        "A BP network learns from the reduct. It answers uncertain in the boundary region, and "
        f"where its own probability is below {PRECISION}. It is tested on {len(best):,} new faults."
    )
    page.key_figures(
        {
            "Uncertain": (f"{np.mean(~sure):.1%}", "left to a full simulation"),
            "Wrong, of the rest": f"{np.mean((best != new.y)[sure]):.1%}",
            "Wrong, if forced": f"{np.mean(best != new.y):.1%}",
            "Plain BP, wrong": (f"{1 - plain.score(new.X, new.y):.1%}", "on all attributes"),
        }
    )
    answers = np.where(sure, best, "uncertain")
    page.table(pd.crosstab(pd.Series(new.y, name="true ↓, answer →"), answers))


def main(program: Path) -> Path:
    page = Page(
        "Power-grid stability by rough sets (粗糙集)", "The grid on this page is simulated."
    )
    page.facts(
        {
            "Swing": "(2H/ω₀)·δ″ = P − Pmax·sin δ − D·δ′/ω₀, for the rotor angle δ",
            "Membership": "μ(x) = the share of a class among the cases that agree with x in every "
            "attribute",
            "Approximate": f"x is surely of the class if μ ≥ {PRECISION}. If it is surely of none, "
            "it lies in the boundary region",
            "Dependency": "γ = the share of the cases outside the boundary",
            "Reduct": "attributes that place as many cases surely as all do, with none to spare",
        }
    )
    data = GRID.table(1500)
    swinging(page)
    reducing(page, data)
    judging(page, data)
    page.section("What to try next").bullets(
        [
            "Set PRECISION to 0.75 and to 1. How do the uncertain and the wrong answers trade?",
            "Raise the noise of the instruments to 0.5, and watch the boundary.",
            "In CASE, double the inertia. What happens to the critical angle, and to the time?",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
