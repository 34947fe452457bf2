"""Channels that measure badly: clipped, frozen for a while, or nearly the same as another."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import iqr

from patrec.arrays import FloatArray, IntArray
from patrec.columns.finding import Finding
from patrec.data.source import listed

_FINE = 30  # distinct values; a coarser column repeats by its nature
_SHORTEST_FREEZE = 30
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
    fine = np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) >= _FINE)
    top, bottom = (some == limit.reduce(some, axis=0) for limit in (np.fmax, np.fmin))
    # Pen strokes and images are stretched to fill their range, so every row touches its top.
    is_stretched = len(fine) >= 4 and top[:, fine].any(axis=1).mean() > 0.95
    piled = fine[np.maximum(top.sum(axis=0), bottom.sum(axis=0))[fine] >= 3]
    rails, zeros = {}, {}
    for at in [] if is_stretched else piled.tolist():
        values, counts = np.unique(some[~np.isnan(some[:, at]), at], return_counts=True)
        if _is_pile(counts[::-1]):
            rails[at] = values[-1]
        elif values[0] == 0 and counts[0] >= 3 and values[1] > iqr(values[1:].repeat(counts[1:])):
            zeros[at] = 0.0
        elif values[0] != 0 and _is_pile(counts):  # many quantities rest at 0
            rails[at] = values[0]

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
    yield from _freezes(X, names, fine, labels, units, unit, rails | zeros)
    yield from _near_copies(some, names, fine[:_MOST_COMPARED])


def _is_pile(counts: IntArray) -> bool:
    """Whether the first value is far commoner than its neighbours."""
    return bool(counts[0] >= max(10, 0.02 * counts.sum(), 5 * counts[1:6].max()))


def _freezes(
    X: FloatArray,
    names: Sequence[str],
    fine: IntArray,
    labels: IntArray,
    units: IntArray | None,
    unit: str,
    explained: dict[int, float],
) -> Iterator[Finding]:
    """A lively channel that holds one value for a tenth of the data, or for half of a group."""
    shortest = len(X) / 10 if units is None else min(len(X) / 10, np.median(np.bincount(units)) / 2)
    shortest = max(_SHORTEST_FREEZE, shortest)
    repeats, class_sizes = X[1:] == X[:-1], np.bincount(labels)
    frozen = {}
    for at in fine[repeats.sum(axis=0)[fine] >= shortest - 1].tolist():
        starts = np.flatnonzero(np.r_[True, ~repeats[:, at]])
        lengths = np.diff(starts, append=len(X))
        long = lengths >= max(shortest, 20 * np.quantile(lengths, 0.9))
        rows = np.repeat(long, lengths)
        # In a file sorted by class, a feature that some classes lack is no fault.
        counts = np.bincount(labels[rows], minlength=len(class_sizes))
        is_of_classes = len(counts) > 1 and (counts > 0.9 * class_sizes)[labels[rows]].all()
        value = X[rows.argmax(), at]
        is_usual = np.sum(X[~rows, at] == value) > 0.02 * len(X)  # as an image's background is
        if long.any() and not (is_of_classes or is_usual) and explained.get(at) != value:
            where = f"from row {rows.argmax() + 1:,}"
            if unit == "recording" and units is not None:
                where = f"from recording {units[rows.argmax()] + 1:,}"
            frozen[names[at]] = f"{rows.mean():.0%} of rows, {where}"
    if frozen:
        parts = (f'"{name}" ({where})' for name, where in frozen.items())
        yield Finding(
            "stuck",
            f"Dead for a stretch, holding one value: {listed(parts, quote='')}.",
            "Check the sensor. Empty those cells, or --ignore the column.",
            tuple(frozen),
        )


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
