"""Keeping one of each array and operation that a program has several times."""

import hashlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from patrec.program.building import rebuilt
from patrec.program.operations import Operation, Turn
from patrec.program.program import ordered


def shared(outputs: Mapping[str, Operation]) -> dict[str, Operation]:
    kept: dict[Any, Any] = {}
    new: dict[Operation, Operation] = {}

    def kept_for(part: Any) -> Any:
        if isinstance(part, Operation):
            return new[part]
        return kept.setdefault((part.dtype, part.shape, hashlib.sha256(part).digest()), part)

    for old in ordered(outputs.values()):
        operation = rebuilt(old, kept_for)
        values = (getattr(operation, each.name) for each in fields(operation))
        key = type(old), *(id(each) if isinstance(each, np.ndarray) else each for each in values)
        new[old] = old if isinstance(old, Turn) else kept.setdefault(key, operation)
    return {name: new[output] for name, output in outputs.items()}
