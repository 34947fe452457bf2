"""From a fitted `Recognizer` to a `Program` that decides as it does."""

from patrec.recognizer.lowering.model import OUTPUTS, lower
from patrec.recognizer.lowering.samples import descriptions_of, inputs_of

__all__ = ["OUTPUTS", "descriptions_of", "inputs_of", "lower"]
