"""The generalised linear discriminant, on products of the features."""

from functools import reduce
from itertools import combinations_with_replacement
from math import comb
from operator import imul
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier, as_decision_function
from patrec.classify.least_squares import LeastSquares
from patrec.classify.linear import LinearClassifier
from patrec.kernels.pool import blocks, single_blas_thread
from patrec.limits import FAR
from patrec.stats.axes import spanning_axes
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require, require_count, validate_new, validate_training

MOST_DEGREE = 20
_MOST_CELLS = 2**26  # rows × terms: 512 MiB, of which training makes a copy


class PolynomialDiscriminant(Classifier):
    """A linear discriminant on the standardised features and their products up to a degree.

    Parameters
    ----------
    degree
        2 gives quadric boundaries.
    estimator
        The linear discriminant: a `Perceptron`, `HoKashyap`, `FisherDiscriminant` or
        `LeastSquares`. By default the last, with a penalty chosen from the data.
    max_products
        If the features have more products than this, those of their first principal components
        stand in. With over 60,000 rows, memory lowers the limit.

    Attributes
    ----------
    estimator_
        The fitted discriminant. Its `coef_` goes with the columns of `terms`.
    factors_
        Each product's factors: 0 stands for 1, and j for the j-th feature or component.
    components_
        The principal components, or None if the products are the features' own.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> PolynomialDiscriminant().fit(corners, [0, 1, 1, 0]).predict(corners)
    array([0, 1, 1, 0])
    """

    def __init__(
        self,
        degree: int = 2,
        *,
        estimator: LinearClassifier | None = None,
        max_products: int = 1000,
    ) -> None:
        self.degree = degree
        self.estimator = estimator
        self.max_products = max_products

    def fit(self, X: Any, y: Any) -> Self:
        require_count("degree", self.degree)
        require(self.degree <= MOST_DEGREE, f"degree must be at most {MOST_DEGREE}.")
        require_count("max_products", self.max_products)
        require(
            self.estimator is None or isinstance(self.estimator, LinearClassifier),
            "estimator must be one of patrec's linear discriminants, such as Perceptron().",
        )
        X, self.classes_, labels = validate_training(self, X, y)
        self.scaling_ = Scaling.standardising(X)
        most, width = min(self.max_products, _MOST_CELLS // len(X)), X.shape[1]
        while comb(width + self.degree, self.degree) - width - 1 > most:
            width -= 1
        require(width > 0, f"degree {self.degree} needs a higher max_products, or fewer rows.")
        self.components_: FloatArray | None = None
        if width < X.shape[1]:
            with single_blas_thread():
                self.components_ = spanning_axes(self.scaling_.transform(X))[1][:width].copy()
            width = len(self.components_)
        self.factors_ = _products(width, self.degree)
        linear = LeastSquares(alpha="gcv") if self.estimator is None else clone(self.estimator)
        self.estimator_: LinearClassifier = linear.fit(self._terms(X), labels)
        return self

    def terms(self, X: Any) -> FloatArray:
        """The standardised features, and then the products."""
        return self._terms(validate_new(self, X))

    def class_scores(self, X: Any) -> FloatArray:
        return self._by_blocks("class_scores", X)

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))

    def status(self, X: Any) -> Array:
        """As the linear discriminant's."""
        return self._by_blocks("status", X)

    def _by_blocks(self, method: str, X: Any) -> Array:
        X = validate_new(self, X)
        spans = blocks(len(X), 16 + 2**17 // self.estimator_.n_features_in_)
        return np.concatenate([getattr(self.estimator_, method)(self._terms(X[s])) for s in spans])

    def _terms(self, X: FloatArray) -> FloatArray:
        reach, width = FAR ** (1 / self.factors_.shape[1]), X.shape[1]
        terms = np.empty((len(X), width + len(self.factors_)))
        for block in blocks(len(X), 16 + 2**15 // terms.shape[1]):
            with np.errstate(over="ignore"):
                terms[block, :width] = Z = self.scaling_.transform(X[block]).clip(-reach, reach)
            bases = Z if self.components_ is None else Z @ self.components_.T
            bases = np.column_stack([np.ones(len(Z)), bases])
            factors = (bases.take(each, axis=1) for each in self.factors_.T)
            terms[block, width:] = reduce(imul, factors)
        return terms


def _products(width: int, degree: int) -> IntArray:
    if degree == 1:
        return np.zeros((0, 1), np.intp)
    every = np.array(list(combinations_with_replacement(range(width + 1), degree)))
    return every[width + 1 :]  # the first are 1 and the features themselves
