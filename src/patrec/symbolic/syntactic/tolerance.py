"""How far from its class's language a true member may lie, judged on held-out strings."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy import special

from patrec.arrays import FloatArray
from patrec.symbolic.syntactic.grammar import Grammar
from patrec.symbolic.syntactic.languages import Languages, Sample, costs_by

Folds = Sequence[tuple[Languages, Sample]]
_BORROWED = 3  # strings: a class's mean is drawn by so many towards that of all classes
_LEAST_MARGIN = 0.25  # in −ln P per symbol, for strings too few or too alike to show a spread


def surprises(costs: FloatArray, strings: Sequence[str]) -> FloatArray:
    """−ln P for each symbol, the end of the string being one."""
    return np.asarray(costs / np.array([[len(string) + 1] for string in strings]))


def surprise_tolerances(folds: Folds, coverage: float) -> FloatArray:
    """Each class's mean surprise, plus a margin that all share."""
    values, labels, n_classes = [], [], folds[0][1].n_classes
    for languages, held in folds:
        for label, strings in enumerate(held.by_class()):
            if strings:
                costs = costs_by(languages[label : label + 1], strings, 1)
                values += surprises(costs, strings)[:, 0].tolist()
                labels += [label] * len(strings)
    sums, counts = np.bincount(labels, values, n_classes), np.bincount(labels, None, n_classes)
    means = (sums + _BORROWED * np.mean(values)) / (counts + _BORROWED)
    excess = values - means[labels]
    margin = np.quantile(excess, coverage, method="higher")
    if len(excess) * (1 - coverage) < 1:  # too few to reach so far, so Student's t extends them
        reach = special.stdtrit(max(len(excess) - 1, 2), min(coverage, 0.9999))
        margin = max(margin, reach * excess.std(), _LEAST_MARGIN / np.sqrt(len(excess)))
    return np.asarray(means + margin)


def edit_tolerances(folds: Folds, coverage: float) -> FloatArray:
    """The edits that cover so many of the strings, the same for every class."""
    edits = [
        grammar.distance(string)
        for languages, held in folds
        for grammar, strings in zip(cast("list[Grammar]", languages), held.by_class(), strict=True)
        for string in strings
    ]
    most = np.quantile(edits, coverage, method="higher")
    return np.full(folds[0][1].n_classes, most, np.float64)
