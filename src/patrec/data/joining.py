"""Several files as one data set."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patrec.data.dataset import Dataset
from patrec.errors import InputError, closest_hint


def join(paths: list[Path], parts: list[Dataset], for_training: bool) -> Dataset:
    if len({path.resolve() for path in paths}) < len(paths):
        twice = next(p for p in paths if sum(p.resolve() == q.resolve() for q in paths) > 1)
        raise InputError(f"{twice} is given twice. Name each file once.")
    sizes = [len(part.X) for part in parts]
    notes = [note for part in parts for note in part.notes]
    groups = _stacked([part.groups for part in parts], sizes)
    if groups is None:
        files = np.repeat(np.array([str(path) for path in paths], dtype=object), sizes)
        groups = pd.Series(files, dtype=object, name="file")
        if for_training:
            notes.append(f"Each of the {len(paths)} files is a group; --group sets other groups.")
    return Dataset(
        _joined_features(paths, [part.X for part in parts]),
        _stacked([part.y for part in parts], sizes),
        groups,
        _stacked([part.amounts for part in parts], sizes),
        pd.concat([part.extras for part in parts], ignore_index=True).fillna(""),
        tuple(notes),
        parts[0].order,
    )


def _joined_features(paths: list[Path], tables: list[pd.DataFrame]) -> pd.DataFrame:
    owners = {name: path for path, X in zip(paths, tables, strict=True) for name in X.columns}
    texts = {
        name: path
        for path, X in zip(paths, tables, strict=True)
        for name in X.columns[X.dtypes != np.float64]
    }
    for path, X in zip(paths, tables, strict=True):
        for name in owners:
            if name not in X.columns:
                raise InputError(
                    f'{path} has no column "{name}", which {owners[name]} has. Give the files the '
                    f"same columns, or --ignore it.{closest_hint(name, X.columns)}"
                )
        for name in texts:
            if X[name].dtype == np.float64 and X[name].notna().any():
                raise InputError(
                    f'Column "{name}" holds numbers in {path} but text in {texts[name]}. '
                    "Correct one of the files, or --ignore the column."
                )
    kinds = dict.fromkeys(texts, object)
    return pd.concat([X.astype(kinds) if kinds else X for X in tables], ignore_index=True)


def _stacked(columns: "list[pd.Series[Any] | None]", sizes: list[int]) -> "pd.Series[Any] | None":
    """The files' columns end to end, missing where a file has none."""
    first = next((column for column in columns if column is not None), None)
    if first is None:
        return None
    filled = [
        pd.Series(np.nan, range(size), dtype=first.dtype) if column is None else column
        for column, size in zip(columns, sizes, strict=True)
    ]
    stacked = pd.concat(filled, ignore_index=True)
    stacked.name = first.name
    return stacked
