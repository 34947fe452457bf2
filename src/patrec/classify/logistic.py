"""The multinomial logistic classifier."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray
from patrec.classify.base import Classifier
from patrec.kernels.pool import single_blas_thread
from patrec.limits import FAR
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require, validate_new, validate_training


class Logistic(Classifier):
    """P(class | x) = softmax(W·x + b) on standardised features, fitted by scikit-learn.

    It minimises the mean log loss plus `penalty`·‖W‖²/2. Unlike a Gaussian discriminant, it does
    not lean on directions in which the training rows happen to vary little, where drift hurts most.

    Parameters
    ----------
    penalty
        Above 0. More gives smaller weights and less certain posteriors.

    Attributes
    ----------
    coef_, intercept_
        W, classes × features, and b, for the features after `scaling_`.

    Examples
    --------
    >>> Logistic().fit([[-2], [-1], [1], [2]], list("aabb")).predict_proba([[0]]).round(2)
    array([[0.5, 0.5]])
    """

    def __init__(self, penalty: float = 0.01) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: Any) -> Self:
        from sklearn.linear_model import LogisticRegression  # here, or every command would wait

        require(0 < self.penalty < np.inf, "penalty must be above 0.")
        X, self.classes_, labels = validate_training(self, X, y)
        self.scaling_ = Scaling.standardising(X)
        count = len(self.classes_)
        self.coef_, self.intercept_ = np.zeros((count, X.shape[1])), np.zeros(count)
        if count > 1:
            # With two classes scikit-learn fits one vector, the difference of W's two rows.
            C = (2 if count == 2 else 1) / (self.penalty * len(X))
            with single_blas_thread(), warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                fitted = LogisticRegression(C=C, max_iter=200).fit(
                    self.scaling_.transform(X), labels
                )
            shares = np.array([-0.5, 0.5]) if count == 2 else np.ones(count)
            self.coef_ += shares[:, None] * fitted.coef_
            self.intercept_ += shares * fitted.intercept_
        return self

    def class_scores(self, X: Any) -> FloatArray:
        X = validate_new(self, X).clip(-FAR, FAR)
        return np.asarray(self.scaling_.transform(X) @ self.coef_.T + self.intercept_)

    def predict_proba(self, X: Any) -> FloatArray:
        return np.asarray(softmax(self.class_scores(X), axis=1))
