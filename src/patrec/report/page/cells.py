"""Values as the text that a page shows."""

import re
import unicodedata
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import pandas as pd

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_FIGURE = re.compile(r"[-+−<>≥≤]? ?\d[\d,.e+\-]*%?( to [-+−]?[\d,.]+%?)?|")


def printable(text: str) -> str:
    """Without what XML or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub("\ufffd", text)


def shown(value: Any, form: str | None = None) -> str:
    """
    >>> shown(0.123456), shown(12345.678), shown(0.25, ".0%"), shown(float("nan")), shown(True)
    ('0.1235', '12,346', '25%', '', 'True')
    """
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, Real) and form:
        return format(value, form)
    if isinstance(value, Real) and not isinstance(value, Integral):
        return format(value, ",.0f" if 1e4 <= abs(float(value)) < 1e12 else ".4g")
    return str(value)


def table_cells(table: pd.DataFrame, formats: Mapping[str, str]) -> dict[str, Any]:
    """The header, the rows, and which columns hold figures and are set to the right."""
    columns = [
        (str(name), [shown(value, formats.get(str(name))) for value in column])
        for name, column in table.items()
    ]
    is_figure = [all(map(_FIGURE.fullmatch, cells)) for _, cells in columns]
    has_names = table.index.name is not None or not pd.api.types.is_integer_dtype(table.index)
    if has_names:
        columns.insert(0, (shown(table.index.name), [*map(shown, table.index)]))
        is_figure.insert(0, False)
    return {
        "header": [name for name, _ in columns],
        "rows": list(zip(*(cells for _, cells in columns), strict=True)),
        "is_figure": is_figure,
    }


def is_long(text: str) -> bool:
    """Whether a cell must wrap. A Chinese character is as wide as two letters."""
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text[:24]) > 24


def clipped(text: str, most: int) -> str:
    """Without its middle, since long names and paths tend to differ at their ends.

    >>> clipped("abcdefghijklmnop", 9)
    'abcd…mnop'
    """
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"
