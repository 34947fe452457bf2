"""From the class scores of one or several classifiers to posteriors that mean what they say."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from patrec.arrays import FloatArray, IntArray

# Factors for class scores, among which one that turns them into log-probabilities is sought.
SHARPNESSES = 2.0 ** np.arange(-4, 6.1, 2 / 3)
_PULL = 5.0  # toward equal weights and no bias, in units of summed log loss


@dataclass(frozen=True)
class Calibration:
    """P(class | x) = softmax(Σ weight·score + bias), over the classifiers' class scores.

    With one classifier this is temperature scaling with a bias; with several, a blend.

    Examples
    --------
    A classifier that is all but certain, and right three times in four, is worth 75%.

    >>> scores = np.tile([20.0, 0.0], (1, 400, 1))
    >>> Calibration.fit(scores, np.tile([0, 0, 0, 1], 100)).posteriors(scores)[0].round(2)
    array([0.75, 0.25])
    """

    weights: FloatArray
    bias: FloatArray

    @classmethod
    def fit(
        cls, scores: FloatArray, labels: IntArray, sharpnesses: FloatArray | None = None
    ) -> Self:
        """The least log loss on held-out `scores`: classifiers × rows × classes.

        Few rows cannot fix many weights, so these are pulled toward an equal blend of the
        classifiers, each calibrated alone by its factor in `sharpnesses`.
        """
        count, n_rows, n_classes = scores.shape
        if sharpnesses is None:
            losses = [log_losses(each, labels).sum(axis=1) for each in scores]
            sharpnesses = SHARPNESSES[np.argmin(losses, axis=1)]
        # Classes × rows: NumPy reduces along the long axis several times faster.
        terms = np.ascontiguousarray(scores.transpose(0, 2, 1), np.float64)
        terms = ((terms - terms.max(axis=1, keepdims=True)) * sharpnesses[:, None, None]).reshape(
            count, -1
        )
        truth = labels * n_rows + np.arange(n_rows)
        start = np.r_[np.full(count, 1 / count), np.zeros(n_classes)]

        def objective(parameters: FloatArray) -> tuple[float, FloatArray]:
            logits = (parameters[:count] @ terms).reshape(n_classes, -1) + parameters[count:, None]
            logits -= logits.max(axis=0)
            misses = np.exp(logits)
            totals = misses.sum(axis=0)
            misses /= totals
            misses.ravel()[truth] -= 1
            away = parameters - start
            loss = np.log(totals).sum() - logits.ravel()[truth].sum() + _PULL * away @ away
            return loss, np.r_[terms @ misses.ravel(), misses.sum(axis=1)] + 2 * _PULL * away

        bounds = [(0, None)] * count + [(None, None)] * n_classes
        best = minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
        return cls(best[:count] * sharpnesses, best[count:])

    def posteriors(self, scores: FloatArray) -> FloatArray:
        """Rows × classes, from scores that are classifiers × rows × classes."""
        return np.asarray(softmax(np.einsum("m,mrc->rc", self.weights, scores) + self.bias, axis=1))


def log_losses(scores: FloatArray, labels: IntArray) -> FloatArray:
    """Each row's log loss under softmax(sharpness·scores), for each of `SHARPNESSES`.

    The target is smoothed by one row's worth, as in Platt's method: no error in n rows does not
    prove certainty.
    """
    below = np.ascontiguousarray(scores.T, np.float32)
    below = below - below.max(axis=0)
    doubt = 1 / (len(labels) + 2)
    target = (1 - doubt) * below[labels, np.arange(len(labels))] + doubt * below.mean(axis=0)
    return np.array(
        [
            np.log(np.exp((factor * below).clip(-60)).sum(axis=0)) - factor * target
            for factor in SHARPNESSES.astype(np.float32)
        ]
    )
