"""A file's bytes as UTF-8 text, with the notes and errors that name the file."""

import codecs
import gzip
import io
import math
import sys
import textwrap
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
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
GZIP = b"\x1f\x8b"
LINES_FOR_ENCODING = 500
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
    first_line: int = 1  # of `data` in its file, which may be read in pieces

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
        return self.data.count(b"\n", 0, position) + self.first_line

    def lines(self) -> Iterator[str]:
        return map(bytes.decode, map(without_returns, io.BytesIO(self.data)))

    def head(self, comment: str) -> list[str]:
        """The first few lines that are neither blank nor comments: enough to tell the format."""
        lines = (line.strip() for line in self.lines())
        return list(islice((line for line in lines if line and line[0] not in comment), 20))


def source_of(path: Path) -> Source:
    return Source(STANDARD_INPUT if str(path) == "-" else str(path))


def open_source(path: Path) -> Source:
    """The bytes of a file or a pipe, unpacked if they are gzip. "-" is standard input."""
    source = source_of(path)
    with read_errors(source):
        source.data = _piped(source) if str(path) == "-" else _stored(source, path)
        if source.data.startswith(GZIP):
            source.data = drained(source, _unpacked(source, iter([source.data])))
    return source


def chunks_of(source: Source, path: Path, size: int = CHUNK) -> Generator[bytes, None, None]:
    """What `open_source` gives, a little at a time and of any length."""
    with read_errors(source), ExitStack() as stack:
        # Held on to, or Python would close it on exit and abort, if a thread still waits on it.
        stack.callback(id, sys.stdin)
        stream = _pipe(source) if str(path) == "-" else stack.enter_context(path.open("rb"))
        first = stream.read(max(size, len(GZIP)))
        chunks = chain([first], iter(partial(stream.read, size), b""))
        yield from _unpacked(source, chunks, size) if first.startswith(GZIP) else chunks


def drained(source: Source, chunks: Iterable[bytes]) -> bytes:
    """All of a stream whose length is not known."""
    data = io.BytesIO()
    for chunk in chunks:
        data.write(chunk)
        _check_bytes(source, data.tell())
    return data.getvalue()


@contextmanager
def read_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise source.error("does not exist. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise source.error(f"is a damaged gzip file ({error}). Copy or pack it again.") from None
    except OSError as error:
        raise source.error(f"cannot be read ({error.strerror}). Check the path.") from None


def decode(source: Source, encoding: str | None) -> None:
    """Turn the bytes into UTF-8 text, and refuse overlong lines and cells."""
    if not encoding and (not source.data.isascii() or b"\0" in source.data):
        encoding = detected_encoding(source, source.data)
    decode_lines(source, encoding)
    if not source.data or source.data.isspace():
        raise source.error("is empty. Export the data again.")


def decode_lines(source: Source, encoding: str | None) -> None:
    """`decode` for some of a file's lines. None stands for ASCII."""
    if encoding:
        source.data = _as_utf8(source, encoding)
    if b"\r" in source.data and has_lone_return(source.data):
        source.data = source.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    source.data = source.data.removesuffix(b"\x1a")  # DOS marks the end of a file so.
    if (position := source.data.find(b"\0")) >= 0:
        raise source.error(
            f"has a NUL byte, so the file is damaged or is not text. {SAVE_AS}",
            source.line_at(position),
        )
    if not source.data.isspace():
        _check_lengths(source)


@contextmanager
def decoding(source: Source, encoding: str) -> Iterator[None]:
    try:
        yield
    except LookupError:
        raise source.error(
            f'cannot be read as "{encoding}", which is no known encoding. Try utf-8, gbk or cp1252.'
        ) from None
    except UnicodeError as error:
        raise source.error(
            f"is not {encoding} text. Name its encoding with --encoding, or save it as UTF-8.",
            source.line_at(getattr(error, "start", 0)),
        ) from None


def listed(items: Iterable[object], quote: str = '"', total: int = 0) -> str:
    """The first few items, for a message. `total` counts them, if only the first are given.

    >>> listed(range(1, 9), quote="")
    '1, 2, 3, 4, 5 and 3 more'
    """
    every = list(items)
    longest = 60 if quote else 200  # without quotes, an item may be a whole phrase
    cut = (text[:longest] + "…" * (len(text) > longest) for text in map(str, every[:5]))
    shown = ", ".join(f"{quote}{text}{quote}" for text in cut)
    total = max(total, len(every))
    return shown + (f" and {total - 5} more" if total > 5 else "")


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


def _pipe(source: Source) -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise source.error('has nothing piped into it. Pipe the data in, or name a file for "-".')
    return sys.stdin.buffer


def _piped(source: Source) -> bytes:
    return drained(source, iter(partial(_pipe(source).read, CHUNK), b""))


def _stored(source: Source, path: Path) -> bytes:
    if path.is_dir():
        raise source.error("is a folder, where a file is needed. Name a file in it.")
    if path.is_file():
        _check_bytes(source, path.stat().st_size)
        return path.read_bytes()
    with path.open("rb") as stream:
        return drained(source, iter(partial(stream.read, CHUNK), b""))


class _Packed(io.RawIOBase):
    """Chunks as a stream, which counts what is read of it."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.chunk, self.count = chunks, io.BytesIO(), 0

    def read(self, size: int = -1) -> bytes:
        data = self.chunk.read(size)
        while len(data) < size and (more := next(self.chunks, b"")):
            self.chunk = io.BytesIO(more)
            data += self.chunk.read(size - len(data))
        self.count += len(data)
        return data


def _unpacked(source: Source, chunks: Iterator[bytes], size: int = CHUNK) -> Iterator[bytes]:
    packed = _Packed(chunks)
    stream = gzip.GzipFile(fileobj=packed, mode="rb")
    while chunk := stream.read(size):
        if stream.tell() > max(ANY_PACKING_BYTES, MOST_PACKING * packed.count):
            raise source.error(
                f"unpacks to more than {MOST_PACKING} times its size, which is the limit past "
                f"{ANY_PACKING_BYTES >> 20} MiB. If it is sound, unpack it first."
            )
        yield chunk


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


def detected_encoding(source: Source, data: bytes) -> str:
    allowed, threshold = ENCODINGS, 1.0
    if b"\0" not in data:
        # Then it is no UTF-16 table, a few lines tell, and no wording is too odd to be text.
        allowed, threshold = [name for name in ENCODINGS if "16" not in name], math.inf
        data = b"".join(islice(lines_beyond_ascii(data), LINES_FOR_ENCODING))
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
    with decoding(source, encoding):
        if codecs.lookup(encoding).name != "utf-8" or not is_utf8(data):
            data = data.decode(encoding).encode()
    # Files joined end to end bring their marks along.
    return data.replace(codecs.BOM_UTF8, b"") if b"\xef" in data else data
