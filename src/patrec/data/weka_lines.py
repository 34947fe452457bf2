"""An ARFF file's lines as liac-arff can take them."""

import re
from collections.abc import Iterator

from patrec.data.cells import tidy
from patrec.data.relational import Relation
from patrec.data.source import Source

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_ATTRIBUTE = re.compile(
    rf"""@attribute\s+({_QUOTED}|[^\s{{]++)\s*+(\{{(?:{_QUOTED}|[^}}'"])*+\}}|\w+).*""", re.I
)
_VALUE = rf"""\s*+(?:{_QUOTED}|[^,\s'"{{}}]*+)\s*+"""
_VALUE_LIST = re.compile(rf"\{{(?:{_VALUE},)*+{_VALUE}\}}")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%'"\s]|\s++(?!%))*+(?=\s+%)""")
_WEIGHT = re.compile(r",\s*\{\s*[\d.]+\s*\}$")


class Lines:
    """Keeps count of the line being read.

    Numbers, dates and relations are declared as strings: the library knows neither dates nor
    relations and truncates "integer" values, and an identifier must stay as written.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.number = 0
        self.text = ""
        self.is_numeric: list[bool] = []
        self.relation: Relation | None = None
        self._unclosed: tuple[Relation, int] | None = None

    def __iter__(self) -> Iterator[str]:
        lines = self._stripped()
        yield "@relation unused"
        for line in lines:
            if line.lower().startswith("@data"):
                if self._unclosed:
                    raise self.source.error(
                        "the relational attribute has no @end. Add it below its own attributes.",
                        self._unclosed[1],
                    )
                yield line
                break
            yield self._declaration(line)
        for line in lines:
            if line.endswith("}") and not line.startswith("%") and _WEIGHT.search(line):
                raise self.source.error(
                    "the row has a weight, which patrec does not use. Remove it.", self.number
                )
            yield code[0] if "%" in line and (code := _BEFORE_COMMENT.match(line)) else line

    def _stripped(self) -> Iterator[str]:
        for line in self.source.lines():
            self.number += 1
            self.text = line.strip()
            yield self.text

    def _declaration(self, line: str) -> str:
        if line.lower().startswith("@end"):
            self._unclosed = None
        if not line.lower().startswith("@attribute"):
            return ""
        attribute = _ATTRIBUTE.fullmatch(line)
        # On a faulty list of values, the library's pattern takes exponential time.
        if not attribute or (attribute[2][0] == "{" and not _VALUE_LIST.fullmatch(attribute[2])):
            raise self.source.error(
                f'"{line[:60]}" is not @attribute, a name, and a type or a {{list}}. '
                "Correct the line; text with spaces needs quotes.",
                self.number,
            )
        name, kind = attribute.groups()
        is_numeric = kind.lower() in ("numeric", "real", "integer")
        if kind.lower() == "relational":
            if self.relation:
                raise self.source.error(
                    f"{name} is a second relational attribute. Put all channels in one.",
                    self.number,
                )
            self.relation = Relation(len(self.is_numeric))
            self._unclosed = self.relation, self.number
        elif self._unclosed:
            inner = self._unclosed[0].is_numeric
            if (name := tidy(name.strip("'\""))) in inner:
                raise self.source.error("the attribute's name is used twice.", self.number)
            inner[name] = is_numeric
            return ""
        self.is_numeric.append(is_numeric)
        self.source.check_size(columns=len(self.is_numeric))
        is_string = is_numeric or kind.lower() in ("date", "relational")
        return f"@attribute {name} {'string' if is_string else kind}"
