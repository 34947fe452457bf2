import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import load_diabetes, load_digits, load_wine, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.preprocessing import scale

import patrec
from patrec import InputError
from patrec.neural import BPClassifier, BPRegressor

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

WINE, CULTIVAR = load_wine(return_X_y=True)
XOR, PARITY = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
SOLVERS = ["adam", "classic", "lbfgs"]


def error_and_gradient(model, weights, X, targets):
    """Of the mean squared error, for one hidden layer of logistic units."""
    (V, W), (b, c) = model.unpack(weights)
    hidden = expit(X @ V + b)
    outputs = expit(hidden @ W + c)
    last = 2 * (outputs - targets) * outputs * (1 - outputs) / targets.size
    first = last @ W.T * hidden * (1 - hidden)
    parts = X.T @ first, first.sum(axis=0), hidden.T @ last, last.sum(axis=0)
    return np.mean((outputs - targets) ** 2), np.concatenate(parts, axis=None)


def test_the_classic_solver_follows_its_formula_and_its_rate_rule():
    model = BPClassifier(3, "logistic", solver="classic", max_iter=250, trace=True)
    X, y = make_classification(40, 5, flip_y=0.4, random_state=0)
    with pytest.warns(ConvergenceWarning, match="max_iter=250"):
        model.fit(X, y)
    X, targets, change, seen = scale(X), np.eye(2)[y], 0, set()
    for before, after in zip(model.history_, model.history_[1:], strict=False):
        error, gradient = error_and_gradient(model, before["weights"], X, targets)
        change = 0.9 * change - before["rate"] * (1 - 0.9) * gradient
        tried = error_and_gradient(model, before["weights"] + change, X, targets)[0]
        factor = 0.7 if tried > 1.04 * error else 1.05 if tried < error else 1
        change, seen = change * (factor != 0.7), seen | {factor}
        assert after["undone"] == (factor == 0.7)
        assert after["rate"] == pytest.approx(before["rate"] * factor)
        assert after["error"] == pytest.approx(error if after["undone"] else tried, rel=1e-4)
        assert_allclose(after["weights"], before["weights"] + change, atol=1e-4)
    assert seen == {0.7, 1, 1.05}
    assert model.history_[0]["rate"] == 0.2
    assert_array_equal(model.history_[-1]["weights"], model.weights_)
    assert_array_equal([step["error"] for step in model.history_[1:]], model.loss_curve_)


