"""The public functions: pick each file's reader, and join the files."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd

from patrec.data.amounts import amounts_in
from patrec.data.assembly import label_notes
from patrec.data.dataset import Dataset, Layout
from patrec.data.folder import read_folder
from patrec.data.images import grid_of, on_one_grid
from patrec.data.joining import join, said_once
from patrec.data.kinds import read_samples
from patrec.data.libsvm import widened
from patrec.data.recording_files import by_itself, unreadable
from patrec.data.roles import Request, find_columns
from patrec.data.source import Source
from patrec.data.times import as_times
from patrec.errors import InputError, closest_hint

PathLike: TypeAlias = str | os.PathLike[str]


def read(
    path: PathLike | Iterable[PathLike],
    *more_paths: PathLike,
    label: str | Literal[False] | None = None,
    group: str | None = None,
    time: str | None = None,
    amount: Sequence[str] = (),
    ignore: Sequence[str] = (),
    encoding: str | None = None,
    layout: Layout | None = None,
    sheet: str | None = None,
    recording: str | None = None,
    strings: str | None = None,
    needs_labels: bool = True,
) -> Dataset:
    """Read files or folders as one data set: a table, recordings or strings.

    Parameters
    ----------
    path, *more_paths
        Data files, folders of recordings or images, or tables that list such files; one by one or
        as a list. Several are matched by column name; without `group`, each is a group.
    label
        The label column. By default it is the one named label or class, or else the last.
        False reads a file that has none.
    group
        The column that says which rows belong together.
    time
        The column that says when each sample was taken: numbers, dates or clock times. Within
        recordings it is the step axis, and each recording's first value is its time.
    amount
        Columns such as concentrations, for `Dataset.amounts`.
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
    needs_labels
        False reads for clustering: no column is the label for being last, and samples without a
        label are kept.

    Raises
    ------
    InputError
        For any fault in a file, naming the file, the place and the remedy.
    """
    request = request_of(
        label=label,
        group=group,
        time=time,
        amount=amount,
        ignore=ignore,
        encoding=encoding,
        layout=layout,
        sheet=sheet,
        recording=recording,
        strings=strings,
        needs_labels=needs_labels,
    )
    first = [path] if isinstance(path, str | os.PathLike) else path
    paths = [Path(each) for each in (*first, *more_paths)]
    if not paths:
        raise InputError("The list of files to read is empty.")
    return completed(paths[0], with_amounts(paths[0], read_paths(paths, request), request), request)


def request_of(
    *, ignore: Sequence[str] = (), amount: Sequence[str] = (), **options: Any
) -> Request:
    """The options of `read`."""
    ignore = [ignore] if isinstance(ignore, str) else ignore
    amount = [amount] if isinstance(amount, str) else amount
    aside = [*ignore, *amount, *filter(None, [options.get("time")])]
    request = Request(ignore=aside, amount=tuple(amount), **options)
    if request.recording and request.strings:
        raise InputError("Samples are recordings or strings. Give --recording or --strings.")
    return request


def with_amounts(path: Path, data: Dataset, request: Request, skipped: int = 0) -> Dataset:
    if not request.amount:
        return data
    amounts = amounts_in(Source(str(path)), data, request.amount, bool(request.layout), skipped)
    return replace(data, amounts=amounts)


def completed(path: Path, data: Dataset, request: Request, places: Any = None) -> Dataset:
    """The checks and the times that need all rows, or a sample of them with its `places`."""
    if not request.layout:
        ignored = [name for name in request.ignore if name not in (*request.amount, request.time)]
        _check_ignored(path, data, ignored)
    if request.time:
        data = replace(data, times=as_times(time_cells(path, data, request.time), places))
    notes = [] if data.y is None else [n for n in label_notes(data.y) if n not in data.notes]
    return replace(data, notes=(*data.notes, *notes))


def read_paths(paths: list[Path], request: Request) -> Dataset:
    all_sparse, parts, cells, faults = True, [], 0, []
    for path in paths:
        try:
            part, is_sparse = _read_path(path, request)
        except InputError as error:
            layout = request.layout
            faults.append(error)
            if not layout or layout.kind != "recordings" or not os.path.isfile(path):  # noqa: PTH113
                raise
            if len(faults) == len(paths):
                raise faults[0] from None
            gaps, bare = unreadable(str(path), error, layout), Request(layout=layout)
            part, is_sparse = by_itself(Source(str(path)), path, gaps, bare), False
        parts.append(part)
        all_sparse &= is_sparse
        Source(str(path)).check_size(cells=(cells := cells + _cell_count(part)))
        if not request.layout and request.label is None:
            # "The last column" must not change with each file's column order.
            request = replace(request, label=label_of(part))
    if len(parts) == 1:
        return parts[0]
    if not request.layout:
        parts = widened(parts) if all_sparse else on_one_grid(paths, parts)
    data = join(paths, parts, for_training=request.drops_unlabelled)
    if data.kind == "recordings":  # there may be hundreds of files
        return replace(data, notes=tuple(said_once(data.notes, map(str, paths))))
    return data


def _read_path(path: Path, request: Request) -> tuple[Dataset, bool]:
    if str(path) == "-" or not os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return read_samples(path, request)
    source = Source(str(path))
    found = read_folder(source, path, request)
    if isinstance(found, Dataset):
        return found, False
    data = read_paths(found, replace(request, root=path))
    return replace(data, notes=(*source.notes, *said_once(data.notes, map(str, found)))), False


def label_of(data: Dataset) -> str | None:
    """None where the labels may come from folders, or from a format without column names."""
    if data.y is None or data.kind == "recordings" or grid_of(data.columns[:1]):
        return None
    return str(data.y.name)


def _cell_count(data: Dataset) -> int:
    if data.kind == "table":
        return int(data.X.size)
    return sum(map(len, data.X)) * len(data.columns)


def time_cells(path: Path, data: Dataset, time: str) -> "pd.Series[Any]":
    columns = {str(name): cells for name, cells in data.extras.items()}
    if data.groups is not None:  # days may be both the groups and their order
        columns[str(data.groups.name)] = data.groups
    if not (found := find_columns(columns, [time])):
        hint = closest_hint(time, data.order)
        raise InputError(f'{path} has no column "{time}" to use as the time. Check --time.{hint}')
    return columns[found[time]]


def _check_ignored(path: Path, data: Dataset, ignore: Sequence[str]) -> None:
    """An ignored column may be absent from some files, but not from all: that is a slip."""
    names = [*data.columns, *data.extras.columns, *data.order]
    names += [str(column.name) for column in (data.y, data.groups) if column is not None]
    found = find_columns(names, ignore)
    if absent := next((name for name in ignore if name not in found), None):
        hint = closest_hint(absent, names)
        raise InputError(f'{path} has no column "{absent}" to leave out. Check --ignore.{hint}')
