"""Component correction: drift is found in a reference class, and removed from all samples."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from patrec.arrays import FloatArray
from patrec.data.source import listed
from patrec.kernels.aside import aside
from patrec.kernels.pool import single_blas_thread
from patrec.stats.gaussian import Moments
from patrec.stats.validation import require, require_count, validate_new, validate_training


class ComponentCorrection(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Project out the directions in which a reference class varies most: x − (x·p)p.

    A reference gas that is measured again and again should not change, so its principal components
    are the drift. This helps as far as the other classes drift the same way. Fit on rows that span
    the drift, and standardise mixed units first.

    Parameters
    ----------
    reference
        The label of the reference class. By default all classes serve, each about its own mean.
    n_components
        How many directions to remove. At least one direction is always left.

    Attributes
    ----------
    components_
        The orthonormal directions. There are fewer if the reference varies in fewer.
    mean_
        The centre of the training data, which `transform` subtracts.

    Examples
    --------
    Air shows that the first sensor wanders. Only the second is left.

    >>> X, y = [[0, 0], [2, 0], [4, 0], [2, 4]], ["air", "air", "air", "gas"]
    >>> ComponentCorrection("air").fit(X, y).transform([[9, 4]])
    array([[0., 3.]])
    """

    def __init__(self, reference: Any = None, *, n_components: int = 1) -> None:
        self.reference = reference
        self.n_components = n_components

    def fit(self, X: Any, y: Any) -> Self:
        require_count("n_components", self.n_components)
        X, classes, labels = validate_training(self, X, y)
        self.mean_ = X.mean(axis=0)
        X = X - X[0]  # so that a constant column is exactly 0
        offsets = X - Moments.of(X, labels, len(classes), "diagonal").means[labels]
        if self.reference is not None:
            require(
                self.reference in classes.tolist(),
                f'The reference "{self.reference}" is none of the classes: {listed(classes)}.',
            )
            offsets = offsets[labels == classes.tolist().index(self.reference)]
            require(len(offsets) > 1, "The reference class has 1 sample. It needs two or more.")
        with single_blas_thread():
            _, singular, axes = aside(np.linalg.svd, offsets, full_matrices=False)
        varying = axes[singular > 1e-6 * singular[0]]
        self.components_ = varying[: min(self.n_components, X.shape[1] - 1)]
        return self

    def transform(self, X: Any) -> FloatArray:
        centred: FloatArray = validate_new(self, X) - self.mean_
        centred -= centred @ self.components_.T @ self.components_
        return centred

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
