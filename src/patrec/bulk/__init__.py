"""Data that does not fit in memory: files read, decided and scored in pieces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from patrec.bulk.deciding import Decisions
    from patrec.bulk.evaluating import Evaluation, evaluate
    from patrec.bulk.training import Sampled, read_sample
    from patrec.data.pieces import Pieces

__all__ = ["Decisions", "Evaluation", "Pieces", "Sampled", "evaluate", "read_sample"]

# Imported on first use, so that writing a row of CSV does not wait for scikit-learn.
_HOMES = {
    "Decisions": "bulk.deciding",
    "Evaluation": "bulk.evaluating",
    "Pieces": "data.pieces",
    "Sampled": "bulk.training",
    "evaluate": "bulk.evaluating",
    "read_sample": "bulk.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'patrec.bulk' has no attribute {name!r}")
    return getattr(import_module(f"patrec.{_HOMES[name]}"), name)
