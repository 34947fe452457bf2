"""A file's bytes as UTF-8 text, with the notes and errors that name the file."""

import codecs
import gzip
import io
import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from patrec.errors import InputError

# Left free to choose among all code pages, the detector misreads most short GBK files.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "big5", "cp1252"]
SAVE_AS = "Save the table as CSV, ARFF or LIBSVM text."


@dataclass
class Source:
    """One file. Once decoded, `data` is UTF-8 text."""

    name: str
    data: bytes = b""
    notes: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        self.notes.append(f"{self.name}: {sentence}")

    def error(self, sentence: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{f', line {line}:' if line else ''} {sentence}")

    def lines(self) -> Iterator[str]:
        return map(bytes.decode, io.BytesIO(self.data))

    def head(self, comment: str) -> list[str]:
        """The first few lines that are neither blank nor comments: enough to tell the format."""
        lines = (line.strip() for line in self.lines())
        return list(islice((line for line in lines if line and line[0] not in comment), 20))


def open_source(path: Path) -> Source:
    """The file's bytes, unpacked if it is gzip."""
    source = Source(str(path))
    source.data = _unpacked(source, path)
    return source


def decode(source: Source, encoding: str | None) -> None:
    """Turn the bytes into UTF-8 with "\\n" line ends, which pandas parses without a copy."""
    data = source.data
    if encoding or not data.isascii() or b"\0" in data:
        data = _as_utf8(source, data, encoding or _detected_encoding(source, data))
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (position := data.find(b"\0")) >= 0:
        raise source.error(
            f"has a NUL byte, so the file is damaged or is not text. {SAVE_AS}",
            data.count(b"\n", 0, position) + 1,
        )
    if not data or data.isspace():
        raise source.error("is empty. Export the data again.")
    source.data = data


def listed(items: Iterable[object], quote: str = '"') -> str:
    """The first few items, for a message.

    >>> listed(range(1, 9), quote="")
    '1, 2, 3, 4, 5 and 3 more'
    """
    shown = [f"{quote}{str(item)[:60]}{quote}" for item in items]
    return ", ".join(shown[:5]) + (f" and {len(shown) - 5} more" if len(shown) > 5 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _unpacked(source: Source, path: Path) -> bytes:
    if path.is_dir():
        raise source.error("is a folder, which patrec does not read. Name the files in it.")
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except FileNotFoundError:
        raise source.error("does not exist. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise source.error(f"is a damaged gzip file ({error}). Copy or pack it again.") from None
    except OSError as error:
        raise source.error(f"cannot be read ({error.strerror}). Check the path.") from None


def _doubt(match: CharsetMatch) -> tuple[bool, float, int]:
    # The library breaks ties by language, which a table has too few words to show.
    return match.encoding != "utf_8", match.chaos, ENCODINGS.index(match.encoding)


def _detected_encoding(source: Source, data: bytes) -> str:
    allowed, threshold = ENCODINGS, 1.0
    if b"\0" not in data:
        # Then it is no UTF-16 table, a few lines tell, and no wording is too odd to be text.
        allowed, threshold = [name for name in ENCODINGS if "16" not in name], math.inf
        data = b"".join(islice((line for line in io.BytesIO(data) if not line.isascii()), 500))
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


def _as_utf8(source: Source, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise source.error(
            f'cannot be read as "{encoding}", which is no known encoding. Try utf-8, gbk or cp1252.'
        ) from None
    except UnicodeDecodeError as error:
        raise source.error(
            f"is not {encoding} text. Name its encoding with --encoding, or save it as UTF-8.",
            data.count(b"\n", 0, error.start) + 1,
        ) from None
