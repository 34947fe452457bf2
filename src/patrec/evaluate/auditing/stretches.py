"""What shows in the order of the rows: a channel that dies, and one that only rises."""

from collections.abc import Iterator, Sequence

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.columns.finding import Finding
from patrec.data.source import listed

_SHORTEST = 30  # rows
_BLOCKS = 20
_QUIETER = 30  # times, for a channel to count as faded


def dead_stretches(
    X: FloatArray,
    names: Sequence[str],
    lively: IntArray,
    labels: IntArray,
    units: IntArray | None,
    unit: str,
    rails: dict[int, float],
) -> list[Finding]:
    """Among the `lively` columns. One that rests at its rail is saturated, not dead."""
    frozen, faded = _frozen(X, lively, labels, units), _faded(X, lively, labels)
    faded = {at: rows for at, rows in faded.items() if at not in frozen and at not in rails}
    frozen = {at: rows for at, rows in frozen.items() if rails.get(at) != X[rows.argmax(), at]}

    def place(at: int, rows: BoolArray) -> str:
        start = f"row {rows.argmax() + 1:,}"
        if unit == "recording" and units is not None:
            start = f"recording {units[rows.argmax()] + 1:,}"
        return f'"{names[at]}" ({rows.mean():.0%} of rows, from {start})'

    return [
        Finding(
            "stuck",
            f"{what}: {listed(map(place, found, found.values()), quote='')}.",
            "Check the sensor. Empty those cells, or --ignore the column.",
            tuple(names[at] for at in found),
        )
        for what, found in (
            ("Dead for a stretch, holding one value", frozen),
            ("Hardly moving any more", faded),
        )
        if found
    ]


def ramps(X: FloatArray, names: Sequence[str], fine: IntArray) -> Iterator[Finding]:
    """A clock under an odd name. It may also be a measurement that the file is sorted by."""
    if len(X) < 2 * _SHORTEST:
        return
    some = X[:: len(X) // 500 + 1, fine]
    rising = fine[(some[1:] > some[:-1]).mean(axis=0) >= 0.99]
    if 0 < len(rising) <= len(names) / 4:
        found = tuple(names[at] for at in rising)
        yield Finding(
            "order",
            f"Rising from each row to the next, as a clock does: {listed(found)}.",
            "It is used as a feature. If it only tells when, give it as --time, or --ignore it.",
            found,
        )


def _frozen(
    X: FloatArray, lively: IntArray, labels: IntArray, units: IntArray | None
) -> dict[int, BoolArray]:
    """The rows in which a channel holds one value for a tenth of the data, or half of a group."""
    shortest = len(X) / 10 if units is None else min(len(X) / 10, np.median(np.bincount(units)) / 2)
    shortest = max(_SHORTEST, shortest)
    repeats, class_sizes = X[1:] == X[:-1], np.bincount(labels)
    frozen = {}
    for at in lively[repeats.sum(axis=0)[lively] >= shortest - 1].tolist():
        starts = np.flatnonzero(np.r_[True, ~repeats[:, at]])
        lengths = np.diff(starts, append=len(X))
        long = lengths >= max(shortest, 20 * np.quantile(lengths, 0.9))
        rows = np.repeat(long, lengths)
        # In a file sorted by class, a feature that some classes lack is no fault.
        counts = np.bincount(labels[rows], minlength=len(class_sizes))
        lacks_it = counts > 0.9 * class_sizes
        is_of_classes = lacks_it[labels[rows]].all() and not lacks_it.all()
        # An image's background comes up all along, and is the least or the greatest value.
        value, others = X[rows.argmax(), at], X[~rows, at]
        is_inner = (others < value).any() and (others > value).any()
        is_coarse = len(np.unique(others)) < _SHORTEST
        most = 0.3 * len(others) if is_inner else 0 if is_coarse else 0.02 * len(X)
        is_usual = np.sum(others == value) > most
        is_sparse = is_coarse and np.sum(lengths == 1) < _SHORTEST / 2
        if long.any() and not (is_of_classes or is_usual or is_sparse):
            frozen[at] = rows
    return frozen


def _faded(X: FloatArray, lively: IntArray, labels: IntArray) -> dict[int, BoolArray]:
    """The last rows, where a channel shows a mere trace of noise in classes that once moved it."""
    size = len(X) // _BLOCKS
    if size < 10:
        return {}
    first = len(X) - _BLOCKS * size
    blocks = X[first:].reshape(_BLOCKS, size, -1)[:, :: size // 100 + 1, lively]
    # Steps, because a slow response is small within any short stretch.
    with np.errstate(over="ignore", invalid="ignore"):
        moves = (
            np.nan_to_num(np.abs(np.diff(blocks, axis=1)), posinf=0).clip(max=1e100).mean(axis=1)
        )
    faded: dict[int, BoolArray] = {}
    for block in range(_BLOCKS - 3, 2, -1):  # The earliest end that fits has the last word.
        start = first + block * size
        before, after = moves[: block - 1].min(axis=0), moves[block:].max(axis=0)
        found = lively[(_QUIETER * after < before) & (moves[block:].min(axis=0) > 0)]
        # Where many channels calm down, it is the process that does.
        if 0 < len(found) <= len(lively) / 4 and np.isin(labels[start:], labels[:start]).all():
            faded |= dict.fromkeys(found.tolist(), np.arange(len(X)) >= start)
    return faded
