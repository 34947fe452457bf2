from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import patrec
from patrec import InputError
from patrec.classify import KNN, GaussianBayes
from patrec.features import FeatureSelector, separability
from patrec.features.selection import spreads
from patrec.features.selection.criteria import MONOTONE
from patrec.features.selector import SEARCHES
from patrec.kernels.subset_plan import Plan
from patrec.kernels.subset_votes import subset_votes

WINE, KINDS = load_wine(return_X_y=True)
FOLDS = StratifiedKFold(3)


def classes(seed, n_rows=60, n_features=8, n_classes=3):
    """Correlated features, in which the classes differ in mean and in spread."""
    random = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    X = (
        random.normal(size=(n_rows, n_features))
        * random.uniform(0.5, 2, (n_classes, n_features))[y]
    )
    X += random.normal(size=(n_classes, n_features))[y] * random.random(n_features)
    return X @ (np.eye(n_features) + 0.3 * random.normal(size=(n_features, n_features))), y


def chosen(*arguments, data=(WINE, KINDS), **options):
    return FeatureSelector(*arguments, **options).fit(*data).get_support(indices=True).tolist()


# Searches


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 9999),
    criterion=st.sampled_from(MONOTONE),
    size=st.integers(1, 9),
    n_rows=st.sampled_from([9, 60]),
    has=st.sets(st.sampled_from(["groups", "budget", "weight", "copies"])),
)
def test_branch_and_bound_equals_exhaustive_search(seed, criterion, size, n_rows, has):
    (X, y), random = classes(seed, n_rows, 9), np.random.default_rng(seed)
    if "copies" in has:
        X[:, 1], X[:, 5] = X[:, 7], 3
    groups = random.integers(6, size=9) if "groups" in has else np.arange(9)
    costs = random.integers(10, size=len(set(groups)))
    size = min(size, len(costs))
    options = {"criterion": criterion, "feature_groups": groups, "costs": costs}
    options["budget"] = np.sort(costs)[:size].sum() + 4 if "budget" in has else None
    options["cost_weight"] = weight = 0.05 * ("weight" in has)
    quick, sure = (
        FeatureSelector(size, search=search, **options).fit(X, y)
        for search in ("branch_and_bound", "exhaustive")
    )
    merits = [each.score_ - weight * each.cost_ for each in (quick, sure)]
    assert merits[0] == pytest.approx(merits[1], rel=1e-5, abs=1e-5)
    if "copies" not in has and n_rows > 9:
        assert quick.selected_groups_ == sure.selected_groups_


@pytest.mark.parametrize("criterion", MONOTONE)
def test_branch_and_bound_takes_far_fewer_evaluations(criterion):
    selector = FeatureSelector(10, search="branch_and_bound", criterion=criterion)
    assert selector.fit(*classes(0, 300, 20)).n_evaluations_ < comb(20, 10) / 4


def test_exhaustive_search_scores_every_subset_once():
    X, y = classes(1)
    selector = FeatureSelector(3, search="exhaustive").fit(X, y)
    best = max(combinations(range(8), 3), key=lambda subset: separability(X[:, subset], y))
    assert (selector.selected_groups_, selector.n_evaluations_) == (list(best), comb(8, 3))


def test_the_stepwise_searches_take_the_textbook_numbers_of_evaluations():
    counts = {"individual": 13 + 1, "forward": 13 + 12 + 11, "backward": 1 + sum(range(4, 14))}
    for search, count in counts.items():
        assert FeatureSelector(3, search=search).fit(WINE, KINDS).n_evaluations_ == count


