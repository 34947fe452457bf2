"""A column of symbol strings, such as DNA bases or chain codes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from patrec.data.cells import to_text
from patrec.data.dataset import Dataset
from patrec.data.formats import as_written
from patrec.data.roles import LABEL_NAMES, Request, folded
from patrec.data.samples import described, free_columns, label_or_last, named_column
from patrec.data.source import Source, counted, listed

SHORTEST = 12  # The median length from which strings are taken for symbols unasked.
LARGEST_ALPHABET = 25  # Proteins have up to 25 letters; tokens and prose have more.
MOST_OTHER_COLUMNS = 2
_SAMPLE = 1000
# Digits among letters make hashes and identifiers; the marks make prose and file names.
_FOREIGN = re.compile(r"[\d\s./\\_@:]")


def read_strings(source: Source, request: Request, column: str, names: Sequence[str]) -> Dataset:
    table, source = as_written(source, request, names)
    return strings_in(
        source, table, named_column(source, table.columns, column, "strings"), request
    )


def evident_strings(source: Source, data: Dataset, request: Request) -> Dataset | None:
    """The strings, if they are all there is to the table `data`."""
    if data.X.shape[1] > 1 + MOST_OTHER_COLUMNS:
        return None
    columns = dict(data.X.items())
    if data.y is not None and not request.label and folded(str(data.y.name)) not in LABEL_NAMES:
        columns[data.y.name] = data.y  # It is the label only for being last.
    found = [name for name, cells in columns.items() if _may_be_symbols(cells)]
    if len(found) != 1:
        return None
    others = [cells for name, cells in columns.items() if name != found[0]]
    is_last = found[0] not in data.X
    if sum(map(_is_measured, others)) > (is_last and len(others) == 1):  # or else the label
        return None
    table, source = as_written(source, request, data.order)
    if not are_symbols(table[found[0]]):
        return None
    source.note(
        f'column "{found[0]}" is read as strings of symbols, one for each sample. '
        "If it only names the samples, --ignore it."
    )
    return strings_in(source, table, found[0], request)


def strings_in(source: Source, table: pd.DataFrame, column: str, request: Request) -> Dataset:
    strings = to_text(table[column], [""])
    details = table.drop(columns=column)
    label = label_or_last(source, list(details.columns), request)
    if (empty := strings.isna()).any():
        places = f"data row {listed(table.index[empty], quote='')}"
        if empty.all() and not request.is_piece:
            raise source.error(f'has no strings in column "{column}". Check --strings.')
        if request.layout:
            source.note(f'"{column}" is empty in {places}.')
        else:
            source.note(f'left out {counted(empty.sum(), "row")} without a "{column}" ({places}).')
            strings, details = strings[~empty], details[~empty]
    aside = [name for name in free_columns(list(details.columns), request) if name != label]
    if aside and not request.layout:
        source.note(f'{listed(aside)} set aside: only the strings in "{column}" are learned from.')
    data = described(source, strings.fillna("").tolist(), details, request, label)
    return replace(data, order=tuple(table.columns), string_column=column)


def _may_be_symbols(cells: "pd.Series[str] | pd.Series[float]") -> bool:
    if cells.dtype != np.float64:
        return are_symbols(cells)
    # Digits have been read as whole numbers, or as gaps where they are too many for a float.
    values = cells.iloc[:: len(cells) // _SAMPLE + 1].fillna(1e300).to_numpy()
    return bool((values % 1 == 0).all() and np.median(values) >= 1e6)


def are_symbols(cells: "pd.Series[str] | pd.Series[float]") -> bool:
    """Whether the cells are long and varied, over a small alphabet."""
    spread = cells.iloc[:: len(cells) // _SAMPLE + 1].dropna()
    strings = [text for cell in spread if (text := str(cell).strip())]
    lengths = list(map(len, strings))
    median = int(np.median(lengths or [0]))
    if len(set(strings)) <= max(len(strings) / 2, 1) or median < SHORTEST:
        return False
    if len({text[: median // 4] for text in strings}) == 1:  # Identifiers and times share a prefix.
        return False
    # A stray cell among many does not change what the column is.
    plain = [text for text in strings if not _FOREIGN.search(text)]
    strings = plain if len(plain) >= 0.98 * len(strings) else strings
    alphabet = "".join(set().union(*strings))
    if alphabet.isdecimal():  # Serial numbers and time stamps use all digits, at a fixed length.
        return len(alphabet) <= 8 or (median > 20 and len(set(lengths)) > 2)
    return len(alphabet) <= LARGEST_ALPHABET and not _FOREIGN.search(alphabet)


def _is_measured(cells: "pd.Series[str] | pd.Series[float]") -> bool:
    """Whether the column holds numbers that do more than count the rows."""
    return bool(cells.dtype == np.float64 and (np.diff(cells.to_numpy()) != 1).any())
