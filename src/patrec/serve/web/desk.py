"""Sharing out the work, so that a large request holds up no small one."""

import asyncio
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from email.message import Message
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, NamedTuple

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from patrec.bulk.writing import csv_bytes
from patrec.serve.web.deciding import Record, decide, decide_together, records_of
from patrec.serve.web.holding import Holder, Served
from patrec.serve.web.recent import KEPT
from patrec.serve.web.refusal import Refusal, json_reply
from patrec.serve.web.samples import parse_json
from patrec.serve.web.tables import read_csv

_SMALL = 2**16  # bytes
_LARGE_AT_ONCE = 4  # bodies that are held; further ones wait unread
_PATIENCE = 60  # seconds for a body to arrive
_FEW = 2  # samples, of which the drift alarm says nothing
_LONGEST_HEADER = 4000


@dataclass(frozen=True)
class Order:
    served: Served
    body: bytes
    is_json: bool
    encoding: str | None
    recording: str | None
    wants_csv: bool


class _Waiting(NamedTuple):
    served: Served
    rows: list[list[float]]
    answer: "asyncio.Future[list[Record] | None]"


class Desk:
    def __init__(self, holder: Holder, max_body: int) -> None:
        self._holder, self._max_body = holder, max_body
        self._single, self._small, self._large = map(ThreadPoolExecutor, (1, 4, 1))
        self._room = asyncio.Semaphore(_LARGE_AT_ONCE)
        self._waiting: list[_Waiting] = []
        self._gathering: asyncio.Task[None] | None = None

    async def answer(self, request: Request) -> Response:
        async with self._body(request) as body:
            order = self._order(request, body)
            if len(body) <= _SMALL and order.is_json and not order.wants_csv:
                samples = order.served.form.samples_in(parse_json(body))
                rows = order.served.form.plain_rows(samples) if len(samples) <= _FEW else None
                if rows and (records := await self._with_others(order.served, rows)):
                    return json_reply({"decisions": records, "warnings": []})
            lane = self._small if len(body) <= _SMALL else self._large
            return await asyncio.get_running_loop().run_in_executor(lane, _answered, order)

    @asynccontextmanager
    async def _body(self, request: Request) -> AsyncIterator[bytes]:
        declared = request.headers.get("content-length", "0")
        self._check_size(int(declared) if declared.isdecimal() else 0)
        pieces, size = [], 0
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(_PATIENCE) as deadline:
                    async for piece in request.stream():
                        self._check_size(size + len(piece))
                        if size <= _SMALL < size + len(piece):
                            deadline.reschedule(None)
                            await held.enter_async_context(self._room)
                            deadline.reschedule(asyncio.get_running_loop().time() + _PATIENCE)
                        pieces.append(piece)
                        size += len(piece)
            except TimeoutError:
                raise Refusal(408, f"The body did not arrive within {_PATIENCE} s.") from None
            except ClientDisconnect:
                raise Refusal(400, "The body was cut off.") from None
            body = b"".join(pieces)
            pieces.clear()
            yield body

    def _check_size(self, size: int) -> None:
        if size > self._max_body:
            raise Refusal(
                413,
                f"The body has more than {self._max_body:,} bytes, which is the limit. Split it, "
                "or start the server with a larger --max-body.",
            )

    def _order(self, request: Request, body: bytes) -> Order:
        headers = request.headers
        kind, encoding = _media_type(headers.get("content-type", "")[:200])
        if headers.get("content-encoding", "identity") != "identity":
            raise Refusal(415, "The body is packed. Send it without a Content-Encoding.")
        is_json = kind.endswith("json")
        if not is_json and not kind.endswith(("csv", "separated-values")):
            if kind not in _VAGUE:
                raise Refusal(415, f"The body is {kind}. Send application/json or text/csv.")
            is_json = body[:100].lstrip().startswith((b"{", b"["))
        if not body:
            raise Refusal(400, "The body is empty. Send samples as JSON or CSV.")
        accepted = headers.get("accept", "")
        wants_csv = 0 <= accepted.find("text/csv") < f"{accepted},json".find("json")
        recording = request.query_params.get("recording") if not is_json else None
        return Order(self._holder.served, body, is_json, encoding, recording, wants_csv)

    async def _with_others(self, served: Served, rows: list[list[float]]) -> list[Record] | None:
        """Rows that arrive while the model is busy are its next batch. None waits for company."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(served, rows, answer))
        if self._gathering is None or self._gathering.done():
            self._gathering = asyncio.create_task(self._gather())
        return await answer

    async def _gather(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            waiting, self._waiting = self._waiting, []
            for served, group in groupby(waiting, lambda each: each.served):
                batch = [*group]
                rows = [row for each in batch for row in each.rows]
                try:
                    records = await loop.run_in_executor(self._single, _together, served, rows)
                except Exception:  # each request is tried by itself, and meets its own fault
                    records = []
                left = iter(records)
                for each in batch:
                    own = [*islice(left, len(each.rows))]
                    if not each.answer.done():
                        each.answer.set_result(own or None)


# What programs send when they are not told.
_VAGUE = {
    "text/plain",
    "application/x-www-form-urlencoded",
    "application/octet-stream",
    "application/vnd.ms-excel",
}


@lru_cache(maxsize=32)
def _media_type(header: str) -> tuple[str, str | None]:
    message: Any = Message()
    message["content-type"] = header
    return message.get_content_type(), message.get_content_charset()


def _together(served: Served, rows: list[list[float]]) -> list[Record]:
    if (decided := decide_together(served.model, served.form, rows)) is None:
        return []
    records, evidence, readings = decided
    served.recent.add(records, [each["status"] for each in records], evidence, readings)
    return records


def _answered(order: Order) -> Response:
    model, form = order.served.model, order.served.form
    if order.is_json:
        data = form.dataset(form.samples_in(parse_json(order.body)))
    else:
        data = read_csv(order.body, model.layout_, order.encoding, order.recording)
    decided = decide(model, data)
    table = decided.decisions
    latest, statuses = records_of(table[-KEPT:]), table["status"].tolist()
    order.served.recent.add(latest, statuses, decided.evidence, decided.readings)
    if not order.wants_csv:
        return Response(decided.as_json(), media_type="application/json")
    notes = [note[:500] for note in decided.notes]
    while len(said := json.dumps(notes)) > _LONGEST_HEADER:
        notes.pop()
    return Response(csv_bytes(table), headers={"Patrec-Warnings": said}, media_type="text/csv")