def test_the_best_two_features_are_not_the_two_best():
    random = np.random.default_rng(0)
    y, drift = np.arange(400) % 2, 4 * random.normal(size=400)
    X = random.normal(size=(400, 6)) + y[:, None] * [2, 1.5, 0, 0, 0, 0]
    X[:, 4], X[:, 5] = drift + y + 0.1 * X[:, 4], drift  # a sensor and its reference
    X[:, 2] = X[:, 4] + 2 * X[:, 2]
    assert chosen(2, search="individual", data=(X, y)) == [0, 1]
    assert chosen(2, search="forward", data=(X, y)) == [0, 1]
    assert chosen(2, search="backward", data=(X, y)) == [4, 5]
    assert chosen(2, search="branch_and_bound", data=(X, y)) == [4, 5]


def test_going_back_mends_what_forward_search_misses():
    scores = np.array(
        [
            [FeatureSelector(4, search=search).fit(*classes(seed)).score_ for seed in range(12)]
            for search in ("forward", "plus_l_minus_r", "floating", "exhaustive")
        ]
    )
    assert (scores <= scores[-1] + 1e-9).all()
    assert scores[0].mean() < min(scores[1].mean(), scores[2].mean())


@pytest.mark.parametrize(("plus", "minus", "sizes"), [(2, 1, "121232343"), (1, 3, "876565434")])
def test_plus_l_take_away_r_moves_as_it_is_told(plus, minus, sizes):
    selector = FeatureSelector(3 + (plus < minus), search="plus_l_minus_r", trace=True)
    history = selector.set_params(plus=plus, minus=minus).fit(*classes(0)).history_
    assert "".join(str(len(step["groups"])) for step in history) == sizes


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("size", [1, 7, 8])
def test_every_search_gives_the_number_wanted(search, size):
    assert len(chosen(size, search=search, plus=5, minus=2, data=classes(0))) == size


@pytest.mark.parametrize("size", [2, 3])
def test_joint_search_finds_parity_among_noise(size):
    X = np.random.default_rng(0).normal(size=(300, 30))
    data = X, X[:, [3, 14, 25][:size]].prod(axis=1) > 0
    assert chosen(size, search="joint", estimator=KNN(), data=data) == [3, 14, 25][:size]


def test_a_wide_table_is_scored_as_a_narrow_one(monkeypatch):
    options = [{"criterion": "bhattacharyya"}, {"estimator": GaussianBayes()}]
    expected = [FeatureSelector(3, **each).fit(WINE, KINDS).score_ for each in options]
    monkeypatch.setattr(spreads, "_MOST_KEPT", 0)
    scores = [FeatureSelector(3, **each).fit(WINE, KINDS).score_ for each in options]
    assert scores == pytest.approx(expected)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.integers(0, 4), min_size=1), min_size=1, max_size=12))
def test_a_plan_stacks_just_the_columns_of_each_subset(subsets):
    groups = [[0], [5, 2], [1], [7, 3, 4], [9]]
    plan, stack, seen = Plan.of(subsets, groups), [], {}
    for depth, column, subset in plan.steps.tolist():
        assert depth <= len(stack)
        stack[depth:] = [plan.columns[column]]
        if subset >= 0:
            seen[subset] = sorted(stack)
            stack.pop()  # the kernels keep no sums of a subset's last step
    assert seen == {
        at: sorted(c for g in each for c in groups[g]) for at, each in enumerate(subsets)
    }


# Cross-validated loss


