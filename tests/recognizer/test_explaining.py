import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patrec
from patrec import InputError, Recognizer
from patrec.demos import NoseSimulator

NAMES = [f"s{number}" for number in range(1, 9)]


def planted(count, seed):
    """Only s3 tells the classes apart. s7 and s8 move together."""
    random = np.random.default_rng(seed)
    y = np.tile(["air", "gas"], count // 2)
    X = pd.DataFrame(random.normal(size=(count, 8)), columns=NAMES)
    X["s3"] += 6 * (y == "gas")
    X["s8"] = X["s7"] + 0.05 * X["s8"]
    return X * np.logspace(-3, 4, 8), y


@pytest.fixture(scope="module")
def model():
    return Recognizer().fit(*planted(300, 0))


def test_the_one_telling_channel_decides_whatever_its_unit(model):
    X, y = planted(100, 1)
    table = model.decide(X, explain=True)
    wanted = np.where(y == "gas", "against air: s3 higher", "against gas: s3 lower")
    right = (table["decision"] == y).to_numpy()
    assert right.mean() > 0.9
    assert all(map(str.startswith, table["channels"][right], wanted[right]))


@given(st.sampled_from(NAMES), st.sampled_from([-1e9, -40, 40, 1e9]), st.integers(0, 19))
def test_a_wild_channel_is_what_makes_a_sample_unknown(model, name, deviations, row):
    X, _ = planted(20, 2)
    X[name] += deviations * X[name].std()
    answer = model.decide(X.iloc[[row]], explain=True).iloc[0]
    assert answer["status"] == "unknown"
    assert answer["channels"].startswith(f"unusual: {name} {'high' if deviations > 0 else 'low'}")


def test_a_training_row_is_its_own_nearest_sample(model, tmp_path):
    X, y = planted(300, 0)
    patrec.save(model, tmp_path / "m.patrec")
    nearest = patrec.load(tmp_path / "m.patrec").decide(X, explain=True)["nearest"]
    assert [each.split("; ")[0] for each in nearest] == [
        f"row {number} ({label})" for number, label in enumerate(y, 1)
    ]


@pytest.mark.parametrize("files", [["may.csv"], ["may.csv", "june.csv"]])
def test_rows_count_within_their_file_even_past_unlabelled_ones(files, tmp_path):
    samples, wanted = [], []
    for seed, file in enumerate(files):
        X, y = planted(40, seed)
        table = X.assign(label=y)
        table.loc[[0, 7 + seed, 8 + seed], "label"] = None
        table.to_csv(tmp_path / file, index=False)
        samples.append(X[table["label"].notna()])
        prefix = f"{file} " * (len(files) > 1)
        wanted += [f"{prefix}row {at + 1} ({y[at]})" for at in samples[-1].index]
    model = Recognizer("gaussian").fit(patrec.read(*(tmp_path / file for file in files)))
    patrec.save(model, tmp_path / "m.patrec")
    table = patrec.load(tmp_path / "m.patrec").decide(pd.concat(samples), explain=True)
    assert [each.split("; ")[0] for each in table["nearest"]] == wanted


def test_explaining_changes_no_answer_and_no_row_depends_on_the_others(model):
    X, _ = planted(30, 3)
    X.iloc[4], X.iloc[5, 2], X.iloc[6, 0] = np.nan, np.nan, 1.0
    X.index += 100
    table = model.decide(X, explain=True)
    pd.testing.assert_frame_equal(table.iloc[:, :-2], model.decide(X))
    assert table["channels"].iloc[4] == "no usable readings"
    assert "s3" not in table["channels"].iloc[5]
    singly = pd.concat(model.decide(X.iloc[[row]], explain=True) for row in range(8))
    assert singly.iloc[:, -2:].equals(table.iloc[:8, -2:])


def test_a_column_that_was_constant_is_named_when_it_moves():
    X, y = planted(100, 0)
    model = Recognizer("gaussian", use=["heater"]).fit(X.assign(heater=5.0), y)
    assert model.explain(X[:1].assign(heater=4.9))[0].startswith("unknown (unusual: heater low")


def test_recordings_are_named_by_their_files():
    data = NoseSimulator().recordings(range(3), 2)
    table = Recognizer("gaussian").fit(data).decide(data, explain=True)
    assert all(map(str.startswith, table["nearest"], data.extras["file"]))
    named = {name for each in table["channels"] for name in each.split(": ")[1].split(", ")}
    assert named <= set(data.columns)


def test_strings_are_explained_by_the_nearest_strings():
    strings = [f"{'ab' * n}c" for n in range(2, 12)] + [f"x{'yz' * n}" for n in range(2, 12)]
    model = Recognizer().fit(strings, ["one"] * 10 + ["two"] * 10)
    assert model.decide(["xyzyzy"], explain=True)["nearest"][0].startswith('"xyzyz')
    assert "(two)" in model.explain(["xyzyzy"])[0]


def test_fused_answers_are_not_explained(model):
    with pytest.raises(InputError, match="one sample"):
        model.decide(planted(4, 0)[0], fuse=[1, 1, 2, 2], explain=True)
