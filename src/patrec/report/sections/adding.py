"""Plots, tables and notes within the bounds that keep a report small."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from patrec.errors import InputError
from patrec.report import plots
from patrec.report.page import Page
from patrec.report.page.cells import clipped

MOST_ROWS = 60
_LONGEST_CELL, _LONGEST_NOTE, _MOST_NOTES = 90, 1000, 40


def plotted(plot: Callable[..., Axes], *given: Any, **options: Any) -> Axes | None:
    """None where the plot does not apply, as a radar does not to two columns."""
    try:
        return plot(*given, ax=plots.blank_axes(), **options)
    except InputError:
        return None


def add_figures(page: Page, figures: Iterable[tuple[Axes | None, str]], title: str = "") -> bool:
    """Those that apply, under the `title` if there are any."""
    drawn = [(ax, caption) for ax, caption in figures if ax is not None]
    if drawn and title:
        page.section(title)
    for ax, caption in drawn:
        page.figure(ax, caption)
    return bool(drawn)


def add_table(
    page: Page, table: pd.DataFrame, caption: str = "", formats: Mapping[str, str] | None = None
) -> None:
    if len(table) > MOST_ROWS:
        caption = f"{caption} These are the first {MOST_ROWS} of {len(table):,}.".lstrip()
    short = table.iloc[:MOST_ROWS].astype(object).map(_short).rename(columns=_short)
    page.table(short, caption, formats)


def add_notes(page: Page, title: str, notes: Iterable[str], otherwise: str = "") -> None:
    said = [clipped(each, _LONGEST_NOTE) for each in dict.fromkeys(notes)]
    if len(said) > _MOST_NOTES:
        said = [*said[:_MOST_NOTES], f"{len(said) - _MOST_NOTES:,} more are given by --json."]
    if said:
        page.section(title).bullets(said)
    elif otherwise:
        page.section(title).text(otherwise)


def add_facts(page: Page, title: str, lines: Iterable[tuple[str, str]]) -> None:
    page.section(title).facts((name, clipped(text, _LONGEST_NOTE)) for name, text in lines)


def _short(cell: Any) -> Any:
    return clipped(cell, _LONGEST_CELL) if isinstance(cell, str) else cell
