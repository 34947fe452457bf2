"""The course of competitive learning: its start, which row comes when, and how the pull fades."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from patrec.arrays import FloatArray, IntArray
from patrec.stats.settings import is_auto, most_traced
from patrec.stats.validation import require

Span: TypeAlias = tuple[float, float]  # at the first step, and at the last

_MOST_STEPS = 10**10
_STEPS_AT_ONCE = 1 << 16
_MOST_SNAPSHOTS = 200


def given_weights(init: Any, shape: tuple[int, ...], names: str) -> FloatArray:
    """Units × features, from the parameter `init` where it is none of its `names`."""
    try:
        weights = np.array(init, np.float64)
    except (TypeError, ValueError):
        weights = np.empty(0)
    require(
        weights.shape in (shape, (np.prod(shape[:-1]), shape[-1]))
        and (np.abs(weights) < 1e145).all(),
        f"init must be {names} or weights: finite numbers in the shape {shape}.",
    )
    return weights.reshape(-1, shape[-1])


def step_count(n_steps: Any, otherwise: int) -> int:
    """The parameter `n_steps`, or `otherwise` if it is "auto"."""
    if is_auto(n_steps):
        return otherwise
    require(
        isinstance(n_steps, int | np.integer) and 1 <= int(n_steps) <= _MOST_STEPS,
        f'n_steps must be "auto" or a whole number from 1 to {_MOST_STEPS:,}.',
    )
    return int(n_steps)


def span_of(name: str, value: Any, last: float, most: float) -> Span:
    """A parameter that is a pair (first, last), or a number that shrinks to `last`.

    >>> span_of("sigma", 3, 0.25, 100), span_of("sigma", (1, 1), 0.25, 100)
    ((3.0, 0.25), (1.0, 1.0))
    """
    ends = [*value] if isinstance(value, tuple | list) else [value]
    require(
        len(ends) in (1, 2)
        and all(isinstance(end, int | float | np.integer | np.floating) for end in ends)
        and all(0 <= end <= most for end in ends),
        f"{name} must be a number from 0 to {most:g}, or a pair of them: the first and the last.",
    )
    return float(ends[0]), float(ends[1] if len(ends) == 2 else min(ends[0], last))


def linear(span: Span, steps: IntArray, n_steps: int) -> FloatArray:
    """Equal differences, for steps counted from 0."""
    return np.asarray(span[0] + (span[1] - span[0]) / max(n_steps - 1, 1) * steps)


def geometric(span: Span, steps: IntArray, n_steps: int) -> FloatArray:
    """Equal ratios.

    >>> geometric((4, 1), np.arange(3), 3)
    array([4., 2., 1.])
    """
    return np.exp(linear((np.log(span[0]), np.log(span[1])), steps, n_steps))


def snapshots(n_steps: int, size: int, trace: bool) -> set[int]:
    """The steps, counted from 1, after which `history_` takes `size` numbers. The last is one."""
    gap = -(-n_steps // min(_MOST_SNAPSHOTS, most_traced(size))) if trace else n_steps
    return {*range(gap, n_steps, gap), n_steps}


def showings(
    n_rows: int, pauses: set[int], random: Generator | None
) -> Iterator[tuple[IntArray, IntArray]]:
    """Steps and their rows, in runs. Each pass shows every row once, shuffled if there is `random`.

    A run ends at each of the `pauses`, which have no effect on the order. The last one ends all.

    >>> [rows.tolist() for _, rows in showings(3, {2, 5}, None)]
    [[0, 1], [2, 0, 1]]
    """
    size = n_rows * -(-_STEPS_AT_ONCE // n_rows)
    for start in range(0, max(pauses), size):
        steps = np.arange(start, min(start + size, max(pauses)))
        passes = np.tile(np.arange(n_rows), (-(-len(steps) // n_rows), 1))
        rows = (random.permuted(passes, axis=1) if random else passes).ravel()[: len(steps)]
        cuts = sorted(pause - start for pause in pauses if 0 < pause - start < len(steps))
        yield from zip(np.split(steps, cuts), np.split(rows, cuts), strict=True)
