"""The notes on many pieces, as the notes on the whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from patrec.arrays import IntArray
from patrec.data.source import counted, listed

_NUMBER = r"\d(?:[\d,]*\d)?"
_MORE = r"(?: and (\d+) more)?"
# Where a note on a piece differs from that on another. All other wording tells notes apart.
_VARYING = re.compile(
    rf"(?P<count>(?:(?<=left out )|(?<=missing: )|(?<=unknown: )|(?<=\", in )|(?<=more, in ))"
    rf"{_NUMBER} (?:cell|row|sample|string)s?|{_NUMBER} cells?(?= of text read))"
    rf"|(?P<first>(?:(?<=first row )|(?<=first string )){_NUMBER})"
    rf"|(?P<places>(?:(?<=\(line )|(?<=\(row )|(?<=data row )|(?<=\(recording ))[^()]+?(?=\)?\.$))"
    rf"|(?P<names>(?:(?<=cell in )|(?<=cells in )|(?<=\), in )|(?<=have: ))"
    rf'"[^"]*"(?:, "[^"]*")*{_MORE})'
    r"|(?P<example>(?<=such as ).+?(?= are treated as missing))"
)
_LIST = re.compile(rf"(.*?){_MORE}", re.DOTALL)


@dataclass
class _Gathered:
    wording: str  # as it was first met
    count: int = 0
    first: int | None = None
    places: list[str] = field(default_factory=list)
    n_places: int = 0
    names: dict[str, None] = field(default_factory=dict)
    n_names: int = 0

    def __str__(self) -> str:
        return _VARYING.sub(self._total, self.wording)

    def _total(self, part: re.Match[str]) -> str:
        match part.lastgroup:
            case "count":
                return counted(self.count, part[0].split()[1].removesuffix("s"))
            case "first":
                return f"{self.first:,}"
            case "places":
                return listed(self.places, quote="", total=self.n_places)
            case "names":
                return listed(self.names, total=self.n_names)
        return part[0]


class Notes:
    """Each kind of note once, with the totals of all pieces.

    >>> notes = Notes()
    >>> notes.add(f"a.csv: skipped comments (line {n}, {n + 1})." for n in (1, 11, 21))
    >>> list(notes)
    ['a.csv: skipped comments (line 1, 2, 11, 12, 21 and 1 more).']
    """

    def __init__(self) -> None:
        self._kinds: dict[str, _Gathered] = {}

    def __iter__(self) -> Iterator[str]:
        return map(str, self._kinds.values())

    def add(self, notes: Iterable[str], names: Sequence[str] = ()) -> None:
        """`names` completes the list of columns, of which a note shows only a few."""
        for note in notes:
            kind = self._kinds.setdefault(_VARYING.sub("…", note), _Gathered(note))
            for part in _VARYING.finditer(note):
                shown, more = _LIST.fullmatch(part[0]).groups("0")  # type: ignore[union-attr]
                if part.lastgroup == "count":
                    kind.count += _number(shown.split()[0])
                elif part.lastgroup == "first":
                    kind.first = min(_number(shown), kind.first or _number(shown))
                elif part.lastgroup == "places":
                    kind.n_places += len(places := shown.split(", ")) + int(more)
                    kind.places = [*kind.places, *places][:5]
                elif part.lastgroup == "names":
                    found = shown[1:-1].split('", "')
                    kind.names |= dict.fromkeys(names or found)
                    kind.n_names = max(kind.n_names, len(found) + int(more))

    def order_names(self, order: Sequence[str]) -> None:
        """So that no list depends on which piece came first. Other names are sorted."""
        rank = {name: place for place, name in enumerate(order)}
        for kind in self._kinds.values():
            kind.names = dict.fromkeys(sorted(kind.names, key=lambda n: (rank.get(n, -1), n)))


def renumbered(note: str, places: IntArray) -> str:
    """With its "first row" counted in the whole input, where the piece's rows have `places`."""
    return _VARYING.sub(
        lambda part: f"{places[_number(part[0]) - 1] + 1:,}" if part["first"] else part[0], note
    )


def _number(text: str) -> int:
    return int(text.replace(",", ""))
