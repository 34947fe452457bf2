import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score, roc_curve

from patrec import InputError
from patrec.evaluate import (
    calibration_error,
    error_reject_curve,
    reliability_curve,
    roc_areas,
    roc_curves,
)

tied_rows = st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=1)


def two_gaussians(count, distance=2.0, sharpness=1.0):
    """Labels, and posteriors that are the true ones at a sharpness of 1."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=count)
    second = expit(sharpness * distance * (random.normal(size=count) + distance * (y - 0.5)))
    return y, np.c_[1 - second, second]


@given(tied_rows)
def test_roc_points_and_areas_are_scikit_learns_also_with_ties(rows):
    y, scores = np.array([*rows, (0, 3), (1, 2)], int).T
    posteriors = np.c_[1 - scores / 6, scores / 6]
    area = roc_auc_score(y, scores)
    assert roc_areas(y, posteriors, [0, 1]).tolist() == pytest.approx([area, area])
    curve = roc_curves(y, posteriors, [0, 1]).loc[1]
    false_alarm, recall, thresholds = roc_curve(y, scores / 6, drop_intermediate=False)
    assert set(map(tuple, curve.to_numpy())) <= set(
        zip(thresholds, false_alarm, recall, strict=True)
    )
    assert np.trapezoid(curve["recall"], curve["false_alarm"]) == pytest.approx(area)


def test_two_gaussians_have_the_binormal_roc_curve_in_few_points():
    y, posteriors = two_gaussians(100_000)
    curve = roc_curves(y, posteriors, [0, 1], most_points=30).loc[1]
    assert len(curve) <= 30
    assert curve.iloc[[0, -1], 1:].to_numpy().tolist() == [[0, 0], [1, 1]]
    grid = np.linspace(0.02, 0.98, 49)
    drawn = np.interp(grid, curve["false_alarm"], curve["recall"])
    assert drawn == pytest.approx(norm.cdf(norm.ppf(grid) + 2), abs=0.015)
    assert roc_areas(y, posteriors, [0, 1])[1] == pytest.approx(norm.cdf(2**0.5), abs=0.003)


def test_a_class_without_rows_has_no_roc_curve():
    given = ["a", "b"], np.eye(3)[:2], ["a", "b", "c"]
    assert set(roc_curves(*given).index) == {"a", "b"}
    assert roc_areas(*given).isna().tolist() == [False, False, True]


@given(tied_rows)
def test_each_error_reject_point_is_what_its_threshold_gives(rows):
    wrong, risk = np.array(rows).T
    curve = error_reject_curve(wrong, risk)
    assert curve["threshold"].tolist() == sorted(set(risk), reverse=True)
    for threshold, rejected, error in curve.to_numpy():
        assert rejected == pytest.approx(np.mean(risk > threshold))
        assert error == pytest.approx(wrong[risk <= threshold].mean())


def test_two_gaussians_have_chows_error_reject_curve():
    y, posteriors = two_gaussians(100_000)
    curve = error_reject_curve(posteriors.argmax(axis=1) != y, posteriors.min(axis=1), 20)
    assert len(curve) == 20
    margin = np.log(1 / curve["threshold"] - 1)[:-1] / 2  # rows with |x| below it are rejected
    accepted = norm.sf(margin - 1) + norm.sf(margin + 1)
    assert curve["rejected"][:-1].to_numpy() == pytest.approx(1 - accepted, abs=0.005)
    assert curve["error"][:-1].to_numpy() == pytest.approx(
        norm.sf(margin + 1) / accepted, abs=0.005
    )


def test_reliability_bins_are_scikit_learns():
    y, posteriors = two_gaussians(2000, sharpness=3)
    accuracy, confidence = calibration_curve(
        posteriors.argmax(axis=1) == y, posteriors.max(axis=1), n_bins=10
    )
    bins = reliability_curve(y, posteriors, [0, 1])
    assert bins["rows"].sum() == 2000
    assert bins["accuracy"].to_numpy() == pytest.approx(accuracy)
    assert bins["confidence"].to_numpy() == pytest.approx(confidence)


def test_true_posteriors_are_calibrated_and_certainty_is_off_by_the_bayes_error():
    assert calibration_error(*two_gaussians(100_000), [0, 1]) < 0.005
    certain = two_gaussians(100_000, sharpness=1e6)
    assert calibration_error(*certain, [0, 1]) == pytest.approx(norm.cdf(-1), abs=0.005)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: roc_curves([0, 1], [0.2, 0.9], [0, 1]), "2 rows of 2 probabilities"),
        (lambda: roc_areas([0], [[np.nan, 1]], [0, 1]), "probabilities"),
        (lambda: roc_curves(["0", "1"], np.eye(2), [0, 1]), "No label is among"),
        (lambda: roc_curves([0, 1], np.eye(2), [0, 0]), "once"),
        (lambda: calibration_error([0], [[-2, 2]], [0, 1]), "not decision values"),
        (lambda: error_reject_curve([True], [0.1, 0.2]), "one entry for each row"),
        (lambda: error_reject_curve([True], [0.1], 1), "most_points"),
    ],
)
def test_input_that_does_not_fit_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
