"""What a cell holds: a number, a gap or text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.data.columnar import TEXT, flags, plain_numbers, spans_of
from patrec.data.mending import Mender
from patrec.data.notation import NO_UNIT, NO_VALUE, UNIT, Unit, as_figure
from patrec.data.source import Source

GAPS = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "-nan", "null", "Null", "NULL"}
    | {sign + word for sign in ("", "+", "-") for word in ("inf", "Inf", "INF", "Infinity")}
)
MOST_CODES = 12
_BULK_ROWS = 100_000
LONGEST_NAME = 1000  # Normalising takes quadratic time on a pile of accents, so longer text is not.
_NUMBER = r"[+-]?+(?:[0-9]++(?:,[0-9]++|\.[0-9]*+)?+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?+"
NUMBER = re.compile(_NUMBER)
_NUMBERS = re.compile(rf"(?:{_NUMBER}\0)*+")
# Meant as a number, though not a plain one: 1,234.5 or 12.5 V or 45%.
_DRESSED_NUMBER = re.compile(
    r"[+−-]?(\d{1,3}([,.'\s]\d{3})+([.,]\d+)?|\d+[.,]\d+\s?[^\W\d]{0,4}|\d+([.,]\d+)?\s?(%|°\w?))"
)
_HEDGED_NUMBER = re.compile(r"[(<>≤≥~≈]? ?[+−-]?\d++[.,]\d++ ?([)-]|(±|\+/-).*)?")
_OPEN_CODE = re.compile(
    r"(\d{1,3}[ _-]?(or[ _-]?)?)?(more|less|fewer|plus)|many|few|several|none|other"
    r"|\d{1,3} ?\+|([<>]=?|[≤≥]) ?\d{1,3}|\d{1,3} ?(-|–|to) ?\d{1,3}"
)


def tidy(cell: str) -> str:
    """Without outer spaces, and with one spelling of each accented letter."""
    cell = cell.strip()
    return unicodedata.normalize("NFC", cell) if len(cell) <= LONGEST_NAME else cell


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def are_numbers(cells: Iterable[str]) -> bool:
    """`is_number` for all the cells at once, several times as fast."""
    return _NUMBERS.fullmatch("\0".join([*cells, ""])) is not None


def is_word(cell: str) -> bool:
    return cell not in GAPS and not is_number(cell)


def holds_numbers(cells: Iterable[str]) -> bool:
    """Whether a column is meant as numbers, even if some of its cells are not.

    >>> holds_numbers(["1.5", "ERR", "ERR", "ERR", "2.5"]), holds_numbers(["low", "high", "2"])
    (True, False)
    """
    numbers: list[str] = []
    words: list[str] = []
    for cell in map(str.strip, cells):
        if cell not in GAPS:
            (numbers if is_number(cell) or _DRESSED_NUMBER.fullmatch(cell) else words).append(cell)
    if are_codes(numbers, words):
        return False
    return len(numbers) >= len(words) or len(set(numbers)) > len(set(words))


def are_codes(numbers: Iterable[str], words: Iterable[str]) -> bool:
    """Whether a few small counts stand beside words that go on counting, and not beside faults.

    >>> are_codes(["2", "4"], ["5more"]), are_codes(["2", "4"], ["ERR"])
    (True, False)
    """
    if not (words := set(words)) or not all(map(_OPEN_CODE.fullmatch, words)):
        return False
    numbers = set(numbers)
    return len(numbers) <= MOST_CODES and all(n.isdigit() and len(n) <= 3 for n in numbers)


def number_unit(cells: Sequence[str]) -> Unit | None:
    """The usual unit of a column of numbers in any notation, or None for a column of text.

    >>> number_unit(["12 mV", "#DIV/0!", "−3 mV"]), number_unit(["1st", "2nd", "3rd"])
    (('', 'mV'), None)
    """
    if are_numbers(cells):
        return NO_UNIT
    filled = [cell for cell in map(str.strip, cells) if cell not in GAPS]
    valued = [cell for cell in dict.fromkeys(filled) if not NO_VALUE.fullmatch(cell)]
    units: Counter[Unit] = Counter()
    plain = {}
    for cell in valued:
        if figure := as_figure(cell):
            before, after = figure.unit
            if figure.unit == NO_UNIT:
                plain[cell] = figure.sign + figure.digits
            # Letters after a whole number may make a name, such as 3rd or 12b.
            if before or not after or UNIT.fullmatch(after) or not figure.digits.isdigit():
                units[figure.unit] += 1
        elif _HEDGED_NUMBER.fullmatch(cell):
            units["?", ""] += 1
    unit = max(units, key=units.__getitem__, default=NO_UNIT)
    has_one_unit = units[unit] == len(valued) > 0 and unit[0] != "?"
    has_many_numbers = units.total() > max(MOST_CODES, len(valued) / 2)
    if has_one_unit or has_many_numbers:
        return unit
    return unit if holds_numbers(plain.get(cell, cell) for cell in filled) else None


def canonical(label: str) -> str:
    """One spelling for each number.

    >>> [canonical(label) for label in ("+1", "1.0", "2.50", "cat")]
    ['1', '1', '2.5', 'cat']
    """
    if not is_number(label) or "," in label or len(label) > LONGEST_NAME:
        return label
    if label.lstrip("+-").isdigit():
        return str(int(label))
    return repr(float(label) + 0.0).removesuffix(".0")


def to_numbers(source: Source, cells: "pd.Series[str]", decimal: str = ".") -> FloatArray:
    """A column of text, indexed by line, as numbers with NaN for gaps."""
    mender = Mender(source, decimal)
    values = mended_numbers(mender, cells)
    mender.report()
    return values


def mended_numbers(mender: Mender, cells: "pd.Series[str]", is_piece: bool = False) -> FloatArray:
    strings = pa.array(cells, TEXT)
    if isinstance(strings, pa.ChunkedArray):
        strings = strings.combine_chunks()
    if not len(strings):
        return np.empty(0)
    values, odd = plain_numbers(spans_of(strings), flags(strings.is_valid()), mender.decimal, GAPS)
    if is_piece:
        mender.mend_piece(str(cells.name), values, odd, cells.iloc[odd] if len(odd) else None)
    elif len(odd):
        mender.mend(str(cells.name), values, odd, cells.iloc[odd])
    return values


def to_text(cells: "pd.Series[str]", gaps: Iterable[str]) -> "pd.Series[str]":
    """A column of tidy text with NaN for `gaps` and for NaN."""
    text, _ = tidied(cells.array, set(gaps))
    return pd.Series(text, cells.index, dtype=object, name=cells.name, copy=False)


def tidied(cells: Any, gaps: Collection[str]) -> tuple[NDArray[np.object_], BoolArray]:
    """`to_text` for a pandas array, with the places of the gaps."""
    if _is_varied(cells) and pc.all(pc.string_is_ascii(pa.array(cells))).as_py():
        strings = pc.ascii_trim_whitespace(pa.array(cells))
        is_gap = flags(pc.is_in(strings, pa.array([*gaps, None], TEXT)))
        text = strings.to_numpy(zero_copy_only=False)
        text[is_gap] = np.nan
        return text, is_gap
    codes, distinct = coded(cells)
    words = [*map(tidy, distinct), None]  # NaN has the code −1
    is_gap = np.array([word is None or word in gaps for word in words])
    text = np.array(words, dtype=object)
    text[is_gap] = np.nan
    return text.take(codes), is_gap[codes] if is_gap[:-1].any() else codes < 0


def bulk_text(cells: Any, gaps: Collection[str]) -> "pd.Series[str] | None":
    """A long column of identifiers or times as pandas' own text, if none needs tidying.

    A Python object for each cell would take a third of the time and the memory of reading.
    """
    if len(cells) < _BULK_ROWS or not _is_varied(cells):
        return None
    strings, longest_gap = pa.chunked_array(pa.array(cells)), max(map(len, gaps), default=0)
    for chunk in strings.chunks:
        spans = spans_of(chunk)
        ends = spans.chars.take([spans.starts, spans.ends - 1])
        if spans.chars.max() > 127 or ends.min(initial=255) <= ord(" "):
            return None
        short = np.flatnonzero(spans.ends - spans.starts <= longest_gap)
        if flags(pc.is_in(chunk.take(short), pa.array([*gaps], TEXT))).any():
            return None
    text: pd.Series[str] = strings.to_pandas()
    return text


def as_written(cells: Any) -> NDArray[np.object_]:
    """A pandas array of text as `str` objects, which repeated cells share."""
    if _is_varied(cells):
        return np.asarray(pa.array(cells).to_numpy(zero_copy_only=False))
    codes, distinct = coded(cells)
    return np.array([*distinct, np.nan], dtype=object)[codes]


def coded(cells: Any) -> tuple[IntArray, list[str]]:
    """The distinct cells of a pandas array, and for each cell its place among them."""
    if isinstance(cells, pd.Categorical):
        return cells.codes, cells.categories.tolist()
    codes, distinct = cells.factorize()
    return codes, np.asarray(distinct).tolist()


def _is_varied(cells: Any) -> bool:
    """Whether Arrow text repeats too seldom, as identifiers do, to pay for finding the repeats."""
    if not isinstance(cells.dtype, pd.ArrowDtype) or len(cells) < 2000:
        return False
    middle = len(cells) // 2
    return len(cells[middle : middle + 1000].unique()) > 500