def test_a_step_can_be_worked_by_hand():
    """y = 2·(0.5·x) misses 3 by 2 at x = 1. So ∂E/∂w is −8 and −2, and ∂E/∂b is −8 and −4."""
    plain = {"learning_rate": "constant", "learning_rate_init": 0.01, "momentum": 0}
    model = BPRegressor(1, solver="classic", standardize=False, max_iter=1, **plain)
    with pytest.warns(ConvergenceWarning):
        model.fit([[1]], [3], coefs_init=[[[0.5]], [[2]]], intercepts_init=[[0], [0]])
    assert_allclose(model.weights_, [0.58, 0.08, 2.02, 0.04], rtol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_each_solver_and_activation_learns_xor_and_stops_at_the_goal(solver, activation):
    model = BPClassifier((12, 12), activation, slope=2, solver=solver, goal=0.01).fit(XOR, PARITY)
    assert_array_equal(model.predict(XOR), PARITY)
    assert model.loss_ <= 0.01 < model.loss_curve_[:-1].min()
    assert [each.shape for each in model.coefs_] == [(2, 12), (12, 12), (12, 2)]


def test_without_hidden_layers_the_networks_are_logistic_and_ridge_regression():
    X, exact = scale(WINE), {"solver": "lbfgs", "alpha": 2.0, "tol": 1e-7}
    expected = LogisticRegression(C=0.5, tol=1e-8).fit(X, CULTIVAR).predict_proba(X)
    for model in BPClassifier((), **exact), BPClassifier((), alpha=2, noise=0, max_iter=2000):
        assert_allclose(model.fit(X, CULTIVAR).predict_proba(X), expected, atol=5e-3)
    X, Y = X[:, 2:], X[:, :2]
    assert_allclose(
        BPRegressor((), **exact).fit(X, Y).predict(X), Ridge(2).fit(X, Y).predict(X), atol=5e-3
    )


def test_the_defaults_do_well_on_raw_features():
    digits, shown = load_digits(return_X_y=True)
    assert BPClassifier().fit(digits[::2], shown[::2]).score(digits[1::2], shown[1::2]) > 0.96
    assert BPClassifier().fit(WINE[::2], CULTIVAR[::2]).score(WINE[1::2], CULTIVAR[1::2]) > 0.95
    assert BPClassifier().fit(XOR, PARITY).predict_proba(XOR)[range(4), PARITY].min() > 0.9


def test_the_regressor_smooths_noisy_targets_and_follows_exact_ones():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    linear = Ridge().fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    assert BPRegressor().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > linear - 0.05
    x = np.linspace(0, 6, 200)[:, None]
    Y = np.c_[1e8 + 1e3 * np.sin(x), 1e-6 * x**2, np.full(200, 1e-9)]
    model = BPRegressor().fit(x[::2], Y[::2])
    assert (np.abs(model.predict(x) - Y).mean(axis=0) <= [20, 2e-7, 0]).all()


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_curves_are_the_errors_in_the_targets_own_units(solver):
    x = np.linspace(0, 3, 60)[:, None]
    y = 100 * np.sin(x[:, 0])
    model = BPRegressor(8, "tanh", solver=solver, goal=9)
    model.fit(x[::2], y[::2], X_val=x[1::2], y_val=y[1::2])
    assert len(model.validation_loss_curve_) == len(model.loss_curve_) == model.n_iter_
    held_out = mean_squared_error(y[1::2], model.predict(x[1::2]))
    assert model.validation_loss_curve_[-1] == pytest.approx(held_out, rel=1e-3)
    assert model.loss_ <= 9
    trained = mean_squared_error(y[::2], model.predict(x[::2]))
    assert model.loss_ == pytest.approx(trained, rel=0.1 if solver == "adam" else 1e-3)


@pytest.mark.parametrize("solver", SOLVERS)
def test_early_stopping_keeps_the_weights_that_were_best_on_held_out_rows(solver):
    X, y = make_classification(160, 10, flip_y=0.4, random_state=0)
    patience = 40 if solver == "classic" else 8
    settings = {"early_stopping": True, "n_iter_no_change": patience, "tol": 0, "alpha": 0}
    model = BPClassifier(32, solver=solver, **settings)
    curve = model.fit(X[:80], y[:80], X_val=X[80:], y_val=y[80:]).validation_loss_curve_
    assert model.kept_epoch_ == curve.argmin() + 1 == model.n_iter_ - patience
    outputs = model.outputs(X[80:])
    squared = np.mean((outputs - np.eye(2)[y[80:]]) ** 2)
    assert curve.min() == pytest.approx(
        squared if solver == "classic" else log_loss(y[80:], outputs)
    )


def test_early_stopping_holds_out_rows_by_itself_but_never_a_whole_class():
    X, y = np.r_[WINE, WINE[:1] * 3], np.r_[CULTIVAR, 3]
    model = BPClassifier(early_stopping=True).fit(X, y)
    assert len(model.validation_loss_curve_) == model.n_iter_
    assert model.predict(X[-1:]) == 3
    with pytest.raises(InputError, match="too few rows"):
        model.fit(XOR, [0, 1, 2, 3])


@pytest.mark.parametrize("solver", SOLVERS)
def test_watching_a_run_does_not_change_it(solver):
    settings = {"solver": solver, "n_iter_no_change": 7, "tol": 0.003, "max_iter": 500}
    plain = BPClassifier(5, **settings).fit(WINE, CULTIVAR)
    watched = BPClassifier(5, trace=True, **settings)
    watched.fit(WINE, CULTIVAR, X_val=WINE[:9], y_val=CULTIVAR[:9])
    assert_array_equal(watched.weights_, plain.weights_)
    assert [step["epoch"] for step in watched.history_] == list(range(plain.n_iter_ + 1))
    assert plain.n_iter_ < 500


def test_the_cosine_rate_rises_and_then_falls_to_nothing():
    steps = BPClassifier(5, trace=True).fit(WINE, CULTIVAR).history_[1:]
    rates = np.array([step["rate"] for step in steps])
    assert rates[0] < rates.max() == pytest.approx(0.01, rel=0.01)
    assert rates[len(rates) // 2] == pytest.approx(0.005, rel=0.05)
    assert rates[-1] < 1e-6


def test_an_overflow_is_an_error_that_names_the_rate_and_the_unscaled_inputs():
    model = BPRegressor((), solver="classic", learning_rate="constant", standardize=False)
    with pytest.raises(InputError, match=r"diverged.*rate 0\.2 is too high.*standardize=True"):
        model.fit(WINE, CULTIVAR)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (BPClassifier(learning_rate_init=1e4), "diverged: the error rose.*rate 10000 is too high"),
        (BPClassifier(4, learning_rate_init=1, alpha=9), "diverged: .* no better than ignoring"),
        (BPRegressor(learning_rate_init=5), "diverged: the error rose"),
        (
            BPClassifier(solver="classic", learning_rate="constant", learning_rate_init=1e6),
            "diverged and saturated",
        ),
        (BPClassifier((), solver="classic", goal=1e-3, max_iter=500), "short of the goal 0.001"),
        (BPClassifier(learning_rate="constant", max_iter=3), "max_iter=3"),
        (BPClassifier(solver="lbfgs", max_iter=3), "max_iter=3"),
    ],
)
def test_training_that_goes_wrong_or_falls_short_says_why(model, reason):
    with pytest.warns(ConvergenceWarning, match=reason):
        model.fit(*make_classification(100, 5, flip_y=0.5, random_state=0))


