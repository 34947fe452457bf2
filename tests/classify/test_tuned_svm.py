import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine, make_classification
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, StratifiedKFold
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from patrec import InputError
from patrec.classify import TunedSVM

CS, GAMMAS = [0.25, 2.0, 16.0], [0.01, 0.1, 1.0]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("cv", [StratifiedKFold(4), GroupKFold(3)], ids=["stratified", "groups"])
def test_the_search_is_grid_search_on_the_same_folds(n_classes, cv):
    X, y = make_classification(300, 6, n_informative=4, n_classes=n_classes, random_state=0)
    X *= [1, 10, 100, 1e3, 1e-3, 1]
    groups = np.arange(300) % 7 if isinstance(cv, GroupKFold) else None
    ours = TunedSVM(CS, GAMMAS, cv=cv).fit(X, y, groups)
    peer = GridSearchCV(SVC(), {"C": CS, "gamma": GAMMAS}, cv=cv).fit(scale(X), y, groups=groups)
    assert ours.cv_results_["params"] == peer.cv_results_["params"]
    # Both stop at a tolerance, so a row on the boundary may fall either way: one in the grid.
    splits = [f"split{fold}_test_score" for fold in range(cv.n_splits)]
    differences = np.array([ours.cv_results_[key] - peer.cv_results_[key] for key in splits])
    sizes = [len(test) for _, test in cv.split(X, y, groups)]
    assert round((sizes @ np.abs(differences)).sum()) <= 1
    assert (ours.best_params_, ours.best_index_) == (peer.best_params_, peer.best_index_)
    assert ours.best_score_ == pytest.approx(peer.best_score_)
    assert_array_equal(ours.predict(X), peer.predict(scale(X)))


def test_balanced_weights_search_for_the_balanced_accuracy():
    y = np.repeat([0, 1], [240, 60])
    X = np.random.default_rng(0).normal(size=(300, 6)) + 0.7 * y[:, None]
    cv = StratifiedKFold(3)  # every fold has the same class shares, and so the same weights
    ours = TunedSVM(CS, GAMMAS, cv=cv, class_weight="balanced").fit(X, y)
    peer = GridSearchCV(
        SVC(class_weight="balanced"), {"C": CS, "gamma": GAMMAS}, scoring="balanced_accuracy", cv=cv
    ).fit(scale(X), y)
    for key in "mean_test_score", "std_test_score":
        assert_allclose(ours.cv_results_[key], peer.cv_results_[key])
    assert_array_equal(ours.predict(X), peer.predict(scale(X)))


def test_groups_keep_near_copies_from_flattering_the_score():
    random = np.random.default_rng(0)
    groups = np.arange(100).repeat(5)
    X = random.normal(size=(100, 8))[groups] + random.normal(size=(500, 8)) / 100
    y = groups % 2  # nothing to learn but the groups themselves
    assert TunedSVM().fit(X, y).best_score_ > 0.95
    assert TunedSVM().fit(X, y, groups).best_score_ < 0.5 + 4 * 0.05  # 4 deviations of 100 tosses


def test_a_tie_goes_to_the_smaller_c_and_gamma_in_whatever_order_they_are_given():
    X, y = np.r_[0:10, 100:110][:, None], np.repeat([0, 1], 10)
    assert TunedSVM([10, 1], [2, 1]).fit(X, y).best_params_ == {"C": 1, "gamma": 1}


def test_splits_that_test_a_row_twice_are_refused():
    with pytest.raises(InputError, match="different rows"):
        TunedSVM(cv=ShuffleSplit(random_state=0)).fit(*load_wine(return_X_y=True))
