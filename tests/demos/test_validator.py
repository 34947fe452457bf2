import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import multivariate_normal

import patrec
from patrec.demos import BanknoteSimulator, BanknoteValidator, sensor_densities


@pytest.fixture(scope="module")
def reader():
    return BanknoteSimulator(seed=7)


@pytest.fixture(scope="module")
def train(reader):
    return reader.notes(5)


@pytest.fixture(scope="module")
def new(reader):
    return reader.notes(4, batch=1)


@pytest.fixture(scope="module")
def validator(train):
    return BanknoteValidator(n_jobs=1).fit(train)


def test_the_chain_follows_its_equations(validator, train, new):
    known, notes, classes = np.array(train.X), np.array(new.X), np.unique(train.y)
    values = np.array([int(label.split("_")[0]) for label in classes])
    readings = [known[train.y == label].reshape(-1, 8) for label in classes]
    sums = [multivariate_normal(R.mean(0), np.cov(R.T)).logpdf(notes).sum(1) for R in readings]
    risks = softmax(np.transpose(sums), axis=1) @ abs(values[:, None] - values)
    decisions = validator.decide(new)
    assert_array_equal(decisions["best"], values[risks.argmin(axis=1)])
    assert_allclose(decisions["risk"], risks.min(axis=1), rtol=1e-6, atol=1e-12)
    for note, row in zip(notes[:32], decisions.itertuples(), strict=False):
        alike = known[train.y == row.label]
        nearest = max(
            np.corrcoef(note[start : start + 56].T, each[2:58].T).diagonal(8).mean()
            for each in alike
            for start in range(5)
        )
        assert row.correlation == pytest.approx(nearest)
        assert (row.status == "accepted") == (nearest >= validator.matcher_.threshold)
        assert row.decision == (row.best if row.status == "accepted" else None)


@pytest.mark.parametrize("delay", [-2, 1, 2])
def test_a_note_that_is_early_or_late_correlates_fully_with_itself(validator, train, delay):
    decisions = validator.decide(np.roll(np.array(train.X[:8]), delay, axis=1))
    assert_allclose(decisions["correlation"], 1)


def test_of_three_values_about_as_likely_the_middle_one_is_credited():
    notes = np.sin(np.arange(20))[:, None] + np.random.default_rng(0).normal(0, 0.1, (4, 20, 1))
    labels = ["1"] * 4 + ["10"] * 4 + ["100"] * 5
    validator = BanknoteValidator(0.1).fit([*notes, *notes, *notes, notes[0]], labels)
    assert validator.decide(notes)["best"].tolist() == [10] * 4


def test_the_stated_share_of_genuine_notes_is_refused():
    random, refused = np.random.default_rng(0), []
    for _ in range(20):
        notes = np.sin(np.arange(30))[:, None] + random.normal(0, 0.3, (249, 30, 2))
        decisions = BanknoteValidator(0.2).fit(notes[:49], ["5"] * 49).decide(notes[49:])
        refused.append(np.mean(decisions["status"] == "refused"))
    # Each share is Beta(10, 40), so the mean of twenty has a deviation of 0.014.
    assert np.mean(refused) == pytest.approx(0.2, abs=0.04)


def test_genuine_notes_pass_and_better_counterfeits_pass_more_often(validator, reader, new):
    decisions = validator.decide(new)
    assert np.mean(decisions["decision"] == new.extras["denomination"]) > 0.85
    crude, fair, perfect = (
        np.mean(validator.decide(reader.notes(8, quality=quality))["status"] == "accepted")
        for quality in (0, 0.5, 1)
    )
    assert crude < fair < perfect
    assert crude < 0.15
    assert perfect > 0.85


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from([0, 0.8, -3, 1e8, 1e99]), st.sampled_from([0, 1e-12, 0.01, 5]))
def test_a_blank_sheet_is_refused(validator, level, noise):
    sheet = level + noise * np.random.default_rng(0).normal(size=(60, 8))
    assert validator.decide([sheet])["status"].tolist() == ["refused"]


@pytest.mark.parametrize("gap", [np.nan, np.inf, 1e300])
def test_a_note_with_a_gap_is_unreadable_and_the_others_are_answered(validator, train, gap):
    notes = np.array(train.X[:3])
    notes[1, 30, 2] = gap
    decisions = validator.decide(notes)
    assert decisions["status"].tolist() == ["accepted", "unreadable", "accepted"]
    assert decisions.drop(columns="status").iloc[1].isna().all()
    assert_array_equal(notes[1, 30, 2], gap)  # the array given is left alone


def test_sensors_are_matched_by_name(validator, new):
    turned = [note.iloc[:, ::-1] for note in new.X]
    assert validator.decide(turned).equals(validator.decide(np.array(new.X)))


def test_a_saved_validator_decides_alike(validator, new, tmp_path):
    validator.save(tmp_path / "kept")
    turned = [note.iloc[:, ::-1] for note in new.X]
    assert BanknoteValidator.load(tmp_path / "kept").decide(turned).equals(validator.decide(new))
    patrec.save(validator.bayes_, tmp_path / "kept" / "matcher.patrec")
    with pytest.raises(patrec.InputError, match="not the stages of one validator"):
        BanknoteValidator.load(tmp_path / "kept")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda note: note, r"give \[note\]"),
        (lambda note: [note, note[:50]], "Note 2 has 50 readings × 8 sensors, not 60 × 8"),
        (lambda note: [note.to_numpy().T], "8 readings × 60 sensors"),
        (lambda note: [note.iloc[:, 1:]], 'no channel "top_red"'),
        (lambda note: [], "no recordings"),
    ],
)
def test_notes_of_the_wrong_shape_are_refused(validator, new, change, message):
    with pytest.raises(patrec.InputError, match=message):
        validator.decide(change(new.X[0]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X[:33], y[:33]), "only one note of"),
        (lambda X, y: (X[::32], y[::32]), "takes 49 notes, and there are 5"),
        (lambda X, y: (X, None), "a label for each of the 160"),
        (lambda X, y: (X, ["counterfeit", *y[1:]]), "genuine notes only"),
        (lambda X, y: ([X[0] * np.nan, *X[1:]], y), r"number 1\) have gaps"),
        (lambda X, y: ([X[0] * 0 + 0.8, *X[1:]], y), r"number 1\) are like no other"),
        (lambda X, y: ([X[0][1:], *X[1:]], y), "Note 1 has 59 readings"),
    ],
)
def test_bad_training_notes_are_refused(train, change, message):
    with pytest.raises(patrec.InputError, match=message):
        BanknoteValidator().fit(*change(train.X, train.y.tolist()))


def test_a_bad_rate_and_an_untrained_validator_are_refused(train):
    with pytest.raises(patrec.InputError, match="refusal_rate must be"):
        BanknoteValidator(2).fit(train)
    with pytest.raises(patrec.InputError, match="Call fit first"):
        BanknoteValidator().decide(train)


def test_a_sensors_density_is_k_over_n_times_the_interval_that_holds_k(train):
    densities = sensor_densities(train.X[::32], points=7)
    readings = np.concatenate([note["top_red"] for note in train.X[::32]])
    radii = np.sort(abs(densities.index.to_numpy()[:, None] - readings))[:, 16]  # k = √300
    assert_allclose(densities["top_red"], 17 / (300 * 2 * radii))
    assert list(densities) == train.columns
