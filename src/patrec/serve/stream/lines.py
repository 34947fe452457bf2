"""Bytes, in whatever pieces they arrive, as numbered lines of text."""

import codecs
from collections.abc import Iterable
from typing import NamedTuple

from patrec.data.logs import strip_terminal_text
from patrec.data.source import ENCODINGS, Source, decode
from patrec.errors import InputError

_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PRINTABLE = bytes(range(32, 127)) + b"\t"
_ENOUGH = 64  # bytes, to tell UTF-16 from noise that starts like it


class Line(NamedTuple):
    number: int
    text: str
    fault: str | None = None


class Lines:
    """`words` are those that the model knows. They tell code pages apart where one line cannot."""

    def __init__(self, encoding: str | None, longest: int, words: Iterable[str]) -> None:
        self.count = 0
        self._longest, self._words = longest, [word for word in words if not word.isascii()]
        self._wide: codecs.IncrementalDecoder | None = None
        self._start: bytes | None = None if encoding else b""
        self._rest = bytearray()
        self._encoding = self._page = encoding
        self._is_skipping = self._follows_return = False
        try:
            if encoding and "\n".encode(encoding).removeprefix(codecs.BOM_UTF8) != b"\n":
                self._widen(encoding)
        except LookupError:
            raise InputError(
                f'"{encoding}" is no known encoding. Try utf-8, gbk or cp1252.'
            ) from None

    def feed(self, data: bytes, is_last: bool = False) -> list[Line]:
        """The lines that `data` completes."""
        data = self._narrowed(data, is_last)
        if data:
            # A carriage return ends its line at once, and a line feed may still follow it.
            ends_in_return = data.endswith(b"\r")
            data = data.removeprefix(b"\n") if self._follows_return else data
            self._follows_return = ends_in_return
        *whole, rest = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        if whole and self._is_skipping:
            self._is_skipping = False
            del whole[0]
        elif whole:
            whole[0] = bytes(self._rest) + whole[0]
            self._rest.clear()
        if not self._is_skipping:
            self._rest += rest
        if len(self._rest) > self._longest or (is_last and self._rest):
            whole.append(bytes(self._rest))
            self._rest.clear()
            self._is_skipping = True
        first, self.count = self.count + 1, self.count + len(whole)
        if _are_plain(whole, self._longest):
            return [Line(number, raw.decode()) for number, raw in enumerate(whole, first)]
        return [self._line(number, raw) for number, raw in enumerate(whole, first)]

    def _line(self, number: int, raw: bytes) -> Line:
        if len(raw) > self._longest:
            return Line(number, "", f"has more than {self._longest:,} bytes, which is the limit")
        if _are_plain([raw], self._longest):
            return Line(number, raw.decode())
        # A serial port gives NULs as a device starts, and DOS marks the end of a file.
        source = Source("", raw.lstrip(b"\0").removesuffix(b"\x1a").replace(codecs.BOM_UTF8, b""))
        strip_terminal_text(source)
        if b"\0" not in source.data and (decoded := self._decoded(source.data)) is not None:
            return Line(number, decoded)
        return Line(number, "", "has bytes that are not text")

    def _decoded(self, raw: bytes) -> str | None:
        try:
            return raw.decode(self._encoding or "utf-8")
        except UnicodeError:
            if self._encoding:
                return None
        for page in (each for each in ENCODINGS if not each.startswith("utf") and not self._page):
            if any(map(raw.decode(page, "replace").__contains__, self._words[:1000])):
                self._page = self._page or page
        try:
            decode(source := Source("", raw), self._page)
        except InputError:
            return None
        return source.data.decode()

    def _narrowed(self, data: bytes, is_last: bool) -> bytes:
        """In an encoding whose line ends are single bytes."""
        if self._start is not None:
            data = self._start = self._start + data
            if len(data) < _enough(data) and not is_last:
                return b""
            self._start = None
            if data[:2] in _MARKS and b"\0" in data[:_ENOUGH]:
                self._widen("utf-16")
            elif (zeros := [byte == 0 for byte in data[:4]]) in ([0, 1, 0, 1], [1, 0, 1, 0]):
                self._widen("utf-16-be" if zeros[0] else "utf-16-le")
        try:
            return self._wide.decode(data, is_last).encode() if self._wide else data
        except UnicodeError as error:
            raise InputError(
                f"The stream is not in that encoding ({error}). Name it fully."
            ) from None

    def _widen(self, encoding: str) -> None:
        self._wide, self._encoding = codecs.getincrementaldecoder(encoding)("replace"), "utf-8"


def _are_plain(lines: list[bytes], longest: int) -> bool:
    text = b"".join(lines)
    return len(text) <= longest and not text.translate(None, _PRINTABLE) and b"->" not in text


def _enough(start: bytes) -> int:
    """How many bytes it takes to tell whether a stream that starts so is UTF-16."""
    if start[:2] in _MARKS:
        return 0 if b"\0" in start else _ENOUGH
    return 4 if b"\0" in start[:2] else 2
