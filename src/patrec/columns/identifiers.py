"""Columns that name or count the rows, or say when they were taken, and measure nothing.

Such a column often predicts the class, because files are written class by class. On new data it
then predicts nonsense.
"""

import re

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray

KINDS = IDENTIFIER, COUNTER, TIMESTAMP = "an identifier", "a row counter", "a timestamp"

_FEWEST_ROWS = 10  # with fewer, measurements look like any of these by chance
# A sure name is enough by itself. A likely one needs values to match.
_SURE_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid)|file([\W_]?name)?|.*(编号|序号))|.*[a-z](Id|ID)")
_LIKELY_ID = re.compile(
    r"(?i:(.*[\W_])?(idx|serial|no\.|nr\.?|#)|row|sample|frame|seq|counter|index|name|unnamed: ?0"
    r"|(row|sample|serial|run|frame)[\W_]?(no|num|number|index))|No"
)
_SURE_TIME = re.compile(r"(?i).*(time[\W_]?stamp|date[\W_]?time|zeitstempel|时间戳).*")
_LIKELY_TIME = re.compile(
    r"(?i:.*(time|date|zeit|datum|elapsed|epoch|时间|日期).*)"
    r"|(t|(?i:ts|ms|millis|sec|(second|minute|hour)s?))([\W_].*)?"
)
_DATE_OR_TIME = (
    r"(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ][^\W\d]{3,9}[- ]\d{2,4}"
    r"|[^\W\d]{3,9} \d{1,2},? \d{4})([T, ].*)?|\d{1,2}:\d\d(:\d\d.*)?"
    r"|20\d\d(-?[01]\d-?[0-3]\d[T_ -][0-2]\d.*|年\d\d?月.*)"
)
_DECIMAL = r"[+-]?\d*[.,]\d+([eE].*)?"
# 1998 to 2065: as seconds, milliseconds … since 1970, and as YYYYMMDD.
_DATES = [*((9e8 * 1000**power, 3e9 * 1000**power) for power in range(4)), (1.998e7, 2.065e7)]


def has_id_name(name: str) -> bool:
    return bool(_SURE_ID.fullmatch(name) or _LIKELY_ID.fullmatch(name))


def numeric_identifier(name: str, values: FloatArray) -> str | None:
    """Which kind of identifier a column of numbers is, if any.

    >>> numeric_identifier("n", np.arange(20.0)), numeric_identifier("n", np.arange(20.0) ** 2)
    ('a row counter', None)
    """
    values = values[~np.isnan(values)][:100_000].clip(-1e100, 1e100)
    whole = not (values % 1).any()
    if _SURE_TIME.fullmatch(name):
        return TIMESTAMP
    if whole and _SURE_ID.fullmatch(name):
        return IDENTIFIER
    if len(values) < _FEWEST_ROWS:
        return None

    # Nine steps in ten: a logger may start again, and several files may be joined.
    steps = np.diff(values)
    moves = steps[steps != 0]
    in_order = len(moves) >= _FEWEST_ROWS - 1 and abs(np.sign(moves).mean()) >= 0.8
    least, most = values.min(), values.max()
    is_date = any(low < least and most < high for low, high in _DATES)
    if sum(map(bool, (_LIKELY_TIME.fullmatch(name), is_date, in_order))) >= 2:
        return TIMESTAMP
    step = np.median(steps)
    if in_order and step and np.isclose(steps, step, 1e-3, 0).mean() >= 0.9:
        return COUNTER
    # A clock that jitters, such as a microcontroller's milliseconds.
    if whole and len(steps) >= 50 and step > 0 and np.isclose(steps, step, 0.2, 0).mean() >= 0.95:
        return COUNTER
    if not whole:
        return None
    distinct = len(pd.unique(values)) / len(values)
    if _LIKELY_ID.fullmatch(name) and (distinct >= 0.9 or in_order):
        return IDENTIFIER
    # Measurements in so narrow a range would repeat: about n²/(2·range) pairs would be equal.
    return COUNTER if distinct == 1 and len(values) ** 2 >= 20 * (most - least + 1) else None


def text_identifier(name: str, counts: "pd.Series[int]") -> str | None:
    """The same for a column of text, given how often each value occurs."""
    if _SURE_TIME.fullmatch(name) or counts.index[:200].str.fullmatch(_DATE_OR_TIME).mean() > 0.9:
        return TIMESTAMP
    enough = counts.sum() >= _FEWEST_ROWS or has_id_name(name)
    distinct = enough and len(counts) > 0.7 * counts.sum()
    return IDENTIFIER if distinct or _SURE_ID.fullmatch(name) else None


def names_rows(name: str, cells: "pd.Series[str]") -> bool:
    """Whether a column that was set aside, and so is text as written, is an identifier."""
    counts = cells.dropna().astype(str).value_counts()
    if counts.empty or counts.index[:200].str.fullmatch(_DECIMAL).any():
        return False
    return text_identifier(name, counts) is not None
