"""Networks whose units compete or recall."""

from patrec.recognizer.methods.base import Method

ROWS: tuple[Method, ...] = ()
