"""Dates as people and loggers write them, in seconds."""

import warnings
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray

Text: TypeAlias = "pd.Series[str]"

_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b,?(.*)$"
# Towards what pandas reads.
_RESPELLINGS = {
    r"[年月]": "-",
    r"[日_]": " ",
    r"[时分]": ":",
    r":?秒|:$": "",
    r"^(\d{8})[ -](\d{4}|\d{6})$": r"\1T\2",
    r"([ T]\d\d?)[-.](\d\d)[-.](\d\d)$": r"\1:\2:\3",
    r"(:\d\d:\d\d)[:,](\d+)": r"\1.\2",
}
_ZONE = r" ([A-Z]{2,4}T)\b"


def date_readings(text: Text) -> list[FloatArray]:
    """The times under each plausible order of day, month and year; NaN where a cell is no date."""
    if text.str.match(r"\d{4}-").all():
        times = _dates(text, format="ISO8601")
        if not np.isnan(times).any():
            return [times]
    for old, new in _RESPELLINGS.items():
        text = text.str.replace(old, new, regex=True)
    if text.str.extract(_ZONE)[0].nunique() == 1:  # One zone throughout changes no distance.
        text = text.str.replace(_ZONE, "", regex=True)
    parts = text.str.extract(_YEAR_LAST)
    if parts[0].notna().mean() <= 0.5:
        return [_any_dates(text)]

    # Each reading must hold for the whole column: cell by cell, 13/01 and 12/01 would part ways.
    def reading(year: int, month: int, day: int) -> FloatArray:
        years = parts[year].str.replace(r"^(?=[7-9]\d$)", "19", regex=True)
        years = years.str.replace(r"^(?=\d\d$)", "20", regex=True)
        return _any_dates(
            years + "-" + parts[month].str.zfill(2) + "-" + parts[day].str.zfill(2) + parts[3]
        )

    readings = [reading(2, 1, 0)]
    if not text.str.match(r"\d+\.\d+\.").all():  # Nobody writes the month first with points.
        readings.append(reading(2, 0, 1))
    faults = [np.isnan(times).sum() for times in readings]
    readings = [times for times, n in zip(readings, faults, strict=True) if n == min(faults)]
    if (parts[[0, 2]].map(str).map(len) == 2).all(axis=None):
        # In 24-03-17, days that are taken for years would scatter the rows over decades.
        year_first = reading(0, 1, 2)
        if not np.isnan(year_first).any() and not np.ptp(year_first) >= np.ptp(readings, 1).min():
            is_sorted = (np.diff(year_first) >= 0).all()
            return [year_first] if is_sorted else [*readings, year_first]
    return readings


def seconds(times: "pd.Series[Any]") -> FloatArray:
    """Of durations, or of moments since 1970."""
    if times.dtype.kind == "M":
        times = times - pd.Timestamp(0, tz=times.dt.tz).as_unit("s")
    return np.array(times.dt.total_seconds(), np.float64)


def _any_dates(text: Text) -> FloatArray:
    """The way that is quick where it fits, and the slow one for the rest."""
    times = _dates(text, format="ISO8601")
    # Left to itself, pandas would make a date of today out of "5 s" or "3rd".
    is_whole = text.str.contains(r"\d{4}|\d\D+\d", na=False).to_numpy()
    for options in {}, {"format": "mixed"}:
        if (left := np.isnan(times) & is_whole).any():
            times[left] = _dates(text[left], **options)
    return times


def _dates(text: Text, **options: Any) -> FloatArray:
    with warnings.catch_warnings(action="ignore"):  # about the format that pandas has settled on
        return seconds(pd.to_datetime(text, errors="coerce", utc=True, **options))
