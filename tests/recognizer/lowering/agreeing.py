"""Whether a program's outputs are a model's decisions."""

from pathlib import Path

import numpy as np

from patrec.recognizer.answering import decisions_of
from patrec.recognizer.strings.intake import intake_of

FIXTURES = Path(__file__).parents[2] / "store" / "fixtures" / "format-1"
CLOSE = {"rtol": 1e-4, "atol": 1e-4}  # the kernels of the long path work in float32


def assert_agree(outputs, model, X):
    """`outputs` has rows × size for each name. The model is asked by its long path."""
    intake = intake_of(model, X)
    wanted, _ = decisions_of(model, intake, None, None)
    posteriors = model.rule_.adjusted(intake.estimate(model, typicality=False)[1])
    np.testing.assert_allclose(outputs["posteriors"], posteriors, **CLOSE)
    for name in "confidence", "risk", "typicality":
        np.testing.assert_allclose(outputs[name][:, 0], wanted[name], **CLOSE, err_msg=name)
    best, status = (outputs[name][:, 0].astype(int) for name in ("best", "status"))
    assert model.classes_[best].tolist() == wanted["best"].tolist()
    assert [("accepted", "uncertain", "unknown")[each] for each in status] == [*wanted["status"]]
