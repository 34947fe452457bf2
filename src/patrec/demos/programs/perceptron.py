"""The three-class perceptron, correction by correction."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from patrec.classify import Perceptron
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

SAMPLES, CLASSES = [(0, 0), (1, 1), (-1, 1)], [1, 2, 3]
RHO, LIMITS = 1.0, (-3, 3)
CENTRES, SPREAD = [(1, -1.5), (3.5, 2.5), (-1.5, 2.5)], 0.7  # of the simulated clouds


def vector(values: Any) -> str:
    return "(" + ", ".join(f"{value + 0:.3g}" for value in values) + ")"


def exercise(page: Page) -> None:
    model = Perceptron(shuffle=False, eta0=RHO, trace=True).fit(SAMPLES, CLASSES)
    after = {
        (step["epoch"], step["sample"]): np.c_[step["coef"], step["intercept"]]
        for step in model.history_
    }
    weights, rows = np.zeros((len(model.coef_), 3)), []
    for epoch in range(1, min(model.n_iter_, 10) + 1):
        for number, sample in enumerate(SAMPLES):
            row = {"pass": epoch, "x": vector([*sample, 1]), "class": CLASSES[number]}
            row["d(x)"] = vector(weights @ [*sample, 1])
            row["then"] = "correct w" if (epoch, number) in after else "keep w"
            weights = after.get((epoch, number), weights)
            rows.append(row | {f"w{i}": vector(w) for i, w in enumerate(weights, 1)})

    page.section("The exercise")
    page.text(f"All weights start at zero, ρ = {RHO:g}, and the samples come in their order.")
    final = np.c_[model.coef_, model.intercept_]
    page.key_figures(
        {f"w{i}": vector(w) for i, w in enumerate(final, 1)}
        | {"Corrections": (model.n_corrections_, f"in {model.n_iter_} passes")}
    )
    page.table(pd.DataFrame(rows), "d(x) is taken before the step, and the weights after it.")
    page.slider(
        (
            (
                [
                    draw(model, SAMPLES, CLASSES, limits=LIMITS, step=step, ax=ax)
                    for draw, ax in [
                        (plots.decision_regions, blank_axes()),
                        (plots.discriminant_planes, blank_axes(projection="3d")),
                    ]
                ],
                f"After {vector(SAMPLES[number])} in pass {epoch}: "
                f"{', '.join(map(vector, weights))}. A class has the region where its plane "
                "is the highest.",
            )
            for step, ((epoch, number), weights) in enumerate(list(after.items())[:12])
        ),
        "Correction",
        start=1,
    )


def clouds(page: Page) -> None:
    X, y = make_blobs(60, centers=CENTRES, cluster_std=SPREAD, random_state=2)
    X_new, y_new = make_blobs(3000, centers=CENTRES, cluster_std=SPREAD, random_state=1)
    y, y_new = y + 1, y_new + 1
    model = Perceptron(shuffle=False, eta0=RHO, trace=True).fit(X, y)

    def caption(step: int) -> str:
        now = model.history_[step]
        wrong = model.classes_[(X @ now["coef"].T + now["intercept"]).argmax(axis=1)] != y
        return f"Correction {step + 1}, in pass {now['epoch']}: {wrong.sum()} of {len(y)} wrong."

    page.section("More samples")
    page.text(f"The same rule on {len(y)} simulated samples from three normal clouds.")
    steps = np.unique(np.geomspace(1, len(model.history_), 12).round().astype(int)) - 1
    page.slider(
        (
            (plots.decision_regions(model, X, y, step=step, ax=blank_axes()), caption(step))
            for step in steps.tolist()
        ),
        start=1,
    )

    page.section("Three ways to several classes")
    page.text(
        "Planes that each part two sides may leave regions that no class claims, or that several "
        "claim. Taking the largest function leaves none."
    )
    ways: dict[str, Any] = {
        "largest function": "argmax",
        "each against the rest": "ovr",
        "pair by pair": "ovo",
    }
    rows = {}
    for name, way in ways.items():
        model = Perceptron(way, shuffle=False, eta0=RHO).fit(X, y)
        decided, right = model.status(X_new) == "accepted", model.predict(X_new) == y_new
        rows[name] = [np.mean(decided & right), np.mean(decided & ~right), np.mean(~decided)]
        if way != "argmax":
            page.figure(plots.decision_regions(model, X, y, ax=blank_axes()), name.capitalize())
    table = pd.DataFrame(rows, ["right", "wrong", "undecided"]).T
    page.table(table, f"On {len(y_new):,} new samples.", dict.fromkeys(table.columns, ".1%"))


def main(program: Path) -> Path:
    page = Page("The perceptron (感知器)", "Planes that are moved by each sample they get wrong.")
    page.facts(
        {
            "Augment": "x = (x₁, x₂, 1), so that the bias is the last weight",
            "Decide": "dᵢ(x) = wᵢ·x, and the class with the largest wins",
            "Correct": "for x of class i, every other class m with dₘ(x) ≥ dᵢ(x) gets "
            "wₘ ← wₘ − ρx; if there was one, wᵢ ← wᵢ + ρx",
            "Stop": "after a pass with no correction",
        }
    )
    exercise(page)
    clouds(page)
    page.section("What to try next").bullets(
        [
            "Halve RHO. What happens to the weights, and what to the regions?",
            "Reverse SAMPLES and CLASSES. Do you reach the same planes?",
            "Double SPREAD, so that no planes separate the clouds, and read the warning.",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
