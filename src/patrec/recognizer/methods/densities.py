"""Bayes' rule on estimated densities."""

from patrec.recognizer.methods.base import Method

ROWS: tuple[Method, ...] = ()
