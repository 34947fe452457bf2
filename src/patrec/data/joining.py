"""Several files as one data set."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from patrec.data.dataset import Dataset, Portion
from patrec.data.source import Source, counted, listed
from patrec.data.spellings import respellings
from patrec.errors import InputError, closest_hint
from patrec.limits import MOST_CLASSES

_KINDS = {"table": "a table", "recordings": "recordings", "strings": "strings"}


def join(paths: list[Path], parts: list[Dataset], for_training: bool) -> Dataset:
    check_distinct(paths)
    speller = Speller()
    parts = [speller.alike(path, part) for path, part in zip(paths, parts, strict=True)]
    sizes = [len(part.X) for part in parts]
    notes = [note for part in parts for note in part.notes]
    files = np.repeat(np.array([str(path) for path in paths], dtype=object), sizes)
    by_file = pd.Series(files, dtype=object, name="file")
    groups = end_to_end([part.groups for part in parts], sizes)
    if groups is None and for_training:
        notes.append(groups_note(paths))
    return replace(
        parts[0],
        X=joined_samples(paths, parts),
        y=end_to_end([part.y for part in parts], sizes),
        groups=by_file if groups is None else groups.fillna(by_file),
        amounts=end_to_end([part.amounts for part in parts], sizes),
        extras=pd.concat([part.extras for part in parts], ignore_index=True).fillna(""),
        notes=tuple(notes),
        portions=tuple(
            replace(each, file=each.file or str(path))
            for path, part in zip(paths, parts, strict=True)
            for each in part.portions or [Portion("", len(part.X))]
        ),
    )


def check_distinct(paths: list[Path]) -> None:
    seen = set()
    for path in paths:
        if (real := path.resolve()) in seen:
            raise InputError(f"{path} is given twice. Name each file once.")
        seen.add(real)


def groups_note(paths: list[Path]) -> str:
    noun = "folders" if all(path.is_dir() for path in paths) else "files"
    return f"Each of the {len(paths)} {noun} is a group; --group sets other groups."


def said_once(notes: Iterable[str], files: Iterable[str]) -> list[str]:
    """One note for all those of `files` that differ only in numbers and examples."""
    names = set(files)
    alike = defaultdict(list)
    for note in notes:
        name, _, sentence = note.partition(": ")
        key = re.sub(r"\(.*\)|(?<!\w)[0-9,]+", "", sentence) if name in names else note
        alike[key].append(note)
    return [
        first + (f" Likewise in {counted(len(rest), 'more file')}." if rest else "")
        for first, *rest in alike.values()
    ]


class Speller:
    """Labels and categories as the earlier files write them: TRUE for True, or 1 for 1.0."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._earlier: dict[str | None, set[str]] = {}
        self._seen: dict[str | None, set[str]] = defaultdict(set)

    def alike(self, path: Path, part: Dataset) -> Dataset:
        """`part` is the next file, or the next piece of one."""
        if path != self._path:
            self._path, self._earlier = path, {key: {*seen} for key, seen in self._seen.items()}
        source, X = Source(str(path)), part.X
        y = None if part.y is None else self._column(source, None, part.y)
        if part.kind == "table" and len(texts := X.columns[X.dtypes != np.float64]):
            X = X.copy(deep=False)
            for name in texts:
                X[name] = self._column(source, name, X[name])
        return replace(part, X=X, y=y, notes=(*part.notes, *source.notes))

    def _column(self, source: Source, key: str | None, cells: "pd.Series[str]") -> "pd.Series[str]":
        is_varied = len(self._seen[key]) > MOST_CLASSES
        if is_varied or cells.iloc[: 2 * MOST_CLASSES].nunique() > MOST_CLASSES:  # identifiers
            return cells
        values = cells.dropna().unique()
        changes = respellings(values, self._earlier.get(key, ()))
        self._seen[key].update(changes.get(value, value) for value in values)
        if not changes:
            return cells
        source.note(
            f'{listed(changes)} in "{cells.name}" read as {listed(changes.values())}, '
            "as an earlier file has it."
        )
        return cells.replace(changes).astype(object)


def joined_samples(paths: list[Path], parts: list[Dataset]) -> Any:
    kind = parts[0].kind
    for path, part in zip(paths, parts, strict=True):
        if part.kind != kind:
            raise InputError(
                f"{path} holds {_KINDS[part.kind]}, but {paths[0]} holds {_KINDS[kind]}. "
                "Give files of one kind."
            )
    if kind == "table":
        return _joined_features(paths, [part.X for part in parts])
    if kind == "strings":
        return [string for part in parts for string in part.X]
    channels = list(_joined_features(paths, [part.X[0].iloc[:0] for part in parts]).columns)
    return [
        steps
        for part in parts
        for steps in (part.X if part.columns == channels else [each[channels] for each in part.X])
    ]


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


def end_to_end(columns: "list[pd.Series[Any] | None]", sizes: list[int]) -> "pd.Series[Any] | None":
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
