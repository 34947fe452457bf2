"""Layered networks, trained on the labels."""

from patrec.recognizer.methods.base import Method

ROWS: tuple[Method, ...] = ()
