"""Many cells at a time, in NumPy and Arrow arrays. None of this holds the GIL for long."""

from collections.abc import Collection
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from patrec.arrays import BoolArray, FloatArray, IntArray

Strings: TypeAlias = Any  # An Arrow array of the type TEXT.
Bytes: TypeAlias = NDArray[np.uint8]

TEXT = pa.large_string()
_PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


class Spans(NamedTuple):
    """Cells as places in a text. To Arrow, the pieces between them are cells that do not count."""

    chars: Bytes
    bounds: IntArray  # The start and the end of each cell in turn, and the last end once more.

    @property
    def starts(self) -> IntArray:
        return self.bounds[:-1:2]

    @property
    def ends(self) -> IntArray:
        return self.bounds[1::2]

    def take(self, cells: IntArray) -> Strings:
        return as_strings(self.chars, self.bounds).take(2 * cells)

    def floats(self, only: BoolArray) -> FloatArray:
        """Correctly rounded, and NaN outside `only`. Raises ArrowInvalid for any other text."""
        valid = only.astype("<u2").view(np.bool_)
        values = as_strings(self.chars, self.bounds, valid).cast(pa.float64())
        return np.where(only, np.frombuffer(values.buffers()[1], count=len(valid))[::2], np.nan)

    def strip(self, side: int, cells: IntArray) -> None:
        """Move the starts (side 0) or the ends (side 1) of these cells past any spaces."""
        moved = self.bounds[side::2]
        while len(cells):
            is_padded = self.chars[moved[cells] - side] == ord(" ")
            cells = cells[is_padded & (self.starts[cells] < self.ends[cells])]
            moved[cells] += 1 - 2 * side


def spans_of(cells: Strings) -> Spans:
    _, offset_buffer, char_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[cells.offset :][: len(cells) + 1]
    chars = np.frombuffer(char_buffer or b"", np.uint8)[: offsets[-1]]
    return Spans(np.append(chars, np.uint8(0)), offsets.repeat(2)[1:])


def word_spans(chars: Bytes, in_word: BoolArray) -> Spans:
    """The runs of `in_word`, in a text that ends outside one."""
    edges = np.flatnonzero(np.diff(in_word, prepend=False))
    return Spans(chars, np.append(edges, edges[-1] if len(edges) else 0))


def as_strings(chars: Bytes, offsets: IntArray, only: BoolArray | None = None) -> Strings:
    """The pieces of `chars` between the offsets, without a copy. Those outside `only` are null."""
    valid = None if only is None else pa.py_buffer(np.packbits(only, bitorder="little"))
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(chars)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def as_series(cells: Strings, index: Any = None) -> "pd.Series[str]":
    column: pd.Series[str] = pd.Series(pd.arrays.ArrowExtensionArray(cells), index, copy=False)
    return column


def flags(answers: Any) -> BoolArray:
    return np.asarray(answers, dtype=np.bool_)


def plain_numbers(
    cells: Spans, wanted: BoolArray, decimal: str, gaps: Collection[str]
) -> tuple[FloatArray, IntArray]:
    """The wanted cells' numbers, NaN elsewhere; and those that are neither a number nor a gap."""
    written = cells
    if decimal == ",":
        # The marks trade places, so that 1.234 fails and is not taken for 1,234.
        is_mark = (cells.chars | 2) == ord(".")
        cells = Spans(cells.chars ^ (is_mark.view(np.uint8) << 1), cells.bounds)
    last = cells.chars.take(cells.ends - 1)
    if len(padded := np.flatnonzero(wanted & (last == ord(" ")))):
        cells.strip(1, padded)
        last = cells.chars.take(cells.ends - 1)
    filled = wanted & (cells.ends > cells.starts)
    plain = filled & (last - ord(".") <= ord("9") - ord("."))
    try:  # Nearly every cell that ends like a number is one.
        values = cells.floats(plain)
    except pa.ArrowInvalid:
        likely = np.flatnonzero(plain)
        plain[likely] = flags(pc.match_substring_regex(cells.take(likely), _PLAIN_NUMBER))
        values = cells.floats(plain)
    values[np.isinf(values)] = np.nan  # 1e999
    if len(others := np.flatnonzero(filled ^ plain)):
        trimmed = pc.ascii_trim_whitespace(written.take(others))
        others = others[~flags(pc.is_in(trimmed, pa.array(list(gaps), TEXT)))]
    return values, others
