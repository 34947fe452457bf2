"""Parameters that are numbers or switches and may be "auto", and the `trace` switch."""

from numbers import Real
from typing import Any

import numpy as np

from patrec.stats.validation import require


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def is_number(value: Any, least: float, most: float = np.inf) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most


def require_number(
    name: str, value: Any, *, zero: bool = False, most: float = 1e100, auto: bool = False
) -> None:
    """Refuse what is not a number above 0 (or from 0, with `zero`) and up to `most`."""
    if (is_number(value, 0, most) and (zero or value > 0)) or (auto and is_auto(value)):
        return
    wanted = '"auto" or ' * auto + ("a number, at least 0" if zero else "a number above 0")
    require(False, f"{name} must be {wanted}" + f" and at most {most:g}" * (most < 1e100) + ".")


def require_switch(name: str, value: Any) -> None:
    is_switch = isinstance(value, bool | np.bool_)
    require(is_switch or is_auto(value), f'{name} must be True, False or "auto".')


def switched(value: Any, otherwise: Any) -> bool:
    """A switch, or `otherwise` if it is "auto"."""
    return bool(otherwise if is_auto(value) else value)


def most_traced(size: int) -> int:
    """The steps to keep in `history_`, if each holds `size` numbers: 10,000, or 128 MiB."""
    return min(10_000, 1 + 2**24 // size)


def keep_history(estimator: Any, history: list[dict[str, Any]]) -> None:
    """Set `history_` if the estimator traces, and else drop that of an earlier fit."""
    vars(estimator).pop("history_", None)
    if estimator.trace:
        estimator.history_ = history
