"""From a request's samples to its decisions."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data import Dataset
from patrec.kernels.pool import blocks
from patrec.recognizer import Recognizer
from patrec.serve.judging import Evidence, judge, taken_in
from patrec.serve.web.quick import Record
from patrec.serve.web.samples import as_given


@dataclass(frozen=True)
class Decided:
    decisions: pd.DataFrame
    notes: list[str]
    evidence: Evidence
    readings: FloatArray  # of the number columns: a table's rows, or the last recording's steps

    def as_json(self) -> bytes:
        """In blocks, between which other threads get their turn."""
        parts = (self.decisions[block] for block in blocks(len(self.decisions), 500))
        rows = ",".join(json.dumps(records_of(part), default=str)[1:-1] for part in parts)
        return f'{{"decisions":[{rows}],"warnings":{json.dumps(self.notes)}}}'.encode()


def decide(model: Recognizer, data: Dataset) -> Decided:
    intake = taken_in(model, as_given(data, model.columns_.used))
    judged = judge(model, intake)
    alarm = intake.alarm(model, judged.features, judged.decisions["typicality"].to_numpy())
    readings = intake.values[:, : len(model.columns_.numbers)]
    if model.parts.fitness and intake.recordings is not None:
        readings = readings[intake.recordings.starts[-1] :]
    decisions = model.origin_.with_identifiers(judged.decisions, data)
    return Decided(decisions, [*data.notes, *judged.notes, *alarm], judged.evidence, readings)


def records_of(table: pd.DataFrame) -> list[Record]:
    """With None for a gap, and for the infinite, which JSON cannot spell."""
    columns = [[*map(_plain, cells.tolist())] for _, cells in table.items()]
    names = [*map(str, table.columns)]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if cell is pd.NA or (isinstance(cell, float) and cell - cell != 0) else cell
