"""The public functions: pick each file's reader, and join the files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd

from patrec.data.assembly import label_notes
from patrec.data.dataset import Dataset, Layout
from patrec.data.formats import read_file
from patrec.data.joining import join
from patrec.data.libsvm import widened
from patrec.data.roles import Request, find_columns
from patrec.data.times import as_times
from patrec.errors import InputError, closest_hint

PathLike: TypeAlias = str | os.PathLike[str]


def read(
    path: PathLike,
    *more_paths: PathLike,
    label: str | Literal[False] | None = None,
    group: str | None = None,
    time: str | None = None,
    ignore: Sequence[str] = (),
    encoding: str | None = None,
    layout: Layout | None = None,
    sheet: str | None = None,
    recording: str | None = None,
    strings: str | None = None,
) -> Dataset:
    """Read delimited text, ARFF or LIBSVM files, plain or gzip, as one data set.

    Parameters
    ----------
    path, *more_paths
        Several files are matched by column name; without `group`, each is a group.
    label
        The label column. By default it is the one named label or class, or else the last.
        False reads a file that has none.
    group
        The column that says which rows belong together.
    time
        The column that says when each sample was taken: numbers, dates or clock times.
    ignore
        Columns that are not features. They go to `Dataset.extras`.
    encoding
        The text encoding, where it is not to be detected.
    layout
        What a trained model expects. `X` then has exactly its columns, the label may be absent,
        and no sample is left out.
    sheet
        The sheet of a workbook.
    recording
        The column that says which recording each row is a step of.
    strings
        The column whose cells are the samples, each a string of symbols.

    Raises
    ------
    InputError
        For any fault in a file, naming the file, the place and the remedy.
    """
    ignore = [ignore] if isinstance(ignore, str) else ignore
    aside = [*ignore, *filter(None, [time])]
    request = Request(
        label,
        group,
        aside,
        layout,
        encoding,
        time,
        sheet=sheet,
        recording=recording,
        strings=strings,
    )
    paths = [Path(each) for each in (path, *more_paths)]
    all_sparse, parts = True, []
    for each in paths:
        part, is_sparse = read_file(each, request)
        parts.append(part)
        all_sparse &= is_sparse
        if not layout and request.label is None and part.y is not None:
            # "The last column" must not change with each file's column order.
            request = replace(request, label=str(part.y.name))
    if more_paths and all_sparse and not layout:
        parts = widened(parts)
    data = join(paths, parts, for_training=not layout) if more_paths else parts[0]
    if not layout:
        _check_ignored(paths[0], data, ignore)
    if time:
        data = replace(data, times=_times(paths[0], data, time))
    return data if data.y is None else replace(data, notes=(*data.notes, *label_notes(data.y)))


def _times(path: Path, data: Dataset, time: str) -> "pd.Series[float]":
    columns = {str(name): cells for name, cells in data.extras.items()}
    if data.groups is not None:  # days may be both the groups and their order
        columns[str(data.groups.name)] = data.groups
    if not (found := find_columns(columns, [time])):
        hint = closest_hint(time, data.order)
        raise InputError(f'{path} has no column "{time}" to use as the time. Check --time.{hint}')
    return as_times(columns[found[time]])


def _check_ignored(path: Path, data: Dataset, ignore: Sequence[str]) -> None:
    """An ignored column may be absent from some files, but not from all: that is a slip."""
    names = [*data.X.columns, *data.extras.columns]
    names += [str(column.name) for column in (data.y, data.groups) if column is not None]
    found = find_columns(names, ignore)
    if absent := next((name for name in ignore if name not in found), None):
        hint = closest_hint(absent, names)
        raise InputError(f'{path} has no column "{absent}" to leave out. Check --ignore.{hint}')
