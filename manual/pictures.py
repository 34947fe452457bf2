"""Draws the manual's pictures: `python manual/pictures.py [FOLDER]`, by default docs/pictures."""

import os
import shutil
import sys
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_iris, load_wine, make_blobs, make_moons

import patrec
from patrec import classify, cluster, density, neural, symbolic
from patrec.demos import NoseSimulator
from patrec.recognizer import select_features
from patrec.report import plots

IRIS = load_iris(as_frame=True)
PETALS, SPECIES = IRIS.data.iloc[:, 2:], IRIS.target_names[IRIS.target]
BLOBS, BLOB = make_blobs(300, centers=[[0, 0], [6, 0], [0, 7], [8, 8]], random_state=0)
WINE = load_wine(as_frame=True)


def regions(model, X, y):
    return plots.decision_regions(model.fit(X, y), X, y, ax=plots.blank_axes())


def axes():
    """Each picture's name, and its axes."""
    new, random = plots.blank_axes, np.random.default_rng(0)
    yield "signals", plots.traces(NoseSimulator().recordings(range(2)), ax=new())
    selection = select_features(WINE.data, WINE.target, keep=6)
    yield "selection", plots.selection_curve(selection, ax=new())
    yield "cmeans", plots.cj_curve(cluster.CMeans(random_state=0).fit(BLOBS), ax=new())
    yield "clustering", regions(cluster.GaussianCMeans(3, random_state=0), PETALS, None)
    yield "hierarchies", plots.dendrogram(cluster.Hierarchical(4).fit(BLOBS[:24]), ax=new())
    yield "discriminants", regions(classify.LeastSquares(multi_class="ovr"), BLOBS, BLOB)
    yield (
        "estimators",
        regions(classify.SVM(10, gamma=1), *make_moons(120, noise=0.2, random_state=0)),
    )
    lengths = PETALS.iloc[:, :1]
    estimates = {
        "Gaussian": density.Gaussian().fit(lengths),
        "Parzen": density.Parzen().fit(lengths),
        "mixture of 3": density.GaussianMixture(3, random_state=0).fit(lengths),
    }
    yield "densities", plots.density(estimates, lengths, ax=new())
    yield "decisions", regions(patrec.Recognizer("gaussian", reject_cost=0.1), PETALS, SPECIES)
    yield (
        "networks",
        regions(neural.BPClassifier(random_state=0), *make_moons(200, noise=0.2, random_state=0)),
    )
    standard = (WINE.data - WINE.data.mean()) / WINE.data.std()
    yield "maps", plots.u_matrix(neural.SOM(random_state=0).fit(standard, WINE.target), ax=new())
    stored = random.choice([-1, 1], (8, 100))
    smudged = stored[0] * random.choice([-1, 1], 100, p=[0.25, 0.75])
    yield "memories", plots.energy(neural.Hopfield(random_state=0).fit(stored), smudged, ax=new())
    sets = classify.FuzzyClassifier().fit(PETALS, SPECIES)
    yield "fuzzy", plots.memberships(sets, value=4.9, ax=new())
    yield "covers", regions(classify.BiomimeticCover(), *make_moons(60, noise=0.04, random_state=0))
    yield "rough-sets", regions(symbolic.RoughClassifier(), PETALS, SPECIES)
    grammar = symbolic.Grammar("Wave -> f Wave | Peak\nPeak -> u Peak d | u d")
    yield "grammars", plots.parse_tree(grammar.parse("ffuuuddd"), ax=new())


def draw_report(path):
    """Two screens of the report on five days of the simulated nose, side by side."""
    data = NoseSimulator().recordings(range(5), repeats=6)
    page = patrec.report.training_report(patrec.Recognizer().fit(data), data)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.set_viewport_size({"width": 1100, "height": 610})
        tab.goto(page.save(Path(folder) / "report.html").as_uri())
        top = Image.open(BytesIO(tab.screenshot()))
        tab.get_by_role("heading", name="The samples").evaluate("at => at.scrollIntoView()")
        both = Image.new("RGB", (2 * top.width, top.height))
        both.paste(top)
        both.paste(Image.open(BytesIO(tab.screenshot())), (top.width, 0))
        both.save(path)


def main(folder):
    folder.mkdir(exist_ok=True)
    for name, ax in axes():
        ax.figure.savefig(folder / f"{name}.png", dpi=110)
    draw_report(folder / "report.png")
    for path in folder.glob("*.png"):  # a palette makes them a third the size
        Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "pictures")
