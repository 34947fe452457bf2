"""Bayes' rule, for the classifiers that estimate a density for each class."""

from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify.base import Classifier
from patrec.kernels.posteriors import to_log_posteriors


class BayesClassifier(Classifier):
    """P(class | x) ∝ P(class) · p(x | class)."""

    priors_: FloatArray

    def log_likelihoods(self, X: Any) -> FloatArray:
        """ln p(x | class), rows × classes."""
        raise NotImplementedError

    def predict_log_proba(self, X: Any) -> FloatArray:
        joint = np.array(self.log_likelihoods(X).T, order="C")
        joint -= joint.max(axis=0)  # first, or far from the data the priors are lost in rounding
        joint += self._log_priors()[:, None]
        return np.ascontiguousarray(to_log_posteriors(joint).T)

    def predict_proba(self, X: Any) -> FloatArray:
        return np.exp(self.predict_log_proba(X))

    def class_scores(self, X: Any) -> FloatArray:
        return tempered(self.predict_log_proba(X))

    def _log_priors(self) -> FloatArray:
        with np.errstate(divide="ignore"):  # a prior may be 0
            return np.log(self.priors_)


def tempered(log_posteriors: FloatArray) -> FloatArray:
    """Real tails are heavier than Gaussian ones, so large log-odds count by their logarithm."""
    return -np.log1p(np.minimum(-log_posteriors, 1e300) / 3) * 3
