"""What every plot promises, whatever it draws."""

import io
import logging
import subprocess
import sys
import warnings
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.datasets import make_blobs

from patrec import InputError
from patrec.classify import KNN, FuzzyClassifier, GaussianBayes, LeastSquares
from patrec.cluster import Hierarchical, find_clusters
from patrec.decide import DecisionRule
from patrec.density import Parzen
from patrec.drawing.lettering import shortened, width_of
from patrec.evaluate import score_decisions
from patrec.neural import SOM, BPClassifier, Hopfield
from patrec.recognizer.selecting import select_features
from patrec.report import plots
from patrec.symbolic import Tree

ODD = ["$a_$", r"\frac{$", "<b>", "_under", "乙醇\x00\n\U0001f9ea"]
LONG = [
    f"第{n}号样品乙醇与丙酮的混合气体"
    if n % 2
    else f"A very long name of gas {n} from the second rig"
    for n in range(50)
]
WORDLESS = {"calibration", "cj_curve", "cluster_sizes", "energy", "error_reject", "learning_curve"}
WORDLESS |= {"selection_curve"}
NAMES = sorted(set(plots.__all__) - {"COLOURS", "blank_axes"})


@cache
def arguments(kind):
    """For each plot a function that gives its arguments, with these names wherever names go."""
    names = {"odd": ODD, "long": LONG, "two": LONG[:2]}[kind]
    columns = ODD if kind == "odd" else LONG[:12]
    X, places = make_blobs(
        max(8 * len(names), 60), len(columns), centers=len(names), random_state=0
    )
    X, y = pd.DataFrame(X, columns=columns), np.array(names, object)[places]
    flat, bits = X.iloc[:, :2], np.random.default_rng(0).choice([-1, 1], (len(names), 64))
    bayes = GaussianBayes().fit(flat, y)
    rule, posteriors = DecisionRule.of(bayes.classes_), bayes.predict_proba(flat)
    scores = score_decisions(rule.decide(posteriors), y, rule, posteriors=posteriors)
    hits, few = bayes.predict(flat) == y, names[:5]
    som = cache(lambda: SOM((8, 8), topology="hexagonal", n_steps=500, random_state=0).fit(X, y))
    network = cache(lambda: BPClassifier(max_iter=5, random_state=0).fit(flat, y))
    return {
        "accuracy_by_group": lambda: (hits, y),
        "calibration": lambda: (scores,),
        "candidates": lambda: ([{"method": n, "accuracy": 0.9, "kept": True} for n in names],),
        "cj_curve": lambda: ([900, 300, 5, 4],),
        "class_counts": lambda: (y,),
        "cluster_profiles": lambda: (find_clusters(X, n_clusters=len(names)),),
        "cluster_sizes": lambda: (places,),
        "confusion": lambda: (scores,),
        "decision_regions": lambda: (bayes, flat, y),
        "dendrogram": lambda: (Hierarchical(2).fit(X[: len(names)]), names),
        "density": lambda: (dict.fromkeys(few, Parzen().fit(X.iloc[:, :1])), X.iloc[:, :1]),
        "discriminant_lines": lambda: (LeastSquares().fit(flat, y), flat, y),
        "discriminant_planes": lambda: (LeastSquares().fit(flat, y), flat, y),
        "drift": lambda: (None, dict.fromkeys(few, hits)),
        "energy": lambda: (Hopfield().fit(bits[:2]), np.r_[-bits[0, :9], bits[0, 9:]]),
        "error_reject": lambda: (scores,),
        "importance": lambda: (dict(zip(names, range(len(names)), strict=True)),),
        "learning_curve": lambda: (KNN(1), X, y),
        "memberships": lambda: (FuzzyClassifier().fit(X, y),),
        "parse_tree": lambda: (Tree(names[0], [Tree(name, ["a"]) for name in few]),),
        "patterns": lambda: (bits,),
        "radar": lambda: (X, y),
        "roc": lambda: (scores,),
        "sample_map": lambda: (X, y),
        "selection_curve": lambda: (select_features(X.iloc[:, :3], places % 2, keep=2),),
        "som_lattice": lambda: (som(), X, y),
        "traces": lambda: (X, y),
        "training_curve": lambda: (dict.fromkeys(few, network()),),
        "u_matrix": lambda: (som(),),
    }, names


