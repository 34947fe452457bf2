"""The multinomial logistic classifier."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize
from scipy.special import softmax

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.kernels.gaussian import for_rows
from patrec.kernels.planes import Planes
from patrec.kernels.pool import checkpoint, single_blas_thread
from patrec.kernels.posteriors import most_probable
from patrec.kernels.transposing import Frame
from patrec.limits import FAR
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require, validate_new, validate_training

_STOPPING = {"maxiter": 200, "maxls": 50, "gtol": 1e-4, "ftol": 2.0**-46}  # as in scikit-learn
_MOST_ROWS_AS_A_BASIS = 2000


class Logistic(Classifier):
    """P(class | x) = softmax(W·x + b) on standardised features, fitted by L-BFGS.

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
        require(0 < self.penalty < np.inf, "penalty must be above 0.")
        X, self.classes_, labels = validate_training(self, X, y)
        self.scaling_ = Scaling.standardising(X)
        Z, count = self.scaling_.transform(X), len(self.classes_)
        is_wide = len(Z) <= min(Z.shape[1] / 2, _MOST_ROWS_AS_A_BASIS)
        with single_blas_thread():
            solve = _within_span if is_wide else _least_loss
            self.coef_, self.intercept_ = solve(Z, labels, count, self.penalty)
        return self

    def class_scores(self, X: Any) -> FloatArray:
        return self._for_rows(X, np.transpose)

    def predict(self, X: Any) -> Array:
        best = self._for_rows(X, most_probable)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> FloatArray:
        return np.asarray(softmax(self.class_scores(X), axis=1))

    def _for_rows(self, X: Any, reduce: Callable[[FloatArray], Array]) -> Array:
        X = validate_new(self, X, shape_only=True)
        frame = Frame(self.scaling_.mean, 1 / self.scaling_.scale, FAR)
        return for_rows(Planes(self.intercept_, self.coef_), X, reduce, 1, frame)


def _least_loss(
    Z: FloatArray, labels: IntArray, count: int, penalty: float
) -> tuple[FloatArray, FloatArray]:
    """W and b. The scores are held as classes × rows, along which NumPy is quickest."""
    own = labels * len(Z) + np.arange(len(Z))

    def loss_and_gradient(flat: FloatArray) -> tuple[float, FloatArray]:
        checkpoint()
        W, b = flat[count:].reshape(count, -1), flat[:count]
        scores = W @ Z.T
        scores += b[:, None]
        scores -= scores.max(axis=0)
        earned = scores.take(own).sum()
        totals = np.exp(scores, out=scores).sum(axis=0)
        loss = (np.log(totals).sum() - earned) / len(Z) + penalty * np.vdot(W, W) / 2
        errors = np.divide(scores, totals * len(Z), out=scores)
        errors.reshape(-1)[own] -= 1 / len(Z)
        return loss, np.concatenate([errors.sum(axis=1), (errors @ Z + penalty * W).ravel()])

    start = np.zeros(count * (Z.shape[1] + 1))
    flat = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=_STOPPING).x
    return flat[count:].reshape(count, -1).copy(), flat[:count].copy()


def _within_span(
    Z: FloatArray, labels: IntArray, count: int, penalty: float
) -> tuple[FloatArray, FloatArray]:
    """W is a combination of the rows. In an orthonormal basis of those, they are L of ZZᵀ = LLᵀ."""
    products = Z @ Z.T
    products[np.diag_indices(len(Z))] += 1e-9 * Z.shape[1]  # centred rows are not independent
    L = np.linalg.cholesky(products)
    W, b = _least_loss(L, labels, count, penalty)
    return solve_triangular(L, W.T, trans="T", lower=True).T @ Z, b
