"""Features that have ceased to vary."""

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.recognizer.reference import Reference

_FEWEST_ROWS = 5
_BY_CHANCE = 1e-7


def stuck_features(reference: Reference, X: FloatArray) -> BoolArray:
    """Whether each feature holds one value in all of X, for longer than it could by chance.

    The chance is that of the class in which a value most often repeats from one row to the next.
    Only rows in which most other features changed count, so copies and a slow run prove nothing.
    """
    is_flat = np.asarray(np.fmin.reduce(X) == np.fmax.reduce(X))
    if not is_flat.any() or is_flat.all():
        return np.zeros_like(is_flat)
    changed = np.nan_to_num(X[1:, ~is_flat]) != np.nan_to_num(X[:-1, ~is_flat])
    steps = (~np.isnan(X[1:, is_flat]))[changed.mean(axis=1) > 0.5].sum(axis=0)
    values, chances = np.fmin.reduce(X[:, is_flat]), np.zeros(len(steps))
    for label in np.unique(reference.labels):
        old = reference.X[reference.labels == label][:, is_flat]
        repeats = np.maximum((old[1:] == old[:-1]).sum(axis=0), (old == values).sum(axis=0))
        chances = np.maximum(chances, (repeats + 1) / (len(old) + 1))
    # Coarse readings dwell on some values far longer than on others.
    chances = chances**0.5
    is_flat[is_flat] = (steps + 1 >= _FEWEST_ROWS) & (chances**steps < _BY_CHANCE**0.5)
    return is_flat
