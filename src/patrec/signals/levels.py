"""Levels of packed recordings: baselines, and each channel's mean and spread."""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.exposure import find_exposures
from patrec.signals.recordings import Recordings, step_numbers

_QUIET_SHARE = 0.9  # of the steps before the onset: a response may set off gently


def quiet_steps(recordings: Recordings, onsets: FloatArray) -> FloatArray:
    """Each baseline's length: nearly up to the onset that was found, or the first few steps."""
    steps: FloatArray = np.maximum(_QUIET_SHARE * onsets, np.clip(recordings.lengths / 20, 1, 3))
    return steps


def quiet_stretches(recordings: Recordings, n_jobs: int | None) -> tuple[FloatArray, FloatArray]:
    """Where each baseline starts and ends, found from the signal."""
    onsets = find_exposures(recordings.values, recordings.lengths, n_jobs)[:, 0]
    return np.zeros(len(onsets)), quiet_steps(recordings, onsets)


def means_between(recordings: Recordings, starts: FloatArray, ends: FloatArray) -> FloatArray:
    """Recordings × channels: the mean from each start to each end, which may be fractional."""
    counts = np.ceil(ends - starts).astype(np.int64)
    part = recordings.stretches(recordings.starts + starts.astype(np.int64), counts)
    first = part.values[part.starts]
    weights = np.minimum(part.per_step(ends - starts) - step_numbers(counts), 1)
    sums = np.add.reduceat((part.values - part.per_step(first)) * weights[:, None], part.starts)
    means: FloatArray = first + sums / (ends - starts)[:, None]
    return means


def centres_and_spreads(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each column's mean and standard deviation without its NaN. A constant's spread is 1."""
    known = ~np.isnan(values)
    counts = known.sum(axis=0).clip(1)
    first = np.nan_to_num(values[known.argmax(axis=0), np.arange(values.shape[1])])
    moved = np.where(known, values - first, 0)
    means = moved.sum(axis=0) / counts
    moved -= means
    moved *= known
    spreads = np.sqrt(np.einsum("ij,ij->j", moved, moved) / counts)
    return first + means, np.where(spreads > 0, spreads, 1.0)
