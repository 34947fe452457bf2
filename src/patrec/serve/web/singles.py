"""Requests of a row or two, answered together while they come faster than one at a time."""

import asyncio
from itertools import compress, islice
from typing import Any

import numpy as np
import pandas as pd

from patrec.recognizer import Recognizer
from patrec.serve.judging import judge, taken_in
from patrec.serve.web.deciding import records_of
from patrec.serve.web.plain import Plain
from patrec.serve.web.quick import Quick, Quickly, Record
from patrec.serve.web.recent import Recent

_MOST_REQUESTS = 64  # in one turn of the event loop


class Singles:
    """For a model of rows that stand alone."""

    def __init__(self, model: Recognizer, recent: Recent) -> None:
        self._model, self._recent, self._quick = model, recent, Quick.of(model)
        self._waiting: list[tuple[Plain, asyncio.Future[list[Record]]]] = []

    def decide(self, request: Plain) -> "asyncio.Future[list[Record]]":
        """Nothing if there is more to say of some row. Only requests that are here join in."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer_waiting)
        self._waiting.append((request, answer := loop.create_future()))
        return answer

    def _answer_waiting(self) -> None:
        """On the event loop: taking turns with a thread would cost more than the work."""
        batch, self._waiting = self._waiting[:_MOST_REQUESTS], self._waiting[_MOST_REQUESTS:]
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._answer_waiting)
        try:
            replies = self._replies([request for request, _ in batch])
        except Exception:  # each request is then tried by itself, and meets its own fault
            replies = [[] for _ in batch]
        for (_, answer), records in zip(batch, replies, strict=True):
            if not answer.done():
                answer.set_result(records)

    def _replies(self, requests: list[Plain]) -> list[list[Record]]:
        rows = [row for each in requests for row in each.rows]
        found = self._quick.decide(rows) if self._quick else self._by_tables(rows)
        if not found.is_whole.all():  # one client's dead sensor must not slow the others down
            marks = iter(found.is_whole.tolist())
            are_whole = [all([*islice(marks, len(each.rows))]) for each in requests]
            own = iter(self._replies([*compress(requests, are_whole)]) if any(are_whole) else ())
            return [next(own) if is_whole else [] for is_whole in are_whole]
        identifiers = (names for each in requests for names in each.identifiers)
        records = [*map(dict.__or__, identifiers, found.records)]
        statuses = [each["status"] for each in records]
        self._recent.add(records, statuses, found.evidence, found.readings)
        in_order = iter(records)
        return [[*islice(in_order, len(each.rows))] for each in requests]

    def _by_tables(self, rows: list[list[Any]]) -> Quickly:
        model = self._model
        intake = taken_in(model, pd.DataFrame(rows, columns=model.columns_.used))
        judged, readings = judge(model, intake), intake.values[:, : len(model.columns_.numbers)]
        is_whole = np.full(len(rows), not judged.notes)
        return Quickly(records_of(judged.decisions), judged.evidence, readings, is_whole)
