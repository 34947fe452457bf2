"""From a table's columns to a matrix of numbers, with NaN for whatever is missing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, FloatArray
from patrec.columns.finding import Finding
from patrec.columns.overflow import is_overflow
from patrec.columns.table import Column, as_numbers, as_text, is_plain_number
from patrec.data.roles import find_columns
from patrec.data.source import counted, listed
from patrec.data.spellings import respellings
from patrec.errors import InputError, closest_hint
from patrec.kernels.pool import blocks
from patrec.limits import MOST_CELLS

FILLED = "They are filled from similar rows or nearby steps."
_GAPS, _CODES, _UNSEEN = "gaps", "overflow", "category"
_WORDING = {
    _GAPS: ("Gaps", "If a column is mostly gaps, --ignore it."),
    _CODES: ("Overflow codes such as {:.10g}", "Check the sensor's range and wiring."),
    _UNSEEN: ('Categories that training did not have, such as "{}",', "Check their spelling."),
}


class _Faults:
    """Counts the cells that are of no use, by kind and column."""

    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.examples: dict[str, object] = {}

    def add(self, kind: str, names: Sequence[str], faulty: BoolArray, cells: Array) -> None:
        if faulty.any():
            counts = faulty.reshape(len(faulty), -1).sum(axis=0)
            self.counts[kind].update({names[at]: counts[at] for at in counts.nonzero()[0].tolist()})
            self.examples.setdefault(kind, cells[faulty][0])

    def findings(self) -> list[Finding]:
        return [
            Finding(
                kind,
                f"{_WORDING[kind][0].format(self.examples[kind])} are treated as missing: "
                f"{counted(columns.total(), 'cell')} in {listed(columns)}.",
                f"{FILLED} {_WORDING[kind][1]}",
                tuple(columns),
            )
            for kind, columns in self.counts.items()
        ]


@dataclass(frozen=True)
class TextColumn:
    """A 0/1 feature for each category. Where training had gaps, a gap is none of the categories."""

    name: str
    categories: Sequence[str]
    had_gaps: bool
    had_others: bool  # rarer values, which are not among the categories

    @property
    def width(self) -> int:
        plain_pair = len(self.categories) == 2 and not (self.had_gaps or self.had_others)
        return 1 if plain_pair else len(self.categories)

    def encode(self, column: Column, faults: _Faults) -> FloatArray:
        text = as_text(column)
        places = pd.Index([*self.categories]).get_indexer(pd.Index(text))
        gaps = text.isna().to_numpy()
        if not self.had_others and ((places < 0) & ~gaps).any():
            for new, old in respellings(text[~gaps].unique(), self.categories).items():
                places[text.to_numpy() == new] = [*self.categories].index(old)
        unseen, new_gaps = (places < 0) & ~gaps & (not self.had_others), gaps & (not self.had_gaps)
        unseen &= len(self.categories) > 1  # a departure from a constant is no gap
        faults.add(_GAPS, [self.name], new_gaps, places)
        faults.add(_UNSEEN, [self.name], unseen, text.to_numpy())
        marks: FloatArray = (places[:, None] == np.arange(self.width)).astype(np.float64)
        marks[unseen | new_gaps] = np.nan
        return marks


@dataclass(frozen=True)
class Columns:
    """All training columns in order; those used, by kind; and why the others are not."""

    names: Sequence[str]
    numbers: Sequence[str]
    bounds: FloatArray  # numbers × 2: an overflow code outside them is a gap
    texts: Sequence[TextColumn]
    left_out: Mapping[str, str]

    @property
    def used(self) -> list[str]:
        return [name for name in self.names if name not in self.left_out]

    @property
    def width(self) -> int:
        return len(self.numbers) + sum(column.width for column in self.texts)

    def features_of(self, names: Collection[str]) -> BoolArray:
        """Which of the encoded features come from these columns."""
        chosen = [name in names for name in (*self.numbers, *(each.name for each in self.texts))]
        return np.repeat(chosen, [1] * len(self.numbers) + [each.width for each in self.texts])

    def encode(self, table: pd.DataFrame) -> tuple[FloatArray, list[Finding]]:
        """Rows × features, the numbers first; and what is missing."""
        if len(table) * self.width > MOST_CELLS:
            raise InputError(
                f"{len(table):,} rows of {self.width:,} features are over the limit of "
                f"{MOST_CELLS:,} cells. Pass fewer rows at a time."
            )
        table, count = self._select(table), len(self.numbers)
        features, faults = np.empty((len(table), self.width)), _Faults()
        numbers = table.iloc[:, :count]
        if not all(map(is_plain_number, set(numbers.dtypes))):
            numbers = pd.DataFrame({name: as_numbers(cells) for name, cells in numbers.items()})
        for block in blocks(len(table), 1 + 2**20 // self.width):
            values = features[block, :count]
            values[:] = numbers.iloc[block].to_numpy(np.float64, na_value=np.nan)
            gaps, codes = ~np.isfinite(values), is_overflow(values, *self.bounds.T)
            faults.add(_GAPS, self.numbers, gaps, values)
            faults.add(_CODES, self.numbers, codes, values)
            values[gaps | codes] = np.nan
        start = count
        for place, text in enumerate(self.texts, count):
            features[:, start : start + text.width] = text.encode(table.iloc[:, place], faults)
            start += text.width
        return features, faults.findings()

    def _select(self, table: pd.DataFrame) -> pd.DataFrame:
        wanted = [*self.numbers, *(column.name for column in self.texts)]
        if table.columns.tolist() == wanted:
            return table
        if set(wanted) - set(table.columns.tolist()):
            found = find_columns(table.columns, wanted)
            if missing := [name for name in wanted if name not in found]:
                hint = closest_hint(missing[0], sorted(set(table.columns) - set(self.names)))
                raise InputError(
                    f'X has no column "{missing[0]}", which the model was trained on.{hint}'
                )
            wanted = [found[name] for name in wanted]
        return table[wanted]
