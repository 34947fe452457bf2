"""The one exception for input that a user can mend, and the one warning about data."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the remedy."""


def closest_hint(wanted: str, names: Iterable[object]) -> str:
    """A sentence that points to the name most like `wanted`, or nothing if none is close.

    >>> closest_hint("MQ135", ["MQ-135", "humidity"])
    ' Closest: "MQ-135".'

    Numbers that share digits are no slips for each other, unless they are equal.

    >>> closest_hint("11", [1, 2]), closest_hint("01", ["1", "2"])
    ('', ' Closest: "1".')
    """
    by_folded = {str(name).casefold(): name for name in names}
    if (number := _number(wanted)) is not None:
        numbers = {text: _number(text) for text in by_folded}
        equal = [text for text, each in numbers.items() if each == number]
        if equal:
            return f' Closest: "{by_folded[equal[0]]}".'
        by_folded = {text: name for text, name in by_folded.items() if numbers[text] is None}
    close = get_close_matches(wanted.casefold(), by_folded, n=1)
    return f' Closest: "{by_folded[close[0]]}".' if close else ""


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


class DataNote(UserWarning):
    """Something in the data was left out or guessed."""


_gathered: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def give_note(note: str, stacklevel: int) -> None:
    """A `DataNote`, unless this thread is `gathering_notes`."""
    if (notes := _gathered.get()) is None:
        warnings.warn(note, DataNote, stacklevel=stacklevel + 1)
    else:
        notes.append(note)


@contextmanager
def gathering_notes() -> Iterator[list[str]]:
    """The notes given in deciding. `warnings.catch_warnings` would mix up those of all threads."""
    notes: list[str] = []
    token = _gathered.set(notes)
    try:
        yield notes
    finally:
        _gathered.reset(token)
