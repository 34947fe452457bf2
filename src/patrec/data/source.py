"""A file's bytes as UTF-8 text, with the notes and errors that name the file."""

import codecs
import gzip
import io
import math
import sys
import textwrap
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes

from patrec.data.scanning import (
    CHUNK,
    find_long_line,
    find_long_word,
    has_lone_return,
    is_utf8,
    lines_beyond_ascii,
    without_returns,
)
from patrec.errors import InputError
from patrec.limits import LONGEST_CELL, MOST_BYTES, MOST_CELLS, MOST_COLUMNS

# Left free to choose among all code pages, the detector misreads most short GBK files.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "big5", "cp1252"]
SAVE_AS = "Save the data as CSV, or in another format that patrec reads, such as Excel or Parquet."
STANDARD_INPUT = "standard input"
LONGEST_LINE = 1000 * MOST_COLUMNS  # bytes
# Measurements pack to a third or a tenth, and a file made to fill the memory to a thousandth.
MOST_PACKING = 200
ANY_PACKING_BYTES = 2**27


@dataclass
class Source:
    """One file. Once decoded, `data` is UTF-8 text whose lines end in LF or CRLF.

    Its lines and blocks come with LF, so that a large file is never copied as a whole.
    """

    name: str
    data: bytes = b""
    notes: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        self.notes.append(f"{self.name}: {sentence}")

    def error(self, sentence: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', line {line}:' if line else ''} {sentence}")

    def long_cell_error(self, line: int | None) -> InputError:
        return self.error(
            f"has a cell of more than {LONGEST_CELL:,} characters, which is the limit. "
            "Shorten it, or look for a lost separator or an unclosed quote.",
            line,
        )

    def check_size(self, *, columns: int = 0, cells: int = 0, unpacked: int = 0) -> None:
        """Refuse what is past the limits. To be called before it is built."""
        for size, most, what, remedy in (
            (columns, MOST_COLUMNS, "columns", "Give each sample its own row, or keep fewer."),
            (cells, MOST_CELLS, "cells", "Keep fewer rows or columns."),
            (unpacked, MOST_BYTES, "bytes when unpacked", "Keep a part of the data."),
        ):
            if size > most:
                raise self.error(f"has more than {most:,} {what}, which is the limit. {remedy}")

    def line_at(self, position: int) -> int:
        return self.data.count(b"\n", 0, position) + 1

    def lines(self) -> Iterator[str]:
        return map(bytes.decode, map(without_returns, io.BytesIO(self.data)))

    def head(self, comment: str) -> list[str]:
        """The first few lines that are neither blank nor comments: enough to tell the format."""
        lines = (line.strip() for line in self.lines())
        return list(islice((line for line in lines if line and line[0] not in comment), 20))


