"""The live page and the page of the API. Each is one piece, and holds nothing of the model."""

import base64
import hashlib
from collections.abc import Awaitable, Callable
from importlib.resources import files

from fastapi import Request, Response


def page(name: str, needs_token: bool) -> Callable[[Request], Awaitable[Response]]:
    style, script = _text("style.css"), _text("asking.js") + _text(f"{name}.js")
    html = _text("frame.html").format(
        style=style, script=script, main=_text(f"{name}.html"), locked=str(needs_token).lower()
    )
    headers = {
        "Content-Security-Policy": f"default-src 'none'; script-src {_hash(script)}; "
        f"style-src {_hash(style)}; connect-src 'self'; img-src data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'",
        "Cache-Control": "no-cache",
    }

    async def reply(_: Request) -> Response:
        return Response(html, headers=headers, media_type="text/html")

    return reply


def _text(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
