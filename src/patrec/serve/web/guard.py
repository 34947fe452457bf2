"""Who may ask: the Host header, the origin of a post, and the token."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Collection
from functools import lru_cache

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from patrec.serve.web.refusal import refused

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(:\d{0,5})?")


class Guard:
    """`public` paths hold nothing of the model, and ask their reader for the token."""

    def __init__(
        self, app: ASGIApp, token: str | None, hosts: Collection[str], public: Collection[str]
    ) -> None:
        self._app, self._public = app, public
        self._digest = None if token is None else _digest(token.encode())
        self._hosts = {_name(host) or host for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        # Otherwise any web page could point a name of its own at loopback, and read the answers.
        if not ("*" in self._hosts or _is_loopback(host[:300]) or _name(host) in self._hosts):
            return refused(
                403,
                f'The Host header "{host[:100]}" is not this server\'s. Call it as localhost, or '
                "start it with --allow-host.",
            )
        if scope["method"] not in ("GET", "HEAD") and _is_cross_site(headers, host):
            return refused(403, "Pages of other sites may not post here. Call it from a program.")
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if self._digest is None or path in self._public:
            return None
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        if (
            hmac.compare_digest(_digest(token.strip()), self._digest)
            and scheme.lower() == b"bearer"
        ):
            return None
        return refused(
            401,
            "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.",
            {"WWW-Authenticate": "Bearer"},
        )


def _digest(token: bytes) -> bytes:
    """Digests are equally long, so comparing them does not even tell the token's length."""
    return hashlib.sha256(token).digest()


def _name(host: str) -> str:
    found = _HOST.fullmatch(host.lower()) if len(host) < 300 else None
    return found[1] or found[2] if found else ""


@lru_cache(maxsize=64)
def _is_loopback(host: str) -> bool:
    try:
        return _name(host) == "localhost" or ipaddress.ip_address(_name(host)).is_loopback
    except ValueError:
        return False


def _is_cross_site(headers: dict[bytes, bytes], host: str) -> bool:
    if (site := headers.get(b"sec-fetch-site")) in (b"cross-site", b"same-site"):
        return True
    origin = headers.get(b"origin")
    if origin is None or site == b"same-origin":  # a proxy may have changed the Host
        return False
    return origin.decode("latin-1").lower().partition("://")[2] != host
