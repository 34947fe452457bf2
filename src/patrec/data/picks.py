"""The file of picked rows, once a user has filled in its labels."""

import os

from patrec.data.grid import read_cells
from patrec.data.roles import find_columns
from patrec.errors import InputError


def read_labels(
    path: str | os.PathLike[str], count: int, encoding: str | None = None
) -> list[str | None]:
    """A label or None for each of `count` samples, from a table with columns `row` and `label`."""
    rows = read_cells(path, encoding)
    found = find_columns(rows[0], ["row", "label"])
    places = [0, 1]
    if len(found) == 2:
        places, rows = [rows[0].index(name) for name in found.values()], rows[1:]
    elif not rows[0][0].isdecimal():
        raise InputError(
            f'{path} needs the columns "row" and "label". Make it with `patrec recalibrate --pick`.'
        )
    labels: list[str | None] = [None] * count
    for cells in rows:
        row, label = (cells[place] if place < len(cells) else "" for place in places)
        number = row.removesuffix(".0")
        if not (number.isdecimal() and len(number) < 12 and 1 <= int(number) <= count):
            raise InputError(
                f'{path} names row "{row[:60]}", but the data has rows 1 to {count:,}. '
                "Give the data from which the rows were picked."
            )
        if label and (other := labels[int(number) - 1]) not in (None, label):
            raise InputError(f'{path} labels row {number} both "{other}" and "{label}". Keep one.')
        labels[int(number) - 1] = label or labels[int(number) - 1]
    if not any(labels):
        raise InputError(f"{path} has no labels yet. Fill them in, or leave out --labels.")
    return labels
