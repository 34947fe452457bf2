"""A column that says when each sample was taken, as numbers that sort."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.errors import InputError

_CLOCK = r"\d+:\d\d:\d\d([.,]\d+)?|\d+:\d\d"
_NUMBER = r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?"
_DAY = 86_400


def as_times(values: Any) -> "pd.Series[float]":
    """Numbers as they are; dates and clock times in seconds.

    >>> as_times(["2024-03-01 12:00:00", "2024-03-01 12:01:30"]).diff().tolist()
    [nan, 90.0]
    """
    cells = pd.Series(values).reset_index(drop=True).infer_objects()
    if cells.dtype.kind in "iufMm":
        times = _seconds(cells) if cells.dtype.kind in "Mm" else cells.to_numpy(np.float64)
    else:
        codes, distinct = pd.factorize(cells)
        text = pd.Series([str(cell).strip() for cell in distinct], dtype=object, name=cells.name)
        filled = text != ""
        parsed = np.full(len(text) + 1, np.nan)  # a gap has the code −1
        parsed[:-1][filled] = _parsed(text[filled])
        times = parsed[codes]
        if text[filled].str.fullmatch(_CLOCK).all():  # a clock starts again at midnight
            times[1:] += _DAY * np.cumsum(np.diff(times) < -_DAY / 2)
    if not np.isfinite(times).all():
        row = int(np.argmin(np.isfinite(times)))
        cell: str = "" if cells.isna()[row] else str(cells[row]).strip()[:60]
        found = f'"{cell}"' if cell else "no time"
        raise InputError(
            f"{_column(cells)} has {found} in data row {row + 1}. "
            "Give each row a number, or a date such as 2024-12-31 23:59:00."
        )
    return pd.Series(times, name=cells.name)


def _column(cells: "pd.Series[Any]") -> str:
    return f'The time column "{cells.name}"' if cells.name else "times"


def _parsed(text: "pd.Series[str]") -> FloatArray:
    if text.iloc[:100].str.fullmatch(_NUMBER).mean() > 0.5:
        return pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(np.float64)
    if text.str.fullmatch(_CLOCK).all():
        whole = text.where(text.str.count(":") == 2, text + ":00").str.replace(",", ".")
        return _seconds(pd.to_timedelta(whole, errors="coerce"))
    text = text.str.replace(r"[年月]", "-", regex=True).str.replace("日", " ")
    if text.str.match(r"\d{4}\D").all():
        times = _dates(text, format="ISO8601")
        return _dates(text, format="mixed") if np.isnan(times).any() else times
    # Each reading must hold for the whole column: cell by cell, 13/01 and 12/01 would part ways.
    day_first, month_first = (_dates(text, dayfirst=first) for first in (True, False))
    faults = [int(np.isnan(times).sum()) for times in (day_first, month_first)]
    is_dotted = text.str.match(r"\d+\.\d+\.").all()  # nobody writes the month first with points
    if faults == [0, 0] and not is_dotted and (day_first.argsort() != month_first.argsort()).any():
        raise InputError(
            f'{_column(text)} has dates such as "{text[day_first != month_first].iloc[0]}", which '
            "may have the day or the month first. Write them like 2024-12-31."
        )
    return day_first if faults[0] <= faults[1] else month_first


def _dates(text: "pd.Series[str]", **options: Any) -> FloatArray:
    with warnings.catch_warnings(action="ignore"):  # about the format that pandas has settled on
        return _seconds(pd.to_datetime(text, errors="coerce", utc=True, **options))


def _seconds(times: "pd.Series[Any]") -> FloatArray:
    if times.dtype.kind == "M":
        times = times - pd.Timestamp(0, tz=times.dt.tz).as_unit("s")
    return np.array(times.dt.total_seconds(), np.float64)
