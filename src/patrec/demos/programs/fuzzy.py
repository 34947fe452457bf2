"""Fuzzy sets grade water: by the greatest membership, and by the closest set."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patrec.classify import FuzzyClassifier
from patrec.cluster import FuzzyRelationClustering
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

SETS = pd.DataFrame(
    [
        ("good", "oxygen", 7.5, 10, 0.8),
        ("good", "ammonia", 0, 0.2, 0.15),
        ("fair", "oxygen", 5.5, 6.5, 0.8),
        ("fair", "ammonia", 0.4, 0.7, 0.2),
        ("poor", "oxygen", 3, 4.5, 0.8),
        ("poor", "ammonia", 1, 1.5, 0.25),
    ],
    columns=["class", "feature", "from", "to", "width"],
)
WATERS = pd.DataFrame(
    {"oxygen": [8.6, 7.2, 6.1, 5.1, 3.6, 8.2], "ammonia": [0.1, 0.25, 0.55, 0.8, 1.3, 1.4]},
    ["spring", "lake", "river", "canal", "pond", "spill"],
)
MEMBERSHIP: Any = "normal"
THRESHOLD, VAGUENESS = 0.3, [0.5, 0.1]


def grades(**settings: Any) -> FuzzyClassifier:
    return FuzzyClassifier(SETS, membership=MEMBERSHIP, threshold=THRESHOLD, **settings).fit()


def graded(model: FuzzyClassifier, waters: pd.DataFrame) -> pd.DataFrame:
    degrees = pd.DataFrame(np.asarray(model.memberships(waters)), waters.index, model.classes_)
    answers = np.where(model.status(waters) == "unknown", "unknown", model.predict(waters))
    return waters.join(degrees).assign(answer=answers)


def direct(page: Page) -> None:
    model = grades()
    stream = pd.DataFrame(np.linspace(WATERS.iloc[0], WATERS.iloc[4], 9), columns=WATERS.columns)
    page.section("The direct method (最大隶属原则)")
    page.text("Move the slider to pollute the water. Each grade is as true as its worst feature.")
    page.slider(
        (
            (
                [
                    plots.memberships(model, name, value=row[name], ax=blank_axes())
                    for name in WATERS.columns
                ],
                f"Oxygen {row['oxygen']:.2f}, ammonia {row['ammonia']:.2f}: "
                + ", ".join(f"{grade} {row[grade]:.2f}" for grade in model.classes_)
                + f". The answer is {row['answer']}.",
            )
            for _, row in graded(model, stream).iterrows()
        ),
        "Pollution",
        start=1,
    )
    formats = dict.fromkeys(model.classes_, ".3f")
    page.table(graded(model, WATERS), f"Below {THRESHOLD} in every grade is unknown.", formats)

    page.section("The indirect method (择近原则)")
    widths = " and ".join(
        f"{width} for {name}" for name, width in zip(WATERS, VAGUENESS, strict=True)
    )
    page.text(f"A measurement is vague too. Each becomes a fuzzy set, of width b′ = {widths}.")
    closest = grades(method="indirect", sample_width=VAGUENESS)
    page.table(graded(closest, WATERS), "The closeness of each water to each grade.", formats)


def relation(page: Page) -> None:
    tree = FuzzyRelationClustering(2).fit(WATERS / WATERS.std())
    names, formats = WATERS.index, dict.fromkeys(WATERS.index, ".3f")
    page.section("Classes from a fuzzy relation")
    page.text(
        "With no grades at all, waters can be grouped by their similarity R. It is composed with "
        "itself, Rᵢⱼ ← maxₖ min(Rᵢₖ, Rₖⱼ), until it is transitive. "
        "A cut at any level λ then gives classes."
    )
    page.table(
        pd.DataFrame(tree.relation(), names, names), "R = 1 − distance / greatest distance", formats
    )
    page.table(pd.DataFrame(tree.closure(), names, names), "Its transitive closure", formats)
    cuts = {
        level: " ".join(
            dict.fromkeys(f"{{{', '.join(names[row])}}}" for row in tree.closure() >= level)
        )
        for level in np.unique(tree.closure())[::-1]
    }
    page.table(
        pd.DataFrame({"λ": list(cuts), "classes": list(cuts.values())}), formats={"λ": ".3f"}
    )


def main(program: Path) -> Path:
    page = Page("Fuzzy recognition (模糊模式识别)", "The grades and the waters are made up.")
    page.facts(
        {
            "Set": "a plateau from a₁ to a₂, with flanks of width b. "
            "t is the distance from the plateau",
            "Membership": "exp(−(t/b)²), or max(0, 1 − (t/b)²) in its parabolic form",
            "Closeness": "1 − ½·(t/(b + b′))² while t < b + b′, and else 0",
            "Decide": "take the minimum over the features, then the grade where that is greatest",
        }
    )
    page.section("The sets").table(SETS, "Given in mg/l. Nothing is learned.")
    direct(page)
    relation(page)
    page.section("What to try next").bullets(
        [
            'Set MEMBERSHIP to "parabolic". Where do gaps open between the grades?',
            'Call grades(combine="mean"). What becomes of the spill?',
            "Learn the sets from samples instead: FuzzyClassifier().fit(X, y).sets_table().",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
