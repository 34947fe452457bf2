"""The drift alarm: have the sensors moved, or are these samples new?"""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np
from scipy.special import bdtrc

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.data.source import listed
from patrec.recognizer.drift.displacement import Displacement, are_independent, displacement
from patrec.recognizer.drift.stuck import stuck_features
from patrec.recognizer.reference import Reference

_FEWEST_ROWS = 3
_MOST_CELLS = 2_000_000
_UNKNOWN = 0.02
# Typicalities, and a generous share of known rows that fall below each.
_LEVELS = (0.002, 0.02), (_UNKNOWN, 0.1)
_USUAL = 0.47  # about the mean typicality on data like the training data
_AT_HOME, _APART = 0.9, 0.5  # typicalities: as in a group of the training data, and as in another
ADVICE = "Bring the model back with `patrec recalibrate`."


class Fault(StrEnum):
    """What the alarm can be sure of. Notes travel as text, so each is made from these words."""

    MOVED = "The sensors have moved"
    STUCK = "Dead or stuck"


def faults_in(text: str) -> set[Fault]:
    """Those that one or more of the alarm's notes name."""
    return {fault for fault in Fault if fault in text}


def most_judged(n_features: int) -> int:
    """Of more rows than this, the alarm looks at a sample."""
    return max(100, _MOST_CELLS // n_features)


def alarm_counts(X: FloatArray, typicalities: FloatArray) -> IntArray:
    """How many rows have readings, and how many of those are unknown, and stand apart."""
    usable = typicalities[~np.isnan(X).all(axis=1)]
    return np.array([len(usable), np.sum(usable < _UNKNOWN), np.sum(usable < _APART)])


def drift_notes(
    reference: Reference,
    channels: Sequence[str],
    X: FloatArray,
    typicalities: FloatArray,
    totals: IntArray | None = None,
) -> list[str]:
    """What to tell of the rows X as a whole. `channels` names the source of each feature.

    If X is a sample, `totals` has the `alarm_counts` of all rows.
    """
    rows = np.flatnonzero(~np.isnan(X).all(axis=1))
    if len(rows) < _FEWEST_ROWS:
        return []
    total, unknown, n_apart = alarm_counts(X, typicalities) if totals is None else totals
    counts = f"{unknown:,} of the {total:,} samples are unknown"
    apart = f"{n_apart:,} of the {total:,} samples"
    rows = rows[:: 1 + len(rows) // most_judged(X.shape[1])]
    X, typicalities = X[rows], typicalities[rows]
    stuck = stuck_features(reference, X)
    notes = _stuck_notes(channels, X, stuck)
    many_unknown = _are_too_many(typicalities, reference)
    if typicalities.mean() > _USUAL - 1.2 / np.sqrt(len(X)) and not many_unknown:
        if not notes and _stand_apart(typicalities, reference):
            notes.append(
                f"Some samples may be new: {apart} have a typicality under {_APART}, while most "
                "lie as near to the training rows as if measured with them. Check those for "
                "a new class, an unusual amount, or another day."
            )
        return notes

    found = displacement(reference, X, stuck)
    is_alike = np.abs(found.alike) > found.chance
    nearly_all = many_unknown and np.mean(typicalities > 0.1) < 0.1
    if found.is_spread and is_alike.any():
        shifts = _shifts(channels, found, np.abs(found.alike) * is_alike)
        notes.append(
            f"{Fault.MOVED}: samples of several classes are displaced alike, in {shifts}; "
            f"{counts}. {ADVICE}"
        )
    elif notes or not many_unknown:
        pass
    elif nearly_all and found.is_spread:
        notes.append(
            f"{Fault.MOVED}, unless all these samples are of new kinds: {counts}, across "
            f"several classes. They differ most in {_most(channels, found)}. {ADVICE}"
        )
    elif np.mean(typicalities > 0.1) < 0.25 and not found.is_spread:
        notes.append(
            f"{counts}, and they form one cluster, so it cannot be told whether they are a new "
            f"class or the sensors have drifted. They differ most in {_most(channels, found)}. "
            "Measure a known class too: if it is unknown as well, use `patrec recalibrate`."
        )
    else:
        notes.append(
            f"Some samples are new: {counts}, while the others lie where they did in training. "
            "If they are a class worth knowing, label a few and add it with `patrec recalibrate`."
        )
    return notes


def _are_too_many(typicalities: FloatArray, reference: Reference) -> bool:
    """Whether far more rows are unknown than chance would give."""
    for level, usual_share in _LEVELS:
        count, total = int(np.sum(typicalities < level)), len(typicalities)
        share = min(1, usual_share + 2 / len(reference.X))  # few rows resolve no small shares
        if count > 0.05 * total and bdtrc(count - 1, total, share) < 1e-4:
            return True
    return False


def _stand_apart(typicalities: FloatArray, reference: Reference) -> bool:
    """Typicality allows for the drift between groups. Where most rows show none, less will do."""
    if are_independent(reference) or np.mean(typicalities > _AT_HOME) <= 0.5:
        return False
    count = int(np.sum(typicalities < _APART))
    return bool(count and bdtrc(count - 1, len(typicalities), 0.1) < 1e-4)


def _stuck_notes(channels: Sequence[str], X: FloatArray, stuck: BoolArray) -> list[str]:
    if not stuck.any():
        return []
    values = {channels[at]: np.fmin.reduce(X[:, at]) for at in np.flatnonzero(stuck).tolist()}
    named = listed((f'"{name}" at {value:.6g}' for name, value in values.items()), quote="")
    return [
        f"{Fault.STUCK}, with one value in all samples: {named}. Check the sensor and its wiring, "
        "or go on without it after `patrec recalibrate`."
    ]


def _most(channels: Sequence[str], found: Displacement) -> str:
    return _shifts(channels, found, np.abs(found.overall))


def _shifts(channels: Sequence[str], found: Displacement, sizes: FloatArray) -> str:
    """The channels that moved most, each by the change in its most displaced feature."""
    changes: dict[str, str] = {}
    for at in np.argsort(-sizes, kind="stable"):
        if changes and sizes[at] <= sizes.max() / 4:
            break
        now, before = found.readings[:, at]
        is_ratio = found.is_magnitude[at] and np.sign(now) == np.sign(before) != 0
        is_ratio = is_ratio and abs(now - before) >= 0.01 * abs(before)  # or it would read "+0%"
        change = f"{now / before - 1:+.0%}" if is_ratio else f"{now - before:+.3g}"
        changes.setdefault(channels[at], change)
    return listed((f'"{name}" ({change})' for name, change in changes.items()), quote="")
