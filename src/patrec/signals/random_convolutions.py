"""Random convolutions: many cheap features for signals of any shape."""

from itertools import combinations
from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.kernels.convolutions import BIASES, FILTERS, TAPS, exceedances
from patrec.signals.base import Extractor
from patrec.signals.levels import centres_and_spreads
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require_count, seed_from

# Every way to give three taps the weight 2 and the other six −1. Each filter sums to zero.
_PATTERNS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)],
    np.float32,
)
_LEAST_BANKS = 32  # so that even a few features cover many dilations and channels
_MOST_MIXED = 9  # channels in one bank
_DEAD_ZONE = 1e-4  # keeps a bias off the value that it was drawn from, where rounding would decide


class RandomConvolutions(Extractor):
    """The share of steps at which each of many dilated filters exceeds a bias.

    This follows the idea of MiniRocket (Dempster, Schmidt and Webb, 2021): filters of nine taps
    that weigh −1 or 2, dilations spread exponentially up to the recordings' length, and biases
    drawn from the filters' own outputs on training data. Here the channels are standardised first,
    and each bank of 32 filters reads one random signed sum of a few of them. Recordings keep their
    own lengths. The features are float32, and suit a linear classifier.

    Parameters
    ----------
    n_features
        How many features come out.
    random_state
        Draws the filters, the channels and the biases.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    means_, scales_
        Of each channel, over all training steps.
    mixtures_
        Banks × channels: the weight of each channel in what a bank reads.
    dilations_, padded_
        For each bank: the steps between its taps, and whether it also counts the steps near the
        ends, where some taps read the training mean.
    weights_, biases_
        Banks × 9 × 32 and banks × 4 × 32.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> waves = [np.sin(np.arange(60 + n) / (2 + n % 2) + n) for n in range(20)]
    >>> model = make_pipeline(RandomConvolutions(1000, random_state=0), RidgeClassifier())
    >>> model.fit(waves[:16], ["fast", "slow"] * 8).predict(waves[16:]).tolist()
    ['fast', 'slow', 'fast', 'slow']
    """

    def __init__(
        self, n_features: int = 10_000, *, random_state: Any = None, n_jobs: int | None = None
    ) -> None:
        self.n_features = n_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        self._channel_names(input_features)
        return np.array([f"convolution {n + 1}" for n in range(self.n_features)], object)

    def _check_settings(self) -> None:
        require_count("n_features", self.n_features)

    def _learn(self, recordings: Recordings, y: Any) -> None:
        random = np.random.default_rng(seed_from(self.random_state))
        banks = max(-(-self.n_features // (BIASES * FILTERS)), _LEAST_BANKS)
        self.means_, self.scales_ = centres_and_spreads(recordings.values)
        self.mixtures_ = _draw_mixtures(banks, recordings.n_channels, random)

        widest = max((np.quantile(recordings.lengths, 0.9) - 1) / (TAPS - 1), 1)
        order = random.permutation(banks)  # the last banks may be cut short
        self.dilations_ = np.geomspace(1, widest, banks).astype(np.int64)[order]
        self.padded_ = order % 2 == 0
        patterns = random.random((banks, len(_PATTERNS))).argsort(axis=1)[:, :FILTERS]
        self.weights_ = np.ascontiguousarray(_PATTERNS[patterns].transpose(0, 2, 1))
        self.biases_ = self._draw_biases(recordings, random)

    def _draw_biases(self, recordings: Recordings, random: np.random.Generator) -> FloatArray:
        """Each filter's outputs at random steps of random recordings: random quantiles of them."""
        banks, draws = len(self.dilations_), BIASES * FILTERS
        rows = random.integers(len(recordings), size=(banks, draws, 1))
        lengths, dilations = recordings.lengths[rows], self.dilations_[:, None, None]
        margins = np.minimum(TAPS // 2 * dilations, lengths // 4) * ~self.padded_[:, None, None]
        steps = random.integers(margins, lengths - margins)
        steps = steps + dilations * (np.arange(TAPS) - TAPS // 2)
        inside = (steps >= 0) & (steps < lengths)
        steps = recordings.starts[rows] + steps * inside

        bank, channel = np.nonzero(self.mixtures_)
        channel = channel[:, None, None]
        readings = recordings.values[steps[bank], channel] - self.means_[channel]
        readings *= self.mixtures_[bank[:, None, None], channel] / self.scales_[channel]
        readings[np.isnan(readings)] = 0
        mixed = inside * np.add.reduceat(readings, np.searchsorted(bank, np.arange(banks)))
        outputs = np.einsum(
            "bqft,btf->bqf", mixed.reshape(banks, BIASES, FILTERS, TAPS), self.weights_
        )
        biases: FloatArray = (outputs + _DEAD_ZONE).astype(np.float32)
        return biases

    def _measure(self, recordings: Recordings) -> FloatArray:
        return exceedances(
            recordings.values,
            recordings.lengths,
            np.array([self.means_, self.scales_]),
            self.mixtures_,
            self.dilations_,
            self.padded_,
            self.weights_,
            self.biases_,
            self.n_features,
            self.n_jobs,
        )


def _draw_mixtures(banks: int, channels: int, random: np.random.Generator) -> FloatArray:
    """Random signs on a few channels for each bank; small sets are the most common."""
    sizes = ((min(channels, _MOST_MIXED) + 1) ** random.random((banks, 1))).astype(np.int64)
    chosen = random.random((banks, channels)).argsort(axis=1) < sizes
    mixtures: FloatArray = chosen * random.choice(np.array([-1, 1], np.float32), chosen.shape)
    return mixtures
