"""The weights on the classes under which the worst class risk is least.

They are the least favourable priors, divided by those that the posteriors assume.
"""

import numpy as np

from patrec.arrays import FloatArray, IntArray

_STEPS = 400
_WIDEST = 30.0  # the logarithm of the largest ratio of two weights


def minimax_weights(posteriors: FloatArray, labels: IntArray, loss: FloatArray) -> FloatArray:
    """Raises the weights of the classes that risk most on held-out samples, until all are equal."""
    counts = np.bincount(labels)
    is_plain = np.array_equal(loss, 1 - np.eye(len(loss)))

    def class_risks(logs: FloatArray) -> FloatArray:
        weighted = posteriors * np.exp(logs - logs.max())
        best = weighted.argmax(axis=1) if is_plain else (weighted @ loss).argmin(axis=1)
        return np.bincount(labels, loss[labels, best]) / counts

    even = logs = found = -np.log(counts)
    least, speed = (np.inf, np.inf), np.zeros(len(counts))
    for pace in np.geomspace(1, 0.01, _STEPS):
        risks = class_risks(logs)
        if (outcome := (risks.max(), risks.mean())) < least:
            least, found = outcome, logs
        if np.ptp(risks) == 0:
            break
        # The risks' logarithms answer a step about equally, whether they are large or small.
        excess = (risks - risks.mean()) / (risks.mean() - min(0, loss.min()))
        speed = 0.7 * speed + pace * excess.clip(-1, 1)
        logs = np.maximum(logs + speed, (logs + speed).max() - _WIDEST)

    # A class that lies far from the rest can be made as bad as they are, but that helps no one.
    for place in np.flatnonzero((found - even) < (found - even).max() - 3):
        spared = found.copy()
        spared[place] = even[place] + (found - even).max()
        if (class_risks(spared) <= class_risks(found)).all():
            found = spared
    return np.asarray(np.exp(found - found.max()))
