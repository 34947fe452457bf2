"""The C decides as Python does, whatever the method and the rule."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import GradientBoostingClassifier
from store.records import read_record

import patrec
from patrec import DataNote, InputError, Recognizer
from patrec.classify import KNN
from patrec.export import to_c

from .compiling import FIXTURES, Built

REFUSED = {
    *("cover", "fuzzy", "hamming", "rough", "rough-categories", "roughbp", "rules"),
    *("edit", "editsvm", "grammar", "motifs", "strings", "substrings"),
    *("written-rules", "written-sets"),
}
SAVED = {path.stem.removeprefix("Recognizer-") for path in FIXTURES.glob("Recognizer-*.patrec")}


def fixture(name):
    return FIXTURES / f"Recognizer-{name}.patrec"


@pytest.mark.parametrize("name", sorted(SAVED - REFUSED))
def test_a_saved_model_gives_the_answers_of_predict(name, tmp_path):
    model, (X, _) = patrec.load(fixture(name)), read_record(fixture(name))
    built = Built.of(model, tmp_path)
    found = built.agrees(*X if isinstance(X, list) else [X], without_amounts=True)
    assert len(found) == len(X)


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_any_other_is_refused_by_name_and_nothing_is_written(name, tmp_path):
    model = patrec.load(fixture(name))
    with pytest.raises(InputError, match=r"cannot be exported\. \w") as refusal:
        to_c(model, tmp_path / "out")
    assert model.method_ in str(refusal.value)
    assert not [*tmp_path.iterdir()]


def test_a_foreign_classifier_and_a_bare_one_are_refused_by_name(tmp_path):
    X, y = load_wine(return_X_y=True)
    foreign = Recognizer(GradientBoostingClassifier(n_estimators=2)).fit(X, y)
    with pytest.raises(InputError, match="GradientBoostingClassifier"):
        to_c(foreign, tmp_path)
    with pytest.raises(InputError, match="bare KNN"):
        to_c(KNN().fit(X, y), tmp_path)


@pytest.fixture(scope="module")
def wine():
    """Training rows; and new ones that are noisy, gappy, wild, overflowed or empty."""
    X, y = load_wine(return_X_y=True, as_frame=True)
    random = np.random.default_rng(0)
    new = X + random.normal(size=X.shape) * X.std().to_numpy() * 0.6
    new[:60] = new[:60].mask(random.random((60, X.shape[1])) < 0.3)
    new.iloc[60], new.iloc[61], new.iloc[62], new.iloc[63] = np.nan, 1e300, -1e30, 0
    new.iloc[64, 0], new.iloc[65, 3], new.iloc[66, 5] = -9999, 4294967295, np.inf
    return X.mask(random.random(X.shape) < 0.02), y, new


def test_the_default_blend_agrees_on_hard_rows_under_a_loss_and_priors(wine, tmp_path):
    X, y, new = wine
    loss = np.array([[0, 1, 4], [2, 0, 1], [9, 1, 0]])
    model = Recognizer(loss=loss, reject_cost=0.3, random_state=0).fit(X, y)
    found = Built.of(model.with_priors({0: 0.1, 1: 0.2, 2: 0.7}), tmp_path).agrees(new)
    assert set(found["status"]) == {"accepted", "uncertain", "unknown"}
    assert (found["status"][60:64] == "unknown").all()


def test_amounts_are_left_out_with_a_note(tmp_path):
    models = (patrec.load(fixture(name)) for name in sorted(SAVED - REFUSED))
    with pytest.warns(DataNote, match="no amounts"):
        to_c(next(each for each in models if each.parts.amounts), tmp_path)
