"""A long table: a row for each step, and a column that says of which recording."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from patrec.data.cells import to_text
from patrec.data.channels import as_frames
from patrec.data.dataset import Dataset, Layout
from patrec.data.formats import parse
from patrec.data.roles import Request
from patrec.data.samples import described, named_column
from patrec.data.source import Source, counted, listed
from patrec.data.times import as_times
from patrec.errors import InputError

_USUAL_NAME = re.compile(r"recording([ _.-]?(id|no|nr|num|number|name|index))?\.?", re.IGNORECASE)


def evident_recording(data: Dataset) -> str | None:
    """The column whose name and values show that the rows of the table `data` are steps."""
    for name in filter(_USUAL_NAME.fullmatch, data.X.columns):
        codes, _ = pd.factorize(data.X[name])
        if codes.min() < 0 or np.bincount(codes).min() < 2:
            continue
        has_channels = (data.X.dtypes.drop(name) == np.float64).any()
        if has_channels and (data.y is None or data.y.groupby(codes).nunique().max() <= 1):
            return str(name)
    return None


def doubts(source: Source, data: Dataset) -> list[str]:
    """Notes on columns that are named like a recording, though its rows stay the samples."""
    return [
        f'{source.name}: each row is a sample, as the values of "{name}" do not each cover several '
        f'rows of one class. If the rows are steps, give --recording "{name}".'
        for name in filter(_USUAL_NAME.fullmatch, data.X.columns)
        if data.X[name].duplicated().any()
    ]


def usual_recording(spare: Iterable[str], layout: Layout) -> str | None:
    """Among the columns that a model has no use for: training's, or one named like a recording."""
    names, own = list(spare), layout.recording and layout.recording.casefold()
    as_in_training = (name for name in names if name.casefold() == own)
    return next(chain(as_in_training, filter(_USUAL_NAME.fullmatch, names)), None)


def read_long(source: Source, request: Request, column: str) -> Dataset:
    stepwise = replace(request, ignore=[*request.ignore, column])
    steps = parse(source, stepwise)[0]
    kept_notes = tuple(note for note in steps.notes if "with an empty label" not in note)
    if steps.y is not None and kept_notes != steps.notes:
        # A recording needs its label only once, so the steps without one must come back.
        label = str(steps.y.name)
        steps = parse(source, replace(stepwise, label=False, ignore=[*stepwise.ignore, label]))[0]
        y, extras = steps.extras[label], steps.extras.drop(columns=label)
        steps = replace(steps, y=y, extras=extras, notes=kept_notes)
    return recordings_in(source, steps, request, column)


def recordings_in(source: Source, steps: Dataset, request: Request, column: str) -> Dataset:
    """The table `steps`, cut up by one of its extras."""
    if steps.kind != "table":
        raise source.error("holds recordings already. Leave out --recording.")
    source = Source(source.name, notes=list(steps.notes))
    is_channel = steps.X.dtypes == np.float64
    constants = [cells for cells in (steps.y, steps.groups) if cells is not None]
    text = pd.concat([steps.extras, steps.X.loc[:, ~is_channel], *constants], axis=1)
    column = named_column(source, [*text.columns, *steps.X.columns], column, "recording")
    if column not in text or not is_channel.any():
        raise source.error(f'has no channel of numbers beside "{column}". Check --recording.')
    if not is_channel.all():
        source.note(f"{listed(steps.X.columns[~is_channel])} set aside: text is no channel.")
    names = to_text(text[column], [""])
    if names.hasnans:
        raise nameless_error(source, column, int(names.isna().argmax()))
    codes, distinct = pd.factorize(names)
    times = np.zeros(len(codes))
    if request.time:
        time = named_column(source, text.columns, request.time, "time")
        times[:] = as_times(text[time])
    order = np.lexsort([times, codes])
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    if len(starts) == len(order) > 1:
        raise source.error(f'has another "{column}" in every row. Check --recording.')
    details = text.iloc[order[starts]].fillna("").set_axis(pd.Index(distinct, name="recording"))
    for cells in constants:
        details[cells.name] = _constant(source, to_text(cells, [""]), codes, details.index)
    values = steps.X.loc[:, is_channel].to_numpy()[order]
    X = as_frames(np.split(values, starts[1:]), list(steps.X.columns[is_channel]))
    if not request.recording and not request.layout:
        source.note(
            f'the rows are read as the steps of {counted(len(X), "recording")}, by "{column}". '
            f'To read each row as a sample, give --group "{column}".'
        )
    amounts = None if steps.amounts is None else steps.amounts.iloc[order[starts]]
    label = None if steps.y is None else str(steps.y.name)
    data = described(source, X, details, request, label, amounts)
    if column not in data.extras:  # It is the group too, and still names the sample.
        data = replace(data, extras=data.extras.assign(**{column: data.groups}))
    return replace(data, order=steps.order, recording_column=column)


def nameless_error(source: Source, column: str, place: int) -> InputError:
    return source.error(
        f'has no "{column}" in data row {place + 1}. Give every row the name of its recording.'
    )


def _constant(
    source: Source, cells: "pd.Series[str]", codes: np.ndarray, names: pd.Index
) -> "pd.Series[str]":
    """The one value that each recording has, in however many of its rows."""
    by_recording = cells.groupby(codes)
    if (changes := by_recording.nunique().to_numpy() > 1).any():
        code = int(changes.argmax())
        raise source.error(
            f'has several values of "{cells.name}" in recording "{names[code][:60]}": '
            f"{listed(cells[codes == code].dropna().unique())}. Give each recording a name of its "
            "own, or use --group in place of --recording to read each row as a sample."
        )
    return by_recording.first().fillna("").astype(object).set_axis(names)
