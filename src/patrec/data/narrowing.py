"""A data set with only some of its columns, as `patrec select` chooses them."""

import os
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from patrec.data.dataset import Dataset
from patrec.data.grid import read_cells
from patrec.data.roles import find_columns
from patrec.errors import InputError, closest_hint

_HEADERS = ("column", "columns", "selected", "feature", "features")


def read_columns(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """The names under the header "column", or else one name in each row."""
    rows = read_cells(path, encoding)
    for at, row in enumerate(rows):
        if places := [place for place, cell in enumerate(row) if cell.casefold() in _HEADERS]:
            rows = [each[places[0] : places[0] + 1] for each in rows[at + 1 :]]
            break
    names = [" ".join(filter(None, row)) for row in rows if any(row)]
    if not names:
        raise InputError(f'{path} names no column. Give a header "column" and a name in each row.')
    return names


def narrowed(data: Dataset, wanted: Sequence[str]) -> Dataset:
    """The other columns of a table go to `extras`, as ignored ones do.

    >>> data = Dataset(pd.DataFrame({"a": [1.0], "b": [2.0]}), None, None, None, pd.DataFrame(), ())
    >>> narrowed(data, ["b"]).columns
    ['b']
    """
    if data.kind == "strings":
        raise InputError("Strings have no columns to choose from. Leave out --only and --columns.")
    bare = [name.removeprefix("'") for name in wanted]  # as a spreadsheet is kept from running it
    found = find_columns(data.columns, [*wanted, *bare])
    kept = set()
    for name, plain in zip(wanted, bare, strict=True):
        if name not in found and plain not in found:
            raise InputError(
                f'The data has no feature "{name}" to keep; the label, the group and ignored '
                f"columns are none.{closest_hint(name, data.columns)}"
            )
        kept.add(found.get(name) or found[plain])
    names = [name for name in data.columns if name in kept]
    if data.kind == "recordings":
        return replace(data, X=[recording[names] for recording in data.X])
    rest = data.X.drop(columns=names)
    if len(data.extras) == len(rest):  # a sample keeps its rows' places there
        rest = rest.set_axis(data.extras.index)
    extras = pd.concat([data.extras, rest], axis=1)
    return replace(data, X=data.X[names], extras=extras)
