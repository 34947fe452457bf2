"""The samples that a report looks at, and how a reader finds them in the file."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, IntArray
from patrec.columns.identifiers import has_id_name, names_rows
from patrec.columns.labels import label_array
from patrec.columns.samples import Samples
from patrec.columns.table import named_table
from patrec.data import Dataset
from patrec.data.origins import origins, without_shared_folder
from patrec.data.pieces.rows import taken as samples_at
from patrec.recognizer import Recognizer
from patrec.recognizer.intake import named_as_trained, require_trained_kind
from patrec.recognizer.strings.given import are_strings, strings_of
from patrec.stats.sampling import sample_rows

_FEWEST = 12  # samples, however large each is
_MOST_NAMES = 3  # identifier columns
_MOST_READINGS = 2
_MOST_EXTRAS = 50  # columns that are searched for identifiers


def dataset_of(X: Any, y: Any = None, model: Recognizer | None = None) -> Dataset:
    """Whatever `Recognizer.fit` takes, with the columns named as `model` knows them."""
    if not isinstance(X, Dataset):
        X = _samples_of(X, model)
        X = Dataset(X, None, None, None, pd.DataFrame(index=pd.RangeIndex(len(X))), ())
    if y is not None:
        name = getattr(y, "name", None) or "label"
        X = replace(X, y=pd.Series(label_array(y, len(X.X)), name=name))
    if model is not None:
        require_trained_kind(model, X)
    return X  # type: ignore[no-any-return]


def _samples_of(X: Any, model: Recognizer | None) -> Any:
    if model.parts.kind == "strings" if model else are_strings(X):
        return [*strings_of(X, model.columns_.names[0] if model else None)]
    samples = Samples.of(X)
    table = named_table(named_as_trained(model, samples) if model else samples.table)
    if samples.lengths is None:
        return table.reset_index(drop=True)
    ends = np.cumsum(samples.lengths)
    return [table.iloc[start:end] for start, end in zip(ends - samples.lengths, ends, strict=True)]


def taken(data: Dataset, places: IntArray, columns: Collection[str] | None = None) -> Dataset:
    """These samples, and of a table or recordings those `columns` that it has.

    The index of `extras` still has their places in the input.
    """
    some = replace(samples_at(data, places), extras=data.extras.iloc[places])
    wanted = set(columns or ())
    names = [name for name in data.columns if name in wanted]
    if data.kind == "strings" or len(names) in (0, len(data.columns)):
        return some
    return replace(some, X=some.X[names] if data.kind == "table" else [x[names] for x in some.X])


def affordable(data: Dataset, most: int, most_cells: int) -> int:
    """How many samples stay within both bounds."""
    cells = len(data.columns)
    if data.kind != "table":
        cells *= max(1, sum(map(len, data.X)) // len(data.X))
    return int(np.clip(most_cells // cells, min(most, _FEWEST), most))


def spread(data: Dataset, most: int) -> IntArray:
    """The places of about `most` samples: the same share of each class, but a rare one whole."""
    labels = np.zeros(len(data.X), np.int64) if data.y is None else pd.factorize(data.y)[0] + 1
    if labels.max() > most // 2:  # then there are no classes to spare
        labels[:] = 0
    return sample_rows(labels, most, seed=0)


def whereabouts(data: Dataset, places: IntArray, identifiers: Collection[str] = ()) -> pd.DataFrame:
    """A row for each place: the file, the number from 1 within it, and identifiers."""
    columns = _files_and_rows(data, places)
    if data.groups is not None and not (data.groups.name == "file" and "file" in columns):
        if data.groups.name == "file" and "row" in columns:  # of a sample of several files
            columns = {"row of all files": columns["row"]}
        columns.setdefault(str(data.groups.name), group_names(data)[places])
    extras = data.extras.iloc[:, :_MOST_EXTRAS]
    names = [
        name
        for name, cells in extras.iloc[:5000].items()
        if name in ("file", *identifiers) or has_id_name(str(name)) or names_rows(str(name), cells)
    ]
    cells = [extras[name] for name in names]
    if data.kind == "table":
        cells += [data.X[name] for name in identifiers if name in data.X]
    for each in cells[:_MOST_NAMES]:
        title = f"{each.name} (input)" if each.name in columns else str(each.name)
        columns[title] = [*map(as_written, each.to_numpy()[places])]
    return pd.DataFrame(columns)


def _files_and_rows(data: Dataset, places: IntArray) -> dict[str, Any]:
    files, rows = origins(data, places)
    if data.kind == "recordings":
        return {} if "file" in data.extras else {"recording": rows + 1}
    return ({} if files is None else {"file": files}) | {"row": rows + 1}


def with_readings(
    table: pd.DataFrame, data: Dataset, places: IntArray, columns: Sequence[str]
) -> pd.DataFrame:
    """With the start of each sample, by which to check that the right one has been found."""
    more: dict[str, list[str]] = {}
    if data.kind == "strings":
        more["string"] = [data.X[at] for at in places]
    elif data.kind == "table":
        for name in [name for name in columns[:_MOST_READINGS] if name in data.X]:
            more[name] = [*map(as_written, data.X[name].to_numpy()[places])]
    readings = pd.DataFrame(more).rename(columns={name: f"{name} (input)" for name in table})
    return pd.concat([table, readings], axis=1)


def group_names(data: Dataset) -> Array:
    """Of each sample. Groups that are files lose the folder that they share."""
    assert data.groups is not None
    if data.groups.name != "file":
        return data.groups.to_numpy()
    codes, files = pd.factorize(data.groups)
    return np.array(without_shared_folder([*map(str, files)]), object)[codes]


def as_written(cell: Any) -> str:
    """With all its digits, so that it can be searched for."""
    if pd.isna(cell):
        return ""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
