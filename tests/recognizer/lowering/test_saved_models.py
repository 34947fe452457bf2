"""Every kind of saved model is lowered to a program that decides as it does, or refused by name."""

import numpy as np
import pytest
from store.records import read_record

import patrec
from patrec.kernels.assembling import Runner
from patrec.program import run
from patrec.recognizer.lowering import inputs_of, lower

from .agreeing import FIXTURES, assert_agree

REFUSED = {
    **{name: f'"{name}"' for name in ("cover", "fuzzy", "hamming", "rough", "roughbp", "rules")},
    **dict.fromkeys(("edit", "editsvm", "grammar", "motifs", "strings", "substrings"), "strings"),
    "rough-categories": '"rough"',
    "windows": "windows",
    "written-rules": "written rules",
    "written-sets": "written sets",
}
NAMES = sorted(each.stem.removeprefix("Recognizer-") for each in FIXTURES.glob("Recognizer-*.json"))


def saved(name):
    path = FIXTURES / f"Recognizer-{name}.patrec"
    return patrec.load(path), read_record(path)[0]


@pytest.mark.parametrize("name", [each for each in NAMES if each not in REFUSED])
def test_the_program_decides_as_the_model(name):
    model, X = saved(name)
    program, inputs = lower(model), inputs_of(model, X)
    assert_agree(run(program, inputs), model, X)
    assert_agree(Runner(program).outputs(inputs), model, X)


@pytest.mark.parametrize("name", REFUSED)
def test_other_models_are_refused_by_name(name):
    with pytest.raises(patrec.InputError, match=f"{REFUSED[name]}.* cannot be exported. [A-Z]"):
        lower(saved(name)[0])


@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_gaussians_in_the_span_of_few_rows_are_lowered(covariance):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 300)) + 0.2 * y[:, None]
    model = patrec.Recognizer(patrec.classify.GaussianBayes(covariance)).fit(X[:30], y[:30])
    assert model.ensemble_.members[0].classifier.span_
    assert_agree(run(lower(model), inputs_of(model, X)), model, X)
