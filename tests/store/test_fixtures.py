"""Files that earlier code wrote must go on giving the same answers. See make_fixtures.py."""

import re
import zipfile
from pathlib import Path

import pytest

import patrec
from patrec.recognizer import METHODS
from patrec.store import FORMAT_VERSION
from patrec.store.names import ESTIMATORS, TYPES

from .records import as_table, read_record

FOLDER = Path(__file__).parent / "fixtures"
CURRENT = FOLDER / f"format-{FORMAT_VERSION}"


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.patrec")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_saved_model_gives_the_outputs_that_it_gave_when_saved(path):
    model, (inputs, outputs) = patrec.load(path), read_record(path)
    assert outputs
    for method, expected in outputs.items():
        result = as_table(getattr(model, method)(inputs))
        assert [str(name) for name in result] == list(expected)
        for name, column in result.items():
            wanted = expected[str(name)]
            if column.dtype.kind == "f":  # kernels work in float32, and CPUs add in their own order
                wanted = pytest.approx(wanted, rel=1e-4, abs=1e-5)
            assert column.tolist() == wanted


def test_every_type_of_the_format_occurs_in_a_fixture():
    found = set()
    for path in CURRENT.glob("*.patrec"):
        manifest = zipfile.Path(path, "manifest.json").read_text()
        found.update(re.findall(r'"type": "(\w+)"', manifest))
    assert found == set(TYPES)


def test_every_estimator_and_method_has_a_fixture_of_its_own():
    wanted = {*ESTIMATORS, *(f"Recognizer-{name}" for name in ["auto", *METHODS])} - {"Recognizer"}
    assert wanted <= {path.stem for path in CURRENT.glob("*.patrec")}


@pytest.mark.parametrize("path", sorted(CURRENT.glob("Recognizer*.patrec")), ids=lambda p: p.stem)
def test_a_saved_model_explains_its_answers_or_says_why_it_cannot(path):
    model, (inputs, _) = patrec.load(path), read_record(path)
    if model.parts.reference is None and model.parts.kind != "strings":
        with pytest.raises(patrec.InputError, match=r"Train it again|written by hand"):
            model.decide(inputs, explain=True)
    else:
        assert model.decide(inputs, explain=True)["nearest"].str.len().any()
