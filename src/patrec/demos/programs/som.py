"""A self-organising map unfolds over a ring, and then lays out wines."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from patrec.neural import SOM
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

SHAPE, STEPS, SIGMA = (9, 9), 3000, (2.5, 0.5)


def unfolding(page: Page) -> None:
    random = np.random.default_rng(0)
    square = random.uniform(-1, 1, (600, 2))
    X = square[abs(np.hypot(*square.T) - 0.75) < 0.25]
    som = SOM(SHAPE, n_steps=STEPS, sigma=SIGMA, init="random", trace=True, random_state=0)
    som.set_params(learning_rate=0.1).fit(X)
    page.section("Unfolding")
    page.text(
        f"{SHAPE[0]} × {SHAPE[1]} units start on random ones of {len(X)} simulated samples. Lines "
        "join the units that are neighbours on the sheet. A wide σ puts them in order, and a "
        "narrow one lets them follow the detail. The U-matrix beside them is dark where "
        "neighbours lie far apart."
    )
    places = np.unique(np.geomspace(1, len(som.history_), 11).round().astype(int)) - 1
    steps = pd.DataFrame(som.history_).drop(columns="weights").loc[places]
    page.slider(
        (
            (
                [
                    plots.som_lattice(som, X, step=place, ax=blank_axes()),
                    plots.u_matrix(som, step=place, ax=blank_axes()),
                ],
                f"After {now['step']:,.0f} samples: σ = {now['sigma']:.2f}, quantisation error "
                f"{now['quantization_error']:.3f}, topographic error "
                f"{now['topographic_error']:.1%}.",
            )
            for place, now in zip(places.tolist(), steps.to_dict("records"), strict=True)
        ),
        start=1,
    )
    steps.columns = pd.Index(["samples", "σ", "rate", "quantisation error", "topographic error"])
    page.table(
        steps, formats=dict.fromkeys(steps.columns[1:4], ".3f") | {"topographic error": ".1%"}
    )


def wines(page: Page) -> None:
    wine = load_wine(as_frame=True)
    names = np.array(["cultivar 1", "cultivar 2", "cultivar 3"])[wine.target]
    X, X_test, y, y_test = train_test_split(wine.data, names, test_size=0.3, random_state=0)
    scaler = StandardScaler().set_output(transform="pandas").fit(X)
    X, X_test = scaler.transform(X), scaler.transform(X_test)
    som = SOM((7, 9), topology="hexagonal", sigma=(3, 0.8), random_state=0).fit(X, y)
    page.section("A map of wines")
    page.text(
        f"Each of {len(X)} wines has {X.shape[1]} chemical measurements (the UCI wine data, which "
        "ships with scikit-learn). The map is trained without their cultivars. Each unit is then "
        "named after the wines that it wins, and so the map can classify."
    )
    page.key_figures(
        {
            "New wines right": f"{np.sum(som.predict(X_test) == y_test)} of {len(y_test)}",
            "Quantisation error": (f"{som.quantization_error(X_test):.2f}", "on the new wines"),
            "Topographic error": (f"{som.topographic_error(X_test):.1%}", "on the new wines"),
        }
    )
    page.figure(
        plots.u_matrix(som, ax=blank_axes()),
        "The U-matrix: each unit's mean distance to its neighbours. Ridges part the clusters.",
    )
    page.figure(
        plots.som_lattice(som, X, y, features=["flavanoids", "color_intensity"], ax=blank_axes()),
        "The same sheet among the wines, seen in two of the standardised measurements.",
    )


def main(program: Path) -> Path:
    page = Page("The self-organising map (自组织特征映射)", "A sheet that spreads over the data.")
    page.facts(
        {
            "Compete": "the unit whose weights w are nearest to the sample x wins",
            "Learn": "w ← w + rate·exp(−d²/2σ²)·(x − w) for every unit, where d is its distance "
            "from the winner on the sheet. σ and the rate shrink",
            "Quantisation error": "the mean distance from a sample to its winner",
            "Topographic error": "the share of samples whose two nearest units are not neighbours",
        }
    )
    unfolding(page)
    wines(page)
    page.section("What to try next").bullets(
        [
            "Set SIGMA to (0.5, 0.5). Can the sheet untangle itself?",
            "Set SHAPE to (1, 60), which makes the sheet a chain.",
            "Leave out the scaler. Which measurement then rules the map of wines?",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
