"""Requests of a row or two, answered together while they come faster than one at a time."""

import asyncio
from itertools import islice

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.decide.rule import ACCEPTED, STATUSES
from patrec.recognizer import Recognizer
from patrec.recognizer.compensation import compensated
from patrec.recognizer.short_path import quick_decisions
from patrec.serve.judging import Evidence, judge, taken_in
from patrec.serve.web.deciding import Record, records_of
from patrec.serve.web.recent import Recent

_MOST_REQUESTS = 64  # in one turn of the event loop


class Singles:
    """For a model whose columns all hold numbers."""

    def __init__(self, model: Recognizer, recent: Recent) -> None:
        self._model, self._recent, self._labels = model, recent, model.classes_.tolist()
        self._waiting: list[tuple[list[list[float]], asyncio.Future[list[Record]]]] = []
        quick_decisions(model, model.columns_.bounds.T)  # the first call lowers the model

    def decide(self, rows: list[list[float]]) -> "asyncio.Future[list[Record]]":
        """Nothing if there is more to say of some row. Only requests that are here join in."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer_waiting)
        self._waiting.append((rows, answer := loop.create_future()))
        return answer

    def _answer_waiting(self) -> None:
        """On the event loop: taking turns with a thread would cost more than the work."""
        batch, self._waiting = self._waiting[:_MOST_REQUESTS], self._waiting[_MOST_REQUESTS:]
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._answer_waiting)
        try:
            records = iter(
                self._decided(np.array([row for rows, _ in batch for row in rows], float))
            )
        except Exception:  # each request is then tried by itself, and meets its own fault
            records = iter(())
        for rows, answer in batch:
            own = [*islice(records, len(rows))]
            if not answer.done():
                answer.set_result(own)

    def _decided(self, X: FloatArray) -> list[Record]:
        model = self._model
        quick = quick_decisions(model, X)
        if quick and not quick.gaps.any():
            columns = (each.tolist() for each in quick[:5])
            records = [self._record(*row) for row in zip(*columns, strict=True)]
            evidence = Evidence.of_rows(compensated(model.parts.compensator, X), quick.typicality)
        else:
            judged = judge(model, taken_in(model, pd.DataFrame(X, columns=model.columns_.used)))
            if judged.notes:
                return []
            records, evidence = records_of(judged.decisions), judged.evidence
        self._recent.add(records, [each["status"] for each in records], evidence, X)
        return records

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
