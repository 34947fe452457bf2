"""Guessing a batch's classes with linear discriminants that learn from their own surest guesses."""

import numpy as np
from scipy.special import softmax

from patrec.arrays import FloatArray, IntArray
from patrec.recognizer.drift.batch import Batch, Sides
from patrec.recognizer.drift.picking import directions
from patrec.stats.alignment import BatchAlignment

_ROUNDS = 6
_LABELS_WEIGHT = 10.0  # of a class's labelled rows, against its old rows or its guessed ones
_EVEN_SHARE = 0.1  # of the estimated class mix, so that a class can come back


def self_trained(
    batch: Batch, given: IntArray, n_classes: int, start: FloatArray, trusted: bool
) -> tuple[FloatArray, FloatArray]:
    """Rows × classes: the discriminants' mean posteriors in the last round, and in the first.

    `given` is -1 where a row has no label. `start` holds rough posteriors, which give the class mix
    and, if `trusted`, the first guesses too. Each discriminant sees the rows in another way, so
    that one corrects another's mistakes. Old rows are weighted to the new class mix before the two
    sides are aligned.
    """
    labelled, known = given >= 0, np.arange(n_classes) < batch.n_classes
    old = _balanced(batch.labels, n_classes)
    taught = _LABELS_WEIGHT * _balanced(given, n_classes)
    guessed = _balanced(start.argmax(axis=1), n_classes) * trusted
    ways = [(batch.logarithms, "coral"), (batch.roots, "standard")] * batch.is_wide
    shrinkages, guess_weight = [0.1], 1.0
    if not trusted:  # more opinions, and less faith in the guesses
        ways += [(batch.pattern, "coral"), (batch.pattern, "centre")] * batch.is_wide
        shrinkages, guess_weight = [0.03, 0.3], 0.3
    aligned = [_aligned(sides.new, method) for sides, method in ways]
    posteriors, rounds = start, []
    for turn in range(1, _ROUNDS + 2):
        mix = (1 - _EVEN_SHARE) * posteriors.mean(axis=0) + _EVEN_SHARE / known.sum()
        views = [batch.pattern] + [
            Sides(_aligned(sides.old, method, old @ mix), new)
            for (sides, method), new in zip(ways, aligned, strict=True)
        ]
        memberships = np.vstack([old, taught + guess_weight * guessed])
        opinions = [
            _discriminated(view, memberships, each) for view in views for each in shrinkages
        ]
        rounds.append(np.mean(opinions, axis=0))
        posteriors = rounds[-1].copy()
        posteriors[labelled] = np.eye(n_classes)[given[labelled]]
        surest = _surest(posteriors, min(1, 0.1 + turn / _ROUNDS))
        if not batch.is_wide:  # other classes are more likely missing than merely unlabelled
            surest[~np.isin(surest, given[labelled])] = -1
        guessed = _balanced(surest, n_classes) * np.mean(surest >= 0)
    return posteriors, rounds[0]


def _aligned(X: FloatArray, method: str, weights: FloatArray | None = None) -> FloatArray:
    if method == "centre":
        return np.asarray(X - np.average(X, axis=0, weights=weights))
    alignment = BatchAlignment(shrinkage=0.5).set_params(method=method)
    X = np.asarray(alignment.fit(X, sample_weight=weights).transform(X))
    return directions(X) if method == "coral" else X


def _balanced(labels: IntArray, n_classes: int) -> FloatArray:
    """Rows × classes, summing to 1 in each class that occurs. A label of -1 counts for nothing."""
    marks = labels[:, None] == np.arange(n_classes)
    return np.asarray(marks / marks.sum(axis=0).clip(1))


def _surest(posteriors: FloatArray, share: float) -> IntArray:
    """The best class of the surest `share` of each class's rows, and -1 for the others."""
    best, confidences = posteriors.argmax(axis=1), posteriors.max(axis=1)
    least = np.zeros(posteriors.shape[1])
    for label in np.unique(best):
        least[label] = np.quantile(confidences[best == label], 1 - share)
    return np.where(confidences >= least[best], best, -1)


def _discriminated(sides: Sides, memberships: FloatArray, shrinkage: float) -> FloatArray:
    """The new rows' posteriors under Gaussians of one covariance, fitted to weighted rows."""
    X, sizes = np.vstack([sides.old, sides.new]), memberships.sum(axis=0)
    means = memberships.T @ X / sizes.clip(1e-12)[:, None]
    scatter = (X.T * memberships.sum(axis=1)) @ X - (means.T * sizes) @ means
    level = max(np.trace(scatter) / len(scatter), 1e-6)
    covariance = (1 - shrinkage) * scatter + shrinkage * level * np.eye(len(scatter))
    slopes = np.linalg.solve(covariance / sizes.sum(), means.T)
    scores = sides.new @ slopes - (means * slopes.T).sum(axis=1) / 2
    scores[:, sizes == 0] = -np.inf
    if np.count_nonzero(sizes) > 1:
        # Under drift the Gaussians are far too sure. The usual row gets odds of e³ at most.
        margins = np.diff(np.sort(scores, axis=1)[:, -2:])
        scores /= max(1, float(np.median(margins)) / 3)
    return np.asarray(softmax(scores, axis=1))
