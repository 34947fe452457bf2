"""ARFF's relational attribute: a small table in each row, which is one recording."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data.channels import parse_numbers, recordings_of
from patrec.data.dataset import Dataset
from patrec.data.roles import Request, numbered
from patrec.data.samples import free_columns, label_or_last
from patrec.data.source import Source, counted, listed

_STEP_STEM = re.compile(r"(att|t|time|step|lag)_?", re.IGNORECASE)


@dataclass
class Relation:
    position: int  # among the outer attributes
    is_numeric: dict[str, bool] = field(default_factory=dict)  # for each inner attribute


def read_relation(
    source: Source, table: pd.DataFrame, relation: Relation, request: Request
) -> Dataset:
    """`table` holds the outer attributes as text, indexed by line."""
    name = table.columns[relation.position]
    inner = [attribute for attribute, is_numeric in relation.is_numeric.items() if is_numeric]
    if not inner:
        raise source.error(f'has no numeric attribute within "{name}". Declare its channels.')
    if others := [attribute for attribute, numeric in relation.is_numeric.items() if not numeric]:
        source.note(f"left out {listed(others)}: only numeric attributes are channels.")
    blocks, cells = [], 0
    for line, text in zip(table.index, table[name], strict=True):
        blocks.append(_block(source, text, relation, line))
        source.check_size(cells=(cells := cells + blocks[-1].size))
    if _rows_are_channels(blocks, inner, relation):
        channels = numbered(len(blocks[0]))
        source.note(
            f'each row within "{name}" is a channel, as in the UEA archive, because the '
            "attributes within it are numbered like steps."
        )
        recordings = [_unpadded(block.T) for block in blocks]
        if padded := sum(len(steps) < len(inner) for steps in recordings):
            source.note(f"cut the gaps that pad the end of {counted(padded, 'recording')}.")
    else:
        channels, recordings = inner, blocks
        source.note(f'each row within "{name}" is a step, and each attribute within it a channel.')
    details = table.drop(columns=name).rename_axis("line")
    label = label_or_last(source, list(details.columns), request)
    if aside := [other for other in free_columns(list(details.columns), request) if other != label]:
        source.note(f'{listed(aside)} set aside: the recordings in "{name}" are the samples.')
    return recordings_of(source, recordings, channels, details, request, label)


def _block(source: Source, text: str, relation: Relation, line: int) -> FloatArray:
    if not text.strip():
        raise source.error("has an empty relational value. Remove the line.", line)
    rows = [row.split(",") for row in text.strip().split("\n")]
    is_numeric = list(relation.is_numeric.values())
    for number, row in enumerate(rows, 1):
        if len(row) != len(is_numeric):
            raise source.error(
                f"row {number} of the relational value has {counted(len(row), 'value')} for "
                f"{counted(len(is_numeric), 'attribute')}. Complete it, with ? for gaps.",
                line,
            )
    cells = np.array(rows, dtype=object)[:, is_numeric]
    return parse_numbers(source, cells.ravel().tolist(), line).reshape(cells.shape)


def _rows_are_channels(blocks: list[FloatArray], inner: list[str], relation: Relation) -> bool:
    """Whether this is the UEA archive's layout, and not Weka's multi-instance one."""
    stems = {name.rstrip("0123456789") for name in inner}
    is_numbered = len(stems) == 1 and all(name[-1:].isdigit() for name in inner)
    if not is_numbered or len({len(block) for block in blocks}) > 1:
        return False
    if _STEP_STEM.fullmatch(stems.pop()):
        return True
    # Weka's bags follow their identifier, and steps mostly outnumber channels.
    return relation.position == 0 and len(inner) > len(blocks[0])


def _unpadded(steps: FloatArray) -> FloatArray:
    filled = np.flatnonzero(~np.isnan(steps).all(axis=1))
    return steps[: filled[-1] + 1] if len(filled) else steps
