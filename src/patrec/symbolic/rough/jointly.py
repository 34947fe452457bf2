"""Cuts for columns that tell nothing alone, as in exclusive or."""

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.stats.sampling import sample_rows
from patrec.symbolic.rough.attributes import interval_codes
from patrec.symbolic.rough.cuts import entropy_cuts, gaps_between, information

_PARTS = 4
_MOST_LEVELS = 8  # of a partner; later ones are merged
_ROWS_TO_SCREEN = 2000
_MOST_WORK = 2**26  # columns × partners × rows or counts


def joint_cuts(
    codes: list[Array], measured: dict[int, FloatArray], uncut: list[int], labels: IntArray
) -> dict[int, FloatArray]:
    """The cuts that the `uncut` columns earn within the values of their best partner.

    `measured` has the values of the columns that are to be cut. The others count by their `codes`.
    """
    if len(codes) < 2:
        return {}
    coarse = [
        _quarters(measured[place]) if place in measured else column.clip(0, _MOST_LEVELS - 1)
        for place, column in enumerate(codes)
    ]
    rows, n_classes = sample_rows(labels, _ROWS_TO_SCREEN, seed=0), int(labels.max()) + 1
    shape = _MOST_LEVELS, _PARTS + 1, n_classes
    width = int(np.prod(shape))
    reach = int(np.clip(_MOST_WORK // (len(uncut) * max(len(rows), width)), 1, len(codes) - 1))
    cells = (
        np.array([each[rows] for each in coarse], np.int64) * shape[1] * n_classes + labels[rows]
    )
    found = {}
    for place in uncut:
        # In a wide table, the nearest columns are the likeliest partners.
        partners = np.argsort(np.abs(np.arange(len(codes)) - place), kind="stable")[1 : reach + 1]
        keys = cells[partners] + coarse[place][rows] * n_classes + width * np.arange(reach)[:, None]
        counts = np.bincount(keys.ravel(), minlength=reach * width).reshape(reach, *shape)
        gains = information(counts.sum(axis=2)).sum(axis=1) - information(counts).sum(axis=(1, 2))
        chance = counts.any(axis=(2, 3)).sum(axis=1) * (_PARTS - 1) * (n_classes - 1) / 2
        context, known = coarse[partners[(gains - chance).argmax()]], ~np.isnan(measured[place])
        if known.any():
            given = measured[place][known], labels[known], context[known].astype(np.int64)
            if len(cuts := entropy_cuts(*given, toll=np.log(reach))):
                found[place] = cuts
    return found


def _quarters(values: FloatArray) -> Array:
    return interval_codes(values, gaps_between(values[~np.isnan(values)], _PARTS)[0])
