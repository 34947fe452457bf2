"""What the samples look like."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from patrec.arrays import IntArray
from patrec.columns.coding import Columns
from patrec.columns.overflow import is_overflow
from patrec.data import Dataset
from patrec.data.source import counted
from patrec.recognizer.strings.given import profiles_of, strings_of
from patrec.report import plots
from patrec.report.evidence.samples import affordable, spread, taken
from patrec.report.page import Page
from patrec.report.plots.given import Shown, most_telling
from patrec.report.sections.adding import add_figures, add_table, plotted

NOUNS = {"table": "row", "recordings": "recording", "strings": "string"}
_MOST = {"table": 50_000, "recordings": 400, "strings": 5000}
_MOST_CELLS = 3_000_000
_MOST_EXAMPLES, _MOST_BARS, _MOST_CHANNELS, _MOST_WINDOWS = 25, 20, 3, 200


def add_samples(
    page: Page,
    data: Dataset,
    columns: Columns | Collection[str] | None = None,
    *,
    classes: Sequence[Any] | None = None,
    mislabelled: IntArray | None = None,
    kind: str = "class",
    total: int = 0,
    window: int | None = None,
    title: str = "The samples",
) -> None:
    """Traces, a radar and a map of these `columns`, with rings around the `mislabelled` places.

    `total` counts the whole input, if `data` is only a sample of it. With a `window`, a table's
    traces are stretches of that many rows.
    """
    marked = np.zeros(0, np.int64) if mislabelled is None else mislabelled
    places = np.union1d(spread(data, affordable(data, _MOST[data.kind], _MOST_CELLS)), marked)
    noun, total = NOUNS[data.kind], max(total, len(data.X))
    if isinstance(columns, Columns):
        some = _without_codes(taken(data, places, columns.used), columns)
    else:
        some = taken(data, places, columns)
    page.section(title)
    if len(places) < total:
        page.text(f"The plots draw on a sample: {len(places):,} of the {total:,} {noun}s.")
    by, X = f", by {kind}" * (some.y is not None), some.X
    rings = np.isin(places, marked) if len(marked) else None
    caption = (
        f"A map of the {noun}s{' by the symbols that they hold' * (data.kind == 'strings')}. It "
        "has two dimensions only, so what overlaps here may still lie apart."
    )
    caption += " Rings mark those that are probably mislabelled." * (rings is not None)
    if data.kind == "strings":
        X = profiles_of(strings_of(X, data.string_column))
    else:
        stretches = _windows(data, some.columns, window) if window else None
        if stretches is not None and isinstance(columns, Columns):
            stretches = _without_codes(stretches, columns)
        add_figures(page, _traces(stretches or some, classes, by))
        radar = plotted(plots.radar, some, classes=classes)
        add_figures(page, [(radar, f"A radar plot of the typical pattern{by}.")])
    # Axes that are chosen to part the clusters would show gaps that the data does not have.
    method = "pca" if kind == "cluster" and len(some.columns) > 2 else "auto"
    ax = plotted(plots.sample_map, X, some.y, method=method, marked=rings, classes=classes)
    add_figures(page, [(ax, caption)])
    if data.y is not None and total == len(data.X):
        sizes = data.y.value_counts()
        if len(sizes) > _MOST_BARS:
            least = f"{sizes.min():,} to " * bool(sizes.min() < sizes.max())
            page.text(f"Each {kind} has {least}{counted(int(sizes.max()), noun)}.")
        elif len(sizes) > 1:
            counts = plotted(plots.class_counts, data.y.dropna(), classes=classes)
            add_figures(page, [(counts, f"The number of {noun}s{by}.")])
    if data.kind == "strings":
        _add_examples(page, some)


def _traces(
    data: Dataset, classes: Sequence[Any] | None, by: str
) -> Iterator[tuple[Axes | None, str]]:
    if data.kind == "table":
        yield plotted(plots.traces, data, classes=classes), f"Traces across the columns{by}."
    else:
        shown = Shown.of(data, None)
        means, names = shown.table()
        for at in most_telling(means, shown.labels, _MOST_CHANNELS).tolist():
            ax = plotted(plots.traces, data, channel=names[at], classes=classes)
            which = f", one of the {_MOST_CHANNELS} channels that differ most"
            yield ax, f"Raw traces{by}{which * (len(names) > _MOST_CHANNELS and bool(by))}."


def _windows(data: Dataset, columns: list[str], length: int) -> Dataset | None:
    """Evenly spread stretches of a table's successive rows, each of one class and group."""
    if data.kind != "table" or data.y is None:
        return None
    is_start = np.diff(data.extras.index, prepend=-2) != 1
    for column in data.y, data.groups:
        is_start |= column is not None and np.diff(pd.factorize(column)[0], prepend=-2) != 0
    runs, starts = np.cumsum(is_start), np.arange(0, len(data.X) - length + 1, length)
    starts = starts[runs[starts] == runs[starts + length - 1]]
    table = data.X[columns].select_dtypes("number")
    most = np.clip(_MOST_CELLS // (length * len(columns)), 10, _MOST_WINDOWS)
    starts = starts[:: 1 + len(starts) // most]
    if not len(starts) or table.empty:
        return None
    return replace(taken(data, starts), X=[table.iloc[at : at + length] for at in starts])


def _without_codes(data: Dataset, columns: Columns) -> Dataset:
    """An overflow code would flatten all true readings."""
    if data.kind == "strings":
        return data
    names = pd.Index(data.columns)
    places = names.get_indexer(pd.Index([*columns.numbers]))
    bounds, places = columns.bounds[places >= 0], places[places >= 0]

    def cleaned(table: pd.DataFrame) -> pd.DataFrame:
        numbers = table.iloc[:, places]
        if not all(map(pd.api.types.is_numeric_dtype, set(numbers.dtypes))):
            return table
        codes = np.zeros(table.shape, bool)
        codes[:, places] = is_overflow(numbers.to_numpy(float, na_value=np.nan), *bounds.T)
        return table.mask(codes) if codes.any() else table

    return replace(data, X=cleaned(data.X) if data.kind == "table" else [*map(cleaned, data.X)])


def _add_examples(page: Page, data: Dataset) -> None:
    table = pd.DataFrame({"length": [*map(len, data.X)], "string": data.X})
    if data.y is None:
        return add_table(page, table.head(_MOST_EXAMPLES), "The first strings.")
    table.insert(0, "class", data.y.astype(str).to_numpy())
    table = table.dropna().sort_values("length", kind="stable")
    groups = table.groupby("class")
    middles = table[groups.cumcount() == groups["length"].transform("size") // 2]
    caption = "A string of median length from each class"
    caption += f", for {_MOST_EXAMPLES} of them." if len(middles) > _MOST_EXAMPLES else "."
    return add_table(page, middles.sort_index().head(_MOST_EXAMPLES), caption)
