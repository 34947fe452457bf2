"""What a model remembers of its training file besides the features, to read others like it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from patrec.arrays import IntArray
from patrec.columns.coding import Columns
from patrec.columns.identifiers import KINDS, has_id_name, names_rows
from patrec.data import Dataset, Layout
from patrec.data.dataset import Kind


@dataclass(frozen=True)
class Origin:
    label: str | None
    order: Sequence[str]  # all columns, as they stood
    others: Sequence[str]  # the group, and those that were ignored
    identifiers: Sequence[str]
    group: str | None = None
    recording: str | None = None  # the column of a long table

    @classmethod
    def of(
        cls,
        columns: Columns,
        label: str | None,
        groups: Any,
        data: Dataset | None,
        of_recordings: bool,
    ) -> Self:
        extras = {str(name): cells for name, cells in data.extras.items()} if data else {}
        group = getattr(groups, "name", None)
        is_column = isinstance(group, str) and group != "file"  # as several files name their groups
        left_out = [name for name, why in columns.left_out.items() if why in KINDS]
        if of_recordings:  # a clock or a counter names steps, not recordings
            left_out = []
        recording = data.recording_column if data else None
        naming = [
            name for name, cells in extras.items() if name == recording or names_rows(name, cells)
        ]
        return cls(
            label,
            list(data.order if data else columns.names),
            [*extras, *[str(group)] * is_column],
            [*left_out, *naming],
            group if is_column else None,
            recording,
        )

    def layout(self, columns: Columns, kind: Kind) -> Layout:
        return Layout(
            tuple(columns.used),
            frozenset(column.name for column in columns.texts),
            self.label,
            (*columns.left_out, *self.others),
            tuple(self.order),
            kind,
            self.recording,
        )

    def runs(self, X: Any) -> IntArray | None:
        """Which file and group each new row is of, as far as X tells."""
        tables = (
            [X.extras] if isinstance(X, Dataset) else [X] if isinstance(X, pd.DataFrame) else []
        )
        keys = [table[self.group] for table in tables if self.group in table]
        if isinstance(X, Dataset):
            keys += [pd.Series(key) for key in (X.groups, X.stretches) if key is not None]
        return pd.MultiIndex.from_arrays(keys).factorize()[0] if keys else None

    def with_identifiers(self, decisions: pd.DataFrame, data: Dataset) -> pd.DataFrame:
        names = [name for name in data.extras if name in self.identifiers or has_id_name(str(name))]
        identifiers = data.extras[names].reset_index(drop=True)
        identifiers.columns = [f"{name} (input)" if name in decisions else name for name in names]
        return pd.concat([identifiers, decisions], axis=1)
