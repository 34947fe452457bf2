"""Numbers as people and instruments write them: −1 234,5 or 12.5 V or T=23."""

import re
from typing import NamedTuple, TypeAlias

Unit: TypeAlias = tuple[str, str]  # The text before a number and the text after it.

NO_UNIT: Unit = ("", "")
UNIT = re.compile(
    r"[%°℃].*|\w{1,4}/\w{1,4}[²³]?|pp[mbt]v?|deg ?[CF]?|a\.u\.|counts?|units?|sec|min|rpm|lx|lux"
    r"|[pnuµμmchkKMG]?([VAWKCFNSgmslhΩΩ]|[Oo]hms?|Pa|Hz|bar|dB)"
)
# What a spreadsheet (#DIV/0!, #WERT!, Err:502), a C library or an Arduino prints for no number.
NO_VALUE = re.compile(
    r"#(DIV/0!|[¡¿]?[^\W\d]{3,12}[!?]|N/?[ADVB])|Err:5\d\d|None|<NA>|\\N|\.|-{1,3}|[–—]"
    r"|[+-]?(?i:nan(\(ind\))?|inf(inity)?|∞|ovf|1\.#(INF|IND|QNAN)\d*)"
)
TRUTH = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}
# Not NFKC, which would turn 10² into 102.
_TYPED = str.maketrans(
    "−–‐‑－＋．，％’\xa0\u2009\u202f０１２３４５６７８９", "-----+.,%'   0123456789"
)
_FIGURE = re.compile(
    r"([^\W\d][^:=,;|\t]{0,30}[:=]|[$€£¥])? ?([+-]?)"
    r"([1-9][0-9]{0,2}(?:[,.' ][0-9]{3}(?![0-9]))++(?:[.,][0-9]*+)?"
    r"|[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++)"
    r"([eE][+-]?[0-9]++|[dD][+-][0-9]++)? ?((?:[^\W\d_]|[%‰°℃℉$€£¥])(?:[^\W\d_]|[%/·*]){0,9})?"
)
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*+|[1-9][0-9]{{0,2}}([{other}' ])[0-9]{{3}}(\2[0-9]{{3}})*+)([{mark}][0-9]*+)?"
    )
    for mark, other in (".,", ",.")
}


class Figure(NamedTuple):
    """A number in parts. What its commas and points mean is still open."""

    sign: str
    digits: str
    exponent: str
    unit: Unit

    def is_ambiguous(self) -> bool:
        """Whether its one mark may stand for decimals or for thousands, as in 1,234."""
        return not self.exponent and _EITHER_WAY.fullmatch(self.digits) is not None

    def decimal_mark(self) -> str | None:
        """The decimal mark of the file, if this number shows it.

        >>> [as_figure(cell).decimal_mark() for cell in ("2,5", "1,234.5", "1.234.567", "1,234")]
        [',', '.', ',', None]
        """
        if self.is_ambiguous() or not (last := self.digits.rstrip("0123456789' ")[-1:]):
            return None
        return last if self.digits.count(last) == 1 else ".,".replace(last, "")

    def is_grouped(self, decimal: str) -> bool:
        return not self.digits.replace(decimal, "").isdigit()

    def value(self, decimal: str) -> float | None:
        """None if the marks do not fit this decimal mark."""
        if not _DIGITS[decimal].fullmatch(self.digits):
            return None
        digits = re.sub(f"[^0-9{decimal}]", "", self.digits).replace(",", ".")
        return float(self.sign + digits + self.exponent.lower().replace("d", "e"))


def as_figure(cell: str) -> Figure | None:
    """The parts of a cell that holds one number.

    >>> figure = as_figure("−1 234,5 kΩ")
    >>> figure.value(","), figure.unit
    (-1234.5, ('', 'kΩ'))
    """
    if not (match := _FIGURE.fullmatch(cell if cell.isascii() else cell.translate(_TYPED))):
        return None
    before, sign, digits, exponent, after = match.groups("")
    return Figure(sign, digits, exponent, (before, after))
