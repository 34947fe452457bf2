"""Ways to make a row of features from a recording: a baseline, a normalisation, and a kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.signals import (
    ArrayNormaliser,
    RandomConvolutions,
    Recordings,
    ResponseFeatures,
    SensorResponse,
    SpectrumFeatures,
)

BASELINES = {
    "none": "the readings",
    "logarithm": "the readings' logarithms",
    "standard": "each recording standardised",
    "change": "the changes from step to step",
    "difference": "R − R0",
    "fractional": "(R − R0)/R0",
    "log": "ln(R/R0)",
}
KINDS = ("levels", "waveform", "response shape", "spectrum", "random convolutions")
LEVELS, WAVEFORM, RESPONSE, SPECTRUM, CONVOLUTIONS = KINDS
_LEVELS = ("mean", "low", "high", "start", "end")
_MOST_POINTS = 150  # of all channels' waveforms together
_LARGEST = 1e30


@dataclass(frozen=True)
class Description:
    """What was learned for it is in the last four fields, where it needs them."""

    kind: str
    baseline: str = "none"
    normalised: bool = False
    floors: FloatArray | None = None  # added before the logarithm; NaN for a signed channel
    points: int = 0
    extractor: ResponseFeatures | SpectrumFeatures | RandomConvolutions | None = None
    # Once R0 is subtracted the baseline feature is rounding noise, which scaling would blow up.
    zeroes_baseline: bool = False

    def __str__(self) -> str:
        return f"{self.kind} of {BASELINES[self.baseline]}{', normalised' * self.normalised}"

    def fit(
        self, recordings: Recordings, seed: int, n_jobs: int | None, labels: IntArray | None = None
    ) -> "Description":
        """Only convolutions take labels, to learn whether the classes differ in length."""
        most = max(4, _MOST_POINTS // recordings.n_channels)
        fitted = replace(
            self,
            floors=_floors(recordings.values) if self.baseline == "logarithm" else None,
            points=int(min(most, np.median(recordings.lengths))) * (self.kind == WAVEFORM),
            zeroes_baseline=self.kind == RESPONSE and self.baseline in ("difference", "fractional"),
        )
        extractor = {
            RESPONSE: ResponseFeatures(n_jobs=n_jobs),
            SPECTRUM: SpectrumFeatures(),
            CONVOLUTIONS: RandomConvolutions(random_state=seed, n_jobs=n_jobs),
        }.get(self.kind)
        if extractor is None:
            return fitted
        basis = recordings[:1] if self.kind == RESPONSE else recordings  # it learns nothing
        return replace(fitted, extractor=extractor.fit(fitted._prepared(basis, n_jobs), labels))

    def features(self, recordings: Recordings, n_jobs: int | None) -> FloatArray:
        """NaN for a channel of gaps. Except for convolutions, they come channel by channel."""
        recordings = self._prepared(recordings, n_jobs)
        if self.extractor is not None:
            measured = self.extractor.transform(recordings)
            if self.zeroes_baseline:  # NaN stays
                measured[:, :: measured.shape[1] // recordings.n_channels] *= 0
            return measured
        width = self.points or len(_LEVELS)
        features = np.empty((len(recordings), recordings.n_channels, width))
        for rows, batch in recordings.by_length():
            features[rows] = _segment_means(batch, self.points) if self.points else _levels(batch)
        return features.reshape(len(features), recordings.n_channels * width)

    def names(self, channels: Sequence[str]) -> list[str]:
        if self.extractor is not None:
            return list(self.extractor.get_feature_names_out(channels))
        parts = [f"point {number + 1}" for number in range(self.points)] or _LEVELS
        return [f"{channel} {part}" for channel in channels for part in parts]

    def _prepared(self, recordings: Recordings, n_jobs: int | None) -> Recordings:
        values = recordings.values.clip(-_LARGEST, _LARGEST)  # so that squares do not overflow
        if self.floors is not None:
            logarithms = np.log(values.clip(0) + self.floors)
            values = np.where(np.isnan(self.floors), values, logarithms)
        elif self.baseline == "standard":
            lengths = recordings.lengths[:, None]
            values -= recordings.per_step(np.add.reduceat(values, recordings.starts) / lengths)
            spreads = np.sqrt(np.add.reduceat(values**2, recordings.starts) / lengths)
            values /= recordings.per_step(np.where(spreads > 0, spreads, 1))
        elif self.baseline == "change":
            values = np.diff(values, axis=0, prepend=values[:1])
            values[recordings.starts] = 0 * recordings.values[recordings.starts]  # gaps stay
        recordings = Recordings(values, recordings.lengths)
        if self.baseline in ("difference", "fractional", "log"):
            response = SensorResponse(self.baseline, n_jobs=n_jobs)  # type: ignore[arg-type]
            recordings = response.fit_transform(recordings)
        return ArrayNormaliser().fit_transform(recordings) if self.normalised else recordings


def candidates(recordings: Recordings) -> tuple[list[Description], list[Description]]:
    """Those for the methods, and those for convolutions. Of equally good ones, the first wins.

    Ratios and logarithms are tried only where readings are positive, as resistances are. Where
    recordings start quietly, responses to the baseline come first, since they outlast drift.
    """
    is_positive = _are_positive(recordings)
    scales = ["logarithm", "none"] if is_positive else ["none"]
    plain = [Description(kind, scale) for scale in scales for kind in (RESPONSE, LEVELS, WAVEFORM)]
    plain += [Description(SPECTRUM), Description(WAVEFORM, "standard")]
    plain += [Description(kind, normalised=True) for kind in (LEVELS, WAVEFORM)]
    baselines = ["log", "fractional", "difference"] if is_positive else ["difference"]
    responses = [
        Description(kind, baseline, normalised)
        for baseline in baselines
        for normalised in (False, True)
        for kind in (RESPONSE, LEVELS)
    ]
    convolved = [Description(CONVOLUTIONS, each) for each in ("none", "standard", "change")]
    if is_positive and _start_quietly(recordings):
        return responses + plain, [*convolved, Description(CONVOLUTIONS, "log", normalised=True)]
    return plain + responses, convolved


def for_amounts(recordings: Recordings) -> list[Description]:
    """Never normalised, which would take the amount out."""
    if _start_quietly(recordings):
        return [Description(RESPONSE, "fractional" if _are_positive(recordings) else "difference")]
    return [Description(LEVELS), Description(WAVEFORM)]


def _are_positive(recordings: Recordings) -> bool:
    return bool(np.mean(np.fmin.reduce(recordings.values) >= 0) > 0.5)


def _start_quietly(recordings: Recordings) -> bool:
    some = recordings[:: 1 + len(recordings) // 200]
    onsets = ResponseFeatures().fit(some).exposures(some)[:, 0]
    return bool(np.mean(onsets >= np.maximum(3, 0.03 * some.lengths)) > 0.8)


def _floors(values: FloatArray) -> FloatArray:
    """Each channel's least positive reading if it also reads 0, and else far less than that."""
    lowest = np.fmin.reduce(values)
    least = np.min(values, axis=0, where=values > 0, initial=_LARGEST)
    return np.where(lowest >= 0, np.where(lowest > 0, least / 1000, least), np.nan)


def _levels(batch: FloatArray) -> FloatArray:
    ordered, last = np.sort(batch, axis=-1), batch.shape[-1] - 1
    extremes = ordered[..., [last // 20, last - last // 20]]
    ends = _segment_means(batch, 8)[..., [0, -1]]
    return np.concatenate([batch.mean(axis=-1, keepdims=True), extremes, ends], axis=-1)


def _segment_means(batch: FloatArray, count: int) -> FloatArray:
    """The means of `count` equal stretches of the last axis, which may end within a step."""
    length, first = batch.shape[-1], batch[..., :1]
    edges = np.linspace(0, length, count + 1)
    steps = np.minimum(edges.astype(np.int64), length - 1)
    moved = batch - first
    sums = np.cumsum(moved, axis=-1)[..., steps] - (steps + 1 - edges) * moved[..., steps]
    return np.asarray(first + np.diff(sums) * (count / length))
