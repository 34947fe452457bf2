"""Methods for strings of symbols."""

from patrec.recognizer.methods.base import Method

ROWS: tuple[Method, ...] = ()
