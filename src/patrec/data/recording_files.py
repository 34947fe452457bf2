"""Files that each hold one recording."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data.cells import is_word, tidy
from patrec.data.channels import as_frames
from patrec.data.dataset import Dataset, Layout
from patrec.data.formats import parse
from patrec.data.joining import said_once
from patrec.data.listing import Catalogue, file_details
from patrec.data.long import evident_recording
from patrec.data.roles import LABEL_NAMES, Request, find_columns
from patrec.data.samples import described, free_columns, label_column
from patrec.data.source import Source, listed, open_source
from patrec.data.tree import note_skipped
from patrec.errors import InputError, closest_hint

_PLAIN_HEADER = re.compile(rb"([A-Za-z][\w()\[\]/%.-]*[,\t])+[A-Za-z][\w()\[\]/%.-]*\r?\n")


class SeveralSamples(InputError):
    """A file holds more than one recording, or rows of more than one class."""


@dataclass(frozen=True)
class Recording:
    name: str
    steps: FloatArray
    channels: list[str]
    other_columns: dict[str, list[str]]  # The first two distinct values of each.
    order: tuple[str, ...]
    notes: tuple[str, ...] = ()


def read_recordings(
    catalogue: Catalogue, request: Request, doubtful: Collection[str] = ()
) -> Dataset:
    """`doubtful` files are skipped, not refused, if they hold no table."""
    source, details = catalogue.source, catalogue.details
    recordings: dict[str, Recording] = {}
    cells, faults, wordy = 0, [], []
    for file in catalogue.files:
        try:
            recording = read_recording(open_source(catalogue.root / file), request)
        except InputError as error:
            if file in doubtful:
                continue
            if isinstance(error, SeveralSamples) or not request.layout:
                raise
            faults.append(error)
            recording = unreadable(file, error, request.layout)
        if file in doubtful and not recording.channels:
            continue
        if request.label or not catalogue.label:
            _check_one_class(recording, request, list(details.columns))
        if not recording.channels:
            wordy.append(recording.name)
            continue
        source.check_size(cells=(cells := cells + recording.steps.size))
        recordings[file] = recording
    if wordy:  # Where all files are, they are tables of text or strings.
        raise (InputError if recordings else SeveralSamples)(
            f"{wordy[0]} has no column of numbers, so it is no recording. "
            "Move it out of the folder."
        )
    if faults and len(faults) == len(recordings):
        raise faults[0]
    # A log beside the recordings may hold numbers too, but none of their channels.
    if sure := {
        c for file, each in recordings.items() if file not in doubtful for c in each.channels
    }:
        recordings = {file: each for file, each in recordings.items() if sure & {*each.channels}}
    note_skipped(source, [file for file in doubtful if file not in recordings], "not a recording")
    catalogue = replace(catalogue, details=details.loc[list(recordings)])
    return gathered(catalogue, list(recordings.values()), request)


def unreadable(name: str, error: InputError, layout: Layout) -> Recording:
    """One step of gaps, so that a bad file does not keep a model from answering the others."""
    channels, notes = list(layout.columns), (f"{error} It is read as gaps.",)
    return Recording(name, np.full((1, len(channels)), np.nan), channels, {}, (), notes)


def by_itself(source: Source, path: Path, recording: Recording, request: Request) -> Dataset:
    """A file that was named, not found in a folder, as a data set."""
    details = file_details([path.as_posix()], {})
    return gathered(Catalogue(source, path.parent, details), [recording], request)


def read_recording(source: Source, request: Request) -> Recording:
    labels = [request.label, request.layout and request.layout.label, *LABEL_NAMES]
    aside = [name for name in (*request.ignore, request.group, *labels) if name]
    if plain := _plain_recording(source, request, aside):
        return plain
    data, is_sparse = parse(source, replace(request, label=False, group=None, ignore=aside))
    if is_sparse or data.kind != "table" or evident_recording(data):
        raise SeveralSamples(f"{source.name} holds several samples. Give the file by itself.")
    return as_recording(source, data)


def as_recording(source: Source, data: Dataset) -> Recording:
    is_channel = (data.X.dtypes == np.float64).to_numpy()
    channels, text, notes = data.X, data.extras, data.notes
    if not is_channel.all():
        channels, words = data.X.loc[:, is_channel], data.X.loc[:, ~is_channel]
        text = pd.concat([text, words], axis=1)
        notes += (f"{source.name}: {listed(words.columns)} set aside: text is no channel.",)
    others = {str(name): _first_values(cells) for name, cells in text.items()}
    return Recording(source.name, channels.to_numpy(), list(channels), others, data.order, notes)


def gathered(catalogue: Catalogue, recordings: list[Recording], request: Request) -> Dataset:
    source, details = catalogue.source, catalogue.details.copy()
    notes = [note for each in recordings for note in each.notes]
    source.notes += said_once(notes, (each.name for each in recordings))
    channels = _common_channels(recordings)
    own = [name for each in recordings for name in each.other_columns if name not in details]
    for name in dict.fromkeys(own):
        firsts = [[*each.other_columns.get(name, []), ""][0] for each in recordings]
        details[name] = pd.Series(firsts, details.index, dtype=object)
    label = catalogue.label_among(list(details.columns), request)
    if label in own and not request.layout:
        source.note(
            f'each file is one recording, with the class in its column "{label}". '
            "To read each row as a sample, name the files in place of the folder."
        )
    elif label not in own and (unused := find_columns(own, LABEL_NAMES)):
        source.note(f"the files' own {listed(unused.values())} is not the label; --label sets it.")
    for each in recordings:
        for name in find_columns(each.other_columns, filter(None, [request.group])).values():
            if name in own and len(values := each.other_columns[name]) > 1:
                raise InputError(
                    f'{each.name} has several values of "{name}": {listed(values)}. '
                    "A recording belongs to one group: split the file, or give another --group."
                )
    X = as_frames([_in_order(each, channels) for each in recordings], channels)
    request = replace(request, group=request.group or catalogue.group)
    data = described(source, X, details, request, label, catalogue.amounts)
    return replace(data, order=tuple(dict.fromkeys([*recordings[0].order, *data.order])))


def _plain_recording(source: Source, request: Request, aside: list[str]) -> Recording | None:
    """A line of names above clean numbers. For a short file, detection costs most of the time."""
    header = None if request.encoding or source.notes else _PLAIN_HEADER.match(source.data)
    if header is None:
        return None
    delimiter = "\t" if b"\t" in header[0] else ","
    names = header[0].decode().strip().split(delimiter)
    channels = list(request.layout.columns) if request.layout else names
    is_clear = len(set(names)) == len(names) and set(channels) <= set(names)
    if not is_clear or not all(map(is_word, names)) or find_columns(names, aside):
        return None
    if any("recording" in name.lower() or "," in name for name in names):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about a file without rows
            body = io.BytesIO(source.data[header.end() :])
            steps = np.loadtxt(body, delimiter=delimiter, comments=None, ndmin=2, encoding="ascii")
    except ValueError:
        return None
    if steps.shape[1] != len(names):
        return None
    whole = Recording(source.name, steps, names, {}, tuple(names))
    return replace(whole, steps=_in_order(whole, channels), channels=channels)


def _first_values(cells: "pd.Series[str]") -> list[str]:
    distinct = (tidy(str(cell)) for cell in cells.dropna().unique())
    values: list[str] = []
    for value in distinct:
        if value and value not in values:
            values.append(value)
        if len(values) == 2:
            break
    return values


def _check_one_class(recording: Recording, request: Request, listed_names: list[str]) -> None:
    if request.label and find_columns(listed_names, [request.label]):
        return
    names = list(recording.other_columns)
    if request.label:
        label = find_columns(names, [request.label]).get(request.label)
    else:
        label = label_column(Source(recording.name), free_columns(names, request), request)
    if len(values := recording.other_columns.get(label or "", [])) > 1:
        raise SeveralSamples(
            f'{recording.name} has several values of "{label}": {listed(values)}. A recording has '
            "one class: split the file, or give --recording."
        )


def _common_channels(recordings: list[Recording]) -> list[str]:
    """The channels that most files have, in the order of the first of these."""
    usual = Counter(frozenset(each.channels) for each in recordings).most_common(1)[0][0]
    model = next(each for each in recordings if set(each.channels) == usual)
    for each in recordings:
        if set(each.channels) == usual:
            continue
        for lacking, having in ((each, model), (model, each)):
            found = find_columns(lacking.channels, having.channels)
            if name := next((name for name in having.channels if name not in found), None):
                held = "holds text in" if name in lacking.other_columns else "has no"
                raise InputError(
                    f'{lacking.name} {held} column "{name}", which is a channel of {having.name}. '
                    "Give the files the same channels, or --ignore it."
                    + closest_hint(name, set(lacking.channels) - set(having.channels))
                )
    return model.channels


def _in_order(recording: Recording, channels: list[str]) -> FloatArray:
    if recording.channels == channels:
        return recording.steps
    position = {name: number for number, name in enumerate(recording.channels)}
    found = find_columns(recording.channels, channels)
    return recording.steps[:, [position[found[name]] for name in channels]]
