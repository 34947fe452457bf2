"""What must hold for every estimator. A new one is found and tested without being listed here."""

import multiprocessing
import pickle
import pkgutil
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier, is_clusterer, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import patrec
from patrec.classify import (
    KNN,
    SVM,
    BiomimeticCover,
    FuzzyClassifier,
    GaussianBayes,
    LeastSquares,
    LocalHull,
    Perceptron,
    PolynomialDiscriminant,
    PotentialFunction,
    SharedKernelClassifier,
    SubspaceClassifier,
    TemplateMatcher,
    TunedSVM,
)
from patrec.cluster import (
    CMeans,
    FuzzyCMeans,
    GaussianCMeans,
    Hierarchical,
    MaxMinClustering,
    ThresholdClustering,
)
from patrec.density import Gaussian, GaussianMixture, KNNDensity, Parzen
from patrec.features import FeatureSelector, PatternMap, Quantifier
from patrec.neural import SOM, HammingNetwork, Hopfield, patterns
from patrec.recognizer.methods import METHODS, Task
from patrec.signals import (
    Aligner,
    AmbientCompensator,
    Recordings,
    Resampler,
    ResponseFeatures,
    SensorResponse,
)
from patrec.stats.alignment import BatchAlignment
from patrec.stats.measures import MEASURES
from patrec.store.names import ESTIMATORS
from patrec.symbolic import Discretiser, GraphKNN, RoughClassifier, StringKNN, StringSVM
from patrec.symbolic.syntactic.graphs import GraphClassifier
from patrec.symbolic.syntactic.strings import StringClassifier


def exported_estimators():
    found = set()
    for module in pkgutil.walk_packages(patrec.__path__, "patrec."):
        if module.ispkg:
            package = import_module(module.name)
            found |= {
                value
                for name in getattr(package, "__all__", ())
                if isinstance(value := getattr(package, name), type)
                and issubclass(value, BaseEstimator)
            }
    return sorted(found, key=lambda kind: kind.__name__)


KINDS = exported_estimators()
EVERY = [kind() for kind in KINDS]
# Transformers of recordings have a suite of their own for awkward input, in tests/signals.
OF_RECORDINGS = [each for each in EVERY if get_tags(each).input_tags.three_d_array]
# So have the networks that take only patterns of ±1 or 0/1, in tests/neural.
OF_PATTERNS = [each for each in EVERY if isinstance(each, patterns.PatternInput)]
# And the classifiers of strings and of graphs, in tests/symbolic.
OF_STRINGS = [each for each in EVERY if isinstance(each, StringClassifier)]
OF_SYMBOLS = OF_STRINGS + [each for each in EVERY if isinstance(each, GraphClassifier)]
DEFAULTS = [each for each in EVERY if each not in OF_RECORDINGS + OF_PATTERNS + OF_SYMBOLS]
# Settings that take another path through the code.
VARIANTS = [
    *DEFAULTS,
    *(SVM(kernel=kernel) for kernel in ("linear", "poly", "sigmoid")),
    *(GaussianBayes(covariance) for covariance in ("shared", "diagonal")),
    *(KNN(metric=metric, p=3, weights="distance") for metric in MEASURES),
    LocalHull(whiten=False),
    BiomimeticCover("ring", triangles=True, image_shape=(2, 2), standardise=True),
    PatternMap("pca", standardise=False),
    FeatureSelector(search="joint", criterion="entropy", trace=True),
    CMeans(init="sum", algorithm="transfer", trace=True),
    GaussianCMeans(covariance="diagonal"),
    *(Gaussian("bayes"), KNNDensity(3, standardise=True), Parzen(0.5)),
    *(GaussianMixture(covariance_type=kind, trace=True) for kind in ("tied", "spherical")),
    SharedKernelClassifier(2, sharing="average", covariance_type="diag", trace=True),
    SOM((3, 5), topology="hexagonal", solver="batch", n_steps=10, trace=True),
    *(Hierarchical(linkage=linkage) for linkage in ("single", "complete", "median")),
    Hierarchical(linkage="average", metric="cosine", trace=True),
    MaxMinClustering(metric="mahalanobis", trace=True),
    ThresholdClustering(metric="tanimoto", trace=True),
    FuzzyCMeans(m=1.3, trace=True),
    FuzzyClassifier(membership="parabolic", combine="product"),
    FuzzyClassifier(closeness="hamming", combine="mean"),
    KNN(edit=True, condense=True),
    *(Perceptron("ovo", shuffle=False, max_iter=20, trace=True), LeastSquares("widrow-hoff")),
    *(PolynomialDiscriminant(3, max_products=8), PotentialFunction("inverse")),
    *(SubspaceClassifier(2), TemplateMatcher("correlation", templates="means")),
    *(Discretiser("width"), RoughClassifier(0, attributes="reduct")),
    *(BatchAlignment(method) for method in ("ranks", "coral")),
    *(Quantifier(method) for method in ("linear", "pls", "bp")),
]
RECORDING_VARIANTS = [
    *OF_RECORDINGS,
    Aligner("correlation"),
    AmbientCompensator([3]),
    Resampler(rate=0.5),
    ResponseFeatures((4, 12)),
    SensorResponse("log", baseline=slice(1, 4)),
]
PATTERN_VARIANTS = [
    *OF_PATTERNS,
    HammingNetwork("majority"),
    Hopfield("projection", continuous=True),
]
SYMBOL_VARIANTS = [
    *OF_SYMBOLS,
    GraphKNN(1, n_candidates=None, edge_label=None),
    StringKNN(metric="osa", relative=True),
    StringSVM(kernel="edit"),
]
OUTPUTS = (
    *("predict", "predict_interval", "predict_proba", "decision_function", "class_scores"),
    *("transform", "decide", "score_samples"),
)


