"""The one exception for input that a user can mend, and the one warning about data."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the remedy."""


def closest_hint(wanted: str, names: Iterable[object]) -> str:
    """A sentence that points to the name most like `wanted`, or nothing if none is close.

    >>> closest_hint("MQ135", ["MQ-135", "humidity"])
    ' Closest: "MQ-135".'
    """
    by_folded = {str(name).casefold(): name for name in names}
    close = get_close_matches(wanted.casefold(), by_folded, n=1)
    return f' Closest: "{by_folded[close[0]]}".' if close else ""


class DataNote(UserWarning):
    """Something in the data was left out or guessed."""
