"""Which columns are features, and how they become a matrix of numbers."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, FloatArray
from patrec.data.roles import find_columns
from patrec.data.source import counted, listed
from patrec.errors import InputError, closest_hint
from patrec.recognizer.identifiers import numeric_identifier, text_identifier
from patrec.recognizer.table import as_numbers, as_text, is_text

CONSTANT, DUPLICATE = "constant", "a copy of another"
_MOST_CATEGORIES = 50
_MOST_CELLS = 250_000_000
# What instruments and loggers write for "no reading". Such a value is a code only where it lies
# far outside the rest of its column.
_CODES = np.array(
    [
        *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(3, 10)),
        *(-999.9, -999.99, -9999.9, -9999.99, 9999.9, 9999.99),
        *(2**15 - 1, -(2**15), 2**16 - 1, 2**31 - 1, -(2**31), 2**32 - 1, 2**32),
        *(9.9e37, -9.9e37, 9.91e37),
    ],
    np.float64,
)
_SMALLEST_CODE = 999


@dataclass(frozen=True)
class NumberColumn:
    name: str
    low: float  # a code outside these two is a gap
    high: float

    width = 1

    @classmethod
    def fit(cls, name: str, values: FloatArray) -> Self:
        ordinary = values[~np.isnan(values) & ~_is_code(values)]
        if not len(ordinary):
            return cls(name, 0.0, 0.0)
        low, high = float(ordinary.min()), float(ordinary.max())
        margin = max(high - low, abs(low) / 2, abs(high) / 2)
        return cls(name, max(low - margin, -1e300), min(high + margin, 1e300))

    def is_overflow(self, values: FloatArray) -> BoolArray:
        outside = (values < self.low) | (values > self.high)
        outside[outside] = _is_code(values[outside])
        return outside

    def encode(self, values: Array, faults: "_Faults") -> FloatArray:
        numbers = as_numbers(self.name, values)
        overflow = self.is_overflow(numbers)
        faults.add("gaps", self.name, np.isnan(numbers))
        faults.add("codes", self.name, overflow, numbers)
        numbers[overflow] = np.nan
        return numbers[:, None]


@dataclass(frozen=True)
class TextColumn:
    """A 0/1 feature for each category. Where training had gaps, a gap is none of the categories."""

    name: str
    categories: Sequence[str]
    had_gaps: bool
    had_others: bool

    @property
    def width(self) -> int:
        plain_pair = len(self.categories) == 2 and not (self.had_gaps or self.had_others)
        return 1 if plain_pair else len(self.categories)

    def encode(self, values: Array, faults: "_Faults") -> FloatArray:
        text = as_text(values)
        places, gaps = pd.Index([*self.categories]).get_indexer(pd.Index(text)), text.isna()
        unseen = (places < 0) & ~gaps.to_numpy() & (not self.had_others)
        faults.add("gaps", self.name, gaps.to_numpy() & (not self.had_gaps))
        faults.add("unseen", self.name, unseen, text.to_numpy())
        marks: FloatArray = (places[:, None] == np.arange(self.width)).astype(np.float64)
        marks[unseen | (gaps.to_numpy() & (not self.had_gaps))] = np.nan
        return marks


class _Faults:
    """Counts cells of no use by kind and column, and words them."""

    def __init__(self) -> None:
        self.counts: dict[str, dict[str, int]] = defaultdict(dict)
        self.examples: dict[str, object] = {}

    def add(self, kind: str, name: str, cells: BoolArray, values: Array | None = None) -> None:
        if cells.any():
            self.counts[kind][name] = int(cells.sum())
            if values is not None:
                self.examples.setdefault(kind, values[cells.argmax()])

    def notes(self) -> list[str]:
        kinds = {
            "gaps": "Gaps",
            "codes": "Overflow codes such as {:.10g}",
            "unseen": 'Categories that training did not have, such as "{}",',
        }
        return [
            f"{kinds[kind].format(self.examples.get(kind))} are treated as missing and filled from "
            f"similar rows: {counted(sum(columns.values()), 'cell')} in {listed(list(columns))}."
            for kind, columns in self.counts.items()
        ]


@dataclass(frozen=True)
class Columns:
    """The training columns: all of them in order, those used, and why the others are not."""

    names: Sequence[str]
    used: Sequence[NumberColumn | TextColumn]
    left_out: Mapping[str, str]

    @classmethod
    def fit(cls, table: Mapping[str, Array], use: Collection[str]) -> tuple[Self, list[str]]:
        forced = find_columns(table, use)
        for name in use:
            if name not in forced:
                raise InputError(f'There is no feature "{name}" to use.{closest_hint(name, table)}')
        columns: dict[str, NumberColumn | TextColumn] = {}
        reasons, copies = {}, _CopyFinder()
        for name, values in table.items():
            column, reason = (
                _text(name, values) if is_text(values) else _number(name, values, copies)
            )
            columns[name] = column
            if reason and name not in forced.values():
                reasons[name] = reason
        if len(reasons) == len(columns):  # a ramp that is all there is must be the measurement
            reasons = {
                name: reason
                for name, reason in reasons.items()
                if reason in (CONSTANT, DUPLICATE) or isinstance(columns[name], TextColumn)
            }
        used = [column for name, column in columns.items() if name not in reasons]
        notes = _left_out_notes(reasons)
        if not used:
            raise InputError(f"No column is left to learn from. {' '.join(notes)}")
        if cut := [each.name for each in used if isinstance(each, TextColumn) and each.had_others]:
            notes.append(f"Only the {_MOST_CATEGORIES} commonest values of {listed(cut)} are used.")
        return cls(list(table), used, reasons), notes

    def encode(self, table: Mapping[str, Array]) -> tuple[FloatArray, list[str]]:
        """Rows × features with NaN for what is missing, and notes on that."""
        found = find_columns(table, [column.name for column in self.used])
        shape = len(next(iter(table.values()))), sum(column.width for column in self.used)
        if shape[0] * shape[1] > _MOST_CELLS:
            raise InputError(
                f"{shape[0]:,} rows of {shape[1]:,} features are over the limit of "
                f"{_MOST_CELLS:,} cells. Pass fewer rows at a time."
            )
        features, faults, start = np.empty(shape[::-1]), _Faults(), 0
        for column in self.used:
            if column.name not in found:
                hint = closest_hint(column.name, set(table) - set(self.names))
                raise InputError(
                    f'X has no column "{column.name}", which the model was trained on.{hint}'
                )
            features[start : start + column.width] = column.encode(
                table[found[column.name]], faults
            ).T
            start += column.width
        return features.T, faults.notes()


class _CopyFinder:
    """Tells whether a column repeats an earlier one, in the same unit or another."""

    def __init__(self) -> None:
        self.seen: dict[float, list[FloatArray]] = defaultdict(list)
        self.direction = np.zeros(0)

    def is_copy(self, values: FloatArray) -> bool:
        if len(values) < 10:
            return False
        if len(self.direction) != len(values):
            self.direction = np.random.default_rng(0).normal(size=len(values)) / len(values) ** 0.5
        low = np.nanmin(values)
        unit = np.nan_to_num((values / 2 - low / 2) / (np.nanmax(values) / 2 - low / 2), nan=-1)
        # Two random sums of a column identify it, at far less cost than keeping it.
        key = np.array([unit @ self.direction, unit[::-1] @ self.direction])
        alike = self.seen[round(float(key[0]), 6)]
        if any(np.abs(key - other).max() < 1e-10 * np.abs(key).max() for other in alike):
            return True
        alike.append(key)
        return False


def _is_code(values: FloatArray) -> BoolArray:
    found = np.abs(values) >= _SMALLEST_CODE
    found[found] = np.isin(values[found], _CODES)
    return found


def _number(name: str, values: Array, copies: _CopyFinder) -> tuple[NumberColumn, str | None]:
    numbers = as_numbers(name, values)
    column = NumberColumn.fit(name, numbers)
    numbers[column.is_overflow(numbers)] = np.nan
    if not np.fmin.reduce(numbers) < np.fmax.reduce(numbers):
        return column, CONSTANT
    reason = numeric_identifier(name, numbers)
    return column, reason or (DUPLICATE if copies.is_copy(numbers) else None)


def _text(name: str, values: Array) -> tuple[TextColumn, str | None]:
    text = as_text(values)
    counts, had_gaps = text.value_counts(), bool(text.isna().any())
    categories = sorted(counts.index[:_MOST_CATEGORIES])
    column = TextColumn(name, categories, had_gaps, len(counts) > len(categories))
    return column, CONSTANT if len(counts) + had_gaps < 2 else text_identifier(name, counts)


def _left_out_notes(reasons: Mapping[str, str]) -> list[str]:
    return [
        f"Left out as {kind}: {listed([name for name in reasons if reasons[name] == kind])}."
        + ("" if kind in (CONSTANT, DUPLICATE) else " If it is a measurement, keep it with --use.")
        for kind in dict.fromkeys(reasons.values())
    ]
