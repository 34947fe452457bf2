"""Weka's ARFF: dense, sparse and relational. Arrow parses regular rows, and liac-arff any other."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import arff
import numpy as np
import pandas as pd
import pyarrow as pa

from patrec.data.assembly import assemble
from patrec.data.cells import canonical, tidy, to_numbers, to_text
from patrec.data.dataset import Dataset
from patrec.data.relational import read_relation
from patrec.data.roles import Request, assign_roles
from patrec.data.scanning import without_returns
from patrec.data.source import Source
from patrec.data.weka_lines import Lines
from patrec.errors import InputError

BLOCK_CELLS = 500_000
_DATA_TAG = re.compile(rb"^[ \t]*@data.*\n?", re.IGNORECASE | re.MULTILINE)
_DENSE_ROW = re.compile(rb"^[ \t]*[^{%\s]", re.MULTILINE)
_COMMENT = re.compile(rb"\n%.*")
_FAULTS = {
    arff.BadDataFormat: "the row does not have one value for each attribute",
    arff.BadNominalValue: "the row has a value that its attribute does not declare",
    arff.BadAttributeName: "the attribute's name is used twice",
    arff.BadAttributeType: "the attribute's type is not numeric, string, date or a {list}",
}


@dataclass(frozen=True)
class _Columns:
    names: list[str]
    numeric: set[str]  # as declared
    nominal: dict[str, list[str]]
    numbers: list[str]  # The columns to convert; the rest stay text.

    def omitted(self, name: str) -> str:
        """What a sparse row means by leaving the attribute out."""
        return "0" if name in self.numeric else self.nominal.get(name, [""])[0] or ""


def is_arff(source: Source) -> bool:
    return any(line.lower().startswith(("@relation", "@attribute")) for line in source.head("%"))


def read_arff(source: Source, request: Request) -> Dataset:
    source.data = without_returns(source.data)
    start = tag.end() if (tag := _DATA_TAG.search(source.data)) else len(source.data)
    is_sparse = not _DENSE_ROW.search(source.data, start)
    lines = Lines(source)
    try:
        content = arff.load(lines, return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN)
    except (arff.ArffException, ValueError, IndexError) as error:
        raise _fault(lines, error) from None
    names = [tidy(name) for name, _ in content["attributes"]]
    if len(set(names) - {""}) < len(names):
        raise source.error("has an attribute with an empty or repeated name. Rename it.")
    kinds = dict(zip(names, (kind for _, kind in content["attributes"]), strict=True))
    nominal = {name: kind for name, kind in kinds.items() if isinstance(kind, list)}
    numeric = {name for name, is_numeric in zip(names, lines.is_numeric, strict=True) if is_numeric}
    source.check_size(cells=source.data.count(b"\n", start) * len(names))
    rows = _rows(lines, content["data"])
    parse = _parse_sparse if is_sparse else _parse_dense
    if lines.relation:
        table = parse(source, rows, _Columns(names, numeric, nominal, []))
        for name in numeric:
            table[name] = table[name].map(canonical).astype(object)
        return read_relation(source, table, lines.relation, request)

    roles = assign_roles(source, names, request, text=set(names) - numeric)
    numbers = [
        name
        for name, column in roles.features.items()
        if (column not in request.layout.text if request.layout else name in numeric)
    ]
    columns = _Columns(names, numeric, nominal, numbers)
    regular = None if is_sparse else _parse_regular(source.data, start, columns)
    table = parse(source, rows, columns) if regular is None else regular
    if roles.label in numeric:
        spelled = {cell: canonical(cell) for cell in table[roles.label].unique()}
        table[roles.label] = table[roles.label].map(spelled).astype(object)
    return assemble(source, table, roles, request)


def _fault(lines: Lines, error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    fault = _FAULTS.get(type(error), "this does not follow ARFF's header, @data, rows layout")
    return lines.source.error(
        f'{fault}: "{lines.text[:60]}". Correct the line; text with spaces needs quotes.',
        lines.number,
    )


def _rows(lines: Lines, data: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    is_empty = True
    try:
        for row in data:
            is_empty = False
            yield lines.number, row
    except (arff.ArffException, ValueError, IndexError) as error:
        raise _fault(lines, error) from None
    if is_empty:
        raise lines.source.error("has no data rows. Export the data again.")


def _parse_regular(data: bytes, start: int, columns: _Columns) -> pd.DataFrame | None:
    """The table, if its rows are free of escapes, mixed quotes and faults."""
    from pyarrow import csv

    body = data[start - 1 :]  # With the line end above it, so that every row follows one.
    body = _COMMENT.sub(b"\n", body) if b"\n%" in body else body
    quotes = [quote for quote in "'\"" if quote.encode() in body]
    if len(quotes) > 1 or b"\\" in body or not columns.nominal.keys().isdisjoint(columns.numbers):
        return None
    if quotes and f"{quotes[0]}?{quotes[0]}".encode() in body:  # Quoted, ? is no gap.
        return None
    types = dict.fromkeys(columns.names, pa.string()) | dict.fromkeys(columns.numbers, pa.float64())
    try:
        table: pd.DataFrame = csv.read_csv(
            pa.py_buffer(body),
            csv.ReadOptions(column_names=columns.names, use_threads=False, block_size=2**24),
            csv.ParseOptions(quote_char=quotes[0] if quotes else False),
            csv.ConvertOptions(column_types=types, null_values=["?", " ?", ""]),
        ).to_pandas()
    except pa.ArrowInvalid:
        return None
    ends = np.append(np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n")), len(body))
    lines = np.flatnonzero(np.diff(ends) > 1) + data.count(b"\n", 0, start) + 1
    if len(lines) != len(table):
        return None
    text = {}
    for name in set(columns.names) - set(columns.numbers):
        text[name] = to_text(table[name], ["?"]).fillna("")
        values = set(text[name].unique()) - {""}
        if name in columns.nominal and not values <= set(columns.nominal[name]):
            return None
        if name not in columns.nominal and re.search("['\"{}%]", "".join(values)):
            return None
    return _whole(table[columns.numbers], text, columns).set_axis(pd.Index(lines))


def _parse_dense(
    source: Source, rows: Iterator[tuple[int, list[str | None]]], columns: _Columns
) -> pd.DataFrame:
    """Blocks bound the memory that the cells take as text."""
    blocks = []
    numbers = set(columns.numbers)
    while block := list(islice(rows, BLOCK_CELLS // len(columns.names) + 1)):
        lines = [line for line, _ in block]
        cells = [[cell or "" for cell in row] for _, row in block]
        text = pd.DataFrame(cells, lines, columns.names, dtype=object)
        converted = {
            name: to_numbers(source, text[name]) if name in numbers else text[name].copy()
            for name in columns.names
        }
        blocks.append(pd.DataFrame(converted, text.index))
    return pd.concat(blocks)


def _parse_sparse(
    source: Source, rows: Iterator[tuple[int, dict[int, str | None]]], columns: _Columns
) -> pd.DataFrame:
    lines: list[int] = []
    given: list[dict[int, str]] = [{} for _ in columns.names]  # each column's cells by row
    for row, (line, cells) in enumerate(rows):
        lines.append(line)
        for position, cell in cells.items():
            given[position][row] = cell or ""
    index = pd.Index(lines)
    cells_of = dict(zip(columns.names, given, strict=True))
    numbers = np.zeros((len(columns.numbers), len(lines)))
    for values, name in zip(numbers, columns.numbers, strict=True):
        # Row 0 stands for all that omit the value, and has the place of an error in it.
        written = [columns.omitted(name), *cells_of[name].values()]
        filled = list(cells_of.pop(name))
        places = index[[0, *filled]]
        converted = to_numbers(source, pd.Series(written, places, dtype=object, name=name))
        values[:], values[filled] = converted[0], converted[1:]
    text = {}
    for name, written_by_row in cells_of.items():
        column = np.full(len(lines), columns.omitted(name), dtype=object)
        column[list(written_by_row)] = list(written_by_row.values())
        text[name] = pd.Series(column, index, dtype=object)
    return _whole(pd.DataFrame(numbers.T, index, columns.numbers, copy=False), text, columns)


def _whole(
    numbers: pd.DataFrame, text: "dict[str, pd.Series[str]]", columns: _Columns
) -> pd.DataFrame:
    return pd.concat([numbers, pd.DataFrame(text, numbers.index, dtype=object)], axis=1)[
        columns.names
    ]
