"""The number cells of one line after another.

A file's notation is judged from all its rows. Here only the earlier lines are known.
"""

from collections.abc import Sequence
from math import nan

from patrec.data.cells import GAPS
from patrec.data.dialect import proven_decimal_mark
from patrec.data.notation import NO_UNIT, NO_VALUE, TRUTH, UNIT, Figure, Unit, as_figure


class Garbled(Exception):
    """Says what is wrong with a line."""


class Numbers:
    def __init__(self, names: Sequence[str], delimiter: str) -> None:
        self._names, self._delimiter = names, delimiter
        self._decimal: str | None = None  # as last proven
        self._units: list[Unit] = []  # as in each column's first reading
        self._doubted: Unit | None = None
        self._latest = [0.0] * len(names)

    def of(self, cells: Sequence[str]) -> list[float]:
        """With NaN for gaps."""
        text, values = "\0".join(cells), None
        if self._units and "_" not in text:  # Python would read 1_0 as 10.
            try:
                if self._decimal == "," and "." not in text:
                    values = [*map(float, text.replace(",", ".").split("\0"))]
                elif self._decimal == "." or "." not in text:
                    values = [*map(float, cells)]
            except ValueError:
                pass
        self._latest = self._dressed([*map(str.strip, cells)]) if values is None else values
        return self._latest

    def _dressed(self, cells: list[str]) -> list[float]:
        decimal = proven_decimal_mark(cells) or self._decimal
        values, units = [], self._units.copy() or [_UNSEEN] * len(cells)
        for place, cell in enumerate(cells):
            value = TRUTH.get(cell.lower())
            if cell in GAPS or NO_VALUE.fullmatch(cell):
                value = nan
            elif figure := as_figure(cell):
                if units[place] is _UNSEEN and self._is_credible(figure.unit):
                    units[place] = figure.unit
                if figure.unit in (NO_UNIT, units[place]):
                    value = self._value(figure, decimal, self._latest[place])
            if value is None:
                raise Garbled(f'column "{self._names[place]}" holds numbers, but has "{cell[:60]}"')
            values.append(value)
        self._decimal, self._units = decimal, units
        return values

    def _is_credible(self, unit: Unit) -> bool:
        """Noise may look like a unit, but is not the same twice."""
        if not unit[1] or UNIT.fullmatch(unit[1]) or unit == self._doubted:
            return True
        self._doubted = unit
        return False

    def _value(self, figure: Figure, decimal: str | None, before: float) -> float | None:
        if decimal is None:  # 1,234 means a fraction only between semicolons
            return figure.value("," if self._delimiter == ";" and "," in figure.digits else ".")
        is_slip = figure.is_ambiguous() and figure.is_grouped(decimal)
        return None if is_slip and abs(before) < 100 and before % 1 else figure.value(decimal)


_UNSEEN: Unit = ("", "\0")