@pytest.mark.parametrize(
    "estimator",
    [
        *(KNN(1), KNN(4), KNN(40), KNN(500), KNeighborsClassifier(), KNN(weights="distance")),
        make_pipeline(StandardScaler(), KNeighborsClassifier(3)),
        *(LinearDiscriminantAnalysis(), QuadraticDiscriminantAnalysis()),
        GaussianBayes(pooling=0.3, shrinkage=0.1, priors=[0.8, 0.1, 0.1]),
        *(GaussianBayes(kind, pooling=0, shrinkage=0.1) for kind in ("shared", "diagonal")),
        DecisionTreeClassifier(random_state=0),
    ],
    ids=repr,
)
def test_each_step_scores_as_fitting_the_classifier_anew_would(estimator):
    X, y = classes(2, 450, 4)
    if type(estimator) is KNN:
        X = np.round(X) + 1e8  # ties, which go to the earlier sample
    for search in "forward", "backward":
        selector = FeatureSelector(2, search=search, estimator=estimator, cv=FOLDS, trace=True)
        for step in selector.fit(X, y).history_[-2:]:
            accuracy = cross_val_score(estimator, X[:, step["groups"]], y, cv=FOLDS).mean()
            assert step["score"] == pytest.approx(accuracy - 1)


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(), SVC()], ids=repr)
def test_forward_search_agrees_with_scikit_learn(estimator):
    data = classes(3, 90, 5)
    peer = SequentialFeatureSelector(estimator, n_features_to_select=2, cv=FOLDS).fit(*data)
    found = chosen(2, search="forward", estimator=estimator, cv=FOLDS, data=data)
    assert found == peer.get_support(indices=True).tolist()


@pytest.mark.parametrize("estimator", [GaussianBayes(), KNN(), KNN(weights="distance"), SVC()])
def test_the_loss_says_which_class_matters(estimator):
    y = np.repeat([0, 1, 2], [90, 60, 30])
    X = np.random.default_rng(0).normal(size=(180, 2)) + 9 * np.eye(3)[y, 1:]
    names = np.array(["good", "worn", "cracked"])
    loss = pd.DataFrame([[0, 1, 1], [1, 0, 1], [50, 50, 0]], names, names)
    assert chosen(1, estimator=estimator, data=(X, names[y])) == [0]
    assert chosen(1, estimator=estimator, loss=loss, data=(X, names[y])) == [1]


