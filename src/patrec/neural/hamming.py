"""The Hamming network: a layer that matches, and a MAXNET that picks the winner."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import Array, FloatArray
from patrec.classify.base import Classifier
from patrec.kernels.pool import blocks
from patrec.neural.patterns import PatternInput, bipolar
from patrec.stats.settings import is_auto, most_traced, require_number
from patrec.stats.validation import require, validate_training

WRONG_BITS = 0.1  # the share that is assumed
_PER_BIT = np.log((1 - WRONG_BITS) / WRONG_BITS)  # the evidence of one more match
_SCORES_AT_ONCE = 2**22


class HammingNetwork(PatternInput, Classifier):
    """The class of the prototype that differs from a pattern in the fewest bits.

    Patterns are ±1 or 0/1. Each of the M prototypes has a unit, whose match score is
    (n + w·x)/2 = n − Hamming distance. A gap (NaN) counts as half a match with any prototype.
    MAXNET then silences all but the largest score. As that outcome is certain, `predict` goes
    straight to it, and `maxnet` shows the steps.

    Parameters
    ----------
    prototypes
        "all" stores every training pattern. "majority" stores one for each class, with the commoner
        value of each bit, or a gap where both are as common.
    inhibition
        MAXNET's ε, above 0 and below 1/M. "auto" is 1/(M + 1).

    Attributes
    ----------
    prototypes_
        M × n, as ±1 and 0 for a gap.
    labels_
        The class of each, as its place in `classes_`.

    Examples
    --------
    >>> net = HammingNetwork().fit([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 0, 1]], ["a", "b", "c"])
    >>> net.match_scores([[0, 0, 0, 0], [1, 1, 1, 0]])
    array([[0., 2., 3.],
           [3., 3., 0.]])
    >>> net.status([[0, 0, 0, 0], [1, 1, 1, 0]]).tolist()
    ['accepted', 'uncertain']
    >>> net.maxnet([0, 0, 0, 0]).round(2)
    array([[0.  , 0.5 , 0.75],
           [0.  , 0.31, 0.62],
           [0.  , 0.16, 0.55],
           [0.  , 0.02, 0.51],
           [0.  , 0.  , 0.5 ]])
    """

    def __init__(
        self, prototypes: Literal["all", "majority"] = "all", *, inhibition: float | str = "auto"
    ) -> None:
        self.prototypes = prototypes
        self.inhibition = inhibition

    def fit(self, X: Any, y: Any) -> Self:
        require(self.prototypes in ("all", "majority"), 'prototypes must be "all" or "majority".')
        require_number("inhibition", self.inhibition, auto=True)
        X, classes, labels = validate_training(self, X, y, ensure_all_finite="allow-nan")
        bits, _ = bipolar(X)
        if self.prototypes == "majority":
            sums = _by_class(np.add, bits.T.astype(np.int64), labels).T
            bits, labels = np.sign(sums).astype(np.int8, order="C"), np.arange(len(classes))
        inhibition = 1 / (len(bits) + 1) if is_auto(self.inhibition) else float(self.inhibition)
        require(
            inhibition < 1 / len(bits),
            f"inhibition must be below 1/{len(bits):,}, one over the number of prototypes, or the "
            "winner may be silenced too.",
        )
        self.classes_, self.labels_ = classes, labels
        self.prototypes_, self.inhibition_ = bits, inhibition
        return self

    def match_scores(self, X: Any) -> FloatArray:
        """Patterns × prototypes: n − Hamming distance."""
        return self._matches(self._new_patterns(X)[0], by_class=False)

    def class_scores(self, X: Any) -> FloatArray:
        """Each class's best match score less the best of all, in nats."""
        matches = self._matches(self._new_patterns(X)[0], by_class=True)
        return np.asarray((matches - matches.max(axis=1, keepdims=True)) * _PER_BIT)

    def status(self, X: Any) -> Array:
        """It is "uncertain" where classes tie, and `predict` gives the first; else "accepted"."""
        is_tied = (self.class_scores(X) == 0).sum(axis=1) > 1
        return np.where(is_tied, "uncertain", "accepted").astype(object)

    def maxnet(self, pattern: Any) -> FloatArray:
        """Steps × prototypes: y ← max(0, y − ε·Σ of the others), from y = match score / n.

        It ends when one unit is left, or several equal ones, which would only fade together.
        """
        bits, _ = self._new_pattern(pattern)
        steps = [y := self._matches(bits, by_class=False)[0] / self.n_features_in_]
        while (y[y > 0] < y.max()).any():
            if len(steps) > most_traced(len(y)):
                warnings.warn(
                    f"MAXNET is shown for its first {len(steps) - 1:,} steps only. Fewer "
                    "prototypes, or an inhibition nearer to 1/M, would end it sooner.",
                    ConvergenceWarning,
                    stacklevel=2,
                )
                break
            steps.append(y := np.maximum(y - self.inhibition_ * (y.sum() - y), 0))
        return np.array(steps)

    def _matches(self, bits: Array, by_class: bool) -> FloatArray:
        weights = self.prototypes_.T.astype(np.float32)  # exact for sums of up to 2²⁴ bits
        products = np.empty((len(bits), len(self.classes_ if by_class else self.labels_)))
        for block in blocks(len(bits), 1 + _SCORES_AT_ONCE // max(weights.shape)):
            found = bits[block].astype(np.float32) @ weights
            products[block] = _by_class(np.maximum, found, self.labels_) if by_class else found
        return np.asarray((self.n_features_in_ + products) / 2)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _by_class(operation: np.ufunc, values: Array, labels: Array) -> Array:
    """Reduce the columns of each class to one. Every class has some."""
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    return np.asarray(operation.reduceat(values[:, order], starts, axis=1))
