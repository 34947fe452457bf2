"""Passes over a large text's bytes that are quick and copy little."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from patrec.data.columnar import as_strings

CHUNK = 2**20
_BREAK = re.compile(rb"""[\s,;|:"']""")


def find_long_word(data: bytes, most_characters: int) -> int:
    """A place in a longer run without any separator, or −1. None fits between two probes."""
    step = most_characters // 2
    for probe in range(0, len(data), step):
        if _unbroken(data[probe : probe + 64]) == 64:
            ahead = _unbroken(data[probe : probe + 4 * most_characters + 4])
            behind = _unbroken(data[max(0, probe - step) : probe][::-1])
            if len(data[probe - behind : probe + ahead].decode(errors="ignore")) > most_characters:
                return probe
    return -1


def find_long_line(data: bytes, most_bytes: int) -> int:
    """The start of a longer line, or −1."""
    start = 0
    while start + most_bytes < len(data):
        if (end := data.rfind(b"\n", start, start + most_bytes + 1)) < 0:
            return start
        start = end + 1
    return -1


def has_lone_return(data: bytes) -> bool:
    """Whether a carriage return ends a line by itself."""
    chars, step = np.frombuffer(data, np.uint8), 2**16
    parts = (chars[start : start + step + 1] for start in range(0, len(data), step))
    return data.endswith(b"\r") or any(((p[:-1] == 13) & (p[1:] != 10)).any() for p in parts)


def without_returns(text: bytes) -> bytes:
    """CRLF as LF, in text that has no lone carriage return."""
    return text.replace(b"\r", b"")


def lines_beyond_ascii(data: bytes) -> Iterator[bytes]:
    stream = io.BytesIO(data)
    while chunk := stream.read(CHUNK) + stream.readline():
        if not chunk.isascii():
            yield from (line for line in chunk.splitlines(keepends=True) if not line.isascii())


def is_utf8(data: bytes) -> bool:
    """Without the copy, of up to four times the size, that decoding would make."""
    with suppress(ValueError):
        as_strings(np.frombuffer(data, np.uint8), np.array([0, len(data)])).validate(full=True)
        return True
    return False


def _unbroken(text: bytes) -> int:
    """How many bytes come before the first that may end a cell."""
    return found.start() if (found := _BREAK.search(text)) else len(text)
