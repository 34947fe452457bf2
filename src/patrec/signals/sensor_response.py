"""Each sensor's reading against its own baseline."""

from typing import Literal

import numpy as np

from patrec.arrays import FloatArray
from patrec.signals.base import Preprocessor
from patrec.signals.levels import means_between, quiet_stretches
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require, require_count

KINDS = ("difference", "ratio", "fractional", "log", "conductance")
# The least that R0 may be of the largest reading, and R of R0.
_FLOOR, _FLOOR_NEAR_ZERO = 1e-9, 1e-2


class SensorResponse(Preprocessor):
    """The reading R of each channel against its baseline R0 in the same recording.

    A channel that touches or crosses zero has no true ratio. There the divisor is |R0|, but at
    least 1% of the largest reading, and "log" and "conductance" take R/R0 as at least 0.01.

    Parameters
    ----------
    kind
        "difference" R − R0, which removes an offset; "ratio" R/R0, "fractional" (R − R0)/R0 or
        "log" ln(R/R0), which remove a gain; "conductance" 1/R − 1/R0.
    baseline
        The steps whose mean is R0: a number of steps from the start, or a slice. "auto" is the
        quiet stretch before the onset, or up to three first steps if there is none. A recording
        that ends before these steps uses its last one.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    >>> SensorResponse("fractional", baseline=2).fit_transform([[100, 100, 80, 50]])[0].ravel()
    array([ 0. ,  0. , -0.2, -0.5])
    """

    def __init__(
        self,
        kind: Literal["difference", "ratio", "fractional", "log", "conductance"] = "difference",
        *,
        baseline: Literal["auto"] | int | slice = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.kind = kind
        self.baseline = baseline
        self.n_jobs = n_jobs

    def _check_settings(self) -> None:
        require(self.kind in KINDS, f"kind must be one of {', '.join(KINDS)}.")
        require(
            self.baseline == "auto"
            if isinstance(self.baseline, str)
            else _holds_steps(self._steps),
            'baseline must be "auto", a number of steps, or a slice of consecutive steps.',
        )

    @property
    def _steps(self) -> slice:
        if isinstance(self.baseline, slice):
            return self.baseline
        require_count("baseline", self.baseline)
        return slice(self.baseline)

    def _baselines(self, recordings: Recordings) -> FloatArray:
        if self.baseline == "auto":
            return means_between(recordings, *quiet_stretches(recordings, self.n_jobs))
        sizes, size_of = np.unique(recordings.lengths, return_inverse=True)
        bounds = np.reshape([self._steps.indices(size) for size in sizes], (-1, 3))[size_of]
        starts = np.minimum(bounds[:, 0], recordings.lengths - 1.0)
        return means_between(recordings, starts, np.maximum(bounds[:, 1], starts + 1))

    def _apply(self, recordings: Recordings) -> Recordings:
        baselines = self._baselines(recordings)
        response = recordings.per_step(baselines)
        np.subtract(recordings.values, response, out=response)
        if self.kind == "difference":
            return recordings.with_values(response)

        lowest = np.minimum.reduceat(recordings.values, recordings.starts)
        highest = np.maximum.reduceat(recordings.values, recordings.starts)
        floors = np.where((lowest > 0) | (highest < 0), _FLOOR, _FLOOR_NEAR_ZERO)
        sizes = np.maximum(np.abs(baselines), floors * np.maximum(highest, -lowest))
        divisors = recordings.per_step(np.where(highest < 0, -sizes, np.where(sizes, sizes, 1)))
        response /= divisors
        if self.kind == "ratio":
            response += 1
        elif self.kind != "fractional":
            np.maximum(response, recordings.per_step(floors - 1), out=response)
            log = self.kind == "log"
            response = np.log1p(response) if log else -response / (1 + response) / divisors
        return recordings.with_values(response)


def _holds_steps(steps: slice) -> bool:
    ends = (steps.start, steps.stop)
    whole = all(end is None or isinstance(end, int | np.integer) for end in ends)
    return whole and steps.step in (None, 1) and bool(range(2**40)[steps])
