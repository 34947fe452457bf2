"""Taking the weather out of the sensors."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.errors import DataNote
from patrec.signals.base import Preprocessor
from patrec.signals.levels import centres_and_spreads, means_between, quiet_stretches
from patrec.signals.packing import places_of
from patrec.signals.recordings import Recordings
from patrec.signals.slopes import LEAST_SPARE_ROWS, shrunk_slopes
from patrec.stats.validation import encode_groups, require

FARTHEST = 5.0  # standard deviations of the training weather, past which nothing is extrapolated


class AmbientCompensator(Preprocessor):
    """Give what the sensors would have read in the mean training weather, and drop the weather.

    With z the standardised ambient channels, a sensor is taken to read

        baseline + levels·z + exp(gains·z) · response.

    The slopes come from comparing the baselines and the sizes of the responses of the training
    recordings. With `y`, only recordings of one class are compared, so a class that was recorded on
    a humid day is not taken for humidity. Slopes with little evidence shrink to zero. An ambient
    channel that holds only gaps counts as the mean weather.

    Parameters
    ----------
    channels
        The names or positions of the ambient channels, such as temperature and humidity.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    ambient_
        The positions of the ambient channels.
    means_, scales_
        Of each ambient channel, over all training steps.
    levels_, gains_
        Ambient channels × sensors: the slopes for one standard deviation.

    Examples
    --------
    A sensor reads 2 more for each degree.

    >>> X = [np.full((3, 2), [100 + 2 * degrees, degrees]) for degrees in range(10, 31)]
    >>> AmbientCompensator([1]).fit(X).transform([[[150, 25], [161, 30]]])[0].round(6)
    array([[140.],
           [141.]])
    """

    def __init__(self, channels: Sequence[str | int] = (), *, n_jobs: int | None = None) -> None:
        self.channels = channels
        self.n_jobs = n_jobs

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.delete(super().get_feature_names_out(input_features), self.ambient_)

    def _learn(self, recordings: Recordings, y: Any) -> None:
        self.ambient_ = self._places(recordings)
        self.means_, self.scales_ = centres_and_spreads(recordings.values[:, self.ambient_])
        classes = encode_groups(np.zeros(len(recordings)) if y is None else y, len(recordings))
        needed = classes.max() + 1 + len(self.ambient_) + LEAST_SPARE_ROWS
        if len(self.ambient_) and len(recordings) < needed:
            warnings.warn(
                f"Learning the effect of the ambient channels takes {needed} recordings, and there "
                f"are {len(recordings)}. Record each class several times, in different weather.",
                DataNote,
                stacklevel=3,
            )

        def slopes(causes: FloatArray, targets: FloatArray) -> FloatArray:
            causes = np.where(np.isnan(causes).all(axis=0), 0, causes)
            return np.column_stack([shrunk_slopes(causes, each, classes) for each in targets.T])

        def means(values: FloatArray) -> FloatArray:
            return np.asarray(np.add.reduceat(values, sensors.starts) / sensors.lengths[:, None])

        sensors, weather = self._parted(recordings)
        quiet = quiet_stretches(sensors, self.n_jobs)
        before = means_between(Recordings(weather, sensors.lengths), *quiet)
        self.levels_ = slopes(before, means_between(sensors, *quiet))
        squares = means(self._levelled(sensors, np.nan_to_num(weather))[1] ** 2)
        # What rounding leaves of a constant channel is no response.
        moving = squares > (1e-12 * sensors.values[sensors.starts]) ** 2
        self.gains_ = slopes(means(weather), np.log(np.where(moving, squares, np.nan)) / 2)

    def _apply(self, recordings: Recordings) -> Recordings:
        sensors, weather = self._parted(recordings)
        weather = np.nan_to_num(weather)
        baselines, responses = self._levelled(sensors, weather)
        responses *= np.exp(-_effect(weather, self.gains_).clip(-20, 20))
        return sensors.with_values(baselines + responses)

    def _places(self, recordings: Recordings) -> IntArray:
        given = np.atleast_1d(np.array(self.channels, object))
        places = [
            places_of([each], recordings.channels, "X")[0]
            if isinstance(each, str) and recordings.channels
            else each
            for each in given
        ]
        count = recordings.n_channels
        require(
            all(isinstance(each, int | np.integer) and -count <= each < count for each in places),
            f"channels must be positions from 0 to {count - 1}, or names if X holds DataFrames.",
        )
        ambient = np.unique(np.array(places, np.int64) % count)
        require(len(ambient) < count, "channels names every channel. Leave out the sensors.")
        return ambient

    def _parted(self, recordings: Recordings) -> tuple[Recordings, FloatArray]:
        """The sensors, and the standardised weather at each step."""
        names = recordings.channels and tuple(
            np.delete(recordings.channels, self.ambient_).tolist()
        )
        sensors = np.delete(recordings.values, self.ambient_, axis=1)
        weather = (recordings.values[:, self.ambient_] - self.means_) / self.scales_
        return Recordings(sensors, recordings.lengths, names), weather.clip(-FARTHEST, FARTHEST)

    def _levelled(self, sensors: Recordings, weather: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The baseline and the response at each step, once the weather is out of the level."""
        level = sensors.with_values(sensors.values - _effect(weather, self.levels_))
        baselines = level.per_step(means_between(level, *quiet_stretches(level, self.n_jobs)))
        return baselines, level.values - baselines


def _effect(weather: FloatArray, slopes: FloatArray) -> FloatArray:
    """Not through BLAS, whose rounding of a row depends on the rows beside it."""
    return np.asarray(np.einsum("ij,jk->ik", weather, slopes))
