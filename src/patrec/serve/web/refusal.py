"""A request that is turned down, and JSON replies."""

import json
from typing import Any

from fastapi import Response

_encode = json.JSONEncoder(separators=(",", ":"), default=str).encode


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def json_reply(content: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(_encode(content), status, headers, "application/json")


def refused(status: int, cause: str, headers: Any = None) -> Response:
    return json_reply({"detail": cause}, status, headers)
