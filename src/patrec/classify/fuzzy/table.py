"""Fuzzy sets as a table that people write: a line for each class and feature."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.classify.fuzzy.sets import CHOICES, FuzzySets
from patrec.data.dialect import Row
from patrec.data.grid import read_rows
from patrec.data.notation import NO_UNIT, as_figure
from patrec.data.roles import find_columns, folded
from patrec.data.source import listed
from patrec.errors import InputError, closest_hint

_NEEDED = ("class", "feature", "from", "to")
_SETTINGS = ("threshold", *CHOICES)
_COLUMNS = (*_NEEDED, "width", "weight", "note", *_SETTINGS)
# Any other column is refused: it may be a width or a setting under another name.
_NOTES = ("notes", "remark", "remarks", "comment", "comments", "source")
_OPEN = {
    "from": (-np.inf, ("-inf", "-∞", "−∞", "−inf", "-infinity")),
    "to": (np.inf, ("inf", "+inf", "∞", "+∞", "infinity")),
}
_BLANK = ("", "-", "–", "—")
_LARGEST = 1e290


@dataclass
class SetsTable:
    """What a file or a DataFrame says. Classes and features are in order of appearance."""

    source: str
    noun: str  # "line" or "row"
    classes: dict[str, int] = field(default_factory=dict)  # with the line that first names each
    features: dict[str, int] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    _sets: dict[tuple[str, str], tuple[int, list[float]]] = field(default_factory=dict)

    @classmethod
    def of(cls, sets: Any, encoding: str | None) -> "SetsTable":
        if isinstance(sets, pd.DataFrame):
            cells = sets.astype(object).where(sets.notna(), "").to_numpy().tolist()
            texts = ([str(cell).strip() for cell in row] for row in [sets.columns, *cells])
            table, rows = cls("The table of sets", "row"), [*map(Row._make, enumerate(texts))]
        elif isinstance(sets, str | os.PathLike):
            table, rows = cls(str(sets), "line"), read_rows(sets, encoding)
        else:
            raise InputError("sets must be the path of a file, or a DataFrame with its columns.")
        table._read(rows)
        return table

    def arrays(self, features: Iterable[str]) -> list[FloatArray]:
        """From, to, width and weight, each classes × features."""
        names = list(features)
        numbers = np.array([[self._sets[c, name][1] for name in names] for c in self.classes])
        numbers[..., 3][np.isnan(numbers[..., 3])] = 1
        return [np.ascontiguousarray(each) for each in numbers.transpose(2, 0, 1)]

    def features_among(self, columns: Sequence[str]) -> dict[str, str]:
        """The data's name for each feature."""
        found = find_columns(columns, self.features)
        for name, line in self.features.items():
            if name not in found:
                hint = closest_hint(name, columns) or f" It has {listed(columns)}."
                raise self.error(line, f'the data has no column "{name}".{hint}')
        return found

    def error(self, line: int, sentence: str) -> InputError:
        return InputError(f"{self.source}{f', {self.noun} {line}' if line else ''}: {sentence}")

    def _read(self, rows: list[Row]) -> None:
        # Titles may stand above the header.
        start = next((at for at, row in enumerate(rows) if "class" in map(folded, row.cells)), 0)
        names = self._header(rows[start])
        least = 1 + max(names.index(each) for each in (*_NEEDED, "width") if each in names)
        for line, cells in rows[start + 1 :]:
            named = dict(zip(names, cells, strict=False))
            if len(cells) < least:
                raise self.error(
                    line,
                    f"it has {len(cells)} cells, where {least} are needed. For an open end, leave "
                    "the cell empty but keep its separator.",
                )
            if spare := [c for at, c in enumerate(cells) if c and not any(names[at : at + 1])]:
                raise self.error(
                    line,
                    f'"{spare[0]}" stands under no column name. Remove it, or write decimals '
                    "with a point.",
                )
            self._add(line, named)
        if not self._sets:
            raise self.error(rows[start].line, "no sets follow the header. Add a line for each.")
        self._check_complete()
        self._check_weights()

    def _header(self, row: Row) -> list[str]:
        names = [*map(folded, row.cells)]
        unknown = [name for name in names if name and name not in _COLUMNS + _NOTES]
        if unknown or not set(_NEEDED) <= set(names):
            fault = f'there is no column "{next((n for n in _NEEDED if n not in names), "")}"'
            raise self.error(
                row.line,
                (f'"{unknown[0][:60]}" is not a column of fuzzy sets' if unknown else fault)
                + ". The header must have class, feature, from and to, and may have "
                + f"{', '.join(_COLUMNS[4:])}."
                + (closest_hint(unknown[0], _COLUMNS) if unknown else ""),
            )
        if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
            raise self.error(row.line, f'there are two columns "{repeated[0]}". Keep one.')
        return names

    def _add(self, line: int, cells: dict[str, str]) -> None:
        key = name, feature = _as_meant(cells["class"]), _as_meant(cells["feature"])
        if not name or not feature:
            raise self.error(line, f"the {'feature' if name else 'class'} is empty. Name it.")
        if key in self._sets:
            raise self.error(
                line,
                f'"{name}" already has a set for "{feature}", in {self.noun} '
                f"{self._sets[key][0]}. Keep one.",
            )
        low, high = (self._number(line, cells, end, _OPEN[end][0]) for end in _OPEN)
        if low > high:
            raise self.error(line, f"from ({low:.15g}) is above to ({high:.15g}). Swap them.")
        width, weight = self._number(line, cells, "width", 0), self._number(line, cells, "weight")
        self._sets[key] = line, [low, high, width, weight]
        self.classes.setdefault(name, line)
        self.features.setdefault(feature, line)
        for setting in _SETTINGS:
            if cells.get(setting, "") not in _BLANK:
                self._set(line, cells, setting)

    def _set(self, line: int, cells: dict[str, str], name: str) -> None:
        value: Any = folded(cells[name])
        if name == "threshold":
            if (value := self._number(line, cells, name)) > 1:
                raise self.error(line, f"the threshold is {value:g}. Give one from 0 to 1.")
        elif value not in CHOICES[name]:
            raise self.error(
                line,
                f'{name} is "{cells[name][:60]}". Write one of {listed(CHOICES[name])}.',
            )
        if self.settings.setdefault(name, value) != value:
            raise self.error(
                line,
                f"{name} is {value} here and {self.settings[name]} above, but one holds for all "
                "sets. Give it once.",
            )

    def _number(self, line: int, cells: dict[str, str], name: str, blank: float = np.nan) -> float:
        cell = _as_meant(cells.get(name, ""))
        if cell in _BLANK or (name in _OPEN and cell.casefold() in _OPEN[name][1]):
            return blank
        figure = as_figure(cell)
        is_plain = figure and figure.unit == NO_UNIT and not figure.is_grouped(".")
        value = figure.value(".") if figure and is_plain else None
        if value is None or abs(value) > _LARGEST:
            raise self.error(
                line,
                f'{name} is "{cell[:60]}". Write a plain number in the unit of the data, such as '
                f"7.5{', or nothing for an open end' * (name in _OPEN)}.",
            )
        if value < 0 and name not in _OPEN:
            raise self.error(line, f"{name} is {cell}, but cannot be negative. Correct it.")
        return value

    def _check_complete(self) -> None:
        """A misspelt name would otherwise make a class or a feature that nothing limits."""
        if len(self._sets) == len(self.classes) * len(self.features):
            return
        by_class, by_feature = (Counter(each) for each in zip(*self._sets, strict=True))
        name, feature = (min(each, key=each.__getitem__) for each in (by_class, by_feature))
        if by_class[name] / len(by_feature) <= by_feature[feature] / len(by_class):
            feature = next(each for each in by_feature if (name, each) not in self._sets)
            line, hint = self.classes[name], closest_hint(name, set(by_class) - {name})
        else:
            name = next(each for each in by_class if (each, feature) not in self._sets)
            line, hint = self.features[feature], closest_hint(feature, set(by_feature) - {feature})
        raise self.error(
            line,
            f'"{name}" has no set for "{feature}". Check the spelling here, or add one; with from '
            f"and to empty, any value fits.{hint}",
        )

    def _check_weights(self) -> None:
        weights = {key: numbers[3] for key, (_, numbers) in self._sets.items()}
        if not (given := [key for key, weight in weights.items() if not np.isnan(weight)]):
            return
        if self.settings.setdefault("combine", "mean") != "mean":
            raise self.error(
                self._sets[given[0]][0],
                f"weights count only in the mean, but combine is {self.settings['combine']}. "
                "Remove one of the two.",
            )
        for key, weight in weights.items():
            if np.isnan(weight):
                raise self.error(self._sets[key][0], "the weight is empty. Give all or none.")
        for name, line in self.classes.items():
            if not any(weights[name, feature] for feature in self.features):
                raise self.error(line, f'every weight of "{name}" is 0. Raise one.')


def as_table(
    sets: FuzzySets, classes: Sequence[Any], features: Sequence[str], threshold: float
) -> pd.DataFrame:
    """What `SetsTable` reads. The settings stand in the first row."""
    numbers = {"from": sets.low, "to": sets.high, "width": sets.widths}
    numbers |= {"weight": sets.weights} if sets.combine == "mean" else {}
    table = pd.DataFrame(product(classes, features), columns=_NEEDED[:2])
    for name, values in numbers.items():
        table[name] = np.where(np.isinf(values), np.nan, values).ravel()
    table["threshold"] = pd.Series([threshold])
    for name in CHOICES:
        if name != "closeness" or sets.method == "indirect":
            table[name] = pd.Series([getattr(sets, name)])
    return table


def _as_meant(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell[:1] == "'" and cell[1:2] in set("=+-@＝＋－＠") else cell
