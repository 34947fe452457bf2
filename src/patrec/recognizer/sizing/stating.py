"""The size of a model, and what is said of it."""

from typing import TYPE_CHECKING

from patrec.recognizer.lowering.footprint import Footprint
from patrec.recognizer.sizing.limit import limit_in_bytes, size_text

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


def flash_of(model: "Recognizer") -> int:
    """As `patrec export` states it."""
    return Footprint.of(model).flash


def size_lines(model: "Recognizer") -> list[tuple[str, str]]:
    if model.max_size is None:
        return []
    flash, limit = flash_of(model), limit_in_bytes(model.max_size)
    side = "within" if flash <= limit else "ABOVE"
    text = f"at most {size_text(flash)} as optimised C, {side} the limit of {limit:,} bytes"
    return [("Size", text)]


def outgrown_notes(model: "Recognizer") -> list[str]:
    """For a model that has changed since training."""
    if model.max_size is None or (flash := flash_of(model)) <= limit_in_bytes(model.max_size):
        return []
    return [
        f"As C, this model takes up to {size_text(flash)}, which is more than the "
        f"{model.max_size} that it was trained for. To fit, train it again on labelled new samples."
    ]
