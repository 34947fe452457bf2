"""The programs that a model's C runs."""

import warnings
from typing import TYPE_CHECKING

from sklearn.utils.validation import check_is_fitted

from patrec.data.source import listed
from patrec.errors import DataNote, InputError
from patrec.program import Program
from patrec.recognizer.lowering.model import lower, lower_pooling

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


def programs_of(model: "Recognizer") -> list[Program]:
    """The one that decides; and, where a recording's windows are pooled, the one for a window."""
    if not hasattr(type(model), "parts"):
        raise InputError(
            f"A bare {type(model).__name__} cannot be exported. Train it inside a Recognizer, as "
            "Recognizer(method=...)."
        )
    check_is_fitted(model)
    chain = model.parts.chain
    if chain is None or chain.cutting is None or chain.by_row:
        return [lower(model)]
    return lower_pooling(model, chain)


def note_left_out(model: "Recognizer") -> None:
    if amounts := model.parts.amounts:
        warnings.warn(
            f"The export recognises, but gives no amounts: it lacks the columns for "
            f"{listed(amounts.names)}. For those, use patrec predict, watch or serve.",
            DataNote,
            stacklevel=3,
        )