def test_the_penalty_rises_for_noisy_labels_only():
    X, y = make_classification(2300, 20, flip_y=0.4, random_state=0)
    tried, usual = (BPClassifier(alpha=alpha).fit(X[:300], y[:300]) for alpha in ("auto", 1))
    assert tried.alpha_ > 4
    assert tried.score(X[300:], y[300:]) > usual.score(X[300:], y[300:])
    assert BPClassifier().fit(X[:300], X[:300, 0] > 0).alpha_ == 1


def test_a_column_that_was_constant_has_no_say():
    model = BPClassifier(8).fit(np.c_[WINE, np.ones(178)], CULTIVAR)
    assert_array_equal(*(model.predict_proba(np.c_[WINE, np.full(178, v)]) for v in (1, 1e6)))


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_outputs_agree_with_each_other_and_survive_saving(solver, tmp_path):
    model = BPClassifier((6, 4), "tanh", slope=0.5, solver=solver, goal=0.1, trace=True)
    shares = model.fit(WINE, CULTIVAR).predict_proba(WINE)
    outputs = model.outputs(WINE)
    assert_allclose(outputs / outputs.sum(axis=1, keepdims=True), shares)
    assert_allclose(np.exp(model.predict_log_proba(WINE)), shares)
    assert_allclose(model.predict_proba(WINE[:1]), shares[:1])
    patrec.save(model, tmp_path / "model.patrec")
    assert_array_equal(patrec.load(tmp_path / "model.patrec").predict_proba(WINE), shares)


def test_a_regressor_keeps_its_column_names_when_saved(tmp_path):
    table = pd.DataFrame(WINE[:, :2], columns=["a", "温度"])
    patrec.save(model := BPRegressor(4).fit(table, WINE[:, 2]), tmp_path / "model.patrec")
    assert_array_equal(patrec.load(tmp_path / "model.patrec").predict(table), model.predict(table))


@pytest.mark.parametrize("sizes", [[13, 9, 3], [13, 8, 2], [13, -1, 3], [13], [12, 8, 3]])
def test_layers_that_do_not_fit_the_weights_are_not_saved(sizes, tmp_path):
    model = BPClassifier(8).fit(WINE, CULTIVAR)
    model.layer_sizes_ = np.array(sizes)
    with pytest.raises(InputError, match="fault"):
        patrec.save(model, tmp_path / "model.patrec")


@pytest.mark.parametrize(
    "setting",
    [
        *({"hidden_layer_sizes": sizes} for sizes in (0, (4, 2.5), "8", None, (10**4, 10**4))),
        *({"activation": "step"}, {"solver": "sgd"}, {"learning_rate": "adaptive"}),
        *({"slope": 0}, {"alpha": -1}, {"noise": 1, "solver": "classic"}, {"momentum": 1}),
        *({"batch_size": 0}, {"max_iter": 1.5}, {"goal": -1}, {"learning_rate_init": np.nan}),
        *({"validation_fraction": 1}, {"early_stopping": "no"}, {"n_iter_no_change": 0}),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        BPClassifier(**setting).fit(XOR, PARITY)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"X_val": XOR}, "both"),
        ({"X_val": XOR, "y_val": [0]}, "for each row"),
        ({"X_val": XOR, "y_val": [0, 1, 7, 0]}, 'class "7"'),
        ({"coefs_init": [np.ones((2, 2))]}, r"\(2, 3\), \(3, 2\)"),
        ({"intercepts_init": [[0, 0, np.nan], [0, 0]]}, "finite"),
    ],
)
def test_bad_extras_are_refused(given, reason):
    with pytest.raises(InputError, match=reason):
        BPClassifier(3).fit(XOR, PARITY, **given)
