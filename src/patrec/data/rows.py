"""A block of delimited text as cells.

A regular block is cut at its separators all at once, which on wide tables is several times as fast
as Arrow's or pandas' reader. Any other goes through `csv` line by line, to find what is wrong.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patrec.arrays import BoolArray, IntArray
from patrec.data.blocks import Block
from patrec.data.columnar import TEXT, Bytes, Spans, as_strings, flags, spans_of, word_spans
from patrec.data.dialect import COMMENT, SPACES, Row, check_width, split_lines
from patrec.data.source import Source, counted

_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Body:
    """The part of a file below its header."""

    source: Source
    first_line: int
    delimiter: str
    names: list[str]
    width: int  # Cells in a row: more than the names where rows end in a separator.
    heading: list[str]  # The lines above, which come again where a logger starts anew.
    has_remarks: bool  # Whether a row may end in one more cell, which is left out.


class Lines(NamedTuple):
    """The lines of a block that may hold samples, and the others that are not blank."""

    text: bytes
    numbers: IntArray
    idle: list[tuple[int, str]]


class Cells(NamedTuple):
    lines: IntArray
    spans: Spans  # Row by row, equally many in each.
    has_doubled_quotes: bool = False


def sifted(body: Body, block: Block) -> Lines:
    """Set aside blank lines, comments, rows of bare separators and repeats of the heading."""
    text = block.text(body.source.data)
    chars = np.frombuffer(text, np.uint8)
    last_line = text[text.rfind(b"\n", 0, -1) + 1 :]
    check_width(body.source, last_line.decode())  # A huge line ends its block.
    numbers = np.arange(block.first_line, block.first_line + block.line_count)
    firsts = {*f'#`\n\t "{body.delimiter}'.encode(), *(line.encode()[0] for line in body.heading)}
    follows_end = chars[:-1] == ord("\n")
    offsets = np.concatenate([[0], np.flatnonzero(follows_end) + 1, [len(text)]])
    is_suspect = np.zeros(256, np.bool_)
    is_suspect[list(firsts)] = True
    if not len(suspects := np.flatnonzero(is_suspect.take(chars.take(offsets[:-1])))):
        return Lines(text, numbers, [])
    lines = as_strings(chars, offsets)
    candidates = lines.take(suspects)
    pattern = rf'^({COMMENT}|([\s{body.delimiter}]|"")*$)'
    is_idle = flags(pc.match_substring_regex(candidates, pattern))
    idle = suspects[is_idle | flags(pc.is_in(candidates, pa.array(body.heading, TEXT)))]
    if not len(idle):
        return Lines(text, numbers, [])
    lengths, kept = np.diff(offsets), np.ones(len(numbers), np.bool_)
    kept[idle] = False
    idle = idle[lengths[idle] > 1]
    return Lines(
        chars[kept.repeat(lengths)].tobytes(),
        numbers[kept],
        list(zip(numbers[idle].tolist(), lines.take(idle).to_pylist(), strict=True)),
    )


def split_regular(body: Body, lines: Lines) -> Cells | None:
    """The cells, if every line is one whole row."""
    text, rows = lines.text, len(lines.numbers)
    chars, has_quotes = np.frombuffer(text, np.uint8), b'"' in text
    if not rows or (has_quotes and not _is_well_quoted(body, text)):
        return None
    is_end = (chars == ord(body.delimiter)) | (chars == ord("\n"))
    if body.delimiter == SPACES:
        is_end |= chars == ord("\t")
    if has_quotes:
        is_end &= ~np.logical_xor.accumulate(chars == ord('"'))
    cells = word_spans(chars, ~is_end) if body.delimiter == SPACES else _between(chars, is_end)
    if len(cells.ends) != rows * body.width or not _is_row_a_line(body, cells):
        return None
    if body.delimiter != SPACES and b" " in text:
        cells.strip(0, np.flatnonzero(chars.take(cells.starts) == ord(" ")))
    if has_quotes:
        is_quoted = chars.take(cells.starts) == ord('"')
        cells.starts[:] += is_quoted
        cells.ends[:] -= is_quoted
    for position in range(len(body.names), body.width):
        if (cells.ends[position :: body.width] > cells.starts[position :: body.width]).any():
            return None
    return Cells(lines.numbers, cells, has_quotes and b'""' in text)


def split_by_line(
    body: Body, lines: Lines, later: Iterator[Lines], oddities: dict[str, list[int]]
) -> Iterator[Cells]:
    """The cells, or an error that names the first faulty line.

    A quoted cell may run on into the `later` blocks, which are then split here too.
    """
    waiting = deque(_numbered(lines))

    def drawn() -> Iterator[tuple[int, str]]:
        while waiting:
            yield waiting.popleft()
            while not waiting and (more := next(later, None)):
                waiting.extend(_numbered(more))

    def checked() -> Iterator[Row]:
        for row in split_lines(body.source, body.delimiter, drawn()):
            if _is_sample(body, row, oddities):
                yield row
            if not waiting:
                break

    rows = checked()
    while batch := list(islice(rows, _CELLS_AT_ONCE // body.width + 1)):
        cells = [cell for row in batch for cell in row.cells[: len(body.names)]]
        yield Cells(np.array([row.line for row in batch]), spans_of(pa.array(cells, TEXT)))


def _between(chars: Bytes, is_end: BoolArray) -> Spans:
    ends = np.flatnonzero(is_end)
    bounds = np.empty(2 * len(ends) + 1, np.int64)
    bounds[0], bounds[1::2] = 0, ends
    np.add(ends, 1, out=bounds[2::2])
    return Spans(chars, bounds)


def _is_row_a_line(body: Body, cells: Spans) -> bool:
    """There are as many rows as lines, but a long line may make up for a short one."""
    row_ends = cells.ends[body.width - 1 :: body.width]
    if body.delimiter != SPACES:
        return bool((cells.chars.take(row_ends) == ord("\n")).all())
    line_ends = np.flatnonzero(cells.chars == ord("\n"))
    next_starts = cells.starts[body.width :: body.width]
    return bool((row_ends <= line_ends).all() and (next_starts > line_ends[:-1]).all())


def _numbered(lines: Lines) -> Iterator[tuple[int, str]]:
    texts = re.findall(r"[^\n]*+\n", lines.text.decode())
    return zip(lines.numbers.tolist(), texts, strict=True)


def _is_sample(body: Body, row: Row, oddities: dict[str, list[int]]) -> bool:
    (line, cells), count = row, len(body.names)
    content = "".join(cells)
    if not content.strip():
        oddities["skipped rows of bare separators"].append(line)
        return False
    if body.has_remarks and len(cells) == count + 1 and cells.pop():
        oddities["left out the comments at the end of rows"].append(line)
    # Where rows end in a separator, one that lacks a cell has as many as there are names.
    lacks_cell = len(cells) == count < body.width and not cells[-1]
    if len(cells) < count or lacks_cell or "".join(cells[count:]).strip():
        raise body.source.error(
            f"has {counted(len(cells) - lacks_cell, 'cell')} where the table has "
            f"{counted(count, 'column')}. "
            + (
                "Put quotes around a cell that holds the separator, give each column a name, "
                "or remove the line."
                if len(cells) > count
                else "It may be cut off: complete it or remove it."
            ),
            line,
        )
    if "\n" in content:
        oddities["a quoted cell runs over several lines"].append(line)
    return True


def _is_well_quoted(body: Body, text: bytes) -> bool:
    """Whether quotes only enclose whole cells within a line."""
    ends = "\n" + (" \t" if body.delimiter == SPACES else body.delimiter)
    pattern = rf'''^(( *"([^"\n]|"")*"|[^"{ends}]*)[{ends}])*$'''
    return bool(pc.match_substring_regex(pa.array([text], pa.large_binary()), pattern)[0].as_py())
