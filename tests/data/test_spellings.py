"""The same data, saved by different programs."""

import numpy as np
import pandas as pd
import pytest

import patrec
from patrec.data import read
from patrec.data.spellings import respellings

IS_ON = np.arange(60) % 2


def table(labels, flags):
    """Only the flag tells the class."""
    noise = np.random.default_rng(0).normal(size=60).round(3)
    columns = {"v": noise, "heater": np.take(flags, IS_ON), "label": np.take(labels, IS_ON)}
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("spellings") / "train.csv"
    path.write_text(table(["0", "1"], ["FALSE", "TRUE"]))
    return patrec.Recognizer("gaussian", unknown_rate=0).fit(read(path))


@pytest.mark.parametrize(
    ("labels", "flags"),
    [
        (["0.0", "1.0"], ["False", "True"]),
        (["0.000e+00", "1.000e+00"], ["0", "1"]),
        (["false", "true"], ["FALSCH", "WAHR"]),
    ],
)
def test_a_model_knows_its_labels_and_categories_in_other_spellings(write, model, labels, flags):
    assert model.evaluate(read(write(table(labels, flags)), layout=model.layout_)).accuracy == 1


def test_rows_without_a_label_stay_without(write, model):
    data = read(write(table(["", "1.0"], ["FALSE", "TRUE"])), layout=model.layout_)
    assert model.evaluate(data).accuracy == 1


def test_joined_files_take_the_first_spelling(write):
    first = write(table(["0", "1"], ["FALSE", "TRUE"]), "a.csv")
    data = read(first, write(table(["0.0", "1.0"], ["False", "True"]), "b.csv"))
    assert (set(data.y), set(data.X["heater"])) == ({"0", "1"}, {"FALSE", "TRUE"})
    assert '"0.0", "1.0" in "label" read as "0", "1"' in " ".join(data.notes)


@pytest.mark.parametrize(
    ("values", "known"),
    [(["01"], ["1"]), (["1.1", "1.10"], ["1.1"]), (["1e0"], ["1", "1.0"]), (["air"], ["Air"])],
)
def test_what_may_be_distinct_stays_distinct(values, known):
    assert respellings(values, known) == {}


def test_two_spellings_of_a_number_in_one_file_are_reported(write):
    assert 'Labels "1", "1.0" differ only' in read(write("a,label\n1,1\n2,1.0\n")).notes[0]
