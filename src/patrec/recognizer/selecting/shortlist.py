"""Of very many sensors, those that are worth a classifier's time."""

from itertools import chain

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.features.selection.interactions import single_evidence
from patrec.recognizer.selecting.views import View


def shortlist(view: View, labels: IntArray, count: int) -> list[int]:
    """By turns: the best by themselves, and those that add most to a linear fit of the classes."""
    owners = {column: sensor for sensor, group in enumerate(view.groups) for column in group}
    alone = np.argsort(-single_evidence(view.X, labels), kind="stable").tolist()
    adding = _stepwise(view.X, labels, count * 2 // 3)
    columns = chain(*zip(adding, alone, strict=False), alone)
    return list(dict.fromkeys(owners[column] for column in columns))[:count]


def _stepwise(X: FloatArray, labels: IntArray, count: int) -> list[int]:
    """Each next column has the most between-class variance in what the earlier ones leave of it."""
    sizes, X = np.bincount(labels), X - X.mean(axis=0)
    marks = (labels[:, None] == np.flatnonzero(sizes)) / np.sqrt(sizes[sizes > 0])
    between, totals = marks.T @ X, np.einsum("ij,ij->j", X, X)
    floors, chosen = 1e-6 * totals + 1e-12, list[int]()
    directions = np.zeros((min(count, len(X) // 4), len(X)))
    for direction in directions:
        shares = np.square(between).sum(axis=0) / np.maximum(totals, floors) * (totals > floors)
        if not shares.max() > 0:
            break
        chosen.append(int(shares.argmax()))
        direction[:] = X[:, chosen[-1]] - (directions @ X[:, chosen[-1]]) @ directions
        direction /= np.linalg.norm(direction)
        along = direction @ X
        between -= np.outer(direction @ marks, along)
        totals -= along**2
    return chosen
