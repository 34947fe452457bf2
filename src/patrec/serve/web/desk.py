"""Sharing out the work, so that a large request holds up no small one."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass
from email.message import Message
from functools import lru_cache
from typing import Any

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from patrec.bulk.writing import csv_bytes, csv_line
from patrec.serve.web.deciding import decide, records_of
from patrec.serve.web.holding import Holder, Served
from patrec.serve.web.plain import Plain
from patrec.serve.web.quick import Record
from patrec.serve.web.recent import KEPT
from patrec.serve.web.refusal import Refusal, json_reply
from patrec.serve.web.samples import parse_json
from patrec.serve.web.tables import read_csv

_SMALL = 2**16  # bytes
_LARGE_AT_ONCE = 4  # bodies that are held; further ones wait unread
_PATIENCE = 60  # seconds for a body to arrive
_LONGEST_HEADER = 4000


@dataclass(frozen=True)
class Order:
    served: Served
    body: bytes
    is_json: bool
    encoding: str | None
    recording: str | None
    wants_csv: bool


class Desk:
    def __init__(self, holder: Holder, max_body: int) -> None:
        self._holder, self._max_body = holder, max_body
        self._small, self._large = ThreadPoolExecutor(4), ThreadPoolExecutor(1)
        self._room = asyncio.Semaphore(_LARGE_AT_ONCE)

    async def answer(self, request: Request) -> Response:
        declared = request.headers.get("content-length", "")
        size = int(declared) if declared.isdecimal() else 0
        self._check_size(size)
        try:
            if 0 < size <= _SMALL and "transfer-encoding" not in request.headers:
                return await self._answer(self._order(request, await request.body()))
            async with AsyncExitStack() as held:
                return await self._answer(self._order(request, await self._body(request, held)))
        except ClientDisconnect:
            raise Refusal(400, "The body was cut off.") from None

    async def _answer(self, order: Order) -> Response:
        singles, is_small = order.served.singles, len(order.body) <= _SMALL
        plain = _plain(order) if singles and is_small else None
        if singles and plain and (records := await singles.decide(plain)):
            if order.wants_csv:
                return _csv_reply(_as_csv(records, order.served.columns), plain.notes)
            return json_reply({"decisions": records, "warnings": plain.notes})
        lane = self._small if is_small else self._large
        return await asyncio.get_running_loop().run_in_executor(lane, _answered, order)

    async def _body(self, request: Request, held: AsyncExitStack) -> bytes:
        """Once it proves large, it takes one of the few places until its request is answered."""
        pieces, size = [], 0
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
        return b"".join(pieces)

    def _check_size(self, size: int) -> None:
        if size > self._max_body:
            raise Refusal(
                413,
                f"The body has more than {self._max_body:,} bytes, which is the limit. Split it, "
                "or start the server with a larger --max-body.",
            )

    def _order(self, request: Request, body: bytes) -> Order:
        headers = dict(request.headers.items())  # which is slow to find that it lacks one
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
        recording = request.query_params.get("recording") if request["query_string"] else None
        return Order(self._holder.served, body, is_json, encoding, recording, wants_csv)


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


def _plain(order: Order) -> Plain | None:
    if order.is_json:
        return order.served.plain.of_json(order.body)
    is_usual = order.encoding in (None, "utf-8") and not order.recording
    return order.served.plain.of_csv(order.body) if is_usual else None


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
    return _csv_reply(csv_bytes(table), decided.notes)


def _as_csv(records: list[Record], answers: list[str]) -> bytes:
    """Labels and identifiers are not rounded, even where they are floats."""
    figures = {*answers} - {"decision", "best"}
    rows = (
        [cell if name in figures or cell is None else str(cell) for name, cell in each.items()]
        for each in records
    )
    return b"".join(map(csv_line, [records[0], *rows]))


def _csv_reply(table: bytes, all_notes: Sequence[str]) -> Response:
    notes = [note[:500] for note in all_notes]
    while len(said := json.dumps(notes)) > _LONGEST_HEADER:
        notes.pop()
    return Response(table, headers={"Patrec-Warnings": said}, media_type="text/csv")
