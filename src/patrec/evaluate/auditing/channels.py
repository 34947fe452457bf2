"""Channels that measure badly: clipped, dead for a while, or nearly the same as another."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import iqr

from patrec.arrays import FloatArray, IntArray
from patrec.columns.finding import Finding
from patrec.data.source import listed
from patrec.evaluate.auditing.stretches import dead_stretches, ramps

_FINE = 30  # distinct values; a coarser column repeats by its nature
_GRADED = 6  # with fewer, it is more likely a code or a rating
_FULL_SCALES = {2.0**bits - 1 for bits in range(4, 25)}  # of converters
_MOST_COMPARED = 1000  # columns


def channel_findings(
    X: FloatArray,
    names: Sequence[str],
    sample: IntArray,
    labels: IntArray,
    units: IntArray | None,
    unit: str,
) -> Iterator[Finding]:
    """X has the number columns, in file order. `sample` has enough rows to tell their spread."""
    some = X[sample]
    ordered = np.sort(some, axis=0)
    levels = (np.diff(ordered, axis=0) > 0).sum(axis=0)
    fine, graded = np.flatnonzero(levels >= _FINE), np.flatnonzero(levels >= _GRADED)
    top, bottom = (some == limit.reduce(some, axis=0) for limit in (np.fmax, np.fmin))
    # Pen strokes and images are stretched to fill their range, so every row touches its top.
    is_stretched = len(fine) >= 4 and top[:, fine].any(axis=1).mean() > 0.95
    piled = graded[np.maximum(top.sum(axis=0), bottom.sum(axis=0))[graded] >= 3]
    rails, zeros = {}, {}
    for at in [] if is_stretched else piled.tolist():
        values, counts = np.unique(some[~np.isnan(some[:, at]), at], return_counts=True)
        # At a converter's last count, a pile needs to stand out less.
        if _is_pile(counts[::-1], 2 if values[-1] in _FULL_SCALES else 5):
            rails[at] = values[-1]
        elif levels[at] < _FINE:
            continue
        elif values[0] == 0 and counts[0] >= 3 and values[1] > iqr(values[1:].repeat(counts[1:])):
            zeros[at] = 0.0
        elif values[0] != 0 and _is_pile(counts):  # many quantities rest at 0
            rails[at] = values[0]

    dead = dead_stretches(X, names, graded, labels, units, unit, rails)
    zeros = {at: 0.0 for at in zeros if not any(names[at] in each.columns for each in dead)}

    def shares(found: dict[int, float]) -> str:
        parts = (
            f'"{names[at]}" ({np.mean(X[:, at] == value):.0%} of rows at {value:.6g})'
            for at, value in found.items()
        )
        return listed(parts, quote="")

    if rails:
        yield Finding(
            "saturated",
            f"Saturated, with readings piled up at the end of the range: {shares(rails)}.",
            "They are used as they are. Lower the gain or widen the range.",
            tuple(names[at] for at in rails),
        )
    if zeros:
        yield Finding(
            "zeros",
            f"Zeros far below all other readings, which may stand for gaps: {shares(zeros)}.",
            "They are used as readings. If they are none, empty those cells.",
            tuple(names[at] for at in zeros),
        )
    yield from dead
    yield from ramps(X, names, fine)
    yield from _near_copies(some, names, fine[:_MOST_COMPARED])


def _is_pile(counts: IntArray, times: int = 5) -> bool:
    """Whether the first value is far commoner than its neighbours."""
    return bool(counts[0] >= max(10, 0.02 * counts.sum(), times * counts[1:6].max()))


def _near_copies(some: FloatArray, names: Sequence[str], fine: IntArray) -> Iterator[Finding]:
    """By ranks, which neither a change of unit nor a shared wild reading moves."""
    if len(fine) < 2:
        return
    ranks = pd.DataFrame(some[:, fine]).rank(pct=True).fillna(0.5).to_numpy()
    later, earlier = np.nonzero(np.tril(np.abs(np.corrcoef(ranks.T)) > 0.9999, -1))
    pairs = {names[fine[a]]: names[fine[b]] for a, b in zip(later, earlier, strict=True)}
    # Where most columns move together, as in a spectrum, that is the nature of the data.
    if 0 < len(pairs) <= max(1, len(fine) // 4):
        parts = (f'"{name}" and "{other}"' for name, other in pairs.items())
        yield Finding(
            "duplicate",
            f"Rising and falling exactly together: {listed(parts, quote='')}.",
            "Both are used. If one is computed from the other, --ignore it.",
            tuple(pairs),
        )
