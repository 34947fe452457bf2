"""A column that says when each sample was taken, as numbers that sort."""

from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data.dates import Text, date_readings, seconds
from patrec.errors import InputError

_MINUTES = r"[0-9]{2}:[0-9]{2}[.,][0-9]+"  # as a spreadsheet shows a time with fractions
_CLOCK = rf"[0-9]+:[0-9]{{2}}(:[0-9]{{2}}([.,][0-9]+)?)? ?([AaPp][Mm])?|{_MINUTES}"
_NUMBER = r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?"
_THOUSANDS = r"[1-9]\d{0,2}([.,]\d{3})+"
_NAMED_NUMBER = r"([^\W\d]* ?)(\d+(?:[.,]\d+)?)( ?[^\W\d]*)"  # day 3, 12.5 s
_DURATION = r"\d+ days?,? [\d:.]+|(\d+(\.\d+)? ?(ms|s|sec|min|h|days?) ?)+"
_DAY = 86_400


def as_times(values: Any, places: Any = None) -> "pd.Series[float]":
    """Numbers as they are; dates and clock times in seconds. A sample gives its rows' `places`.

    >>> as_times(["2024-03-01 12:00:00", "2024-03-01 12:01:30"]).diff().tolist()
    [nan, 90.0]
    """
    cells = pd.Series(values).reset_index(drop=True).infer_objects()
    if cells.dtype.kind in "iufMm":
        times = seconds(cells) if cells.dtype.kind in "Mm" else cells.to_numpy(np.float64)
    else:
        codes, distinct = pd.factorize(cells)
        text = pd.Series([str(cell).strip() for cell in distinct], dtype=object, name=cells.name)
        filled = text != ""
        parsed = np.full(len(text) + 1, np.nan)  # a gap has the code −1
        parsed[:-1][filled] = _parsed(text[filled])
        times = parsed[codes]
        if np.isfinite(times).all() and text.iloc[:1].str.fullmatch(_CLOCK).any():
            times = _run_on(times, 3600 if text.str.fullmatch(_MINUTES).all() else _DAY)
    if not np.isfinite(times).all():
        row = int(np.argmin(np.isfinite(times)))
        cell: str = "" if cells.isna()[row] else str(cells[row]).strip()[:60]
        found = f'"{cell}"' if cell else "no time"
        row = row if places is None else places[row]
        raise InputError(
            f"{_column(cells)} has {found} in data row {row + 1}. "
            "Give each row a number, or a date such as 2024-12-31 23:59:00."
        )
    return pd.Series(times, name=cells.name)


def _column(cells: "pd.Series[Any]") -> str:
    return f'The time column "{cells.name}"' if cells.name else "times"


def _parsed(text: Text) -> FloatArray:
    if text.iloc[:100].str.fullmatch(_NUMBER).mean() > 0.5:
        return _numbers(text)
    if text.iloc[:100].str.fullmatch(_CLOCK).mean() > 0.5:
        return _clock_times(text)
    if text.iloc[:100].str.fullmatch(_NAMED_NUMBER).all():
        parts = text.str.extract(f"^{_NAMED_NUMBER}$")
        if len(parts[[0, 2]].dropna().drop_duplicates()) == 1:
            return _numbers(parts[1])
    if text.iloc[:100].str.fullmatch(_DURATION).all():
        return seconds(pd.to_timedelta(text, errors="coerce"))
    first, *others = date_readings(text)
    for other in [] if np.isnan(first).any() else others:
        if (first.argsort() != other.argsort()).any():
            raise InputError(
                f'{_column(text)} has dates such as "{text[first != other].iloc[0]}", which may '
                "have the year, the day or the month first. Write them like 2024-12-31."
            )
    return first


def _numbers(text: Text) -> FloatArray:
    is_grouped = text.str.fullmatch(_THOUSANDS, na=False)
    plain = text[~is_grouped]
    # 1,000 is a thousand where it follows 900, and 1 where it follows 0,900.
    if plain.str.fullmatch(r"\d{0,3}").all() and (plain.str.len() == 3).any():
        text = text.str.replace("[.,]", "", regex=True)
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(np.float64)


def _clock_times(text: Text) -> FloatArray:
    whole = text.str.replace(",", ".").str.replace(f"^(?={_MINUTES}$)", "0:", regex=True)
    parts = whole.str.extract(r"^(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?$")
    hours, minutes, rest = parts[[0, 1, 2]].astype(np.float64).to_numpy().T
    is_late = parts[3].isin(["PM", "Pm", "pM", "pm"]).to_numpy()
    hours = np.where(parts[3].isna(), hours, hours % 12 + 12 * is_late)
    return np.asarray(3600 * hours + 60 * minutes + np.nan_to_num(rest))


def _run_on(times: FloatArray, period: int) -> FloatArray:
    """A clock starts again at midnight. That shows only in rows that are otherwise in order."""
    steps = np.diff(times)
    restarts = steps < -period / 2
    if times.max() >= period or np.sum((steps < 0) & ~restarts) > len(steps) / 10:
        return times
    return np.asarray(times + period * np.append(0, np.cumsum(restarts)))
