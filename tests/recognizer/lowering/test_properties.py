"""Programs decide as their models on awkward samples, under every option."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

from patrec import InputError, Recognizer, classify, density, neural
from patrec.kernels.assembling import Runner
from patrec.program import operations as op
from patrec.recognizer.lowering import inputs_of, lower

from .agreeing import assert_agree

RANDOM = np.random.default_rng(0)
Y = np.arange(240) % 3
X = pd.DataFrame(RANDOM.normal(size=(240, 4)) + 2 * np.eye(3, 4)[Y] + 9, columns=[*"abcd"])
GAPPY = X.mask(RANDOM.random(X.shape) < 0.05)
COARSE = X.round()
WEATHER = X.assign(a=X["a"] + 0.5 * X["d"])
WIDE = pd.DataFrame(RANDOM.normal(size=(60, 210)) + Y[:60, None] + 9).add_prefix("w")
LOSS = [[0, 1, 1, 0.3], [8, 0, 1, 0.5], [2, 2, 0, 0.4]]
DRIFTED = X * 1.3 + 1


def fitted(method="gaussian", rows=X, labels=Y, groups=None, **options):
    return Recognizer(method, n_jobs=1, **options).fit(rows, labels[: len(rows)], groups), rows


def recalibrated(rows, labels):
    return fitted()[0].recalibrated(rows, labels), rows


CASES = {
    "blend": lambda: fitted("auto", GAPPY),
    "blend by groups": lambda: fitted("auto", groups=np.arange(240) // 60),
    "offset": lambda: fitted("svm", X + 1e8),
    "coarse": lambda: fitted("knn", COARSE),
    "wide": lambda: fitted("logratios", WIDE),
    "one column": lambda: fitted("hull", X[["a"]]),
    "two rows a class": lambda: fitted("hull", X[:6]),
    "constant": lambda: fitted(rows=X.assign(d=5.0), use=["d"]),
    "one class": lambda: fitted(labels=0 * Y),
    "loss": lambda: fitted(loss=LOSS, priors=[0.7, 0.2, 0.1]),
    "minimax": lambda: fitted(minimax=True, reject_cost=0.2),
    "caps": lambda: fitted(max_miss={0: 0.2, 1: 0.25}, max_error=0.3),
    "compensated": lambda: fitted(rows=WEATHER, compensate=["d"]),
    "recalibrated blindly": lambda: recalibrated(DRIFTED, None),
    "recalibrated by one class": lambda: recalibrated(DRIFTED[Y == 0], Y[Y == 0]),
    "recalibrated when stuck": lambda: recalibrated(DRIFTED.assign(b=9.0), Y),
    "recalibrated for a new class": lambda: recalibrated(X[:30] - 6, np.full(30, 7)),
}


@cache
def case(name):
    model, rows = CASES[name]()
    return model, rows, Runner(lower(model))


WILD = [np.nan, np.nan, np.nan, np.inf, -9999.0, 65535.0, 0.0, -1e6, 1e30, 1.7e308, -1e-310]
CHANGES = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from(WILD) | st.floats(5, 15)), max_size=4
)


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=5, phases=[Phase.generate])
@given(
    st.lists(st.tuples(st.integers(0, 239), st.floats(-1, 1), CHANGES), min_size=12, max_size=12)
)
def test_twins_gaps_and_wild_values_are_decided_as_by_the_model(name, samples):
    model, rows, runner = case(name)
    values = np.array([rows.iloc[place % len(rows)] + shift for place, shift, _ in samples])
    for row, (_, _, changes) in zip(values, samples, strict=True):
        for column, value in changes:
            row[column % len(row)] = value
    values = np.vstack([values, rows[:2], np.full(rows.shape[1], np.nan)])
    table = pd.DataFrame(values, columns=rows.columns)
    assert_agree(runner.outputs(inputs_of(model, table)), model, table)


GIVEN = [
    *(classify.SVM(kernel=each, coef0=0.5, gamma=0.1) for each in ("linear", "poly", "sigmoid")),
    *(classify.KNN(metric=each, weights="distance") for each in ("mahalanobis", "cosine")),
    classify.KNN(condense=True),
    classify.LocalHull(40),
    classify.GaussianBayes("diagonal"),
    classify.LeastSquares(multi_class="ovr"),
    classify.Perceptron("ovo"),
    classify.PolynomialDiscriminant(3),
    classify.PotentialFunction(kernel="inverse"),
    classify.TemplateMatcher(metric="correlation", threshold=0.8),
    classify.SubspaceClassifier(2),
    classify.DensityBayes(density.Parzen([0.3, 0.5, 0.7, 0.9])),
    classify.DensityBayes(density.GaussianMixture(2, covariance_type="diag")),
    classify.DensityBayes(density.Gaussian()),
    neural.BPClassifier((6, 5), "tanh", max_iter=30),
    neural.BPClassifier(6, "logistic", solver="classic", slope=2, max_iter=30),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("classifier", GIVEN, ids=repr)
def test_classifiers_keep_their_own_settings(classifier, n_classes):
    model, _ = fitted(classifier, X[:90], Y % n_classes)
    assert_agree(Runner(lower(model)).outputs(GAPPY[80:140]), model, GAPPY[80:140])


@pytest.mark.parametrize(
    ("classifier", "name"),
    [(GaussianNB(), "GaussianNB"), (classify.KNN(metric="canberra"), "canberra")],
)
def test_other_classifiers_are_refused_by_name(classifier, name):
    with pytest.raises(InputError, match=f'"{name}" cannot be exported'):
        lower(fitted(classifier)[0])


def test_text_is_taken_by_its_number():
    table = X.assign(pair=np.where(Y == 1, "on", "off"), gappy=np.array(["p", "q", None])[Y[::-1]])
    model, _ = fitted(rows=table[["pair", *"abc", "gappy"]], use=["pair", "gappy"])
    program = lower(model)
    assert [each.name for each in program.columns] == ["pair", *"abc", "gappy"]
    assert sorted(program.columns[0].categories) == ["off", "on"]
    new = table[:5].assign(
        pair=["on", None, "ajar", "off", "on"], gappy=["q", "p", None, "r", None]
    )
    outputs = Runner(program).outputs(inputs_of(model, new))
    assert_agree(outputs, model, new)
    assert outputs["gaps"][:, 0].tolist() == [0, 1, 1, 2, 0]


def test_training_rows_are_kept_once_in_float32_and_only_if_needed():
    model, rows, _ = case("offset")
    sets = [each for each in lower(model).arrays if each.shape[1:] == (4,) and len(each) > 4]
    # The donors, and the references in two spaces, among which are the support vectors.
    assert [(len(each), each.dtype) for each in sets] == [(len(rows), np.float32)] * 3
    forced = lower(model, ["best"], fills=False)
    assert not any(isinstance(each, op.Hull | op.Fill | op.Average) for each in forced.operations)
