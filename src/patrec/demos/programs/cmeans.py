"""C-means on the textbook's samples, on normal samples, and on an image."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.datasets import load_sample_image
from sklearn.model_selection import train_test_split

from patrec.cluster import CMeans, match_clusters, segment_image
from patrec.evaluate import share_interval
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

TWENTY = np.c_[
    [0, 1, 0, 1, 2, 1, 2, 3, 6, 7, 8, 6, 7, 8, 9, 7, 8, 9, 8, 9],
    [0, 0, 1, 1, 1, 2, 2, 2, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8, 9, 9],
]
TEN = np.c_[[0, 1, 1, 0, 3, 4, 3, 3, 4, 4], [0, 0, 1, 1, 0, 0, 2, 3, 3, 4]]
START = "first"  # the first c samples are the first centres
MEANS, DEVIATION, SAMPLES_EACH = np.array([(0, 0), (3, 2)]), 1.0, 400
# Your own: np.asarray(PIL.Image.open("yours.png").convert("RGB"))
PHOTO = load_sample_image("flower.jpg")[::2, ::2]
CREDIT = "scikit-learn's flower: flickr.com/photos/vultilion, CC BY 2.0."


def points(centres: Any) -> str:
    return ", ".join(f"({round(x, 4):g}, {round(y, 4):g})" for x, y in centres)


def show_passes(page: Page, model: CMeans, X: Any) -> None:
    page.slider(
        (
            (
                plots.decision_regions(model, X, now["labels"], step=step, ax=blank_axes()),
                f"Pass {step + 1}: {now['moved']} samples moved, and J = {now['inertia']:.4f}. "
                "The marks are this pass's clusters, and the regions those of the new centres.",
            )
            for step, now in enumerate(model.history_[:15])
        ),
        "Pass",
        start=1,
    )


def exercise(page: Page, X: Any) -> None:
    model = CMeans(2, init=START, trace=True, random_state=0).fit(X)
    page.section(f"The {len(X)} samples")
    page.text(f'With c = 2 and the start "{START}", cluster {points(X)}.')
    passes = [
        (number, now["moved"], str(now["sizes"].tolist()), points(now["centers"]), now["inertia"])
        for number, now in enumerate(model.history_, 1)
    ]
    table = pd.DataFrame(passes, columns=["pass", "moved", "sizes", "centres", "J"])
    page.table(table, "The centres and J are those after the pass.", {"J": ".4f"})
    show_passes(page, model, X)


def normal_samples(page: Page) -> None:
    y = np.arange(len(MEANS)).repeat(SAMPLES_EACH)
    X = np.random.default_rng(0).normal(MEANS[y], DEVIATION)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
    model = CMeans(len(MEANS), init=START, trace=True, random_state=0).fit(X)
    classes = match_clusters(y, model.labels_)  # the test set has no say in this
    wrong = np.array([classes[cluster] for cluster in model.predict(X_test)]) != y_test
    low, high = share_interval(wrong)

    page.section("Normal samples, and the error rate")
    page.text(
        f"Simulated samples around {points(MEANS)} are split at random into {len(X)} for "
        f"reference and {len(X_test)} for the test. C-means sees no labels. Each cluster is then "
        "named after a class, and a test sample goes to the nearest centre."
    )
    figures: dict[str, Any] = {
        "Test error": (f"{wrong.mean():.1%}", f"95% interval {low:.1%} to {high:.1%}"),
        "Passes": (model.n_iter_, f"to {points(model.cluster_centers_.round(2))}"),
    }
    if len(MEANS) == 2:
        gap = np.linalg.norm(MEANS[0] - MEANS[1]) / DEVIATION
        formula = f"Φ(−Δ/2), Δ = {gap:.2f}: the least on average"
        figures["Bayes error"] = f"{norm.cdf(-gap / 2):.1%}", formula
    page.key_figures(figures)
    show_passes(page, model, X)
    errors = plots.sample_map(X_test, y_test, method="none", marked=wrong, ax=blank_axes())
    page.figure(errors, f"The test set by its true classes. The {wrong.sum()} errors are ringed.")
    counted = CMeans("auto", max_clusters=8, random_state=0).fit(X)
    page.figure(
        plots.cj_curve(counted, ax=blank_axes()),
        f"J against c. Not told the number of classes, C-means takes {counted.n_clusters_}.",
    )


def picture(pixels: Any) -> Any:
    ax = Page.axes(4.8, 3.3)
    ax.imshow(pixels, interpolation="none")
    ax.set_axis_off()
    return ax


def image(page: Page) -> None:
    found = segment_image(PHOTO)
    page.section("An image")
    page.text(
        "Each pixel is a sample, whose features are its colour and its position. Each class is "
        "painted in its mean colour."
    )
    page.figure(picture(PHOTO), CREDIT)
    page.figure(picture(found.image()), f"The {len(found.sizes)} classes that were found unaided.")
    page.slider(
        (
            (picture(segment_image(PHOTO, n_clusters=c).image()), f"c = {c}")
            for c in (2, 3, 4, 6, 9, 16)
        ),
        "Classes",
        start=1,
    )


def main(program: Path) -> Path:
    page = Page("C-means (C均值)", "Classes found in samples that have no labels.")
    page.facts(
        {
            "Criterion": "J = Σⱼ Σ ‖x − mⱼ‖², over the samples x of each cluster j",
            "Assign": "every sample to its nearest centre",
            "Update": "every centre mⱼ to the mean of its samples",
            "Stop": "when no sample moves. Neither step can raise J, "
            "but the end depends on the start",
        }
    )
    exercise(page, TWENTY)
    exercise(page, TEN)
    normal_samples(page)
    image(page)
    page.section("What to try next").bullets(
        [
            'Set START to "max-min", "density" or "random-partition", and count the passes.',
            'Give CMeans algorithm="transfer", which moves one sample at a time.',
            "Double DEVIATION. Does the c-J curve still show two classes?",
            "Put your own picture in PHOTO.",
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)))
