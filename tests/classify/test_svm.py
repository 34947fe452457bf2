"""`SVM` against LIBSVM, through scikit-learn's `SVC`."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from patrec import InputError
from patrec.classify import SVM

KERNELS = [
    {"kernel": "linear"},
    {"kernel": "poly", "gamma": 0.05},
    {"kernel": "poly", "gamma": 0.05, "degree": 2, "coef0": 1},
    {"kernel": "rbf", "gamma": 0.05, "C": 10},
    {"kernel": "rbf", "gamma": 2.0},
    # Not convex: the same local optimum is reached only while all rows fit one working set.
    {"kernel": "sigmoid", "gamma": 0.01, "coef0": -0.5},
]
each_kernel = pytest.mark.parametrize("settings", KERNELS, ids=lambda s: str([*s.values()]))
TIGHT = 1e-5  # below this, float32 kernel values can keep either solver from ever stopping


def halves(X, y):
    return X[::2], y[::2], X[1::2]


def overlapping(n_classes):
    shares = [0.6 / n_classes] * (n_classes - 1)
    X, y = make_classification(
        600, 8, n_informative=5, n_classes=n_classes, weights=shares, flip_y=0.05, random_state=0
    )
    return halves(scale(X), y)


def dual_objective(peer):
    vectors, beta = peer.support_vectors_, peer.dual_coef_[0]
    given = {name: getattr(peer, name) for name in ("gamma", "degree", "coef0")}
    table = pairwise_kernels(vectors, metric=peer.kernel, filter_params=True, **given)
    return np.abs(beta).sum() - beta @ table @ beta / 2


def assert_alike(ours, peer, rows):
    assert_allclose(ours.decision_function(rows), peer.decision_function(rows), atol=1e-3)
    assert_array_equal(ours.predict(rows), peer.predict(rows))


@each_kernel
def test_the_default_tolerance_reaches_the_dual_objective(settings):
    X, y = load_breast_cancer(return_X_y=True)
    peer = SVC(**settings, tol=TIGHT).fit(scale(X), y)
    assert_allclose(SVM(**settings).fit(scale(X), y).dual_objective_, dual_objective(peer), 1e-5)


def test_a_problem_of_many_working_sets_reaches_the_dual_objective():
    X, y = make_classification(3000, 10, flip_y=0.2, random_state=0)
    peer = SVC(C=10, gamma=0.2).fit(X, y)
    assert_allclose(SVM(10, gamma=0.2).fit(X, y).dual_objective_, dual_objective(peer), 1e-5)


@each_kernel
@pytest.mark.parametrize(("n_classes", "shape"), [(2, "ovr"), (4, "ovo"), (4, "ovr")])
def test_values_and_predictions_are_libsvms(settings, n_classes, shape):
    X, y, rows = overlapping(n_classes)
    settings = settings | {"tol": TIGHT, "decision_function_shape": shape}
    assert_alike(SVM(**settings).fit(X, y), SVC(**settings).fit(X, y), rows)


@each_kernel
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3, 2: 0.2}], ids=str)
def test_class_and_sample_weights_scale_c_as_in_libsvm(settings, class_weight):
    X, y, rows = overlapping(3)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    settings = settings | {"tol": TIGHT, "class_weight": class_weight}
    settings["decision_function_shape"] = "ovo"
    assert_alike(SVM(**settings).fit(X, y, weights), SVC(**settings).fit(X, y, weights), rows)


@each_kernel
def test_a_whole_weight_counts_as_that_many_copies(settings):
    X, y, rows = overlapping(3)
    counts = np.random.default_rng(0).integers(4, size=len(y))
    settings = settings | {"tol": TIGHT, "decision_function_shape": "ovo"}
    copied = SVM(**settings).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_alike(SVM(**settings).fit(X, y, counts), copied, rows)


def test_a_class_without_weight_is_never_predicted():
    X, y, rows = overlapping(3)
    ours = SVM(gamma=0.1, tol=TIGHT).fit(X, y, y != 1)
    peer = SVC(gamma=0.1, tol=TIGHT).fit(X[y != 1], y[y != 1])
    assert_array_equal(ours.predict(rows), peer.predict(rows))


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_named_gammas_mean_what_they_do_in_scikit_learn(gamma):
    X, y, rows = overlapping(2)
    ours, peer = (kind(gamma=gamma, tol=TIGHT).fit(3 * X + 1, y) for kind in (SVM, SVC))
    assert_alike(ours, peer, 3 * rows + 1)


def test_ten_classes_vote_as_in_libsvm():
    X, y, rows = halves(*load_digits(return_X_y=True))
    names = np.array(list("jihgfedcba"))[y]
    ours, peer = (kind(tol=TIGHT).fit(X, names) for kind in (SVM, SVC))
    assert_array_equal(ours.predict(rows), peer.predict(rows))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_fitted_attributes_are_laid_out_as_in_scikit_learn(kernel, n_classes):
    X, y = load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(np.flatnonzero(y < n_classes))
    ours, peer = (
        k(kernel=kernel, tol=TIGHT).fit(scale(X)[order] + 1, y[order]) for k in (SVM, SVC)
    )
    for name in "support_", "support_vectors_", "n_support_":
        assert_array_equal(getattr(ours, name), getattr(peer, name))
    assert hasattr(ours, "coef_") == (kernel == "linear")
    for name in "dual_coef_", "intercept_", *["coef_"] * (kernel == "linear"):
        assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-3, err_msg=name)


@pytest.mark.parametrize(
    ("settings", "unit"),
    [({"kernel": "linear"}, 100), ({"kernel": "poly", "gamma": "auto"}, 1)],
    ids=["linear", "poly"],
)
def test_unscaled_features_end_within_the_step_limit_and_are_named_as_the_cause(settings, unit):
    X, y = load_breast_cancer(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        model = SVM(**settings).fit(X[::3] * unit, y[::3])
    assert model.n_iter_.max() <= 10**7


def test_a_kernel_that_overflows_is_refused_with_the_advice_to_scale():
    X, y, _ = overlapping(2)
    with pytest.raises(InputError, match=r"overflows.*Scale the features"):
        SVM(kernel="poly", gamma=1).fit(X * 1e8, y)


@each_kernel
def test_scaled_features_draw_no_warning(settings):
    X, y = load_breast_cancer(return_X_y=True)
    with warnings.catch_warnings(record=True, action="always") as caught:
        SVM(**settings).fit(scale(X), y)
    assert caught == []


def test_max_iter_stops_the_solver_and_says_so():
    X, y, _ = overlapping(2)
    with pytest.warns(ConvergenceWarning, match="after 5 steps"):
        assert SVM(max_iter=5).fit(X, y).n_iter_.tolist() == [5]


@pytest.mark.parametrize("weights", [[1, 1, 0, 0], [1, 1, -1, 3]])
def test_weights_that_leave_no_problem_are_refused(weights):
    with pytest.raises(InputError, match=r"[Ww]eights"):
        SVM().fit([[0], [1], [2], [3]], [0, 0, 1, 1], weights)


@pytest.mark.parametrize("kernel", ["poly", "sigmoid"])
@pytest.mark.parametrize("distance", [1e15, 1e39, 1e100])
def test_rows_too_far_for_float32_fall_on_libsvms_side(kernel, distance):
    X, y, rows = overlapping(2)
    ours, peer = (kind(kernel=kernel, gamma=0.02, tol=TIGHT).fit(X, y) for kind in (SVM, SVC))
    assert_array_equal(ours.predict(rows * distance), peer.predict(rows * distance))
