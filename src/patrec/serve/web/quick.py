"""A few plain rows by the model's short path, which spares the milliseconds that tables cost."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.decide.rule import ACCEPTED, STATUSES
from patrec.kernels.pool import blocks, parallel_map
from patrec.recognizer import Recognizer
from patrec.recognizer.compensation import compensated
from patrec.recognizer.short_path import Decisions, quick_decisions
from patrec.serve.judging import Evidence

Record: TypeAlias = dict[str, Any]

_ROWS_A_TASK = 16  # fewer do not repay waking another thread


class Quickly(NamedTuple):
    """A row is not whole if it has a gap, an overflow code or a new category."""

    records: list[Record]
    evidence: Evidence
    readings: FloatArray
    is_whole: BoolArray


class Quick:
    def __init__(self, model: Recognizer) -> None:
        self._model, self._labels, columns = model, model.classes_.tolist(), model.columns_
        places = {name: place for place, name in enumerate(columns.used)}
        self._numbers = [places[name] for name in columns.numbers]
        self._texts = [
            (places[each.name], {text: at for at, text in enumerate(each.categories)}, each.width)
            for each in columns.texts
        ]

    @classmethod
    def of(cls, model: Recognizer) -> "Quick | None":
        """None if the model has no short path. Asking lowers it, before a sample has to wait."""
        nothing = np.empty((0, len(model.columns_.used)))
        return None if quick_decisions(model, nothing) is None else cls(model)

    def decide(self, rows: Sequence[Sequence[Any]]) -> Quickly:
        """The cells are those of the model's used columns: numbers, and the text of categories."""
        X = self._coded(rows)
        parts = parallel_map(
            self._decisions,
            [X[block] for block in blocks(len(X), _ROWS_A_TASK)],
            self._model.n_jobs,
        )
        found = Decisions(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]
        is_whole = (found.gaps == 0) & np.isfinite(X).all(axis=1)
        readings = X[:, self._numbers]
        marks = [X[:, [place]] == np.arange(width) for place, _, width in self._texts]
        features = compensated(self._model.parts.compensator, np.hstack([readings, *marks]))
        records = [*map(self._record, *(each.tolist() for each in found[:5]))]
        return Quickly(records, Evidence.of_rows(features, found.typicality), readings, is_whole)

    def _coded(self, rows: Sequence[Sequence[Any]]) -> FloatArray:
        cells = np.array(rows, object if self._texts else np.float64)
        for place, categories, _ in self._texts:
            cells[:, place] = [categories.get(text, np.nan) for text in cells[:, place]]
        return cells.astype(np.float64, copy=False)

    def _decisions(self, X: FloatArray) -> Decisions:
        decisions = quick_decisions(self._model, X)
        assert decisions
        return decisions

    def _record(
        self, best: int, rank: int, confidence: float, risk: float, typicality: float
    ) -> Record:
        label, status = self._labels[best], STATUSES[rank]
        return {
            "decision": label if status == ACCEPTED else None,
            "status": status,
            "best": label,
            "confidence": confidence,
            "risk": risk,
            "typicality": typicality,
        }
