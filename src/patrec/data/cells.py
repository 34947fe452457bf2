"""What a cell holds: a number, a gap or text."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data.source import Source

GAPS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "-nan", "null", "Null", "NULL"}
    | {sign + word for sign in ("", "+", "-") for word in ("inf", "Inf", "INF", "Infinity")}
)
NUMBER = re.compile(r"[+-]?([0-9]+(,[0-9]+|\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
# Meant as a number, but not readable as one: 1,234.5 or 12.5 V or 45%.
_DRESSED_NUMBER = re.compile(
    r"[+−-]?(\d{1,3}([,.'\s]\d{3})+([.,]\d+)?|\d+[.,]\d+\s?[^\W\d]{0,4}|\d+([.,]\d+)?\s?(%|°\w?))"
)


def tidy(cell: str) -> str:
    """Without outer spaces, and with one spelling of each accented letter."""
    return unicodedata.normalize("NFC", cell.strip())


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell not in GAPS and not is_number(cell)


def holds_numbers(cells: Iterable[str]) -> bool:
    """Whether a column is meant as numbers, even if some of its cells are not.

    >>> holds_numbers(["1.5", "ERR", "ERR", "ERR", "2.5"]), holds_numbers(["low", "high", "2"])
    (True, False)
    """
    numbers: list[str] = []
    words: list[str] = []
    for cell in map(str.strip, cells):
        if cell not in GAPS:
            (numbers if is_number(cell) or _DRESSED_NUMBER.fullmatch(cell) else words).append(cell)
    return len(numbers) >= len(words) or len(set(numbers)) > len(set(words))


def canonical(label: str) -> str:
    """One spelling for each number.

    >>> [canonical(label) for label in ("+1", "1.0", "2.50", "cat")]
    ['1', '1', '2.5', 'cat']
    """
    if not is_number(label) or "," in label:
        return label
    if label.lstrip("+-").isdigit():
        return str(int(label))
    return repr(float(label) + 0.0).removesuffix(".0")


def to_numbers(source: Source, cells: "pd.Series[str]", decimal: str = ".") -> FloatArray:
    """A column of text, indexed by line, as numbers with NaN for gaps."""
    # Under a decimal comma the marks trade places, so that 1.234 fails and is not taken for 1,234.
    marks = str.maketrans(",._", ".,!") if decimal == "," else str.maketrans("_", "!")
    numbers = []
    for position, cell in enumerate(cells.tolist()):
        try:
            numbers.append(float(cell.translate(marks)))
        except ValueError:
            if cell.strip() not in GAPS:
                example = f"1234{decimal}5"
                raise source.error(
                    f'column "{cells.name}" holds numbers, but has "{cell.strip()[:60]}". Write a '
                    f"plain number such as {example}, empty the cell, or --ignore the column.",
                    int(cells.index[position]),
                ) from None
            numbers.append(np.nan)
    return np.array(numbers, dtype=np.float64)


def to_text(cells: "pd.Series[str]", gaps: Iterable[str]) -> "pd.Series[str]":
    """A column of tidy text with NaN for `gaps` and for NaN; each distinct cell is handled once."""
    codes, distinct = pd.factorize(cells)
    tidied = pd.Series([*map(tidy, distinct), np.nan], dtype=object)  # NaN has the code −1
    text = tidied.mask(tidied.isin(gaps)).to_numpy()[codes]
    return pd.Series(text, cells.index, dtype=object, name=cells.name)
