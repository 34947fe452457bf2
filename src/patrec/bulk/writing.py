"""Tables as CSV in UTF-8, in which a spreadsheet finds nothing to run."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from patrec.data.columnar import TEXT, Strings, flags, spans_of

_FORMULA = re.compile(r"[=+\-@＝＋－＠\t\r].*", re.DOTALL)
_HARMLESS = re.compile(r"[+-]((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?)?|[=@]")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_MAY_CHANGE = r'^[=+\-@＝＋－＠\t]|[,"\r\n]'
_MANY = 1000  # rows, from which Arrow is quicker than Python
_SURE_DIGITS = 7
_POWERS = np.arange(-290, 291)


def csv_bytes(table: pd.DataFrame, header: bool = True, digits: int = 6) -> bytes:
    """The table without its index. Columns of floats are rounded to `digits`; gaps are empty.

    >>> csv_bytes(pd.DataFrame({"best": ["=A1", "b,c"], "risk": [1 / 3, None]}))
    b'best,risk\\n\\'=A1,0.333333\\n"b,c",\\n'
    """
    top = csv_line(map(str, table.columns)) if header else b""
    if len(table) >= _MANY and table.shape[1] > 1:
        return top + _many_lines(table, digits)
    columns = [_cells(column, digits) for _, column in table.items()]
    if len(columns) == 1:  # an empty line would be no row
        columns = [[cell or '""' for cell in columns[0]]]
    return top + "\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode()


def csv_line(cells: Iterable[Any], digits: int = 6) -> bytes:
    """One row, for those who have no table. A label that is a float must be given as text.

    >>> csv_line([None, "unknown", 7, 2 / 3, float("nan")])
    b',unknown,7,0.666667,\\n'
    """
    line = ",".join([_cell(cell, digits) for cell in cells]) or '""'
    return f"{line}\n".encode()


def inert(cell: object) -> str:
    """
    >>> [inert(cell) for cell in ("=1+1", "-1.5", "+", "-x")]
    ["'=1+1", '-1.5', '+', "'-x"]
    """
    text = str(cell)
    return f"'{text}" if _FORMULA.fullmatch(text) and not _HARMLESS.fullmatch(text) else text


def _cell(cell: Any, digits: int) -> str:
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else f"{cell:.{digits}g}"
    return "" if cell is None or cell is pd.NA else _text(cell)


def _text(cell: object) -> str:
    text = inert(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _many_lines(table: pd.DataFrame, digits: int) -> bytes:
    columns = [_strings(column, digits) for _, column in table.items()]
    lines = _joined([_joined(columns, ","), pa.scalar("", TEXT)], "\n")
    return spans_of(lines).chars[:-1].tobytes()


def _joined(columns: list[Strings], separator: str) -> Strings:
    return pc.binary_join_element_wise(*columns, pa.scalar(separator, TEXT))


def _strings(column: "pd.Series[Any]", digits: int) -> Strings:
    """`_cells` all at once. Only the few cells that are in doubt go through it."""
    if column.dtype.kind == "f" and digits <= _SURE_DIGITS:
        cells, in_doubt = _rounded(column.to_numpy(float, na_value=np.nan), digits)
    elif pd.api.types.infer_dtype(column) == "string":
        cells = pa.chunked_array(pa.array(column, TEXT, from_pandas=True))
        cells = cells.cast(TEXT).combine_chunks().fill_null("")
        in_doubt = flags(pc.match_substring_regex(cells, _MAY_CHANGE))
    else:
        return pa.array(_cells(column, digits), TEXT)
    if not in_doubt.any():
        return cells
    return pc.replace_with_mask(cells, in_doubt, pa.array(_cells(column[in_doubt], digits), TEXT))


def _rounded(values: Any, digits: int) -> tuple[Strings, Any]:
    """As %g writes them, and which may not be: gaps, extremes, and those near a tie.

    Arrow writes the shortest digits of a float, which for a rounded one are the wanted digits.
    """
    sizes = np.abs(values)
    is_usual = (sizes > 1e-280) & (sizes < 1e280)
    sizes = np.where(is_usual, sizes, 1.0)
    powers = np.floor(np.log10(sizes)).astype(np.int64)
    tens = 10.0**_POWERS
    scaled = sizes * tens[digits - 1 - powers - _POWERS[0]]
    whole, least = np.rint(scaled), 10 ** (digits - 1)
    in_doubt = (np.abs(scaled - whole) > 0.49999) | (whole < least) | ~is_usual & (values != 0)
    carries = whole == 10 * least
    whole, powers = np.where(carries, least, whole) * is_usual, powers + carries
    is_fixed = (powers >= -4) & (powers < digits)
    divisors = np.array([10**n for n in range(digits + 4)], float)
    shown = np.copysign(whole / divisors[digits - 1 - np.where(is_fixed, powers, 0)], values)
    cells = pa.array(shown).cast(TEXT)
    if not is_fixed.all():
        endings = pa.array(
            [f"e{power:+03}" * (not -4 <= power < digits) for power in _POWERS], TEXT
        )
        cells = _joined([cells, endings.take(powers - _POWERS[0])], "")
    return cells, in_doubt


def _cells(column: "pd.Series[Any]", digits: int) -> list[str]:
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan)
        text = f"%.{digits}g," * len(values) % tuple(values.tolist())
        return text.replace("nan", "").split(",")[:-1]
    codes, distinct = pd.factorize(column)  # a gap's code is -1
    cells: list[str] = np.array([*map(_text, distinct), ""], object)[codes].tolist()
    return cells
