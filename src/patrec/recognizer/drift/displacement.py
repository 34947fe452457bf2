"""How far new rows lie from their nearest reference rows, feature by feature."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.evaluate.splits import stratified_folds
from patrec.kernels.neighbours import NeighbourIndex
from patrec.limits import FAR
from patrec.recognizer.drift.batch import Batch
from patrec.recognizer.reference import Reference
from patrec.stats.gaps import GapFilling
from patrec.stats.magnitudes import Magnitudes, is_graded
from patrec.stats.scaling import GuardedScaling

_FOLDS = 5
_NEIGHBOURS = 3
_MATCHINGS = 4
_MOST_ROWS = 300
_LEAST_SIZE = 0.25  # of the mean size, for a class to count as present
_APART = 0.4  # of the distance at which classes used to lie


@dataclass(frozen=True)
class Displacement:
    """Shifts are in units of the usual difference between a row and its neighbours."""

    alike: FloatArray  # the shift that most classes share; 0 where they disagree
    overall: FloatArray  # that of the median row
    chance: FloatArray  # the largest shift that need not be drift
    readings: FloatArray  # of the median row's own, and of what it would have read before: 2 rows
    is_magnitude: BoolArray
    is_spread: bool  # over several classes, rather than one cluster


@dataclass(frozen=True)
class _Space:
    """Standardised logarithms, in which a change of gain moves all rows alike."""

    magnitudes: Magnitudes
    scaling: GuardedScaling
    filling: GapFilling

    def place(self, X: FloatArray) -> FloatArray:
        return self.filling.transform(self.scaling.transform(self.magnitudes.logarithms(X)))


@dataclass(frozen=True)
class _Survey:
    space: _Space
    points: FloatArray
    index: NeighbourIndex
    noise: FloatArray  # infinite for a feature that is not graded
    wander: FloatArray  # of whole groups or periods, in units of the noise


def displacement(reference: Reference, X: FloatArray, stuck: BoolArray) -> Displacement:
    """Rows are matched to the reference, moved back by their common shift, and matched again."""
    survey = _survey(reference)
    X = np.where(stuck, np.nan, X[:: 1 + len(X) // _MOST_ROWS])
    points, shift = survey.space.place(X), np.zeros(X.shape[1])
    for _ in range(_MATCHINGS):
        nearest = survey.index.search(points - shift, min(_NEIGHBOURS, len(survey.points)))[1]
        matches = survey.points[nearest].mean(axis=1)
        shift = np.median(points - matches, axis=0)
    labels, offsets = reference.labels[nearest[:, 0]], (points - matches) / survey.noise
    offsets[np.isnan(X)] = 0
    classes = _by_class(labels)
    classes = [rows for rows in classes if len(rows) >= max(2, _LEAST_SIZE * len(X) / len(classes))]
    now, before = ([each[rows].mean(axis=0) for rows in classes] for each in (points, matches))
    is_spread = len(classes) > 1 and np.var(now, 0).sum() > _APART**2 * np.var(before, 0).sum()
    is_spread = is_spread and _differ_in_kind(Batch.of(reference, X, 0), classes)
    # Rows of a run, or of a day, say little more than one of them does.
    count = len(X) if are_independent(reference) else min(len(X), 3 * max(1, len(classes)))
    both = np.array([X, reference.X[nearest[:, 0]]]).clip(-FAR, FAR)
    return Displacement(
        _alike(offsets, classes),
        np.median(offsets, axis=0),
        np.maximum(1, np.sqrt(30 * survey.wander**2 + 16 / count)),
        np.where(np.isnan(both).any(axis=0), 0, both).mean(axis=1),
        survey.space.magnitudes.columns,
        bool(is_spread),
    )


def are_independent(reference: Reference) -> bool:
    """Unlike rows that came in groups, blocks or stretches of time."""
    return len(np.unique(reference.units)) > len(reference.units) / 2


def _differ_in_kind(batch: Batch, classes: list[IntArray]) -> bool:
    """One gas at many concentrations is spread out too, but along a line and without breaks."""
    points = batch.pattern.new
    within = np.mean([points[rows].var(axis=0).sum() for rows in classes])
    between = np.var([points[rows].mean(axis=0) for rows in classes], axis=0).sum()
    if between > 8 * within:
        return True
    directions = batch.spreads.clip(0, 1).sum()
    is_broad = between > 2.5 * within or directions > min(1.3, 0.55 * len(batch.spreads))
    # Any spread looks small from far away.
    return bool(is_broad and points.var(axis=0).sum() > 0.35 * np.sum(points.mean(axis=0) ** 2))


def _by_class(labels: IntArray) -> list[IntArray]:
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _alike(offsets: FloatArray, classes: list[IntArray]) -> FloatArray:
    """The shift that three classes in four reach, all to the same side."""
    if len(classes) < 2:
        return np.zeros(offsets.shape[1])
    shifts = np.sort([np.median(offsets[rows], axis=0) for rows in classes], axis=0)
    excused = len(classes) // 4
    return np.asarray(shifts[excused].clip(0) + shifts[-1 - excused].clip(None, 0))


@lru_cache(maxsize=4)
def _survey(reference: Reference) -> _Survey:
    """What is usual: each fold of the reference is set against the others, as new rows will be."""
    magnitudes = Magnitudes.fit(np.where(np.isnan(reference.X), _usual(reference.X), reference.X))
    logarithms = magnitudes.logarithms(reference.X)
    scaling = GuardedScaling.fit(logarithms)
    space = _Space(magnitudes, scaling, GapFilling(scaling.transform(logarithms[::3])))
    points = space.place(reference.X)
    folds = stratified_folds(reference.labels, _FOLDS, 0, reference.units)
    offsets = [np.zeros_like(points[:1])]
    if folds.max():
        offsets = [_offsets(points, folds == fold) for fold in range(folds.max() + 1)]
    spread = np.sqrt(np.mean(np.vstack(offsets) ** 2, axis=0)).clip(0.01)
    noise = np.where(is_graded(np.nan_to_num(reference.X)), spread, np.inf)
    wander = np.sqrt(np.mean([np.median(each, axis=0) ** 2 for each in offsets], axis=0)) / noise
    return _Survey(space, points, NeighbourIndex(points), noise, wander)


def _usual(X: FloatArray) -> FloatArray:
    return np.asarray(np.nan_to_num(np.fmax.reduce(X) / 2 + np.fmin.reduce(X) / 2))


def _offsets(points: FloatArray, held: BoolArray) -> FloatArray:
    others, rows = points[~held], points[held][:: 1 + held.sum() // 100]
    nearest = NeighbourIndex(others).search(rows, min(_NEIGHBOURS, len(others)))[1]
    return np.asarray(rows - others[nearest].mean(axis=1))
