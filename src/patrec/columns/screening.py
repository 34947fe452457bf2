"""Deciding which of the training columns are features."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.coding import Columns, TextColumn
from patrec.columns.identifiers import KINDS, numeric_identifier, text_identifier
from patrec.columns.overflow import is_overflow, plausible_range
from patrec.columns.table import Column, as_numbers, as_text, is_text
from patrec.data.roles import find_columns
from patrec.data.source import listed
from patrec.errors import InputError, closest_hint
from patrec.limits import MOST_COLUMNS

_CONSTANT, _EMPTY, _DUPLICATE = "constant", "empty", "a copy of another"
_MOST_CATEGORIES = 50


def screen(
    table: pd.DataFrame, use: Collection[str], roles: Mapping[str, str], one_class: bool
) -> tuple[Columns, list[str]]:
    """The columns, and notes on those left out.

    Those named in `use` are kept regardless. `roles` names those that are the label or the group.
    """
    names = list(table.columns)
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"{len(names):,} columns are over the limit of {MOST_COLUMNS:,}. Should they be rows?"
        )
    forced = find_columns(names, use)
    if absent := [name for name in use if name not in forced]:
        raise InputError(
            f'There is no feature "{absent[0]}" to use; the label, the group and ignored columns '
            f"are none.{closest_hint(absent[0], names)}"
        )

    ranges: dict[str, tuple[float, float]] = {}
    texts: dict[str, TextColumn] = {}
    reasons, watched, copies = {}, [], _CopyFinder(len(table))
    for name, (_, column) in zip(names, table.items(), strict=True):
        if is_text(column):
            texts[name], reason = _text(name, column)
        else:
            ranges[name], reason = _number(name, column, copies)
        reason = roles.get(name, reason)
        if reason == _CONSTANT and (one_class or name in forced.values()):
            watched.append(name)  # good parts have no cracks
        elif reason and name not in forced.values():
            reasons[name] = reason
    if len(reasons) == len(names):  # a ramp that is all there is must be the measurement
        reasons = {
            name: reason for name, reason in reasons.items() if reason not in KINDS or name in texts
        }
    notes = _left_out_notes(reasons)
    if len(reasons) == len(names):
        raise InputError(f"No column is left to learn from. {' '.join(notes)}")

    if watched:
        notes.append(f"Constant in training, so any other value is unknown: {listed(watched)}.")
    numbers = [name for name in ranges if name not in reasons]
    kept_texts = [column for name, column in texts.items() if name not in reasons]
    if cut := [column.name for column in kept_texts if column.had_others]:
        notes.append(f"Only the {_MOST_CATEGORIES} commonest values of {listed(cut)} are used.")
    bounds = np.array([ranges[name] for name in numbers]).reshape(-1, 2)
    return Columns(names, numbers, bounds, kept_texts, reasons), notes


class _CopyFinder:
    """Tells whether a column repeats an earlier one, in the same unit or another."""

    def __init__(self, n_rows: int) -> None:
        self.seen: dict[float, list[FloatArray]] = defaultdict(list)
        # Two random sums of a column identify it, at far less cost than keeping it.
        self.directions = np.random.default_rng(0).normal(size=(2, n_rows)) / n_rows**0.5

    def is_copy(self, values: FloatArray, low: float, high: float) -> bool:
        if len(values) < 10:  # columns this short agree by chance
            return False
        unit = (values / 2 - low / 2) / (high / 2 - low / 2 or 1)
        key = self.directions @ np.where(np.isnan(unit), -1, unit)
        alike = self.seen[round(float(key[0]), 6)]
        if any(np.abs(key - other).max() < 1e-10 * np.abs(key).max() for other in alike):
            return True
        alike.append(key)
        return False


def _number(
    name: str, column: Column, copies: _CopyFinder
) -> tuple[tuple[float, float], str | None]:
    values = as_numbers(column)
    bounds = plausible_range(values)
    values = np.where(np.isinf(values) | is_overflow(values, *bounds), np.nan, values)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not low < high:
        # A value or none, like a mark or a blank, does say something.
        gaps = np.isnan(values).mean()
        return bounds, _EMPTY if gaps == 1 else None if gaps > 0.05 else _CONSTANT
    reason = numeric_identifier(name, values)
    return bounds, reason or (_DUPLICATE if copies.is_copy(values, low, high) else None)


def _text(name: str, column: Column) -> tuple[TextColumn, str | None]:
    text = as_text(column)
    counts, had_gaps = text.value_counts(), bool(text.isna().any())
    categories = sorted(counts.index[:_MOST_CATEGORIES])
    coding = TextColumn(name, categories, had_gaps, len(counts) > len(categories))
    return coding, _CONSTANT if len(counts) + had_gaps < 2 else text_identifier(name, counts)


def _left_out_notes(reasons: Mapping[str, str]) -> list[str]:
    return [
        f"Left out as {kind}: {listed([name for name in reasons if reasons[name] == kind])}."
        + (" Keep a measurement with --use; name a group with --group." if kind in KINDS else "")
        for kind in dict.fromkeys(reasons.values())
    ]
