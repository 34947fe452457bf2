"""The routes."""

import json
import threading
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from patrec.errors import InputError
from patrec.serve.web.desk import Desk
from patrec.serve.web.guard import Guard
from patrec.serve.web.holding import Holder
from patrec.serve.web.pages import page
from patrec.serve.web.refusal import Refusal, json_reply, refused
from patrec.serve.web.schema import openapi

_PAGES = {"/": "live", "/docs": "docs"}
_FRESH = {"Cache-Control": "no-store"}


def application(
    holder: Holder, token: str | None, hosts: Collection[str], max_body: int
) -> FastAPI:
    @asynccontextmanager
    async def following(_: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        threading.Thread(target=holder.follow, args=[stop], daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    # The schema is written for the model in service, and FastAPI's own pages load from a CDN.
    app = FastAPI(lifespan=following, openapi_url=None)
    app.state.holder, desk = holder, Desk(holder, max_body)

    async def predict(request: Request) -> Response:
        try:
            return await desk.answer(request)
        except Refusal as refusal:
            return refused(refusal.status, str(refusal))
        except InputError as error:
            cause = (
                str(error).replace("--recording", "?recording=").replace("--encoding", "charset")
            )
            return refused(422, cause[0].upper() + cause[1:])
        except MemoryError:
            return refused(413, "There is not enough memory for this request. Split it.")

    async def health(_: Request) -> Response:
        return json_reply(_health(holder), headers=_FRESH)

    async def live(_: Request) -> Response:
        return json_reply(_health(holder) | holder.served.recent.facts(), headers=_FRESH)

    def describe(_: Request) -> Response:
        served = holder.served
        model = served.model
        facts = model.facts() | served.identity
        facts |= {
            "kind": model.parts.kind,
            "text_features": [name for name in served.form.names if name in model.layout_.text],
            "columns": [*served.columns],
            "summary": model.summary(),
        }
        # JSON has no NaN.
        return json_reply(json.loads(json.dumps(facts, default=str), parse_constant=lambda _: None))

    def schema(_: Request) -> Response:
        return json_reply(openapi(holder.served, token is not None, max_body))

    def shortcut(app: ASGIApp) -> ASGIApp:
        """Past the router and its layers, which add much to the time of one sample.

        Older releases of Starlette pass `app` by name.
        """

        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            is_predict = scope.get("method") == "POST" and scope["path"] == "/predict"
            reply = await predict(Request(scope, receive)) if is_predict else app
            await reply(scope, receive, send)

        return answer

    app.add_middleware(shortcut)
    app.add_middleware(Guard, token=token, hosts=hosts, public=_PAGES)  # the last comes first
    app.add_route("/predict", predict, ["POST"])
    app.add_route("/health", health)
    app.add_route("/live", live)
    app.add_route("/model", describe)
    app.add_route("/openapi.json", schema)
    for path, name in _PAGES.items():
        app.add_route(path, page(name, token is not None))
    return app


def _health(holder: Holder) -> dict[str, Any]:
    served, problem = holder.served, holder.problem
    return {
        "status": "stale" if problem else "ok",
        "problem": problem,
        "model": served.identity,
        "drift": served.recent.drift(),
    }
