"""What classifiers share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from patrec.arrays import Array, FloatArray


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier that gives each class a score, and predicts the one that scores highest."""

    classes_: Array

    def class_scores(self, X: Any) -> FloatArray:
        """Rows × classes, on a scale like that of log-probabilities, ready to be calibrated."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        # Probabilities decide, if there are any: a logarithm can round two of them to one score.
        best = getattr(self, "predict_proba", self.class_scores)(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


def as_decision_function(scores: FloatArray) -> FloatArray:
    """scikit-learn's convention: with two classes, one value, positive for the second."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def log_shares(shares: FloatArray) -> FloatArray:
    """Class scores from shares of a vote, where a share of 0 is not a certainty."""
    return np.asarray(np.log(shares + 0.01))
