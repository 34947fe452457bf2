"""Recordings as frames of steps × channels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data.cells import canonical
from patrec.data.dataset import Dataset
from patrec.data.roles import Request, assign_roles, find_columns, numbered, numbered_span
from patrec.data.samples import described
from patrec.data.source import Source


def as_frames(recordings: Sequence[FloatArray], channels: Sequence[str]) -> list[pd.DataFrame]:
    columns = pd.Index(channels)
    return [
        pd.DataFrame(np.where(np.isinf(steps), np.nan, steps), columns=columns, copy=False)
        for steps in recordings
    ]


def recordings_of(
    source: Source,
    recordings: Sequence[FloatArray],
    channels: list[str],
    details: pd.DataFrame,
    request: Request,
    label: str | None,
    amounts: "pd.Series[float] | None" = None,
) -> Dataset:
    """The channels that `request` asks for. Of the others, the first values become extras."""
    order = (*channels, *details.columns)
    position = {name: number for number, name in enumerate(channels)}
    chosen = _chosen(source, channels, request)
    for name in find_columns(channels, request.ignore).values():
        firsts = (steps[0, position[name]] for steps in recordings)
        cells = [canonical(str(value)) if np.isfinite(value) else "" for value in firsts]
        details = details.assign(**{name: pd.Series(cells, details.index, dtype=object)})
    kept = [position[name] for name in chosen]
    X = as_frames([steps[:, kept] for steps in recordings], list(chosen.values()))
    return replace(described(source, X, details, request, label, amounts), order=order)


def parse_numbers(source: Source, cells: list[str], line: int) -> FloatArray:
    """The values of a .ts file or a relational attribute, where ? is a gap."""
    try:
        if "_" not in "".join(cells):  # Python would read 1_0 as 10.
            return np.array(cells, dtype=np.float64)
    except ValueError:
        pass
    return np.array([_number(source, cell.strip(), line) for cell in cells])


def _number(source: Source, cell: str, line: int) -> float:
    try:
        return np.nan if cell in ("?", "", "NA") else float(cell.replace("_", "!"))
    except ValueError:
        raise source.error(
            f'"{cell[:60]}" is not a number. Write one such as 1234.5, or ? for a gap.', line
        ) from None


def _chosen(source: Source, channels: list[str], request: Request) -> dict[str, str]:
    """The channels to keep, each with its name in the data set."""
    layout = request.layout
    # Channels without names can only be matched by position.
    named = not layout or channels != numbered(len(channels)) or bool(numbered_span(layout))
    request = replace(request, label=False, group=None, recording=None, strings=None)
    return assign_roles(source, channels, request, named=named).features
