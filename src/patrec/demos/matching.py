"""Correlating banknotes that were not fed in at quite the same place."""

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.classify import TemplateMatcher

_READINGS_PER_SHIFT = 30  # a note may come a thirtieth of its length early or late


def correlations_of(notes: FloatArray, labels: Array, matcher: TemplateMatcher) -> FloatArray:
    """Of each note with the nearest template of its class, at the shift that suits it best."""
    reach = notes.shape[1] // _READINGS_PER_SHIFT
    shifted = (shapes_of(notes, shift) for shift in range(-reach, reach + 1))
    return np.asarray(np.max([matcher.match(each, labels).correlation for each in shifted], axis=0))


def shapes_of(notes: FloatArray, shift: int = 0) -> FloatArray:
    """A row for each note, with each sensor's trace standardised.

    The correlation of two rows is then the mean of the sensors' own. On raw readings it would
    mostly show that some sensors read higher than others, as they do on any sheet of paper.
    The ends, which a shift may lose, are 0 and so add nothing.
    """
    length = notes.shape[1]
    reach = length // _READINGS_PER_SHIFT
    middle = notes[:, reach + shift : length - reach + shift]
    traces = middle - middle[:, :1]  # so that a flat trace is exactly 0
    traces -= traces.mean(axis=1, keepdims=True)
    spreads = traces.std(axis=1, keepdims=True)
    traces /= np.where(spreads > 0, spreads, 1)
    return np.pad(traces, [(0, 0), (reach, reach), (0, 0)]).reshape(len(notes), -1)
