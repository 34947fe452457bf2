"""Loss matrices as users give them: an array, a labelled table or a file."""

import os
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.data import read_cells
from patrec.data.cells import is_number
from patrec.decide.class_names import key_of, places_of
from patrec.errors import InputError, closest_hint

REJECT = "reject"


def read_loss(path: str | os.PathLike[str], encoding: str | None = None) -> pd.DataFrame:
    """A table with a row per true class, a column per decision, and maybe one named reject."""
    header, *rows = read_cells(path, encoding)
    if rows and len(header) == len(rows[0]) - 1:  # no corner cell, as R writes it
        header = ["", *header]
    layout = "Give a header that names the decisions, then a row for each true class."
    if not rows or len(header) < 2:
        raise InputError(f"{path} is not a table of losses. {layout}")
    for name, *cells in rows:
        if len(cells) != len(header) - 1:
            raise InputError(
                f'{path}: row "{name}" has {len(cells)} losses for {len(header) - 1} decisions. '
                + layout
            )
        for decision, cell in zip(header[1:], cells, strict=True):
            if not is_number(cell):
                raise InputError(
                    f'{path}: row "{name}" has "{cell}" under "{decision}". Write a number there.'
                )
    table = pd.DataFrame(
        [[float(cell) for cell in row[1:]] for row in rows], [row[0] for row in rows], header[1:]
    )
    table.attrs["source"] = str(path)
    return table


def align_loss(loss: Any, classes: Array) -> tuple[FloatArray, FloatArray | None]:
    """loss[true, decision] in the order of `classes`, and each class's loss if it is rejected."""
    count = len(classes)
    if isinstance(loss, str | os.PathLike):
        loss = read_loss(loss)
    if isinstance(loss, pd.DataFrame):
        source = loss.attrs.get("source", "The loss table")
        rows = places_of(classes, loss.index, source, "row")
        columns = places_of(classes, loss.columns, source, "column")
        columns += [
            place
            for place, name in enumerate(loss.columns)
            if str(name).strip().casefold() == REJECT and place not in columns
        ]
        # A class that today's data lacks has a row and a column. A column alone is a slip.
        known = {key_of(name) for place, name in enumerate(loss.index) if place not in rows}
        for place, name in enumerate(loss.columns):
            if place not in columns and key_of(name) not in known:
                raise InputError(
                    f'{source} has a column "{name}", which is neither a class nor "{REJECT}". '
                    f"Rename or remove it.{closest_hint(str(name), [*classes, REJECT])}"
                )
        loss = loss.iloc[rows, columns]
    try:
        matrix = np.array(loss, np.float64)
    except (TypeError, ValueError):
        raise InputError("loss must be a matrix of numbers, a DataFrame or a file.") from None
    if matrix.shape not in ((count, count), (count, count + 1)):
        raise InputError(
            f"loss has the shape {matrix.shape}, but {count} classes need {count} rows and "
            f"{count} columns, or one more for rejection."
        )
    if not np.isfinite(matrix).all():
        raise InputError("Every loss must be a finite number. Give a large one for 'never'.")
    return matrix[:, :count].copy(), matrix[:, count].copy() if matrix.shape[1] > count else None
