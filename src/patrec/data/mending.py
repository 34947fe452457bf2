"""The cells of a number column that are not plain numbers, judged together."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.data.notation import NO_UNIT, NO_VALUE, TRUTH, Figure, Unit, as_figure
from patrec.data.source import Source, listed

_REMEMBERED = 100


@dataclass
class Mender:
    """Reads such cells or refuses them. `report` then notes what was done, for all columns."""

    source: Source
    decimal: str = "."
    is_decimal_proven: Callable[[], bool] = bool
    _remarks: dict[str, dict[str, None]] = field(default_factory=dict)
    # Of each column's earlier pieces: the plain number that tells most, and some other cells.
    _plain: dict[str, float] = field(default_factory=dict)
    _odd: dict[str, "pd.Series[str]"] = field(default_factory=dict)

    @property
    def has_seen_fractions(self) -> bool:
        return any(value % 1 > 0 for value in self._plain.values())

    def mend_piece(
        self, name: str, values: FloatArray, rows: IntArray, odd: "pd.Series[str] | None"
    ) -> None:
        """`mend` for a column that comes in pieces, which must agree in their unit and marks."""
        telling = self._plain.get(name, nan)
        if not telling % 1 > 0:
            fractions = values[np.floor(values) < values]
            found = fractions[0] if len(fractions) else np.fmax.reduce(values, initial=telling)
            self._plain[name] = float(found)
        earlier = self._odd.get(name)
        if odd is None and (earlier is None or not np.isnan(telling)):
            return
        cells = pd.concat([each.astype(object) for each in (earlier, odd) if each is not None])
        count = len(cells) - len(rows)
        joined = np.concatenate([np.full(count, nan), values, [self._plain[name]]])
        self.mend(name, joined, np.concatenate([np.arange(count), rows + count]), cells)
        values[:] = joined[count:-1]
        if count < _REMEMBERED:
            self._odd[name] = cells.drop_duplicates().iloc[:_REMEMBERED]

    def mend(self, name: str, values: FloatArray, rows: IntArray, odd: "pd.Series[str]") -> None:
        """Fill in `values[rows]`, so far NaN, from the cells `odd`, which are indexed by line."""
        codes, distinct = pd.factorize(odd)
        cells = [cell.strip() for cell in distinct.tolist()]
        plain = values[~np.isnan(values)]
        read = {cell: nan for cell in cells if not cell or NO_VALUE.fullmatch(cell)}
        if read:
            self._remark(f"cells such as {listed([next(iter(read))])} are read as gaps", name)
        filled = [cell for cell in cells if cell not in read]
        if filled and not len(plain) and all(cell.lower() in TRUTH for cell in filled):
            read |= {cell: TRUTH[cell.lower()] for cell in filled}
            self._remark("true and false are read as 1 and 0", name)
        else:
            read |= self._numbers(name, filled, plain)
        for code, cell in enumerate(cells):
            if cell not in read:
                raise self.source.error(
                    f'column "{name}" holds numbers, but has "{cell[:60]}"{self._advice(cell)}',
                    int(odd.index[codes == code][0]),
                )
        numbers = np.array([read[cell] for cell in cells])
        values[rows] = np.where(np.isinf(numbers), nan, numbers)[codes]

    def report(self) -> None:
        for remark, names in self._remarks.items():
            self.source.note(f"{remark}, in {listed(names)}.")

    def _numbers(self, name: str, cells: Sequence[str], plain: FloatArray) -> dict[str, float]:
        """The value of each cell that has the column's unit, and marks that leave no doubt."""
        figures = {cell: figure for cell in cells if (figure := as_figure(cell))}
        units = Counter({NO_UNIT: len(plain)})
        units.update(figure.unit for figure in figures.values())
        unit = NO_UNIT if len(plain) else max(units, key=units.__getitem__)
        numbers = {
            cell: value
            for cell, figure in figures.items()
            if figure.unit == unit and (value := figure.value(self.decimal)) is not None
        }
        if grouped := [cell for cell in numbers if figures[cell].is_grouped(self.decimal)]:
            if not self._has_thousands([figures[cell] for cell in numbers], plain):
                return {cell: numbers[cell] for cell in numbers.keys() - grouped}
            mark = figures[grouped[0]].digits.lstrip("0123456789")[0]
            self._remark(f'"{mark}" between digits is read as a mark for thousands', name)
        if unit != NO_UNIT:
            self._remark(f"{_described(unit)} each number is left off", name)
        return numbers

    def _has_thousands(self, figures: list[Figure], plain: FloatArray) -> bool:
        grouped = [figure for figure in figures if figure.is_grouped(self.decimal)]
        if not all(figure.is_ambiguous() for figure in grouped):
            return True
        # Among fractions, 1,234 is as likely a slip of the decimal mark.
        has_fractions = (plain != plain.round()).any() or any(
            self.decimal in figure.digits for figure in figures
        )
        return not has_fractions and self.is_decimal_proven()

    def _advice(self, cell: str) -> str:
        figure, cause = as_figure(cell), ""
        if figure and figure.unit != NO_UNIT:
            cause = ", and not all of them have this unit"
        elif figure and figure.is_ambiguous():
            cause = ", whose mark may stand for decimals or thousands"
        return (
            f"{cause}. Write a plain number such as 1234{self.decimal}5, or empty the cell. "
            "In training, you can also --ignore the column."
        )

    def _remark(self, remark: str, name: str) -> None:
        self._remarks.setdefault(remark, {})[name] = None


def _described(unit: Unit) -> str:
    sides = zip(unit, ("before", "after"), strict=True)
    return " and ".join(f'"{text}" {side}' for text, side in sides if text)
