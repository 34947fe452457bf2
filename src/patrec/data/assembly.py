"""From a reader's table to a `Dataset`: the steps that every format shares."""

import re
from collections import defaultdict
from dataclasses import dataclass
from operator import length_hint
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.data.cells import GAPS, LONGEST_NAME, as_written, bulk_text, tidied
from patrec.data.dataset import Dataset, Portion
from patrec.data.roles import Request, Roles
from patrec.data.source import Source, counted, listed
from patrec.errors import InputError
from patrec.limits import LONGEST_CELL

_FINAL_ZEROS = re.compile(r"(?<=\d)\.0+$")


@dataclass(frozen=True)
class Columns:
    """A reader's table."""

    names: list[str]  # All of them, in the file's order.
    lines: IntArray
    numbers: list[str]  # The features that hold numbers.
    values: FloatArray  # A row for each of those; finite or NaN.
    others: dict[str, Any]  # A pandas array for each other column.

    def only(self, rows: BoolArray) -> "Columns":
        """Some rows. The numbers move up in place, which spoils this table."""
        count = int(rows.sum())
        for column in self.values:
            column[:count] = column[rows]
        others = {name: _filtered(cells, rows) for name, cells in self.others.items()}
        return Columns(self.names, self.lines[rows], self.numbers, self.values[:, :count], others)


def assemble(
    source: Source,
    table: pd.DataFrame,
    roles: Roles,
    request: Request,
    amounts: "pd.Series[float] | None" = None,
) -> Dataset:
    """`table` is indexed by line; its number features are float64, and all else is text."""
    names: list[str] = table.columns.tolist()
    kinds = dict(zip(names, table.dtypes.tolist(), strict=True))
    numbers = [name for name in roles.features if kinds[name] == np.float64]
    values = table[numbers].to_numpy(np.float64, copy=True)
    values[np.isinf(values)] = np.nan
    taken = set(numbers)
    others = {name: table[name].array for name in names if name not in taken}
    columns = Columns(names, table.index.to_numpy(), numbers, values.T, others)
    return assemble_columns(source, columns, roles, request, amounts)


def assemble_columns(
    source: Source,
    columns: Columns,
    roles: Roles,
    request: Request,
    amounts: "pd.Series[float] | None" = None,
) -> Dataset:
    """`assemble` for a reader that has no use for a DataFrame, and so saves its copies."""
    if len(columns.lines) == 0:
        raise source.error("has no data rows. Export the data again.")
    _check_lengths(source, columns)
    y = groups = None
    skipped: tuple[int, ...] = ()
    if roles.label:
        labels, unlabelled = tidied(columns.others[roles.label], [""])
        if request.drops_unlabelled and unlabelled.any():
            if unlabelled.all() and not request.is_piece:
                raise no_labels_error(source, roles.label)
            _note_unlabelled(source, columns.lines, unlabelled)
            skipped = tuple(np.flatnonzero(unlabelled).tolist())
            columns, labels = columns.only(~unlabelled), labels[~unlabelled]
            amounts = None if amounts is None else amounts[~unlabelled]
        y = _text_column(labels, roles.label)
    if roles.group:
        if roles.group not in columns.others:
            raise source.error(
                f'column "{roles.group}" is a feature of the model. Give another --group, or '
                "train with --ignore for this one."
            )
        members, empty = tidied(columns.others[roles.group], [""])
        if empty.any():
            raise source.error(
                f'the group column "{roles.group}" is empty. Fill it in, or remove the line.',
                int(columns.lines[empty][0]),
            )
        groups = _text_column(members, roles.group)
    X = _features(source, columns, roles, request)
    extras = {
        roles.renamed.get(name, name): _as_extra(cells)
        for name, cells in columns.others.items()
        if name not in roles.features and name not in (roles.label, roles.group)
    }
    return Dataset(
        X,
        y,
        groups,
        None if amounts is None else amounts.reset_index(drop=True),
        pd.DataFrame(extras or None, X.index, copy=False),
        tuple(source.notes),
        tuple(columns.names),
        portions=(Portion("", len(X), skipped),) if skipped else (),
    )


