"""The moments of a Dask array's classes, and the few rows that decide how to steady them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.stats.blocks import Blocks, Picked, Piece
from patrec.stats.distinct import Distinct
from patrec.stats.gaussian import Moments, require_room
from patrec.stats.scaling import Scaling
from patrec.stats.steadying import (
    best_setting,
    judged_places,
    most_distinct,
    setting_of_distinct,
)


def steadied_moments(
    blocks: Blocks,
    covariance: str,
    grid: tuple[Sequence[float], Sequence[float]],
    n_jobs: int | None,
) -> tuple[Scaling, Moments, tuple[float, float, FloatArray]]:
    """What `Moments.standardising` and `best_setting` give for these rows, mostly in one pass."""
    count, width, n_classes = len(blocks), blocks.n_features, len(blocks.classes)
    if covariance != "diagonal":
        require_room(1 if covariance == "shared" else n_classes, width)
    is_open = covariance != "diagonal" and max(map(len, grid)) > 1
    most = most_distinct(count, width) * is_open
    statistic = partial(_of_piece, n_classes, covariance, judged_places(count), most)
    raw, judges, are_many, distinct = blocks.total(statistic)
    if (standardised := raw.standardised(0)) is None:
        raise InputError("The values of a feature are too small to square. Use smaller units.")
    scaling, moments = standardised
    if not are_many and len(distinct.rows) <= most:
        X, labels = distinct.rows[:, :-1].copy(), distinct.rows[:, -1].astype(np.intp)
        return scaling, moments, setting_of_distinct(X, labels, scaling, moments, grid, n_jobs)
    X, labels, _ = judges.joined()
    if 0 < (is_single := moments.counts == 1).sum() < count:  # these cannot be left out
        singles = blocks.total(partial(_of_classes, is_single)).joined()[2]
        places = judged_places(count - len(singles))
        places += np.searchsorted(singles - np.arange(len(singles)), places, "right")
        X, labels, _ = blocks.rows_at(places)
    return scaling, moments, best_setting(X, labels, scaling, moments, grid, n_jobs, whole=False)


def _of_piece(
    n_classes: int, covariance: str, places: IntArray, most: int, piece: Piece
) -> tuple[Moments, Picked, bool, Distinct]:
    X, labels, _ = piece
    # Nearly always the first rows show that there are more than `most` different ones.
    first = X[: 2 * most] + 0.0  # + 0 makes −0 a 0
    are_many = not most or len({row.tobytes() for row in first}) > most
    rows = slice(0 if are_many else None)
    distinct = Distinct.of(np.column_stack([X[rows], labels[rows]]), most + 1)
    return Moments.of(X, labels, n_classes, covariance), piece.at(places), are_many, distinct


def _of_classes(is_wanted: IntArray, piece: Piece) -> Picked:
    return piece.picked(np.flatnonzero(is_wanted[piece.y]))
