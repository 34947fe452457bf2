"""A text file as stretches of whole lines in UTF-8."""

import codecs
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from patrec.data.dialect import HEAD_ROWS
from patrec.data.scanning import CHUNK, lines_beyond_ascii
from patrec.data.source import (
    LINES_FOR_ENCODING,
    LONGEST_LINE,
    Source,
    chunks_of,
    decode_lines,
    decoding,
    detected_encoding,
)


class Text:
    """`start` has the file's first chunks, and `rest` gives the others. Notes go to `source`."""

    def __init__(
        self,
        source: Source,
        path: Path,
        start: deque[bytes],
        rest: Iterator[bytes],
        encoding: str | None,
    ) -> None:
        self.source, self._path, self._encoding = source, path, encoding
        if not encoding and b"\0" in (head := first_bytes(start)):
            encoding = detected_encoding(source, head[: len(head) // 2 * 2])
        self.chunks = _emptied(start, rest)
        self.recoded = bool(encoding)
        if encoding:  # in UTF-16 and the like, no byte is surely a line's end
            count, self._encoding = len(start), "utf-8"
            transcoded = self._transcoded(self.chunks, encoding)
            start = deque(islice(transcoded, count))
            self.chunks = _emptied(start, transcoded)
        self._start = start

    def head(self, most: int | None = None) -> Source:
        """The whole lines of the start. To be asked for before the stretches."""
        data = b"".join(self._start)
        if most and data.count(b"\n", 0, most) > HEAD_ROWS:
            data = data[:most]
        return self._decoded(data[: _lines_end(data) or None], 1)

    def stretches(self, size: int) -> Iterator[tuple[Source, bool]]:
        """Each of about `size` bytes, and whether it is the last."""
        line, cut = 1, _whole_lines(self.chunks, size)
        data = next(cut, None)
        while data is not None:
            stretch = self._decoded(data, line)
            line += stretch.data.count(b"\n")
            data = next(cut, None)
            yield stretch, data is None

    def _decoded(self, data: bytes, line: int) -> Source:
        if not self._encoding and not data.isascii():
            self._encoding = detected_encoding(self.source, self._telling_lines(data))
        stretch = replace(self.source, data=data, notes=[], first_line=line)
        decode_lines(stretch, None if data.isascii() else self._encoding)
        return stretch

    def _telling_lines(self, data: bytes) -> bytes:
        """The lines that would tell the encoding if the file were read whole. A pipe has `data`."""
        if str(self._path) == "-" or not self._path.is_file():
            return data
        stretches = _whole_lines(chunks_of(self.source, self._path), CHUNK)
        lines = chain.from_iterable(map(lines_beyond_ascii, stretches))
        return b"".join(islice(lines, LINES_FOR_ENCODING)).replace(b"\0", b"")

    def _transcoded(self, chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
        with decoding(self.source, encoding):
            b"".decode(encoding)  # refuses codecs such as zip, which give no text
            decoder, line = codecs.getincrementaldecoder(encoding)(), 1
        for chunk in chain(filter(None, chunks), [b""]):
            with decoding(replace(self.source, data=chunk, first_line=line), encoding):
                data = decoder.decode(chunk, final=not chunk).encode()
            line += data.count(b"\n")
            yield data


def first_bytes(start: deque[bytes]) -> bytes:
    return b"".join(islice(start, CHUNK // max(1, len(start[0])))) if start else b""


def _emptied(start: deque[bytes], rest: Iterator[bytes]) -> Iterator[bytes]:
    while start:
        yield start.popleft()
    yield from rest


def _lines_end(data: bytes) -> int:
    """A carriage return at the very end may be half of a CRLF."""
    end = data.rfind(b"\n") + 1
    return data.rfind(b"\r", end, len(data) - 1) + 1 or end


def _whole_lines(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    held, count = [], 0
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        # An endless line is handed on as well, to be refused.
        if count >= size and (
            end := _lines_end(chunk) or len(chunk) * (count > size + LONGEST_LINE)
        ):
            whole = b"".join([*held[:-1], chunk[:end]])
            held, count = [chunk[end:]], len(chunk) - end
            yield whole
    if count:
        yield b"".join(held)
