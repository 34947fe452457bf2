"""The small file that names the sensors, their columns and their costs."""

import os
import re
from dataclasses import dataclass
from itertools import dropwhile

from patrec.data import read_cells
from patrec.data.cells import is_number
from patrec.errors import InputError
from patrec.stats.validation import require

_FIELDS = {
    **dict.fromkeys(["sensor", "sensors", "name", "channel"], "sensor"),
    **dict.fromkeys(["column", "columns", "feature", "features"], "columns"),
    **dict.fromkeys(["cost", "costs", "price"], "cost"),
}
_LAYOUT = "Give a header with two or three of sensor, cost and columns, then a row for each."


@dataclass(frozen=True)
class SensorFile:
    columns: dict[str, list[str]]  # for each sensor, the cells that name its columns
    costs: dict[str, float]


def read_sensors(path: str | os.PathLike[str], encoding: str | None = None) -> SensorFile:
    """A sensor may have several rows, and then needs its cost in one of them."""
    rows = list(dropwhile(lambda row: not any(row[1:]), read_cells(path, encoding)))  # titles
    require(bool(rows), f"{path} is not a table of sensors. {_LAYOUT}")
    fields = [_FIELDS.get(cell.casefold().split("(")[0].strip(), "") for cell in rows[0]]
    if known := [*filter(None, fields)]:
        header = ",".join(rows.pop(0))[:60]
        require(len(set(known)) == len(known) > 1, f'{path} has the header "{header}". {_LAYOUT}')
        require(bool(rows), f"{path} has only a header. Add a row for each sensor.")
    else:
        is_plain = len(rows[0]) == 2 and is_number(rows[0][1])
        require(is_plain, f"{path} has no header. {_LAYOUT}")
        fields = ["sensor", "cost"]
    found = SensorFile({}, {})
    for row in rows:
        cells, place = (
            dict(zip(fields, row, strict=False)),
            f'{path}: the row "{",".join(row)[:60]}"',
        )
        name, cost = cells.get("sensor", cells.get("columns")), cells.get("cost", "")
        if not name or any(row[len(fields) :]):
            raise InputError(f"{place} does not match the header. {_LAYOUT}")
        found.columns.setdefault(name, []).extend(filter(None, [cells.get("columns")]))
        if cost:
            # `read_cells` leaves the first row and column. A comma before 3 digits is in doubt.
            cost = re.sub(r",(?!\d{3}$)", ".", cost)
            require(
                is_number(cost) and "," not in cost and 0 <= float(cost) < 1e100,
                f"{place} has a cost that is not a number, 0 or more. Write one such as 12.5.",
            )
            require(
                found.costs.setdefault(name, float(cost)) == float(cost),
                f'{place} gives "{name}" a second cost. Keep one.',
            )
    return found
