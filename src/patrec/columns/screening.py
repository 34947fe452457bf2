"""Deciding which of the training columns are features."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.coding import Columns, TextColumn
from patrec.columns.finding import Finding
from patrec.columns.identifiers import (
    COUNTER,
    IDENTIFIER,
    KINDS,
    TIMESTAMP,
    numeric_identifier,
    text_identifier,
)
from patrec.columns.overflow import is_overflow, plausible_range
from patrec.columns.table import Column, as_numbers, as_text, is_text
from patrec.data.roles import find_columns
from patrec.data.source import listed
from patrec.errors import InputError, closest_hint
from patrec.limits import MOST_COLUMNS

LABEL, GROUP, TIME, AMOUNT = "the label", "the group", "the time", "an amount"
_CONSTANT, _EMPTY, _DUPLICATE = "constant", "empty", "a copy of another"
_KEEP = "Keep a measurement with --use"
# For each reason to leave a column out: the kind of finding, and the remedy.
_REPORTED = {
    _CONSTANT: ("dead", "If a sensor should have moved, check it."),
    _EMPTY: ("dead", "If a sensor should have given readings, check it."),
    _DUPLICATE: ("duplicate", "If these are separate sensors, check the wiring."),
    IDENTIFIER: ("identifier", f"{_KEEP}; name a group with --group."),
    COUNTER: ("counter", f"{_KEEP}; validate in its order with --time."),
    TIMESTAMP: ("timestamp", f"{_KEEP}; validate by it with --time or --group."),
    **dict.fromkeys((LABEL, GROUP, TIME, AMOUNT), ("role", "Drop it from X.")),
}
_MOST_CATEGORIES = 50


def columns_to_use(names: Collection[str], use: Any) -> list[str]:
    """The table's names for those in `use`, which may be one name, several or None."""
    wanted = [use] if isinstance(use, str) else [] if use is None else [*map(str, use)]
    found = find_columns(names, wanted) if wanted else {}
    if absent := [name for name in wanted if name not in found]:
        raise InputError(
            f'There is no feature "{absent[0]}" to use; the label, the group and ignored columns '
            f"are none.{closest_hint(absent[0], names)}"
        )
    return list(found.values())


def screen(
    table: pd.DataFrame, use: Collection[str], unwanted: Mapping[str, str], one_class: bool
) -> tuple[Columns, list[Finding]]:
    """The columns, of which none may be left to use, and the findings on those left out.

    Those in `use` are kept regardless. `unwanted` has the caller's own reasons to leave some out.
    """
    names = list(table.columns)
    if len(names) > MOST_COLUMNS:
        raise InputError(
            f"{len(names):,} columns are over the limit of {MOST_COLUMNS:,}. Should they be rows?"
        )
    ranges: dict[str, tuple[float, float]] = {}
    texts: dict[str, TextColumn] = {}
    reasons, watched, copies = {}, [], _CopyFinder(len(table))
    for name, (_, column) in zip(names, table.items(), strict=True):
        if is_text(column):
            texts[name], reason = _text(name, column)
        else:
            ranges[name], reason = _number(name, column, copies)
        reason = unwanted.get(name, reason)
        if reason == _CONSTANT and (one_class or name in use):
            watched.append(name)  # good parts have no cracks
        elif reason and name not in use:
            reasons[name] = reason
    if len(reasons) == len(names):  # a ramp that is all there is must be the measurement
        reasons = {
            name: reason for name, reason in reasons.items() if reason not in KINDS or name in texts
        }

    findings = list(_left_out_findings(reasons, copies.originals))
    if watched:
        text = f"Constant in training, so any other value is unknown: {listed(watched)}."
        findings.append(Finding("dead", text, "If that is wrong, --ignore it.", tuple(watched)))
    numbers = [name for name in ranges if name not in reasons]
    kept_texts = [column for name, column in texts.items() if name not in reasons]
    if cut := tuple(column.name for column in kept_texts if column.had_others):
        text = f"Only the {_MOST_CATEGORIES} commonest values of {listed(cut)} are used."
        findings.append(Finding("categories", text, "Merge rare values that matter.", cut))
    bounds = np.array([ranges[name] for name in numbers]).reshape(-1, 2)
    return Columns(names, numbers, bounds, kept_texts, reasons), findings


class _CopyFinder:
    """Tells whether a column repeats an earlier one, in the same unit or another."""

    def __init__(self, n_rows: int) -> None:
        self.seen: dict[float, dict[str, FloatArray]] = defaultdict(dict)
        self.originals: dict[str, str] = {}
        # Two random sums of a column identify it, at far less cost than keeping it.
        self.directions = np.random.default_rng(0).normal(size=(2, n_rows)) / n_rows**0.5

    def is_copy(self, name: str, values: FloatArray, low: float, high: float) -> bool:
        if len(values) < 10:  # columns this short agree by chance
            return False
        unit = (values / 2 - low / 2) / (high / 2 - low / 2 or 1)
        key = self.directions @ np.where(np.isnan(unit), -1, unit)
        alike = self.seen[round(float(key[0]), 6)]
        for original, other in alike.items():
            if np.abs(key - other).max() < 1e-10 * np.abs(key).max():
                self.originals[name] = original
                return True
        alike[name] = key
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
    return bounds, reason or (_DUPLICATE if copies.is_copy(name, values, low, high) else None)


def _text(name: str, column: Column) -> tuple[TextColumn, str | None]:
    text = as_text(column)
    counts, had_gaps = text.value_counts(), bool(text.isna().any())
    categories = sorted(counts.index[:_MOST_CATEGORIES])
    coding = TextColumn(name, categories, had_gaps, len(counts) > len(categories))
    return coding, _CONSTANT if len(counts) + had_gaps < 2 else text_identifier(name, counts)


def _left_out_findings(
    reasons: Mapping[str, str], originals: Mapping[str, str]
) -> Iterator[Finding]:
    for reason, (kind, remedy) in _REPORTED.items():
        if names := tuple(name for name in reasons if reasons[name] == reason):
            shown = listed(names)
            if reason == _DUPLICATE:
                shown = listed((f'"{name}" (of "{originals[name]}")' for name in names), quote="")
            yield Finding(kind, f"Left out as {reason}: {shown}.", remedy, names)