def is_density(estimator):
    return get_tags(estimator).estimator_type == "density_estimator"


def for_each(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: "".join(repr(e).split()))


def blobs(per_class=20, n_features=4, seed=0):
    """Three classes whose means are 8.5 deviations apart, in values that float32 holds exactly."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.repeat([0, 1, 2], per_class))
    X = random.normal(size=(len(y), n_features)) + 6 * np.eye(3, n_features)[y]
    return np.round(X * 1024) / 1024, y


X, Y = blobs()
NEW, NEW_Y = blobs(seed=1)
BETWEEN = (NEW + NEW[::-1]) / 2  # where small differences between two models show


def spelt(rows):
    """A letter for each value."""
    places = np.digitize(rows, [0, 2, 4, 6])
    return ["".join(letters) for letters in np.array([*"abcde"])[places]]


def chain_of(string):
    graph = nx.path_graph(len(string), nx.DiGraph)  # or it would equal its mirror image
    nx.set_node_attributes(graph, dict(enumerate(string)), "label")
    return graph


def given_to(estimator, rows):
    """For a transformer of recordings, each row gives the heights of a pulse."""
    if isinstance(estimator, StringClassifier):
        return spelt(rows)
    if isinstance(estimator, GraphClassifier):
        return [*map(chain_of, spelt(rows))]
    if isinstance(estimator, patterns.PatternInput):
        return 1 * (rows > 3)
    if not get_tags(estimator).input_tags.three_d_array:
        return rows
    pulse = np.interp(np.arange(20), [4, 7, 12, 19], [0, 1, 1, 0.1])
    recordings = 20 + pulse[:, None] * np.asarray(rows)[:, None]
    if isinstance(rows, pd.DataFrame):
        return [pd.DataFrame(each, columns=rows.columns) for each in recordings]
    return recordings


def seeded(estimator, **settings):
    """A clone with those of the settings that it has, whose fit can be repeated."""
    known = estimator.get_params()
    if known.get("random_state") is None:
        settings["random_state"] = 0
    return clone(estimator).set_params(**{name: settings[name] for name in settings.keys() & known})


def fit(estimator, rows, y):
    return estimator.fit(given_to(estimator, rows), y)


@cache
def fitted(estimator):
    return fit(seeded(estimator), X, Y)


def outputs(model, rows):
    def plain(result):
        if isinstance(result, Recordings):
            return result.values
        return np.column_stack(result) if isinstance(result, tuple) else result

    rows = given_to(model, rows)
    return {name: plain(getattr(model, name)(rows)) for name in OUTPUTS if hasattr(model, name)}


def assert_same(actual, expected):
    assert list(actual) == list(expected) != []
    for name, values in expected.items():
        if isinstance(values, pd.DataFrame):
            pd.testing.assert_frame_equal(actual[name], values, check_exact=True)
        else:
            assert_array_equal(actual[name], values, err_msg=name, strict=True)


def assert_finite(results):
    for name, values in results.items():
        numbers = pd.DataFrame(values).select_dtypes("number").to_numpy()
        assert np.isfinite(numbers).all(), name


def accuracy(estimator, training, y, test, test_y):
    """A regressor learns each class's mark, and a transformer is judged by the nearest neighbour.

    A cluster stands for its commonest class. A density is fitted to each class.
    """
    model = seeded(estimator, n_clusters=3)
    model.fit(training, np.eye(3)[y] if is_regressor(estimator) else y)
    assert_finite(outputs(model, test))
    if is_clusterer(model):
        commonest = pd.crosstab(model.labels_, y).idxmax(axis=1)
        assert len(commonest) <= len(y) // 2
        return np.mean(commonest.reindex(model.predict(test)).to_numpy() == test_y)
    if is_density(model):
        scores = [clone(model).fit(training[y == each]).score_samples(test) for each in range(3)]
        return np.mean(np.argmax(scores, axis=0) == test_y)
    if is_classifier(model):
        return model.score(test, test_y)
    if is_regressor(model):
        return np.mean(model.predict(test).argmax(axis=1) == test_y)
    return KNN(1).fit(model.transform(training), y).score(model.transform(test), test_y)


def test_the_search_finds_estimators_of_every_package():
    names = {"Denoiser", "KNN", "LocalWhitening", "Quantifier", "Recognizer"}
    assert names <= {kind.__name__ for kind in KINDS}


@pytest.mark.parametrize("kind", KINDS)
def test_the_model_file_knows_every_estimator(kind):
    assert ESTIMATORS.get(kind.__name__) is kind


def test_every_classifier_is_in_the_method_table():
    task = Task(X, Y, 3, seed=0, n_jobs=1)
    reachable = {type(method.build(method.settings[0], task)) for method in METHODS.values()}
    assert isinstance(METHODS["svm"].build(METHODS["svm"].settings[0], task), SVM)
    classifiers = {
        type(each) for each in DEFAULTS + OF_PATTERNS + OF_STRINGS if is_classifier(each)
    }
    assert classifiers - {patrec.Recognizer} <= reachable | {TunedSVM}


def known_differences(estimator):
    reason = "Holds only to the solver's tolerance, as for SVC. The SVM's own tests check that."
    return (
        {"check_sample_weight_equivalence_on_dense_data": reason} if type(estimator) is SVM else {}
    )


@parametrize_with_checks(DEFAULTS, expected_failed_checks=known_differences)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def differences_of_patterns(estimator):
    if isinstance(estimator, Hopfield):
        return {"check_estimators_nan_inf": "It stores no gaps, but is there to fill them."}
    return {"check_classifiers_train": "The signs of two features do not tell its classes apart."}


@parametrize_with_checks(OF_PATTERNS, expected_failed_checks=differences_of_patterns)
def test_scikit_learn_conventions_on_patterns(estimator, check, monkeypatch):
    """The checks bring real numbers. With the refusal of those lifted, their signs are the bits."""
    monkeypatch.setattr(patterns, "off_value", lambda _: -1)
    check(estimator)


@for_each(SYMBOL_VARIANTS)
def test_scikit_learn_conventions_on_symbols(estimator):
    """Its own checks bring only numbers."""
    model, given = seeded(estimator), given_to(estimator, X)
    settings = model.get_params()
    with pytest.raises(NotFittedError):
        model.predict(given)
    assert model.fit(given, Y) is model
    assert model.get_params() == settings
    assert model.classes_.tolist() == [0, 1, 2]
    assert cross_val_score(model, given, Y, cv=2).mean() > 0.7
    with pytest.raises(patrec.InputError):
        model.predict(X)
    with pytest.raises(patrec.InputError, match="labels"):
        model.fit(given, Y[1:])


# Keeping a model


@for_each(VARIANTS + RECORDING_VARIANTS + PATTERN_VARIANTS + SYMBOL_VARIANTS)
def test_a_saved_model_answers_identically(estimator, tmp_path):
    patrec.save(fitted(estimator), tmp_path / "model.patrec")
    loaded = patrec.load(tmp_path / "model.patrec")
    assert loaded.get_params() == fitted(estimator).get_params()
    assert_same(outputs(loaded, BETWEEN), outputs(fitted(estimator), BETWEEN))


@for_each(EVERY)
def test_a_saved_model_keeps_column_names_and_text_labels(estimator, tmp_path):
    names = ["a", "b", "温度", "d"]
    table, labels = pd.DataFrame(X, columns=names), np.array(["NA", "是", "01"])[Y]
    if takes_classes := isinstance(estimator, Quantifier):
        model = clone(estimator).fit(table, X[:, 0], labels)
    elif is_regressor(estimator):
        model = clone(estimator).fit(table, X[:, 0])
    else:
        model = fit(clone(estimator), table, labels)
    patrec.save(model, tmp_path / "model.patrec")
    loaded, rows = patrec.load(tmp_path / "model.patrec"), pd.DataFrame(BETWEEN, columns=names)
    assert estimator in OF_SYMBOLS or loaded.feature_names_in_.tolist() == names
    assert_same(outputs(loaded, rows), outputs(model, rows))
    if takes_classes:
        assert_array_equal(loaded.predict(rows, labels), model.predict(rows, labels))


@for_each(VARIANTS + RECORDING_VARIANTS + PATTERN_VARIANTS + SYMBOL_VARIANTS)
def test_a_pickled_model_answers_identically(estimator):
    expected = outputs(fitted(estimator), BETWEEN)  # first, so that anything cached is pickled too
    assert_same(outputs(pickle.loads(pickle.dumps(fitted(estimator))), BETWEEN), expected)


# Awkward numbers


@for_each(DEFAULTS)
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda X: np.c_[X, np.full(len(X), 0.1)], id="constant column"),
        pytest.param(lambda X: np.c_[X, X[:, 0]], id="duplicated column"),
        pytest.param(lambda X: X * 1e-6, id="small units"),
        pytest.param(lambda X: X * 1e6, id="large units"),
    ],
)
def test_distant_classes_stay_apart(estimator, change):
    assert accuracy(estimator, change(X), Y, change(NEW), NEW_Y) > 0.95


@for_each([*DEFAULTS, GaussianBayes("shared"), GaussianBayes("diagonal")])
def test_fewer_rows_than_features_are_enough(estimator):
    (training, y), (test, test_y) = blobs(5, 20), blobs(20, 20, seed=1)
    signal = np.random.default_rng(0).normal(size=(3, 20)) * 3
    assert accuracy(estimator, training + signal[y], y, test + signal[test_y], test_y) > 0.95


@for_each([each for each in DEFAULTS if is_classifier(each)])
@pytest.mark.parametrize("count", [1, 2])
def test_a_class_of_one_or_two_rows_is_kept(estimator, count):
    model = clone(estimator).fit(np.r_[X, NEW[:count] - 20], np.r_[Y, [3] * count])
    assert model.classes_.tolist() == [0, 1, 2, 3]
    assert_finite(outputs(model, NEW))
    assert model.score(NEW, NEW_Y) > 0.95


@for_each([each for each in VARIANTS if not isinstance(each, patrec.Recognizer)])
def test_identical_rows_give_finite_answers(estimator):
    """`Recognizer` drops constant columns, and so refuses such data."""
    model = seeded(estimator, n_clusters=1).fit(np.ones_like(X), Y)
    assert_finite(outputs(model, np.r_[np.ones((1, 4)), NEW]))


@for_each([*DEFAULTS, SVM(kernel="linear"), GaussianBayes("shared"), KNN(metric="mahalanobis")])
def test_an_offset_of_1e8_changes_nothing(estimator):
    expected = outputs(fitted(estimator), BETWEEN)
    shifted = outputs(seeded(estimator).fit(X + 1e8, Y), BETWEEN + 1e8)
    if hasattr(estimator, "get_support"):  # it hands on the columns as they are
        shifted["transform"] -= 1e8
    for name in expected.keys() - {"decide"}:  # float64 keeps a mean near 1e8 to within 1e-8
        assert_allclose(shifted[name], expected[name], rtol=1e-4, atol=1e-4, err_msg=name)


@for_each(VARIANTS)
@pytest.mark.parametrize("distance", [1e10, 1e40, 1e160, 1e300])
def test_far_rows_do_not_overflow_or_disturb_the_others(estimator, distance):
    far = distance * np.array([[1, 1, 1, 1], [1, -1, 1, -1], [0, 0, 0, -1.0]])
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        results = outputs(fitted(estimator), np.r_[far, NEW])
    assert_finite(results)
    for name, alone in outputs(fitted(estimator), NEW).items():
        if name != "decide":
            assert_allclose(results[name][len(far) :], alone, atol=1e-9, err_msg=name)


@for_each([each for each in VARIANTS if hasattr(each, "predict_proba")])
def test_predict_takes_the_largest_probability_even_in_near_ties(estimator):
    random = np.random.default_rng(0)
    lattice, y = random.integers(8, size=(150, 4)).astype(float), random.integers(3, size=150)
    model, rows = clone(estimator).fit(lattice, y), np.indices((8,) * 4).reshape(4, -1).T
    probabilities = model.predict_proba(rows)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.predict(rows), probabilities.argmax(axis=1))


# Kinds of array


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@for_each(DEFAULTS)
@pytest.mark.parametrize(
    "convert",
    [
        pytest.param(lambda X: X.astype(np.float32), id="float32"),
        pytest.param(lambda X: X.astype(">f8"), id="big-endian"),
        pytest.param(np.asfortranarray, id="Fortran"),
        pytest.param(lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2], id="strided"),
        read_only,
    ],
)
def test_the_kind_of_array_changes_nothing(estimator, convert):
    model = seeded(estimator).fit(convert(X), read_only(Y))
    assert_same(outputs(model, convert(BETWEEN)), outputs(fitted(estimator), BETWEEN))


@for_each(VARIANTS)
def test_inputs_are_neither_changed_nor_kept(estimator):
    training, y, rows = X.copy(), Y.copy(), BETWEEN.copy()
    model = clone(estimator).fit(training, y)
    before = outputs(model, rows)
    for given, original in (training, X), (y, Y), (rows, BETWEEN):
        assert_array_equal(given, original)
    training[:], y[:] = 0, 0
    assert_same(outputs(model, rows), before)


@for_each([each for each in DEFAULTS if is_classifier(each)])
def test_asking_transformers_for_data_frames_changes_no_classifier(estimator):
    with config_context(transform_output="pandas"):
        results = outputs(seeded(estimator).fit(X, Y), BETWEEN)
    assert_same(results, outputs(fitted(estimator), BETWEEN))


# Threads and processes


@for_each([each for each in DEFAULTS + OF_STRINGS if "n_jobs" in each.get_params()])
def test_the_number_of_threads_changes_nothing(estimator):
    (training, y), (rows, _) = blobs(120, 10), blobs(1500, 10, seed=1)
    y[::5] = y[::5][::-1].copy()  # wrong labels, so that there is something to optimise
    one, many = (fit(seeded(estimator, n_jobs=n), training, y) for n in (1, 5))
    assert_same(outputs(many, rows), outputs(one, rows))


@for_each(EVERY)
def test_callers_in_several_threads_get_the_same_answers(estimator):
    shared = fit(seeded(estimator), X, Y)  # not used yet, so its caches are filled in the race

    def call(caller):
        return outputs(fit(seeded(estimator), X, Y) if caller % 2 else shared, BETWEEN)

    with ThreadPoolExecutor(6) as callers:
        for results in callers.map(call, range(6)):
            assert_same(results, outputs(fitted(estimator), BETWEEN))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@for_each(EVERY)
def test_a_forked_child_gets_the_same_answers(estimator):
    threaded = seeded(estimator, n_jobs=3)
    expected = outputs(fit(threaded, X, Y), BETWEEN)  # the parent's pool is running by now
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(outputs(fit(threaded, X, Y), BETWEEN)))
    child.start()
    try:
        assert_same(answers.get(timeout=300), expected)
    finally:
        child.kill()
        child.join()
