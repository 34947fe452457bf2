"""Bayes' rule, for the classifiers that estimate a density for each class."""

from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.classify.base import Classifier
from patrec.stats.validation import require


class BayesClassifier(Classifier):
    """P(class | x) ∝ P(class) · p(x | class)."""

    priors: Any
    priors_: FloatArray

    def log_likelihoods(self, X: Any) -> FloatArray:
        """ln p(x | class), rows × classes."""
        raise NotImplementedError

    def predict_log_proba(self, X: Any) -> FloatArray:
        joint = np.asfortranarray(self.log_likelihoods(X))  # short rows are slow to reduce
        # Far from the data, the priors would be lost in rounding.
        joint = joint - joint.max(axis=1, keepdims=True) + self._log_priors()
        joint -= joint.max(axis=1, keepdims=True)
        joint -= np.log(np.exp(joint).sum(axis=1, keepdims=True))
        return np.ascontiguousarray(joint)

    def predict_proba(self, X: Any) -> FloatArray:
        return np.exp(self.predict_log_proba(X))

    def class_scores(self, X: Any) -> FloatArray:
        return tempered(self.predict_log_proba(X))

    def _log_priors(self) -> FloatArray:
        with np.errstate(divide="ignore"):  # a prior may be 0
            return np.log(self.priors_)

    def _checked_priors(self, counts: Array) -> FloatArray:
        priors = np.asarray(counts if self.priors is None else self.priors, np.float64)
        require(
            priors.shape == counts.shape and bool(priors.min() >= 0 and 0 < priors.sum() < np.inf),
            f"priors must be {len(counts)} probabilities, one for each class.",
        )
        return np.asarray(priors / priors.sum())


def tempered(log_posteriors: FloatArray) -> FloatArray:
    """Real tails are heavier than Gaussian ones, so large log-odds count by their logarithm."""
    return -np.log1p(np.minimum(-log_posteriors, 1e300) / 3) * 3
