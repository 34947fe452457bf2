"""What rule text and grammar text share: their files, their escapes, and how a mistake is told."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from patrec.data.source import decode, open_source
from patrec.errors import DataNote, InputError

CODE_POINT = "u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}"  # after a backslash


class Place(NamedTuple):
    line: int
    column: int


def mistake(source: str, place: Place | None, sentence: str) -> InputError:
    where = f", line {place.line}, column {place.column}" if place else ""
    return InputError(f"{source}{where}: {sentence}")


def check_length(length: int, most: int, source: str) -> None:
    if length > most:
        sentence = f"there are more than {most:,} characters, which is the limit. Shorten the text."
        raise mistake(source, None, sentence)


@contextmanager
def file_text(
    path: str | os.PathLike[str], encoding: str | None, most: int
) -> Iterator[tuple[str, str]]:
    """A file's text and name. If its encoding was guessed, that is said, with any mistake too."""
    source = open_source(Path(path))
    check_length(len(source.data) // 4, most, source.name)
    decode(source, encoding)
    notes = [f"{note} In Python, give encoding=." for note in source.notes]
    try:
        yield source.data.decode(), source.name
    except InputError as error:
        if not notes:
            raise
        raise InputError(f"{error} (The encoding may be the cause. {notes[0]})") from None
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=4)


def escaped(letter: str, quote: str) -> str:
    """As it is written between two of `quote`."""
    if letter in ("\\", quote):
        return "\\" + letter
    if letter.isprintable():
        return letter
    return f"\\u{ord(letter):04x}" if ord(letter) < 2**16 else f"\\U{ord(letter):08x}"