def label_notes(y: "pd.Series[str]") -> list[str]:
    """Labels that are kept apart, but may be meant as one."""
    labels: Any = y.to_numpy()
    plain = {
        label: _FINAL_ZEROS.sub("", normalize("NFKC", label).casefold().removesuffix("."))
        for label in set(labels.flat)
        if isinstance(label, str) and len(label) <= LONGEST_NAME
    }
    if len(set(plain.values())) == len(plain):
        return []
    spellings = defaultdict(list)
    for label in filter(plain.__contains__, dict.fromkeys(labels)):
        spellings[plain[label]].append(label)
    notes = [
        f"Labels {listed(variants)} differ only in letter case, letter width or a final point "
        "or .0, and are kept as separate classes."
        for variants in spellings.values()
        if len(variants) > 1
    ]
    return notes[:10] + ([f"So do {len(notes) - 10} more sets of labels."] if notes[10:] else [])


def _filtered(cells: Any, rows: BoolArray) -> Any:
    if not isinstance(cells.dtype, pd.ArrowDtype):
        return cells[rows]
    strings = pa.chunked_array(pa.array(cells))
    stretches = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2)
    if len(stretches) > 100:
        return pd.arrays.ArrowExtensionArray(strings.filter(rows))
    chunks = [chunk for start, end in stretches for chunk in strings[start:end].chunks]  # no copies
    return pd.arrays.ArrowExtensionArray(pa.chunked_array(chunks, strings.type))


def _check_lengths(source: Source, columns: Columns) -> None:
    for cells in columns.others.values():
        if isinstance(cells.dtype, pd.ArrowDtype):  # Bytes are far quicker to count than letters.
            longest = pc.max(pc.binary_length(pa.array(cells))).as_py()
        else:
            distinct = cells.categories if isinstance(cells, pd.Categorical) else cells
            longest = max(map(length_hint, np.asarray(distinct)), default=0)
        if (longest or 0) > LONGEST_CELL:
            is_long = [length_hint(cell) > LONGEST_CELL for cell in np.asarray(cells)]
            if any(is_long):
                raise source.long_cell_error(int(columns.lines[is_long][0]))


def no_labels_error(source: Source, label: str) -> InputError:
    return source.error(f'has no labels in column "{label}". Fill it in, or give another --label.')


def _note_unlabelled(source: Source, lines: IntArray, unlabelled: BoolArray) -> None:
    source.note(
        f"left out {counted(int(unlabelled.sum()), 'row')} with an empty label "
        f"(line {listed(lines[unlabelled], quote='')})."
    )


def _features(source: Source, columns: Columns, roles: Roles, request: Request) -> pd.DataFrame:
    names = [roles.features[name] for name in columns.numbers]
    X = pd.DataFrame(columns.values.T, columns=names, copy=False)
    text, gaps = {}, {}
    for name, column in roles.features.items():
        if name not in columns.others:
            continue
        if (bulk := bulk_text(columns.others[name], GAPS)) is not None:
            text[column] = bulk
        else:
            cells, is_gap = tidied(columns.others[name], GAPS)
            text[column] = _text_column(cells, column)
            if is_gap.any():
                gaps[column] = int(is_gap.sum())
    # Whoever fills a gap reports it. But "NA" among words may be a word, which only a reader sees.
    if gaps and not request.layout:
        source.note(
            f"{counted(sum(gaps.values()), 'cell')} of text read as missing (empty, NA, ? or the "
            f"like), in {listed(gaps)}."
        )
    if text:
        X = pd.concat([X, pd.DataFrame(text, copy=False)], axis=1)
    order = list(roles.features.values())
    return X if [*names, *text] == order else X[order]


def _text_column(cells: Any, name: str | None = None) -> "pd.Series[str]":
    return pd.Series(cells, dtype=object, name=name, copy=False)


def _as_extra(cells: Any) -> "pd.Series[Any]":
    if (bulk := bulk_text(cells, [])) is not None:
        return bulk
    if isinstance(cells.dtype, pd.ArrowDtype | pd.CategoricalDtype):
        return _text_column(as_written(cells))
    return _text_column(cells) if np.asarray(cells).dtype == object else pd.Series(cells)
