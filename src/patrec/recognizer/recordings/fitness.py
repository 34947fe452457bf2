"""Which recordings cannot be judged: too short, or without a channel that is needed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.columns.samples import Samples
from patrec.data.source import counted, listed
from patrec.stats.validation import require

_MOST_NAMED = 20


@dataclass(frozen=True)
class Fitness:
    fewest_steps: int
    needed: BoolArray  # for each channel: whether every training recording had readings in it

    @classmethod
    def of(cls, values: FloatArray, lengths: IntArray, window: int | None) -> Self:
        """Half of the shortest training recording, or of a window, will do."""
        shortest = min(int(lengths.min()), window or int(lengths.min()))
        return cls(-(-shortest // 2), np.asarray(_has_readings(values, lengths).all(axis=0)))

    def faults(self, values: FloatArray, lengths: IntArray, channels: list[str]) -> dict[int, str]:
        """What is wrong with each recording that is unfit."""
        present = _has_readings(values, lengths)
        lacking, is_short = ~present & self.needed, lengths < self.fewest_steps
        faults = {}
        for at in np.flatnonzero(~present.any(axis=1) | is_short | lacking.any(axis=1)).tolist():
            if not present[at].any():
                faults[at] = "holds no readings that can be used"
            elif is_short[at]:
                steps = counted(int(lengths[at]), "step")
                faults[at] = f"is too short: it has {steps}, and {self.fewest_steps} are needed"
            else:
                faults[at] = f"has no readings of {listed(np.array(channels)[lacking[at]])}"
        return faults


def fit_to_learn(samples: Samples) -> tuple[Samples, IntArray, list[str]]:
    """The samples without stumps and recordings of gaps; their places; and notes on the others."""
    if (lengths := samples.lengths) is None:
        return samples, np.arange(len(samples)), []
    lenient = Fitness(int(np.median(lengths)) // 10, np.zeros(samples.table.shape[1], bool))
    faults = lenient.faults(samples.table.to_numpy(), lengths, [])
    is_kept = ~np.isin(np.arange(len(lengths)), list(faults))
    require(is_kept.any(), "The recordings hold no readings, only gaps. Export them again.")
    notes = fault_notes(samples, faults, "It is left out; record it again.")
    if faults:
        samples = Samples(samples.table[samples.per_row(is_kept)], lengths[is_kept])
    return samples, np.flatnonzero(is_kept), notes


def fault_notes(samples: Samples, faults: dict[int, str], outcome: str) -> list[str]:
    notes = [f"{samples.name(at)} {fault}. {outcome}" for at, fault in faults.items()]
    if len(notes) > _MOST_NAMED:
        notes[_MOST_NAMED:] = [f"So it is with {len(notes) - _MOST_NAMED:,} more recordings."]
    return notes


def _has_readings(values: FloatArray, lengths: IntArray) -> BoolArray:
    return np.logical_or.reduceat(np.isfinite(values), np.cumsum(lengths) - lengths)