def test_a_feature_that_only_tells_the_group_is_not_chosen():
    random = np.random.default_rng(0)
    order = random.permutation(400)
    days = (np.arange(400) // 10)[order]
    y = random.integers(2, size=40)[days]
    X = np.c_[days + 0.01 * random.normal(size=400), 2 * y + random.normal(size=400)]
    assert chosen(1, estimator=KNN(), data=(X, y)) == [0]
    assert chosen(1, estimator=KNN(), data=(X, y, days)) == [1]


# Groups and costs


def test_groups_are_kept_whole_and_known_by_name():
    table = load_wine(as_frame=True).data.iloc[:, :12]
    selector = FeatureSelector(2, feature_groups=list("abcd") * 3).fit(table, KINDS)
    kept = np.isin(list("abcd") * 3, selector.selected_groups_)
    assert selector.get_feature_names_out().tolist() == table.columns[kept].tolist()
    assert kept.sum() == 6
    threes = FeatureSelector(1, feature_groups=3).fit(table, KINDS)
    assert (threes.get_support(indices=True) // 3).tolist() == threes.selected_groups_ * 3


@pytest.mark.parametrize("search", SEARCHES)
def test_every_search_keeps_to_the_budget(search):
    costs = np.where(np.isin(np.arange(13), [6, 9, 12]), 10, 1)  # the best three are dear
    selector = FeatureSelector(3, search=search, costs=costs, budget=12).fit(WINE, KINDS)
    assert selector.cost_ == costs[selector.support_].sum() <= 12
    assert selector.n_features_to_select_ == 3


def test_a_budget_alone_decides_the_number():
    X, y = classes(4)
    costs = np.array([5, 1, 1, 4, 2, 6, 3, 1])
    subsets = [each for size in range(1, 9) for each in combinations(range(8), size)]
    allowed = [each for each in subsets if costs[list(each)].sum() <= 7]
    best = max(allowed, key=lambda subset: separability(X[:, subset], y))
    assert chosen(search="branch_and_bound", costs=costs, budget=7, data=(X, y)) == list(best)


def test_of_two_equal_features_the_cheaper_is_chosen():
    table = pd.DataFrame({"dear": WINE[:, 6], "cheap": WINE[:, 6], "poor": WINE[:, 2]})
    costs = {"poor": 0, "cheap": 5, "dear": 9}
    assert chosen(1, costs=costs, data=(table, KINDS)) == [1]
    assert chosen(1, costs=costs, cost_weight=1, data=(table, KINDS)) == [2]


def test_a_selector_with_a_classifier_groups_and_steps_can_be_saved(tmp_path):
    options = {"feature_groups": list("aabbccdd"), "costs": dict.fromkeys("abcd", 2), "trace": True}
    selector = FeatureSelector(2, estimator=KNN(), **options).fit(*classes(0))
    patrec.save(selector, tmp_path / "model")
    loaded = patrec.load(tmp_path / "model")
    assert (loaded.selected_groups_, loaded.cost_) == (selector.selected_groups_, 4)


# Refusals


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "branch_and_bound", "criterion": "entropy"}, "entropy is not.*floating"),
        ({"search": "branch_and_bound", "criterion": "trace_ratio"}, "needs a monotone"),
        ({"search": "branch_and_bound", "estimator": KNN()}, "cross-validated loss is not"),
        ({"search": "exhaustive"}, '137,846,528,820 evaluations.*"branch_and_bound"'),
        ({"search": "exhaustive", "estimator": KNN()}, 'search="floating"'),
        ({"search": "backward", "max_evaluations": 50}, 'search="forward"'),
        ({"search": "greedy"}, "search must be one of"),
        ({"criterion": KNN()}, "given as `estimator`"),
        ({"estimator": KNN}, "must be a classifier"),
        ({"estimator": KNN(), "cv": 1}, "cv must be at least 2"),
        ({"loss": 1 - np.eye(3)}, "Give an estimator"),
        ({"n_features_to_select": 41}, "from 1 to the 40 features"),
        ({"plus": 1}, "must differ"),
        ({"feature_groups": 7}, "groups of 7"),
        ({"feature_groups": ["a"]}, "each of the 40 features"),
        ({"costs": [1, 2]}, r"shape \(40,\)"),
        ({"costs": [-1] * 40}, "0 or more"),
        ({"costs": {0: 1}}, 'no cost for "1"'),
        ({"n_features_to_select": 3, "budget": 2}, "cheapest choice of 3 costs 3"),
    ],
)
def test_what_cannot_work_is_refused_with_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        FeatureSelector(**options).fit(*classes(0, 60, 40))


def test_branch_and_bound_stops_at_its_limit_no_worse_than_floating():
    data = np.random.default_rng(0).normal(size=(100, 40)), np.arange(100) % 3
    selector = FeatureSelector(12, search="branch_and_bound", max_evaluations=100)
    with pytest.warns(ConvergenceWarning, match='search="floating"'):
        selector.fit(*data)
    assert selector.score_ >= FeatureSelector(12).fit(*data).score_ - 1e-9


@pytest.mark.parametrize("k", [1, 5, 40])
@pytest.mark.parametrize("levels", [3, 200])
@pytest.mark.parametrize("shared", [(), (0,), (0, 1, 2)])
def test_skipping_far_samples_changes_no_vote_and_ties_go_to_the_earlier(k, levels, shared):
    random = np.random.default_rng(0)
    training, queries = (random.integers(levels, size=(6, n)).astype("f") for n in (1601, 500))
    labels, subsets = random.integers(4, size=1601), [[*shared, last] for last in (3, 4, 5)]
    plan = Plan.of(subsets, [[column] for column in range(6)])
    votes = subset_votes(plan, training, labels, 4, queries, k)
    for found, subset in zip(votes, subsets, strict=True):
        squares = cdist(queries[subset, :60].T, training[subset].T, "sqeuclidean")
        voters = labels[squares.argsort(kind="stable")[:, :k]]
        assert found[:, :60].tolist() == [(voters == each).sum(1).tolist() for each in range(4)]
