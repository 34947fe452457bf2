"""The plots show the right figures, in the right places."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from scipy.stats import binomtest, norm
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.linear_model import LinearRegression
from sklearn.metrics import confusion_matrix, roc_auc_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import patrec
from patrec import InputError
from patrec.classify import (
    KNN,
    SVM,
    FisherDiscriminant,
    FuzzyClassifier,
    GaussianBayes,
    HoKashyap,
    LeastSquares,
    Logistic,
    Perceptron,
    PiecewiseLinear,
    TunedSVM,
)
from patrec.cluster import ISODATA, CMeans, FuzzyCMeans, GaussianCMeans
from patrec.density import Gaussian, GaussianMixture
from patrec.neural import SOM, BPClassifier, CompetitiveLayer, Hopfield, SingleLayer
from patrec.report import plots
from patrec.report.plots.given import thinned
from patrec.report.plots.steps import at_step
from patrec.symbolic import Grammar

X, places = make_blobs(90, centers=[[0, 0], [5, 1], [2, 5]], cluster_std=1.1, random_state=1)
y = np.array(["air", "gas", "smoke"])[places]
FIXTURES = Path(__file__).parents[1] / "store" / "fixtures" / "format-1"


def draw(plot, *given, **more):
    return plot(*given, **more, ax=Figure().subplots())


def keys(ax):
    legend = ax.get_legend()
    return dict(zip((t.get_text() for t in legend.texts), legend.legend_handles, strict=True))


def line_with(ax, marker):
    return next(line for line in ax.lines if line.get_marker() == marker).get_xydata()


def shade_at(ax, points):
    image, (left, right, low, high) = ax.images[0].get_array(), ax.images[0].get_extent()
    cells = (np.array(points) - [left, low]) / [right - left, high - low] * len(image)
    return [tuple(each) for each in image[cells[:, 1].astype(int), cells[:, 0].astype(int)]]


@pytest.fixture(scope="module")
def model():
    return patrec.Recognizer("gaussian").fit(X, y)


def test_a_class_keeps_its_colour_where_others_are_absent_or_new(model):
    wide, some = np.c_[X, X.sum(axis=1)], y != "air"
    pictures = [
        draw(plots.sample_map, X[some], y[some], classes=model.classes_),
        draw(plots.decision_regions, model, X, np.where(some, y, "a stranger")),
        draw(plots.radar, wide[::-1], y[::-1]),
        draw(plots.traces, wide, y),
        draw(plots.memberships, FuzzyClassifier().fit(X, y)),
    ]
    assert {to_hex(keys(ax)["smoke"].get_color()) for ax in pictures} == {plots.COLOURS[2]}
    bars = draw(plots.class_counts, y).collections[0]
    assert to_hex(bars.get_facecolor()[2]) == plots.COLOURS[2]


def test_confusion_and_roc_agree_with_scikit_learn(model):
    noisy = X + np.random.default_rng(0).normal(0, 1.5, X.shape)
    scores, counts = model.evaluate(noisy, y), np.zeros((3, 3))
    for text in draw(plots.confusion, scores).texts:
        counts[text.get_position()[::-1]] = int(text.get_text())
    assert (counts == confusion_matrix(y, model.predict(noisy))).all()
    area = roc_auc_score(y == "gas", model.predict_proba(noisy)[:, 1])
    assert f"gas: {area:.3f}" in keys(draw(plots.roc, scores))


def test_of_a_thousand_classes_the_most_confused_are_drawn():
    counts = 9 * np.eye(1000)
    counts[777, 333] = 5
    ax = draw(plots.confusion, counts)
    names = [text.get_text().split()[0] for text in ax.get_yticklabels()]
    assert {"777", "333"} <= set(names)
    assert "of 1,000 classes" in " ".join(ax.get_xlabel().split())


def test_groups_have_clopper_and_pearsons_intervals():
    ax = draw(plots.accuracy_by_group, [1] * 7 + [0] * 3 + [1] * 4, ["a"] * 10 + ["b"] * 4)
    assert line_with(ax, "o")[:, 0].tolist() == [0.7, 1]
    ends = [each[:, 0] for each in ax.collections[0].get_segments()]
    assert np.allclose(ends, [binomtest(*each).proportion_ci() for each in [(7, 10), (4, 4)]])


@pytest.mark.parametrize("kind", [np.asarray, lambda t: pd.to_datetime(t, unit="D", utc=True)])
def test_drift_is_in_order_of_time_and_keeps_a_moment_whole(kind):
    ax = draw(plots.drift, kind([9, 1, 9, 1, 5, 5]), {"right": [0, 1, 0, 1, 1, 0]})
    assert ax.lines[0].get_ydata().tolist() == [1, 0.5, 0]


def test_a_million_rows_are_sampled_with_the_rare_class_and_the_marked():
    many, labels = np.random.default_rng(0).normal(size=(10**6, 2)), np.zeros(10**6, int)
    labels[:3] = 1
    ax = draw(plots.sample_map, many, labels, marked=[123_456])
    assert sum(len(line.get_xdata()) for line in ax.lines) < 2000
    assert sum(len(line.get_xdata()) for line in ax.lines if line.get_marker() == "s") == 3
    assert (ax.lines[-1].get_xydata() == many[123_456]).all()
    assert "of the 1,000,000 samples" in ax.get_xlabel()


def test_the_map_does_not_part_labels_that_were_dealt_at_random():
    ax = draw(plots.sample_map, np.random.default_rng(0).normal(size=(60, 50)), np.arange(60) % 2)
    points = np.vstack([line.get_xydata() for line in ax.lines])
    assert silhouette_score(points, np.arange(60) // 30) < 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("plot", [plots.sample_map, plots.traces, plots.radar])
def test_gaps_text_constants_and_recordings_of_any_length_are_drawn(plot):
    table = pd.DataFrame(X).assign(same=1.0, empty=np.nan, wild=1e300, word=y, flag=places > 0)
    table.iloc[::7, 0], table.iloc[3, 1] = np.nan, np.inf
    labels = np.where(np.arange(90) % 9, y.astype(object), None)
    recordings = [np.c_[X, X[:, 0]][row : row + 1 + row % 9] for row in range(90)]
    for samples in table, recordings:
        assert {"air", "gas", "smoke"} <= set(keys(draw(plot, samples, labels)))
        draw(plot, samples[:1])


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=300), st.integers(4, 40))
def test_a_thinned_curve_keeps_its_ends_and_its_peaks(values, most):
    kept = thinned(values := np.array(values), most)
    assert len(kept) <= most + 2
    assert (kept[0], kept[-1]) == (0, len(values) - 1)
    assert (values[kept].min(), values[kept].max()) == (values.min(), values.max())


def test_regions_meet_halfway_between_two_neighbours():
    two = [[0, 0], [4, 2]]
    ax = draw(plots.decision_regions, KNN(1).fit(two, [0, 1]), two, [0, 1])
    first, before, after, second = shade_at(ax, [[0, 0], [2.2, 0.5], [2.3, 0.5], [4, 2]])
    assert first == before != after == second


@pytest.mark.parametrize("limits", [(-3, 3), [(-9, 1), (2, 4)]])
@pytest.mark.parametrize("name", ["decision_regions", "discriminant_lines", "discriminant_planes"])
def test_the_given_limits_are_drawn(name, limits):
    three = [[0, 0], [1, 1], [-1, 1]]
    ax = getattr(plots, name)(
        Perceptron().fit(three, [1, 2, 3]),
        three,
        limits=limits,
        ax=plots.blank_axes(projection="3d" if "planes" in name else None),
    )
    assert np.allclose([ax.get_xlim(), ax.get_ylim()], limits)


@pytest.mark.parametrize("limits", [3, (3, -3), (0, np.inf), "wide", [(0, 1)] * 3, [(0, 1), 2]])
def test_limits_that_are_no_ranges_are_refused(limits):
    with pytest.raises(InputError, match="limits must"):
        draw(plots.decision_regions, KNN(1).fit(X, y), X, limits=limits)


def test_classes_beyond_the_limits_are_not_named_within_them():
    row, names = np.c_[np.arange(20), np.zeros(20)], list("abcdefghijklmnopqrst")
    ax = draw(plots.decision_regions, KNN(1).fit(row, names), row, names, limits=(-0.5, 2.5))
    assert [text.get_text() for text in ax.texts] == ["a", "b", "c"]


def test_a_recognizer_has_uncertain_and_unknown_regions(model):
    ax = draw(plots.decision_regions, model, X, y)
    assert list(keys(ax)) == ["air", "gas", "smoke", "uncertain", "unknown"]
    assert shade_at(ax, [[9, 8]]) == [(204, 204, 204)]


@pytest.mark.parametrize("clusterer", [CMeans(3, random_state=1), DBSCAN(1.0)], ids=repr)
def test_a_cluster_takes_the_colour_of_its_class(clusterer):
    middles = [[0, 0], [5, 1], [2, 5]]
    tight = np.array(middles)[places] + 0.2 * (X - np.array(middles)[places])
    of_classes = draw(plots.decision_regions, KNN(1).fit(tight, y), tight, y)
    of_clusters = draw(plots.decision_regions, clusterer.fit(tight), tight, y)
    assert shade_at(of_clusters, middles) == shade_at(of_classes, middles)


@pytest.mark.parametrize(
    "machine", [SVM(), TunedSVM(Cs=[1], gammas=[1]), make_pipeline(StandardScaler(), SVC())]
)
def test_support_vectors_are_ringed_in_the_units_of_the_data(machine):
    ax = draw(plots.decision_regions, machine.fit(X, y == "air"), X, y == "air")
    rings = ax.lines[-1].get_xydata()
    assert abs(rings[:, None] - X).max(axis=2).min(axis=1).max() < 1e-4
    assert {f"{len(rings)} support vectors", "margin"} <= set(keys(ax))


def test_discriminant_lines_are_where_the_functions_are_zero():
    linear = Perceptron(multi_class="ovo", max_iter=20).fit(X, y)
    ax = draw(plots.discriminant_lines, linear, X, y)
    for at, (line, arrow) in enumerate(zip(ax.lines[-3:], ax.texts, strict=True)):
        assert np.allclose(linear.discriminants(line.get_xydata())[:, at], 0, atol=1e-8)
        assert linear.discriminants([arrow.xy])[0, at] > 0


@pytest.mark.parametrize(
    "method", [FisherDiscriminant, HoKashyap, LeastSquares, Logistic, Perceptron, SingleLayer]
)
def test_the_line_of_two_classes_is_where_the_answer_changes(method):
    apart = X + 3 * (y == "gas")[:, None] * [1, 0]
    linear = method().fit(apart, y == "gas")
    arrow = draw(plots.discriminant_lines, linear, apart).texts[0]
    start, nudge = np.array(arrow.xyann), 0.01 * np.subtract(arrow.xy, arrow.xyann)
    assert linear.predict([start - nudge, start + nudge]).tolist() == [False, True]


def test_the_pieces_of_a_class_are_not_drawn_as_classes():
    with pytest.raises(InputError, match="6 functions for 3 classes"):
        draw(plots.discriminant_lines, PiecewiseLinear(2).fit(X, y), X, y)


def test_the_arrows_of_a_linear_svm_point_to_the_class_named_first():
    machine = SVM(kernel="linear").fit(X, y)
    ax = draw(plots.discriminant_lines, machine, X, y)
    arrow = ax.texts[0]
    assert list(keys(ax))[3] == "gas | air"
    assert np.subtract(arrow.xy, arrow.xyann) @ [5, 1] > 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "method",
    [
        *(Perceptron(multi_class=each) for each in ("argmax", "ovr", "ovo")),
        *(HoKashyap(), SingleLayer(), BPClassifier(), CMeans(3), FuzzyCMeans(3), ISODATA(3)),
        *(GaussianCMeans(3), SOM((3, 3)), CompetitiveLayer(3)),
        *(GaussianMixture(3, covariance_type=c) for c in ("full", "tied", "diag", "spherical")),
    ],
    ids=repr,
)
def test_the_last_step_answers_as_the_model_does_and_leaves_it_alone(method, n_classes):
    middles = np.array([[0, 0], [5, 1], [2, 5]])[places]
    tight = 10 + middles + 0.3 * (X - middles)
    labels = places.clip(max=n_classes - 1)
    method.set_params(trace=True, **{"random_state": 0} if hasattr(method, "random_state") else {})
    answers = method.fit(tight, labels).predict(tight)
    assert np.mean(at_step(method, -1).predict(tight) == answers) > 0.9
    if n_classes == 3:
        draw(plots.decision_regions, method, tight, step=0)
    assert (method.predict(tight) == answers).all()


def test_steps_need_a_trace_and_must_exist():
    with pytest.raises(InputError, match="trace=True"):
        draw(plots.decision_regions, CMeans(2).fit(X), X, step=0)
    with pytest.raises(InputError, match="Take a method that iterates"):
        draw(plots.training_curve, LeastSquares(trace=True).fit(X, y))
    with pytest.raises(InputError, match="step must be a whole number from 0 to"):
        draw(plots.training_curve, CMeans(2, trace=True).fit(X), step=999)


def test_models_that_do_not_fit_are_refused_by_name():
    with pytest.raises(InputError, match="not LinearRegression"):
        draw(plots.decision_regions, LinearRegression().fit(X, places), X)
    with pytest.raises(InputError, match="takes 2 features, but X has 1"):
        draw(plots.decision_regions, GaussianBayes().fit(X, y), X[:, :1])
    with pytest.raises(InputError, match='projection="3d"'):
        draw(plots.discriminant_planes, HoKashyap().fit(X, y), X)
    with pytest.raises(InputError, match="not in the language"):
        draw(plots.parse_tree, Grammar("S -> a").parse("b"))


def test_a_normal_density_has_its_curve_and_its_ellipses():
    normal = Gaussian().fit(line := X[:, :1])
    x, heights = draw(plots.density, normal, line).lines[-1].get_xydata().T
    assert np.allclose(heights, norm(line.mean(), line.std()).pdf(x), rtol=0.05)
    round_ = np.random.default_rng(0).normal(size=(1000, 2))
    outer = draw(plots.density, Gaussian().fit(round_), round_).collections[-1].get_paths()[0]
    assert np.hypot(*outer.vertices.T).mean() == pytest.approx(np.sqrt(-2 * np.log(0.05)), 0.04)


def test_the_learning_curve_keeps_copies_on_one_side():
    random = np.random.default_rng(0)
    rows = random.permutation(np.arange(100).repeat(4))
    noise, labels = random.normal(size=(100, 3))[rows], random.integers(2, size=100)[rows]
    held_out, training = draw(plots.learning_curve, KNN(1), noise, labels).lines
    assert held_out.get_ydata().max() < 0.7
    assert training.get_ydata().min() == 1


def test_the_lattice_joins_direct_neighbours():
    for topology, links in ("rectangular", 17), ("hexagonal", 23):
        ax = draw(plots.som_lattice, SOM((3, 4), topology=topology).fit(X))
        assert np.isnan(ax.lines[0].get_xdata()).sum() == links


def test_energy_falls_to_that_of_the_stored_pattern():
    pattern = np.resize([1, 1, -1], 12)
    ax = draw(plots.energy, Hopfield().fit([pattern]), np.r_[-pattern[:2], pattern[2:]])
    assert (np.diff(ax.lines[0].get_ydata()) < 0).all()
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(-11 / 2)


def test_memberships_of_a_reading_are_those_of_the_written_sets():
    rows = [["warm", "T", 19, 25, 4], ["cold", "T", None, 15, 4]]
    sets = pd.DataFrame(rows, columns=["class", "feature", "from", "to", "width"])
    fuzzy = FuzzyClassifier(sets, membership="parabolic").fit()
    assert {"warm: 0.44", "cold: 0.94"} <= set(keys(draw(plots.memberships, fuzzy, "T", value=16)))


def test_a_parse_trees_leaves_spell_the_string_and_a_deep_one_is_cut():
    grammar = Grammar("S -> a S b | c")
    texts = sorted(draw(plots.parse_tree, grammar.parse("aacbb")).texts, key=lambda t: t._x)
    assert "".join(text.get_text() for text in texts).replace("S", "") == "aacbb"
    deep = draw(plots.parse_tree, grammar.parse("a" * 300 + "c" + "b" * 300))
    assert len(deep.texts) < 100
    assert "cut" in deep.get_xlabel()


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.patrec")), ids=lambda path: path.stem)
def test_a_saved_model_is_drawn_or_refused_in_words(path, monkeypatch):
    monkeypatch.setattr("patrec.report.plots.regions._COARSE", 16)
    saved, ax = patrec.load(path), Figure().subplots()
    samples = np.random.default_rng(0).random((9, getattr(saved, "n_features_in_", 2)))
    alone = "calibration candidates cj_curve cluster_sizes confusion dendrogram error_reject"
    alone += " memberships patterns roc som_lattice training_curve u_matrix"
    calls = [(name, ()) for name in alone.split()]
    calls += [(name, (samples,)) for name in ("decision_regions", "density", "discriminant_lines")]
    for name, more in calls:
        try:
            getattr(plots, name)(saved, *more, ax=ax).set_yscale("linear")
        except InputError as error:
            assert str(error).endswith(".")  # noqa: PT017


def test_a_spectrum_is_drawn_against_its_wavelengths_and_spread_over_the_radar():
    y, wavelengths = np.arange(40) % 2, np.arange(850, 1090, 2)
    X = np.random.default_rng(0).normal(size=(40, 120)) + 5 * np.outer(y, wavelengths < 880)
    X = pd.DataFrame(X, columns=wavelengths.astype(str))
    ax = plots.traces(X, y, ax=Figure().subplots())
    assert ax.lines[0].get_xdata().tolist() == wavelengths.tolist()
    spokes = [int(each.get_text()) for each in plots.radar(X, y, ax=Figure().subplots()).texts[:12]]
    assert [(each - 850) // 20 for each in spokes] == [*range(12)]
