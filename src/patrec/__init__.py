"""Pattern recognition for sensor and instrument data that knows what it does not know."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from patrec.data import Dataset, read
    from patrec.errors import DataNote, InputError
    from patrec.recognizer import Recognizer
    from patrec.store import load, save

__version__ = "0.4.0"
__all__ = ["DataNote", "Dataset", "InputError", "Recognizer", "load", "read", "save"]

# Imported on first use, so that `patrec --help` does not wait for scikit-learn.
_HOMES = {
    "DataNote": "errors",
    "Dataset": "data",
    "InputError": "errors",
    "Recognizer": "recognizer",
    "load": "store",
    "read": "data",
    "save": "store",
}
_PACKAGES = (
    "bulk",
    "classify",
    "cluster",
    "decide",
    "demos",
    "density",
    "evaluate",
    "export",
    "features",
    "neural",
    "report",
    "serve",
    "signals",
    "stats",
    "symbolic",
)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"patrec.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"patrec.{name}")
    raise AttributeError(f"module 'patrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
