"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator

import arff
import pandas as pd

from patrec.data.assembly import assemble
from patrec.data.cells import canonical, tidy, to_numbers
from patrec.data.dataset import Dataset
from patrec.data.roles import Request, assign_roles
from patrec.data.source import Source
from patrec.errors import InputError

_ATTRIBUTE = re.compile(
    r"""@attribute\s+("[^"]*"|'(?:[^'\\]|\\.)*'|[^\s{]+)\s*(\{.*\}|\w+).*""", re.IGNORECASE
)
_FAULTS = {
    arff.BadDataFormat: "the row does not have one value for each attribute",
    arff.BadNominalValue: "the row has a value that its attribute does not declare",
    arff.BadAttributeName: "the attribute's name is used twice",
    arff.BadAttributeType: "the attribute's type is not numeric, string, date or a {list}",
}


def is_arff(source: Source) -> bool:
    return any(line.lower().startswith(("@relation", "@attribute")) for line in source.head("%"))


def read_arff(source: Source, request: Request) -> Dataset:
    lines = _Lines(source)
    try:
        content = arff.load(lines, return_type=arff.DENSE_GEN)
        rows = [(lines.number, [cell or "" for cell in row]) for row in content["data"]]
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        fault = _FAULTS.get(type(error), "this does not follow ARFF's header, @data, rows layout")
        raise source.error(
            f'{fault}: "{lines.text[:60]}". Correct the line; text with spaces needs quotes.',
            lines.number,
        ) from None
    names = [tidy(name) for name, _ in content["attributes"]]
    index = [line for line, _ in rows]
    table = pd.DataFrame([cells for _, cells in rows], index, names, dtype=object)
    numeric = {names[position] for position in lines.numeric}
    roles = assign_roles(source, names, request, text=set(names) - numeric)
    if roles.label in numeric:
        table[roles.label] = table[roles.label].map(canonical).astype(object)
    for name, column in roles.features.items():
        if column not in request.layout.text if request.layout else name in numeric:
            table[name] = to_numbers(source, table[name])
    return assemble(source, table, roles, request)


class _Lines:
    """The file as liac-arff can take it, keeping count of the line being read.

    Numbers and dates are declared as strings: the library knows no dates and truncates
    "integer" values, and an identifier must stay as written.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.number = 0
        self.text = ""
        self.numeric: list[int] = []

    def __iter__(self) -> Iterator[str]:
        position = 0
        for line in self.source.lines():
            self.number += 1
            self.text = line = line.strip()
            if line.lower().startswith("@relation"):
                line = "@relation unused"
            elif attribute := _ATTRIBUTE.fullmatch(line):
                name, kind = attribute.groups()
                if kind.lower() == "relational":
                    raise self.source.error(
                        f"attribute {name} is relational, which patrec does not read. "
                        "Flatten it to one column for each value.",
                        self.number,
                    )
                if is_numeric := kind.lower() in ("numeric", "real", "integer"):
                    self.numeric.append(position)
                position += 1
                kind = "string" if is_numeric or kind.lower() == "date" else kind
                line = f"@attribute {name} {kind}"
            yield line
