"""Columns that name or count the rows, or say when they were taken, and measure nothing.

Such a column often predicts the class, because files are written class by class. On new data it
then predicts nonsense.
"""

import re

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray

_FEWEST_ROWS = 10  # with fewer, measurements look like any of these by chance
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|idx|index|serial|no\.|nr\.?|#)|(sample|serial|run)[\W_]?no|row|sample|file(name)?|name"
    r"|unnamed: ?0|.*(编号|序号))|No|.*[a-z](Id|ID)"
)
_TIME_NAME = re.compile(
    r"(?i)(t|ts|(date|elapsed)?[\W_]?(time|date)[\W_]?(stamp)?|elapsed|epoch|millis"
    r"|(second|minute|hour)s?|时间)([\W_].*)?"
)
_DATE_OR_TIME = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([T ].*)?|\d{1,2}:\d\d(:\d\d.*)?"

IDENTIFIER, COUNTER, TIMESTAMP = "an identifier", "a row counter", "a timestamp"


def has_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


def numeric_identifier(name: str, values: FloatArray) -> str | None:
    """Which kind of identifier a column of numbers is, if any.

    >>> numeric_identifier("n", np.arange(20.0)), numeric_identifier("n", np.arange(20.0) ** 2)
    ('a row counter', None)
    """
    values = values[~np.isnan(values)].clip(-1e300, 1e300)
    if len(values) < _FEWEST_ROWS:
        return None
    # Nine steps in ten: a logger may start again, and several files may be joined.
    steps = np.diff(values[:100_000])
    rises, falls = np.mean(steps > 0), np.mean(steps < 0)
    is_epoch = any(9e8 * unit < values.min() <= values.max() < 3e9 * unit for unit in (1, 1e3))
    if (_TIME_NAME.fullmatch(name) or is_epoch) and (rises >= 0.9 or falls == 0 < rises - 0.1):
        return TIMESTAMP
    if (values % 1).any():
        return None
    if (step := np.median(steps)) and np.mean(steps == step) >= 0.9:
        return COUNTER
    if has_id_name(name) or (len(values) >= 20 and np.ptp(values) == len(values) - 1):
        # "refractive index" may hold whole numbers too, but these repeat.
        distinct = len(pd.unique(values)) / len(values)
        return IDENTIFIER if distinct >= (0.9 if has_id_name(name) else 1) else None
    return None


def text_identifier(name: str, counts: "pd.Series[int]") -> str | None:
    """The same for a column of text, given how often each value occurs."""
    if counts.index[:200].str.fullmatch(_DATE_OR_TIME).mean() > 0.9:
        return TIMESTAMP
    enough = counts.sum() >= _FEWEST_ROWS or has_id_name(name)
    return IDENTIFIER if enough and len(counts) > 0.7 * counts.sum() else None
