"""Array normalisation: the pattern across the sensors, without its strength."""

from typing import Literal

import numpy as np

from patrec.signals.base import Preprocessor
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require


class ArrayNormaliser(Preprocessor):
    """Divide by the Euclidean norm of the channels, which removes most of the concentration.

    The channels should be in like units, as after `SensorResponse`. A channel of gaps adds nothing
    to the norm, and zeros stay zeros.

    Parameters
    ----------
    per
        "recording" divides all steps by the largest norm among them. That keeps the shape in time,
        leaves the noise before the exposure small, and does not depend on how long the quiet
        stretches last. "step" gives every step the norm 1, which suits levels that never near zero.

    Examples
    --------
    >>> ArrayNormaliser().fit_transform([[[0, 0], [15, 20], [30, 40]]])[0]
    array([[0. , 0. ],
           [0.3, 0.4],
           [0.6, 0.8]])
    """

    def __init__(self, per: Literal["recording", "step"] = "recording") -> None:
        self.per = per

    def _check_settings(self) -> None:
        require(self.per in ("recording", "step"), 'per must be "recording" or "step".')

    def _apply(self, recordings: Recordings) -> Recordings:
        known = recordings.values
        if np.isnan(known[recordings.starts]).any():
            known = np.nan_to_num(known)
        norms = np.sqrt(np.einsum("ij,ij->i", known, known))
        if self.per == "recording":
            norms = recordings.per_step(np.maximum.reduceat(norms, recordings.starts))
        return recordings.with_values(recordings.values / np.where(norms, norms, 1)[:, None])
