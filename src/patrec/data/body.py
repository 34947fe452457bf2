"""The rows of a delimited file, gathered block by block into columns."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from patrec.arrays import FloatArray, IntArray
from patrec.data.blocks import Block, cut, parsed
from patrec.data.cells import GAPS
from patrec.data.columnar import TEXT, Strings, as_series, plain_numbers
from patrec.data.rows import Body, Cells, Lines, sifted, split_by_line, split_regular

# A wide table gets larger blocks, or each would add only a few numbers to each column.
_BYTES_A_COLUMN = 1000
_LARGEST_BLOCK = 2**22


@dataclass
class Parsed:
    lines: IntArray
    values: FloatArray  # A row for each number column, with NaN where no plain number stands.
    odd: dict[str, "pd.Series[str]"]  # Their cells that are no gaps either, indexed by row.
    text: dict[str, Any]  # A pandas array for each other column.
    idle: list[tuple[int, str]]  # Comments and the like.
    oddities: dict[str, list[int]]  # What there is to note, with the lines.


class _Piece(NamedTuple):
    lines: IntArray
    values: FloatArray
    width: int
    odd_places: IntArray  # Among all the cells, row by row.
    odd_cells: Strings
    text: list[Strings]


def parse_body(body: Body, numbers: list[str], decimal: str, repeating: Collection[str]) -> Parsed:
    """The columns named in `numbers`, in the file's order, are converted. The rest stay text.

    Text that is `repeating`, as labels are, takes less time and memory as categories.
    """
    data = body.source.data
    least_bytes = min(_BYTES_A_COLUMN * body.width, _LARGEST_BLOCK)
    blocks = cut(data, body.first_line, least_bytes, body.source.first_line)
    most_rows = min(sum(block.line_count for block in blocks), len(data) // len(body.names) + 1)
    body.source.check_size(columns=len(body.names), cells=most_rows * len(body.names))
    lines, values = np.empty(most_rows, np.intp), np.empty((len(numbers), most_rows))
    table = Parsed(lines, values, {}, {}, [], defaultdict(list))
    odd, text, start = [], [], 0
    converter = _Converter(body.names, numbers, decimal, repeating if len(blocks) > 1 else ())
    for piece in _pieces(body, blocks, converter, table):
        end = start + len(piece.lines)
        lines[start:end], values[:, start:end] = piece.lines, piece.values
        if len(piece.odd_places):
            rows, columns = np.divmod(piece.odd_places, piece.width)
            odd.append((columns, rows + start, piece.odd_cells))
        text.append(piece.text)
        start = end
    table.lines, table.values = lines[:start], values[:, :start]
    for index, name in enumerate(converter.text):
        table.text[name] = _joined([columns[index] for columns in text])
    if odd:
        owners, places, cells = zip(*odd, strict=True)
        every = as_series(pa.concat_arrays(cells), np.concatenate(places))
        for position, part in every.groupby(np.concatenate(owners)):
            table.odd[body.names[int(str(position))]] = part
    return table


class _Converter:
    def __init__(
        self, names: list[str], numbers: list[str], decimal: str, repeating: Collection[str]
    ) -> None:
        converted = set(numbers)
        self.numbers = np.flatnonzero([name in converted for name in names])
        self.text = {name: i for i, name in enumerate(names) if name not in converted}
        self.decimal, self.repeating = decimal, repeating

    def __call__(self, cells: Cells) -> _Piece:
        spans, rows = cells.spans, len(cells.lines)
        width = len(spans.ends) // rows
        wanted = np.zeros(width, np.bool_)
        wanted[self.numbers] = True
        values, odd = plain_numbers(spans, np.tile(wanted, rows), self.decimal, GAPS)
        text = []
        for name, position in self.text.items():
            column = spans.take(np.arange(position, rows * width, width))
            if cells.has_doubled_quotes:
                column = pc.replace_substring(column, '""', '"')
            text.append(column.dictionary_encode() if name in self.repeating else column)
        values = values.reshape(rows, width).T[self.numbers]
        return _Piece(cells.lines, values, width, odd, spans.take(odd) if len(odd) else None, text)


def _joined(parts: list[Strings]) -> Any:
    if not parts or parts[0].type == TEXT:
        return pd.arrays.ArrowExtensionArray(pa.chunked_array(parts, TEXT))
    whole = pa.concat_arrays(parts)
    kind = pd.CategoricalDtype(pd.Index(whole.dictionary.to_pylist(), dtype=object))
    return pd.Categorical.from_codes(whole.indices.to_numpy(), dtype=kind, validate=False)


def _pieces(
    body: Body, blocks: list[Block], convert: _Converter, table: Parsed
) -> Iterator[_Piece]:
    def parse(block: Block) -> tuple[Lines, _Piece | None]:
        lines = sifted(body, block)
        cells = split_regular(body, lines)
        return lines, cells and convert(cells)

    def in_turn() -> Iterator[tuple[Lines, _Piece | None]]:
        for lines, piece in parsed(parse, blocks):
            table.idle += lines.idle
            yield lines, piece

    results = in_turn()
    for lines, piece in results:
        if piece:
            yield piece
        else:
            later = (more for more, _ in results)
            yield from map(convert, split_by_line(body, lines, later, table.oddities))
