"""How each channel's power is shared among bands of frequency."""

from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.signals.base import Extractor
from patrec.signals.levels import centres_and_spreads
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require_count

_FLOOR = 1e-10  # of a channel's variance in training


class SpectrumFeatures(Extractor):
    """The natural logarithm of each channel's power in bands of frequency.

    The powers come from a periodogram under a Hann window, and add up to the variance. The bands
    are fixed in cycles per step, so recordings of different lengths can be compared.

    Parameters
    ----------
    n_bands
        The most bands. They widen in proportion to frequency, but none is narrower than the median
        training recording can resolve, so short recordings get fewer.

    Attributes
    ----------
    edges_
        The edges of the bands, from 0 to 0.5 cycles per step.
    floors_
        A tiny power for each channel that is added to every band, so that silence has a logarithm.

    Examples
    --------
    A sine of amplitude 2 has the power 2.

    >>> sine = 2 * np.sin(2 * np.pi * 0.25 * np.arange(400))
    >>> np.exp(SpectrumFeatures(3).fit_transform([sine])).round(2)
    array([[0., 0., 2.]])
    """

    def __init__(self, n_bands: int = 16) -> None:
        self.n_bands = n_bands

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        self._channel_names(input_features)
        bands = [f"band {number}" for number in range(1, len(self.edges_))]
        return self._for_each_channel(input_features, bands)

    def _check_settings(self) -> None:
        require_count("n_bands", self.n_bands)

    def _learn(self, recordings: Recordings, y: Any) -> None:
        lines = max(int(np.median(recordings.lengths)) // 2, 1)
        count = min(self.n_bands, lines)
        # One line for each band, and the others shared out geometrically.
        edges = np.arange(count + 1) + np.geomspace(1, lines - count + 1, count + 1) - 1
        self.edges_ = edges / edges[-1] / 2
        self.floors_ = _FLOOR * centres_and_spreads(recordings.values)[1] ** 2

    def _measure(self, recordings: Recordings) -> FloatArray:
        powers = np.empty((len(recordings), recordings.n_channels, len(self.edges_) - 1))
        for rows, batch in recordings.by_length():
            length = batch.shape[-1]
            window = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2
            batch -= batch[..., :1].copy()
            batch -= np.einsum("ijk,k", batch, window / window.sum())[..., None]
            lines = np.fft.rfft(batch * window)
            density = (lines.real**2 + lines.imag**2) * (2 / np.sum(window**2))
            powers[rows] = np.einsum("ijk,lk", density, self._overlaps(length))
        powers += self.floors_[:, None]
        return np.log(powers).reshape(len(powers), powers.shape[1] * powers.shape[2])

    def _overlaps(self, length: int) -> FloatArray:
        """Bands × lines: the width of frequency that each band shares with each spectral line."""
        borders = (np.arange(length // 2 + 2) - 0.5) / length
        return np.diff(np.clip(borders, self.edges_[:-1, None], self.edges_[1:, None]))
