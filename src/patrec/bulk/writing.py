"""Tables as CSV in UTF-8, in which a spreadsheet finds nothing to run."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

_FORMULA = re.compile(r"[=+\-@＝＋－＠\t\r].*", re.DOTALL)
_HARMLESS = re.compile(r"[+-]((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?)?|[=@]")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def csv_bytes(table: pd.DataFrame, header: bool = True, digits: int = 6) -> bytes:
    """The table without its index. Columns of floats are rounded to `digits`; gaps are empty.

    >>> csv_bytes(pd.DataFrame({"best": ["=A1", "b,c"], "risk": [1 / 3, None]}))
    b'best,risk\\n\\'=A1,0.333333\\n"b,c",\\n'
    """
    columns = [_cells(column, digits) for _, column in table.items()]
    if len(columns) == 1:  # an empty line would be no row
        columns = [[cell or '""' for cell in columns[0]]]
    lines = "\n".join([*map(",".join, zip(*columns, strict=True)), ""])
    return (csv_line(map(str, table.columns)) if header else b"") + lines.encode()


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


def _cells(column: "pd.Series[Any]", digits: int) -> list[str]:
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan)
        text = f"%.{digits}g," * len(values) % tuple(values.tolist())
        return text.replace("nan", "").split(",")[:-1]
    codes, distinct = pd.factorize(column)  # a gap's code is -1
    cells: list[str] = np.array([*map(_text, distinct), ""], object)[codes].tolist()
    return cells
