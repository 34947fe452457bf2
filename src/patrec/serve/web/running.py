"""`create_app` and `serve`."""

import errno
import gc
import ipaddress
import os
import re
import socket
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from patrec.errors import InputError
from patrec.extras import require_extra
from patrec.recognizer import Recognizer
from patrec.stats.validation import require

if TYPE_CHECKING:
    from fastapi import FastAPI

ModelOrPath: TypeAlias = Recognizer | str | os.PathLike[str]
MAX_BODY = 16 * 2**20


def _to_standard_error(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def create_app(
    model: ModelOrPath,
    *,
    token: str | None = None,
    allowed_hosts: Iterable[str] = (),
    max_body: int = MAX_BODY,
    priors: Any = None,
    tell: Callable[[str], None] = _to_standard_error,
) -> "FastAPI":
    """The application, for an ASGI server or a test client.

    Parameters
    ----------
    model
        A fitted `Recognizer`, or its file, which is then followed for changes.
    token
        What clients must send as `Authorization: Bearer …`.
    allowed_hosts
        Names in the Host header besides those of loopback. "*" allows any, and needs a token.
    max_body
        The largest request, in bytes.
    priors
        As for `Recognizer.with_priors`.
    tell
        Is given a line for each swap of the model and each change of the drift alarm.
    """
    require_extra("serve", "Serving")
    from patrec.serve.web.app import application
    from patrec.serve.web.holding import Holder

    hosts = _hosts(allowed_hosts)
    require(
        token is None or re.fullmatch(r"[!-~]+", token) is not None,
        "A token is one word of ASCII letters, digits and marks. Give another.",
    )
    require("*" not in hosts or token is not None, 'To allow any host ("*"), give a token.')
    return application(Holder(model, priors, tell), token, hosts, max_body)


def serve(
    model: ModelOrPath,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    tell: Callable[[str], None] = _to_standard_error,
    **options: Any,
) -> None:
    """Run `create_app(model, **options)` until Ctrl-C or SIGTERM. Port 0 takes a free one."""
    require_extra("serve", "Serving")
    import uvicorn

    family, address = _resolved(host, port)
    if not ipaddress.ip_address(address[0]).is_loopback:
        require(
            options.get("token") is not None,
            f"Other machines can reach {host or 'every address'}, so it needs a token. Set "
            "PATREC_TOKEN or give --token-file, or leave out --host.",
        )
        options["allowed_hosts"] = options.get("allowed_hosts") or "*"
    else:  # the machine's own name may stand for loopback
        options["allowed_hosts"] = {host, *_hosts(options.get("allowed_hosts", ()))}
    app = create_app(model, tell=tell, **options)
    # A thread that works on a large request must hand the interpreter back to the others often.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # or the collector would keep going through the libraries' objects
    gc.set_threshold(10_000)  # and through those of each request in flight
    # There is no log of requests, so none can hold a token.
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    with _listening(family, address) as listener:
        name = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
        tell(f"Serving on http://{name}:{listener.getsockname()[1]}/ (the API is at /docs)")
        uvicorn.Server(config).run([listener])


def _hosts(given: Iterable[str]) -> set[str]:
    return {given} if isinstance(given, str) else {*given}


def _resolved(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(
            host.strip("[]") or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
    except (OSError, UnicodeError):
        raise InputError(f'"{host}" is no address of this machine. Check --host.') from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, address


def _listening(family: socket.AddressFamily, address: Any) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {address[1]} is in use. Stop what listens there, or give another --port; "
                "0 takes a free one."
            ) from None
        raise InputError(
            f"Cannot listen on {address[0]}, port {address[1]}: "
            f"{os.strerror(error.errno or 0)}. Check --host and --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener
