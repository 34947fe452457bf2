"""Random convolutions: many cheap features for signals of any shape."""

from itertools import combinations
from typing import Any, Literal

import numpy as np
from scipy.special import fdtrc

from patrec.arrays import Array, FloatArray, IntArray
from patrec.kernels.convolutions import BIASES, FILTERS, TAPS, dealt, exceedances
from patrec.signals.base import Extractor
from patrec.signals.levels import centres_and_spreads
from patrec.signals.recordings import Recordings
from patrec.stats.validation import encode_groups, require, require_count, seed_from

# Every way to give three taps the weight 2 and the other six −1. Each filter sums to zero.
_PATTERNS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)],
    np.float32,
)
_LEAST_BANKS = (32, 256)  # by the channels, so that even a few features cover them all
_MOST_MIXED = 9  # channels in one bank
# Past its ends a recording reads this many standard deviations below the mean. So clear an edge
# lets filters tell where in the recording they are.
_DROP = 2.0
_DEAD_ZONE = 1e-4  # keeps a bias off the value that it was drawn from, where rounding would decide


class RandomConvolutions(Extractor):
    """The share of steps at which each of many dilated filters exceeds a bias.

    This follows the idea of MiniRocket (Dempster, Schmidt and Webb, 2021): filters of nine taps
    that weigh −1 or 2, dilations spread exponentially up to the recordings' length, and biases
    drawn from the filters' own outputs on training data. Here the channels are standardised first,
    and each bank of 32 filters reads one random signed sum of a few of them. Half the banks average
    the steps between their taps, which finds slow shapes in noise. Recordings keep their own
    lengths. The features are float32, and suit a linear classifier.

    Parameters
    ----------
    n_features
        How many features come out.
    durations
        Whether a recording's length shows in its features. If so, it counts as if silence followed
        it up to the longest training length; one shorter than any in training counts as the
        shortest. "auto" does so if the lengths differ between the classes in `y`.
    random_state
        Draws the filters, the channels and the biases.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    origins_, scales_
        Each channel is read as (x − origin)/scale, and as 0 past a recording's ends.
    mixtures_
        Banks × channels: the weight of each channel in what a bank reads.
    dilations_, padded_
        For each bank: the steps between its taps, and whether it also counts the steps near the
        ends, where some taps reach past them.
    radii_
        For each bank: it reads the mean of the steps within this distance of each tap.
    weights_, biases_
        Banks × 9 × 32 and banks × 4 × 32.
    shortest_, longest_
        The range of lengths that shows in the features; both are 1 if none does.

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
        self,
        n_features: int = 10_000,
        *,
        durations: bool | Literal["auto"] = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_features = n_features
        self.durations = durations
        self.random_state = random_state
        self.n_jobs = n_jobs

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        self._channel_names(input_features)
        return np.array([f"convolution {n + 1}" for n in range(self.n_features)], object)

    def _check_settings(self) -> None:
        require_count("n_features", self.n_features)
        require(self.durations in ("auto", True, False), 'durations must be "auto", True or False.')

    def _learn(self, recordings: Recordings, y: Any) -> None:
        random = np.random.default_rng(seed_from(self.random_state))
        least = int(np.clip(4 * recordings.n_channels, *_LEAST_BANKS))
        banks = max(-(-self.n_features // (BIASES * FILTERS)), least)
        means, self.scales_ = centres_and_spreads(recordings.values)
        self.origins_ = means - _DROP * self.scales_
        self.mixtures_ = _draw_mixtures(banks, recordings.n_channels, random)

        widest = max((np.quantile(recordings.lengths, 0.9) - 1) / (TAPS - 1), 1)
        order = random.permutation(banks)  # the last banks may be cut short
        self.dilations_ = np.geomspace(1, widest + 1, banks, endpoint=False).astype(np.int64)[order]
        self.padded_ = order % 2 == 0
        self.radii_ = self.dilations_ // 2 * (order % 4 >= 2)
        patterns = random.random((banks, len(_PATTERNS))).argsort(axis=1)[:, :FILTERS]
        self.weights_ = np.ascontiguousarray(_PATTERNS[patterns].transpose(0, 2, 1))
        self.biases_ = self._draw_biases(recordings, random)

        lengths = recordings.lengths
        shown = _tell_the_class(lengths, y) if self.durations == "auto" else self.durations
        self.shortest_, self.longest_ = (
            (int(lengths.min()), int(lengths.max())) if shown else (1, 1)
        )

    def _draw_biases(self, recordings: Recordings, random: np.random.Generator) -> FloatArray:
        """Each filter's outputs at random steps of random recordings: random quantiles of them."""
        banks, draws = len(self.dilations_), BIASES * FILTERS
        rows = random.integers(len(recordings), size=(banks, draws, 1))
        lengths, dilations = recordings.lengths[rows], self.dilations_[:, None, None]
        margins = np.minimum(TAPS // 2 * dilations, lengths // 4) * ~self.padded_[:, None, None]
        steps = random.integers(margins, lengths - margins)
        steps = steps + dilations * (np.arange(TAPS) - TAPS // 2)
        inside = (steps >= 0) & (steps < lengths)
        steps, radii = steps * inside, self.radii_[:, None, None]
        firsts = recordings.starts[rows] + np.maximum(steps - radii, 0)
        ends = recordings.starts[rows] + np.minimum(steps + radii + 1, lengths)

        sums = np.zeros((len(recordings.values) + 1, recordings.n_channels))
        np.subtract(recordings.values, self.origins_, out=sums[1:])
        sums[np.isnan(sums)] = 0
        np.cumsum(sums, axis=0, out=sums)
        bank, channel = np.nonzero(self.mixtures_)
        signs = self.mixtures_[bank, channel] / self.scales_[channel]
        totals = (
            sums[ends[bank], channel[:, None, None]] - sums[firsts[bank], channel[:, None, None]]
        )
        mixed = np.add.reduceat(
            totals * signs[:, None, None], np.searchsorted(bank, np.arange(banks))
        )
        mixed *= inside / (ends - firsts)
        outputs = np.einsum(
            "bqft,btf->bqf", mixed.reshape(banks, BIASES, FILTERS, TAPS), self.weights_
        )
        biases: FloatArray = (outputs + _DEAD_ZONE).astype(np.float32)
        return biases

    def _measure(self, recordings: Recordings) -> FloatArray:
        shares = exceedances(
            recordings.values,
            recordings.lengths,
            np.array([self.origins_, self.scales_]),
            self.mixtures_,
            self.dilations_,
            self.radii_,
            self.padded_,
            self.weights_,
            self.biases_,
            self.n_features,
            self.n_jobs,
        )
        if self.shortest_ < self.longest_:
            in_silence = dealt(self.biases_[None] < 0, self.n_features)
            filled = recordings.lengths.clip(self.shortest_, self.longest_) / self.longest_
            shares -= in_silence
            shares *= filled[:, None].astype(np.float32)
            shares += in_silence
        return shares


def _tell_the_class(lengths: IntArray, y: Any) -> bool:
    """Whether classes explain a tenth of the variance in log length, and more than chance would."""
    if y is None or np.ndim(y) != 1 or lengths.min() == lengths.max():
        return False
    classes, logs = encode_groups(y, len(lengths)), np.log(lengths)
    means = np.bincount(classes, logs) / np.bincount(classes)
    explained = min(means[classes].var() / logs.var(), 1 - 1e-9)
    between, within = len(means) - 1, len(logs) - len(means)
    if not between or not within:
        return False
    ratio = explained / between / ((1 - explained) / within)
    return bool(explained > 0.1 and fdtrc(between, within, ratio) < 0.01)


def _draw_mixtures(banks: int, channels: int, random: np.random.Generator) -> FloatArray:
    """Random signs on a few channels for each bank; small sets are the most common."""
    sizes = ((min(channels, _MOST_MIXED) + 1) ** random.random((banks, 1))).astype(np.int64)
    chosen = random.random((banks, channels)).argsort(axis=1) < sizes
    mixtures: FloatArray = chosen * random.choice(np.array([-1, 1], np.float32), chosen.shape)
    return mixtures
