"""Pairs and triples of features that tell the class together, though not one by one.

A search that adds one feature at a time cannot see them, and a classifier is too slow to try all.
Counting the classes in the cells of binned features is quick enough.
"""

from itertools import chain, combinations
from math import comb

import numpy as np
from scipy.stats import chi2

from patrec.arrays import Array, FloatArray, IntArray
from patrec.features.selection.judge import Groups, Subset
from patrec.kernels.contingency import excess_chi_squares
from patrec.stats.sampling import sample_rows

MOST_FOR_PAIRS, MOST_FOR_TRIPLES = 1000, 100  # columns; of more, those best by themselves
_MOST_ROWS, _FEWEST_ROWS, _MOST_COUNTS = 4000, 400, 10**8
_LEADS = 4  # of each kind
_ROWS_FOR_FINE_BINS = 150


def joint_leads(
    X: FloatArray, labels: IntArray, groups: Groups, n_jobs: int | None
) -> list[Subset]:
    """The groups of the columns whose joint χ² most exceeds what their parts explain."""
    rows = sample_rows(labels, _MOST_ROWS, seed=0)
    X, labels = X[rows], labels[rows]
    order = np.argsort(-single_evidence(X, labels), kind="stable")[:MOST_FOR_PAIRS]
    found = _synergies(X[:, order], labels, 2, 2, n_jobs)
    found += _synergies(X[:, order[:MOST_FOR_TRIPLES]], labels, 2, 3, n_jobs)
    if len(X) >= _ROWS_FOR_FINE_BINS:
        found += _synergies(X[:, order[: MOST_FOR_PAIRS // 3]], labels, 4, 2, n_jobs)
    owners = {column: at for at, group in enumerate(groups) for column in group}
    leads = (tuple(sorted({owners[column] for column in order[each].tolist()})) for each in found)
    return list(dict.fromkeys(leads))


def single_evidence(X: FloatArray, labels: IntArray) -> FloatArray:
    """How much each column tells by itself, in whatever shape."""
    return excess_chi_squares(_binned(X, 6), 6, labels, np.arange(X.shape[1])[:, None], 1)


def _synergies(
    X: FloatArray, labels: IntArray, n_bins: int, size: int, n_jobs: int | None
) -> list[IntArray]:
    count = X.shape[1]
    if count <= size:
        return [np.arange(count)]
    rows = sample_rows(labels, max(_FEWEST_ROWS, _MOST_COUNTS // comb(count, size)), seed=0)
    bins, labels = _binned(X[rows], n_bins), labels[rows]

    def excess(tuples: IntArray) -> FloatArray:
        return excess_chi_squares(bins, n_bins, labels, tuples, n_jobs)

    singles, tuples = excess(np.arange(count)[:, None]), np.transpose(np.triu_indices(count, 1))
    joint, explained = excess(tuples), singles[tuples].sum(axis=1)
    if size == 3:
        pairs = np.zeros((count, count))
        pairs[*tuples.T] = joint
        flat = np.fromiter(chain.from_iterable(combinations(range(count), 3)), np.int64)
        (i, j, k), joint = (tuples := flat.reshape(-1, 3)).T, excess(tuples)
        parts = pairs[i, j] + singles[k], pairs[i, k] + singles[j], pairs[j, k] + singles[i]
        explained = np.max(parts, axis=0)
    # What chance gives in one table of twenty such searches is no lead.
    freedom = (n_bins - 1) ** size * max(len(np.unique(labels)) - 1, 1)
    gains = joint - explained
    clear = np.flatnonzero(gains > chi2.isf(0.05 / len(tuples), freedom) - freedom)
    return list(tuples[clear[np.argsort(-gains[clear], kind="stable")[:_LEADS]]])


def _binned(X: FloatArray, n_bins: int) -> Array:
    """Columns × rows: bins of about equal counts, with equal values in one bin."""
    columns = np.ascontiguousarray(X.T)
    ordered, bins = np.sort(columns, axis=1), np.zeros(columns.shape, np.uint8)
    for wanted in np.arange(1, n_bins) * len(X) // n_bins:
        edge = ordered[:, [wanted]]
        below, up_to = ((ordered < edge).sum(axis=1), (ordered <= edge).sum(axis=1))
        goes_up = (wanted - below <= up_to - wanted) & (below > 0) | (up_to == len(X))
        bins += np.where(goes_up[:, None], columns >= edge, columns > edge)
    return bins
