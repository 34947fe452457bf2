"""The classic discriminant functions."""

from patrec.recognizer.methods.base import Method

ROWS: tuple[Method, ...] = ()