def drawn(name, kind, new_axes):
    given, names = arguments(kind)
    ax = new_axes(projection="3d" if name == "discriminant_planes" else None)
    more = {"names": names} if name == "patterns" else {}
    assert getattr(plots, name)(*given[name](), ax=ax, **more) is ax
    return ax


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_and_nothing_outside_the_given_axes_changes(name, caplog):
    figure, settings = Figure((6, 4)), dict(dict.items(matplotlib.rcParams))
    ax = drawn(name, "odd", figure.add_subplot)
    assert dict(dict.items(matplotlib.rcParams)) == settings
    assert (figure.get_size_inches().tolist(), figure.axes) == ([6, 4], [ax])
    with warnings.catch_warnings(action="error"), caplog.at_level(logging.WARNING):
        figure.savefig(io.BytesIO(), format="png", dpi=40)
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(picture := io.BytesIO(), format="svg")
    assert caplog.records == []
    words = " ".join(ElementTree.fromstring(picture.getvalue()).itertext())
    assert name in WORDLESS or all(each in words for each in [*ODD[:4], "乙醇"])


def shown_texts(ax):
    """Those of ticks beyond the limits exist, but are not drawn."""
    found, draw = [], Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, on: (found.append(text), draw(text, on)))
        ax.figure.canvas.draw()
    return [text for text in dict.fromkeys(found) if text.get_text() and text.get_visible()]


@pytest.mark.parametrize("kind", ["two", "long"])
@pytest.mark.parametrize("name", NAMES)
def test_words_are_legible_inside_the_figure_and_clear_of_each_other(name, kind):
    ax = drawn(name, kind, plots.blank_axes)
    texts = shown_texts(ax)
    boxes = [(text.get_window_extent().padded(-1), text.get_text()) for text in texts]
    page = ax.figure.bbox
    assert ax.figure.get_figwidth() == 5
    assert min(text.get_fontsize() for text in texts) >= 8
    assert [
        text for box, text in boxes if not all(page.contains(*at) for at in box.corners())
    ] == []
    if name != "discriminant_planes":  # whose slanted names have boxes far larger than they are
        assert [(a, b) for (one, a), (two, b) in combinations(boxes, 2) if one.overlaps(two)] == []


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("wrong", [None, "data.csv", 3, [], KNN(), KNN], ids=repr)
def test_what_does_not_fit_is_refused_in_words(name, wrong):
    rest = {"accuracy_by_group": [[1]], "drift": [{"right": [1, 0]}], "energy": [[1, -1]]}
    with_data = "decision_regions density discriminant_lines discriminant_planes learning_curve"
    rest |= {each: [[[0, 1], [1, 0]]] for each in with_data.split()}
    if (name, wrong) in [("drift", None), ("patterns", 3)]:
        wrong = {}
    with pytest.raises(InputError):
        getattr(plots, name)(wrong, *rest.get(name, []), ax=plots.blank_axes())


def test_pyplot_is_loaded_only_for_a_plot_without_axes(tmp_path):
    program = """
import sys, warnings
import patrec.cluster
assert "matplotlib" not in sys.modules
from patrec.report import plots
warnings.simplefilter("error")
plots.sample_map([[0, 1], [1, 0]], ["a", "b"], ax=plots.blank_axes()).figure.savefig("a.png")
assert "matplotlib.pyplot" not in sys.modules
ax = plots.sample_map([[0, 1], [1, 0]], ["a", "b"])
plots.sample_map([[2, 1], [1, 2]], ["a", "b"], ax=ax).set_title("Two days")
from matplotlib import pyplot
assert pyplot.gcf() is ax.figure
pyplot.savefig("b.png")
assert ax.title.get_window_extent().y1 <= ax.figure.bbox.y1
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)


@given(
    st.lists(st.text(max_size=6), min_size=1, max_size=12, unique=True),
    st.text(max_size=40),
    st.text(max_size=40),
    st.integers(10, 30),
)
def test_shortened_names_are_short_printable_and_distinct(middles, start, end, most):
    names = shortened([start + each + end for each in middles], most)
    assert len(set(names)) == len(names)
    assert max(map(width_of, names)) <= most + 1
    ElementTree.fromstring(f"<a><![CDATA[{''.join(names).replace(']', '')}]]></a>")


# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
SIGHTS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("sight", SIGHTS)
def test_colours_stay_apart_for_colour_blind_readers(sight):
    rgb = to_rgba_array([*plots.COLOURS, "white"])[:, :3]
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    to_xyz = np.array(
        [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    )
    xyz = (linear @ np.transpose(SIGHTS[sight])).clip(0, 1) @ to_xyz.T / to_xyz.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    lab = np.c_[116 * y - 16, 500 * (x - y), 200 * (y - z)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 15  # 2.3 is just seen
