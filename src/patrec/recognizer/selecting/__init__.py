"""Which columns or whole sensors to keep: the work of `patrec select`."""

from patrec.recognizer.selecting.result import Selection
from patrec.recognizer.selecting.selecting import select_features

__all__ = ["Selection", "select_features"]
