"""Which reader a file gets. Formats go by content: LIBSVM files have any extension or none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from patrec.data.binary import read_binary
from patrec.data.dataset import Dataset, Layout
from patrec.data.delimited import read_delimited
from patrec.data.libsvm import is_libsvm, read_libsvm
from patrec.data.roles import Request
from patrec.data.series import is_ts, read_ts
from patrec.data.source import SAVE_AS, Source, decode
from patrec.data.weka import is_arff, read_arff
from patrec.errors import InputError

Reader: TypeAlias = Callable[[Source, Request], Dataset]
Readers: TypeAlias = dict[Callable[[Source], bool], Reader]

# Delimited text is what is left.
TEXT_READERS: Readers = {is_arff: read_arff, is_ts: read_ts, is_libsvm: read_libsvm}
OTHER_TEXT_SUFFIXES = {".json", ".jsonl", ".html", ".xml"}


def parse(
    source: Source, request: Request, readers: Readers = TEXT_READERS
) -> tuple[Dataset, bool]:
    """The file's data, and whether it is LIBSVM text, which leaves out columns of zeros.

    The source stays as it is, so that it can be read in another way.
    """
    source = replace(source, notes=list(source.notes))
    if (data := read_binary(source, request)) is not None:
        return data, False
    if (suffix := suffix_of(source.name)) in OTHER_TEXT_SUFFIXES:
        raise source.error(f"is a {suffix} file, which patrec does not read. {SAVE_AS}")
    decode(source, request.encoding)
    reader = next((each for fits, each in readers.items() if fits(source)), read_delimited)
    return reader(source, request), reader is read_libsvm


def as_written(
    source: Source, request: Request, names: Sequence[str]
) -> tuple[pd.DataFrame, Source]:
    """Every cell as text, and a source with the notes. `names` help to find the header."""
    plain = Request(label=False, encoding=request.encoding, sheet=request.sheet)

    def with_names(names: Sequence[str]) -> Dataset:
        # To a model that needs no column, all columns are extras.
        layout = Layout((), frozenset(), None, unused=tuple(names))
        return parse(source, replace(plain, layout=layout), {is_arff: read_arff})[0]

    try:
        data = with_names(names)
    except InputError as error:
        if "by position" not in str(error):
            raise
        data, is_sparse = parse(source, plain)  # It has no header: count its columns.
        if data.kind == "table" and not is_sparse:
            data = with_names(data.order)
    if data.kind != "table" or data.columns:
        raise source.error("holds only numbers, and no column of text. Check the options.")
    notes = [note for note in data.notes if "the model's" not in note]
    rows = pd.RangeIndex(1, len(data.extras) + 1, name="data row")
    return data.extras.set_axis(rows), Source(source.name, notes=notes)


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix
