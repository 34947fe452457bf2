"""Methods whose knowledge is a list of rules."""

from patrec.recognizer.methods.base import Method

ROWS: tuple[Method, ...] = ()
