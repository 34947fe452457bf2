"""Methods that learn a region for each class, and know what lies outside them all."""

from patrec.recognizer.methods.base import Method

ROWS: tuple[Method, ...] = ()
