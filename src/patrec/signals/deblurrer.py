"""Undoing the lag of a slow sensor."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from scipy.fft import dct
from scipy.linalg import solveh_banded

from patrec.arrays import FloatArray
from patrec.signals.base import Preprocessor, for_each_channel
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require

_NOISES = np.append(0, np.geomspace(1e-4, 1e3, 43))  # those that "auto" chooses among
_LONGEST_LAG = 1e5


class Deblurrer(Preprocessor):
    """Restore the input x of a sensor that reads y[t] = a·y[t − 1] + (1 − a)·x[t], a = exp(−1/τ).

    The sensor is taken to be at rest at the first step.

    Parameters
    ----------
    time_constant
        τ in steps: one for all channels, or one for each.
    method
        "inverse" solves the equation exactly, which multiplies white noise by about 1.4·τ.
        "wiener" gives the estimate of least squared error for an input that is a random walk.
    noise
        For "wiener": the standard deviation of the readings' noise over that of the input's change
        in one step; one for all channels, or one for each. More gives a smoother result. "auto"
        takes the most likely value for the training data.

    Attributes
    ----------
    lags_
        a/(1 − a) for each channel: x[t] = y[t] + lag·(y[t] − y[t − 1]).
    noises_
        The `noise` of each channel; 0 for "inverse".

    Examples
    --------
    >>> slow = 1 - np.exp(-np.arange(5) / 20)
    >>> Deblurrer(20, method="inverse").fit_transform([slow])[0].ravel()
    array([0., 1., 1., 1., 1.])
    """

    def __init__(
        self,
        time_constant: float | Sequence[float] = 5,
        *,
        method: Literal["wiener", "inverse"] = "wiener",
        noise: Literal["auto"] | float | Sequence[float] = "auto",
    ) -> None:
        self.time_constant = time_constant
        self.method = method
        self.noise = noise

    def _check_settings(self) -> None:
        require(self.method in ("wiener", "inverse"), 'method must be "wiener" or "inverse".')

    def _learn(self, recordings: Recordings, y: Any) -> None:
        times = for_each_channel("time_constant", self.time_constant, recordings.n_channels)
        require(
            ((times > 0) & (times <= _LONGEST_LAG)).all(),
            f"time_constant must be above 0 and at most {_LONGEST_LAG:,.0f} steps.",
        )
        self.lags_ = np.exp(-1 / times) / -np.expm1(-1 / times)
        if self.method == "inverse":
            self.noises_: FloatArray = np.zeros(len(times))
        elif isinstance(self.noise, str) and self.noise == "auto":
            self.noises_ = self._likeliest_noises(recordings)
        else:
            self.noises_ = for_each_channel("noise", self.noise, len(times))
            require((self.noises_ >= 0).all(), 'noise must be "auto", or at least 0.')

    def _likeliest_noises(self, recordings: Recordings) -> FloatArray:
        """By Whittle's likelihood: cosine amplitudes are independent, with the model's spectrum."""
        squares, logs, count = np.zeros((3, len(_NOISES), recordings.n_channels))
        lags = self.lags_[:, None]
        for _, batch in recordings.by_length():
            batch = np.nan_to_num(batch - batch[..., :1])
            moving = batch.any(axis=-1).sum(axis=0)
            powers = np.sum(dct(batch, norm="ortho")[..., 1:] ** 2, axis=0)
            change = 2 - 2 * np.cos(np.pi * np.arange(1, batch.shape[-1]) / batch.shape[-1])
            walk = 1 / (change * (1 + lags * (1 + lags) * change))
            for place, noise in enumerate(_NOISES):
                squares[place] += np.sum(powers / (walk + noise**2), axis=-1)
                logs[place] += moving * np.log(walk + noise**2).sum(axis=-1)
            count += moving * len(change)
        misfits = count * np.log(np.where(squares, squares, 1)) + logs
        # Where all fit equally, as with two steps, rounding must not decide.
        noises: FloatArray = _NOISES[np.argmax(misfits < misfits.min(axis=0) + 1e-3, axis=0)]
        return noises

    def _apply(self, recordings: Recordings) -> Recordings:
        def restore(batch: FloatArray) -> FloatArray:
            if batch.shape[-1] > 2 and self.noises_.any():
                batch = batch - self._noise_in(batch)
            return batch + self.lags_[:, None] * np.diff(batch, prepend=batch[..., :1])

        return recordings.filtered(restore)

    def _noise_in(self, batch: FloatArray) -> FloatArray:
        """Kᵀ(I + KKᵀ)⁻¹K·y, where K·y is the input's change in each step, times `noises_`.

        It is the Wiener filter for a finite recording, so the ends need no padding.
        """
        lags, inner = self.lags_[:, None], batch.shape[-1] - 2
        taps = self.noises_[:, None] * np.array([lags, -1 - 2 * lags, 1 + lags])
        changes = sum(taps[tap] * batch[..., tap : tap + inner] for tap in range(3))
        bands = np.zeros((3, len(lags), inner))  # the channels are blocks of one banded matrix
        for apart in range(3):
            bands[apart, :, : max(inner - apart, 0)] = np.sum(taps[apart:] * taps[: 3 - apart], 0)
        bands[0] += np.maximum(1, 1e-13 * bands[0])  # or rounding would swallow the identity
        solved = solveh_banded(
            bands.reshape(3, -1), np.reshape(changes, (len(batch), -1)).T, lower=True
        ).T.reshape(len(batch), -1, inner)
        noise = np.zeros_like(batch)
        for tap in range(3):
            noise[..., tap : tap + inner] += taps[tap] * solved
        return noise
