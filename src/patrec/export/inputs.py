"""What the C needs to know of a model's columns, to read a file as `patrec predict` does."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from patrec.columns.coding import TextColumn
from patrec.data.cells import GAPS, is_number
from patrec.data.notation import TRUTH
from patrec.data.roles import numbered_span
from patrec.data.spellings import meaning
from patrec.recognizer.lowering.samples import OVERFLOW_CODES

if TYPE_CHECKING:
    from patrec.recognizer import Recognizer

OUTPUT_NAMES = ("decision", "status", "best", "confidence", "risk", "typicality")
_LAST_SPACE = 0x3000
# The usual cases of patterns in patrec.data. At any other, main.c stops.
_WORDS = {
    "no_numbers": r"None <NA> \N . - -- --- – — #DIV/0! #VALUE! #NUM! #REF! #NULL! #NAME? #NV",
    "signed_no_numbers": "nan nan(ind) inf infinity ∞ ovf 1.#INF 1.#IND 1.#QNAN",
    "plain_units": "ppm ppb ppt degC a.u. count counts sec min rpm lx lux",
    "prefixed_units": "V A W K C F N S g m s l h Ohm ohm Ohms ohms Pa Hz bar dB \u03a9 \u2126",
}
_SUMMARIES = ("total", "totals", "total:", "grand total", "sum", "mean", "average", "合计", "总计")


@dataclass(frozen=True)
class Category:
    text: str
    loose: str
    meaning: float  # NaN where only its own spelling counts


@dataclass(frozen=True)
class Input:
    name: str
    low: float = 0.0
    high: float = 0.0
    categories: Sequence[Category] = ()
    had_gaps: bool = False
    had_others: bool = False

    @property
    def loose(self) -> str:
        return normalize("NFD", self.name)


def inputs_of(model: "Recognizer") -> list[Input]:
    columns = model.columns_
    bounds = zip(columns.numbers, columns.bounds.tolist(), strict=True)
    inputs = {name: Input(name, low, high) for name, (low, high) in bounds}
    for each in columns.texts:
        inputs[each.name] = Input(
            each.name, 0, 0, _categories(each), each.had_gaps, each.had_others
        )
    return [inputs[name] for name in columns.used]


def reading_of(model: "Recognizer") -> dict[str, Any]:
    """The further values of c/main.c.jinja."""
    return {
        "overflow_codes": OVERFLOW_CODES,
        "by_position": numbered_span(model.layout_) == model.columns_.used,
        "word_lists": {
            **{name: words.split() for name, words in _WORDS.items()},
            "summary_words": _SUMMARIES,
            "gap_words": sorted(GAPS),
            "true_words": [word for word, value in TRUTH.items() if value],
            "false_words": [word for word, value in TRUTH.items() if not value],
            "wide_spaces": [*filter(str.isspace, map(chr, range(128, _LAST_SPACE + 1)))],
            "identifier_names": model.origin_.identifiers,
            "output_names": OUTPUT_NAMES,
        },
    }


def _categories(column: TextColumn) -> list[Category]:
    counts = Counter(map(meaning, column.categories))

    def value_of(text: str) -> float:
        is_value = is_number(word := meaning(text)) and "," not in word
        is_code = word.isdigit() and word.startswith("0") and len(word) > 1
        is_alone = counts[word] == 1 and not column.had_others
        # Whole numbers past 2⁵³ would pass for their neighbours.
        return (
            float(word)
            if is_value and is_alone and not is_code and abs(float(word)) < 2**53
            else math.nan
        )

    return [Category(text, normalize("NFD", text), value_of(text)) for text in column.categories]
