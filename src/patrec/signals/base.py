"""What all transformers of recordings share."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray
from patrec.data.source import counted
from patrec.signals.recordings import Recordings
from patrec.stats.validation import require


class RecordingTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Checks the input, and matches its channels with those of training.

    Attributes
    ----------
    n_features_in_
        The number of channels.
    feature_names_in_
        Their names, if training had any.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        recordings = Recordings.of(X)
        require(len(recordings) > 0, "X holds no recordings to fit on.")
        self._check_settings()
        self._learn(recordings, y)
        self.n_features_in_ = recordings.n_channels
        self.__dict__.pop("feature_names_in_", None)
        if recordings.channels:
            self.feature_names_in_ = np.array(recordings.channels, object)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        recordings = Recordings.of(X)  # once, not in both steps
        return self.fit(recordings, y).transform(recordings)

    def _check_settings(self) -> None:
        """Refuse parameters that make no sense."""

    def _learn(self, recordings: Recordings, y: Any) -> None:
        """Keep what `transform` needs from the training data."""

    def _matched(self, X: Any) -> Recordings:
        check_is_fitted(self, "n_features_in_")
        self._check_settings()
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        recordings = Recordings.of(X, names)
        require(
            recordings.n_channels == self.n_features_in_,
            f"X has {counted(recordings.n_channels, 'channel')}, but {type(self).__name__} was "
            f"fitted on {self.n_features_in_}. Give each recording as steps × channels.",
        )
        if names and not recordings.channels:
            return Recordings(recordings.values, recordings.lengths, names)
        return recordings

    def _channel_names(self, given: Any) -> list[str]:
        check_is_fitted(self, "n_features_in_")
        known = getattr(self, "feature_names_in_", None)
        if given is None:
            given = (
                [f"x{place}" for place in range(self.n_features_in_)] if known is None else known
            )
        require(
            len(given) == self.n_features_in_ and (known is None or list(known) == list(given)),
            "input_features must name the channels that were fitted, in their order.",
        )
        return list(map(str, given))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def are_numbers(given: Any) -> bool:
    """Whether a parameter is a list of finite numbers."""
    is_list = isinstance(given, list | tuple | np.ndarray)
    return is_list and all(isinstance(each, Real) and math.isfinite(each) for each in given)


def for_each_channel(name: str, setting: Any, channels: int) -> FloatArray:
    """A parameter that is one finite number, or one for each channel."""
    given = np.asarray(setting, object)
    require(
        given.shape in ((), (channels,)) and are_numbers(given.ravel()),
        f"{name} must be a number, or one for each of the {counted(channels, 'channel')}.",
    )
    return np.full(channels, given, np.float64)


class Preprocessor(RecordingTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Recordings in, recordings out."""

    def transform(self, X: Any) -> Recordings:
        return self._apply(self._matched(X))

    def _apply(self, recordings: Recordings) -> Recordings:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the channels that come out."""
        return np.array(self._channel_names(input_features), object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Recordings are no table. This lets a pipeline ask its later steps for one."""
        return self


class Extractor(RecordingTransformer):
    """Recordings in, a row of features for each out."""

    def transform(self, X: Any) -> FloatArray:
        return self._measure(self._matched(X))

    def _measure(self, recordings: Recordings) -> FloatArray:
        raise NotImplementedError

    def _for_each_channel(self, input_features: Any, features: Sequence[str]) -> Array:
        channels = self._channel_names(input_features)
        return np.array([f"{name} {feature}" for name in channels for feature in features], object)
