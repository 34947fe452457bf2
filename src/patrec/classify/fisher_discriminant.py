"""Fisher's linear discriminant."""

from typing import Any, Literal, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from patrec.arrays import FloatArray
from patrec.classify.linear import LinearClassifier, one_plane_for_two
from patrec.kernels.pool import single_blas_thread
from patrec.stats.fisher import fisher_directions
from patrec.stats.settings import require_number
from patrec.stats.validation import (
    require,
    require_count,
    validate_clipped,
    validate_training,
)


class FisherDiscriminant(ClassNamePrefixFeaturesOutMixin, TransformerMixin, LinearClassifier):
    """Project on the directions w of greatest wᵀSb·w / wᵀSw·w, and take the nearest class mean.

    With two classes, w = Sw⁻¹(m₂ − m₁).

    Parameters
    ----------
    n_components
        Directions that `transform` gives. Classifying always uses all, min(classes − 1, features).
    shrinkage
        How far Sw is moved toward its diagonal, from 0 to 1. "auto" is 0, unless there are ten or
        more features and under three rows for each.
    priors
        Class probabilities in the order of `classes_`; by default, the training data's shares.
        Equal ones put each threshold midway between two projected means.

    Attributes
    ----------
    scalings_, xbar_
        `transform` is (X − xbar_) @ scalings_. Within the classes, its columns have variance 1.
    eigenvalues_, explained_variance_ratio_
        Fisher's criterion along each direction, and its share of their sum.
    means_, priors_
        Of the classes.
    coef_, intercept_
        See `LinearClassifier`.

    Examples
    --------
    >>> model = FisherDiscriminant().fit([[0], [1], [2], [6], [7], [8]], list("aaabbb"))
    >>> model.signed_distance([[3], [7]]).round(6)
    array([-1.,  3.])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        shrinkage: float | Literal["auto"] = "auto",
        priors: Any = None,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.priors = priors

    def fit(self, X: Any, y: Any) -> Self:
        require_number("shrinkage", self.shrinkage, zero=True, most=1, auto=True)
        X, self.classes_, labels = validate_training(self, X, y)
        count = len(self.classes_)
        most = max(1, min(count - 1, X.shape[1]))
        kept = most if self.n_components is None else self.n_components
        require_count("n_components", kept)
        require(kept <= most, f"n_components can be at most min(classes − 1, features) = {most}.")
        priors = np.asarray(np.bincount(labels) if self.priors is None else self.priors, float)
        require(
            priors.shape == (count,) and priors.min() > 0 and priors.sum() < np.inf,
            f"priors must be {count} probabilities above 0, one for each class.",
        )
        self.priors_ = priors / priors.sum()
        with single_blas_thread():
            shrinkage = None if self.shrinkage == "auto" else self.shrinkage
            fisher = fisher_directions(X, labels, count, shrinkage)
        self.xbar_, self.means_ = fisher.centre, fisher.centre + fisher.offsets
        self.scalings_ = np.ascontiguousarray(fisher.directions[:, :kept])
        self.eigenvalues_ = fisher.eigenvalues[:kept]
        self.explained_variance_ratio_ = self.eigenvalues_ / (fisher.eigenvalues.sum() or 1)
        self.coef_, self.intercept_ = map(one_plane_for_two, fisher.planes(self.priors_))
        return self

    def transform(self, X: Any) -> FloatArray:
        return np.asarray((validate_clipped(self, X) - self.xbar_) @ self.scalings_)

    def predict_proba(self, X: Any) -> FloatArray:
        """The posteriors if the classes are Gaussian with one covariance."""
        return np.asarray(softmax(self.class_scores(X), axis=1))

    @property
    def _n_features_out(self) -> int:
        return int(self.scalings_.shape[1])