def open_source(path: Path) -> Source:
    """The bytes of a file or a pipe, unpacked if they are gzip. "-" is standard input."""
    source = Source(STANDARD_INPUT if str(path) == "-" else str(path))
    try:
        source.data = _piped(source) if str(path) == "-" else _stored(source, path)
        if source.data.startswith(b"\x1f\x8b"):
            source.data = _unpacked(source)
    except FileNotFoundError:
        raise source.error("does not exist. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise source.error(f"is a damaged gzip file ({error}). Copy or pack it again.") from None
    except OSError as error:
        raise source.error(f"cannot be read ({error.strerror}). Check the path.") from None
    return source


def decode(source: Source, encoding: str | None) -> None:
    """Turn the bytes into UTF-8 text, and refuse overlong lines and cells."""
    if encoding or not source.data.isascii() or b"\0" in source.data:
        source.data = _as_utf8(source, encoding or _detected_encoding(source, source.data))
    if b"\r" in source.data and has_lone_return(source.data):
        source.data = source.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    source.data = source.data.removesuffix(b"\x1a")  # DOS marks the end of a file so.
    if (position := source.data.find(b"\0")) >= 0:
        raise source.error(
            f"has a NUL byte, so the file is damaged or is not text. {SAVE_AS}",
            source.line_at(position),
        )
    if not source.data or source.data.isspace():
        raise source.error("is empty. Export the data again.")
    _check_lengths(source)


def listed(items: Iterable[object], quote: str = '"') -> str:
    """The first few items, for a message.

    >>> listed(range(1, 9), quote="")
    '1, 2, 3, 4, 5 and 3 more'
    """
    every = list(items)
    longest = 60 if quote else 200  # without quotes, an item may be a whole phrase
    shown = ", ".join(f"{quote}{str(item)[:longest]}{quote}" for item in every[:5])
    return shown + (f" and {len(every) - 5} more" if len(every) > 5 else "")


def titled(lines: Iterable[tuple[str, str]]) -> str:
    """Each text beside its title, wrapped for a terminal."""
    return "\n".join(
        textwrap.fill(
            text,
            100,
            initial_indent=f"{title:<13}",
            subsequent_indent=" " * 13,
            break_on_hyphens=False,
        )
        for title, text in lines
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _piped(source: Source) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise source.error('has nothing piped into it. Pipe the data in, or name a file for "-".')
    return _drained(source, sys.stdin.buffer)


def _stored(source: Source, path: Path) -> bytes:
    if path.is_dir():
        raise source.error("is a folder, where a file is needed. Name a file in it.")
    if path.is_file():
        _check_bytes(source, path.stat().st_size)
        return path.read_bytes()
    with path.open("rb") as stream:
        return _drained(source, stream)


def _unpacked(source: Source) -> bytes:
    packed = io.BytesIO(source.data)

    def check_packing(size: int) -> None:
        if size > max(ANY_PACKING_BYTES, MOST_PACKING * packed.tell()):
            raise source.error(
                f"unpacks to more than {MOST_PACKING} times its size, which is the limit past "
                f"{ANY_PACKING_BYTES >> 20} MiB. If it is sound, unpack it first."
            )

    return _drained(source, gzip.GzipFile(fileobj=packed), check_packing)


def _drained(
    source: Source, stream: IO[bytes] | gzip.GzipFile, check: Callable[[int], object] = bool
) -> bytes:
    """All of a stream whose length is not known. `check` sees the size as it grows."""
    data = io.BytesIO()
    while data.write(stream.read(CHUNK)):
        _check_bytes(source, data.tell())
        check(data.tell())
    return data.getvalue()


def _check_bytes(source: Source, size: int) -> None:
    if size > MOST_BYTES:
        raise source.error(
            f"holds more than {MOST_BYTES / 2**30:g} GiB, which is the limit. Keep fewer rows."
        )


def _check_lengths(source: Source) -> None:
    if (position := find_long_word(source.data, LONGEST_CELL)) >= 0:
        raise source.long_cell_error(source.line_at(position))
    if (position := find_long_line(source.data, LONGEST_LINE)) >= 0:
        raise source.error(
            f"has more than {LONGEST_LINE:,} bytes in one line, which is the limit. "
            "Put each sample on a line of its own.",
            source.line_at(position),
        )


def _doubt(match: CharsetMatch) -> tuple[bool, float, int]:
    # The library breaks ties by language, which a table has too few words to show.
    return match.encoding != "utf_8", match.chaos, ENCODINGS.index(match.encoding)


def _detected_encoding(source: Source, data: bytes) -> str:
    allowed, threshold = ENCODINGS, 1.0
    if b"\0" not in data:
        # Then it is no UTF-16 table, a few lines tell, and no wording is too odd to be text.
        allowed, threshold = [name for name in ENCODINGS if "16" not in name], math.inf
        data = b"".join(islice(lines_beyond_ascii(data), 500))
    matches = from_bytes(
        data, threshold=threshold, cp_isolation=allowed, preemptive_behaviour=False
    )
    match = min(matches, key=_doubt, default=None)
    if match is None:
        raise source.error(
            "is not text in UTF-8, UTF-16, GBK, Big5 or Windows-1252. "
            f"If it is text, name its encoding with --encoding. If not: {SAVE_AS}"
        )
    if not match.encoding.startswith("utf"):
        source.note(f"read as {match.encoding}; if names look wrong, give --encoding.")
    return match.encoding


def _as_utf8(source: Source, encoding: str) -> bytes:
    data = source.data
    try:
        if codecs.lookup(encoding).name != "utf-8" or not is_utf8(data):
            data = data.decode(encoding).encode()
        # Files joined end to end bring their marks along.
        return data.replace(codecs.BOM_UTF8, b"") if b"\xef" in data else data
    except LookupError:
        raise source.error(
            f'cannot be read as "{encoding}", which is no known encoding. Try utf-8, gbk or cp1252.'
        ) from None
    except UnicodeError as error:
        raise source.error(
            f"is not {encoding} text. Name its encoding with --encoding, or save it as UTF-8.",
            source.line_at(getattr(error, "start", 0)),
        ) from None
