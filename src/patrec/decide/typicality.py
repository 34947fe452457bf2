"""How usual a sample is among the known ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray

_FEWEST_IN_FOLD = 50  # to show its strangest 2%
_MOST_DECAY = 1.0  # so that a few outliers in training cannot make every sample look usual


@dataclass(frozen=True)
class Typicality:
    """The share of held-out known samples that are at least as strange as a given one.

    Strangeness is the logarithm of a distance, or a score on a like scale. n samples resolve no
    share below 1/(n + 1), so beyond the strangest the share falls on exponentially, as fast as it
    fell among the strangest few.

    >>> typicality = Typicality.fit(np.linspace(0, 1, 19))
    >>> typicality.of(np.array([-1, 0.51, 1.001, 5])).round(2)
    array([1.  , 0.5 , 0.05, 0.  ])
    """

    held_out: FloatArray  # sorted
    decay: float

    @classmethod
    def fit(cls, strangeness: FloatArray, folds: IntArray | None = None) -> Self:
        """With `folds` that differ in kind, such as days, the shares are those of a median fold.

        Otherwise one day on which the sensors drifted would make nearly anything look usual.
        """
        held_out = np.sort(strangeness)
        parts = [] if folds is None else [strangeness[folds == each] for each in np.unique(folds)]
        parts = [part for part in parts if len(part) >= _FEWEST_IN_FOLD]
        if len(parts) > 1:
            count = int(np.median([len(part) for part in parts]))
            levels = (np.arange(count) + 2 / 3) / (count + 1 / 3)  # medians of order statistics
            quantiles = [np.quantile(part, levels, method="median_unbiased") for part in parts]
            held_out = np.median(quantiles, axis=0)
        tail = held_out[-1 - max(4, int(len(held_out) ** 0.5)) :]
        # For an exponential tail, the mean excess is the median excess over ln 2.
        decay = np.median(tail[1:] - tail[0]) / np.log(2) if len(tail) > 1 else _MOST_DECAY
        return cls(held_out, float(np.clip(decay, 0.05, _MOST_DECAY)))

    def of(self, strangeness: FloatArray) -> FloatArray:
        count = len(self.held_out)
        stranger = count - np.searchsorted(self.held_out, strangeness - 1e-9)  # ties, as rounded
        beyond = (strangeness - self.held_out[-1]).clip(0)
        return np.asarray((stranger + 1) / (count + 1) * np.exp(-beyond / self.decay))
