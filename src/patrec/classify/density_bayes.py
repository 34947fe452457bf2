"""Bayes' rule with any estimate of each class's density."""

from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from patrec.arrays import FloatArray, IntArray
from patrec.classify.bayes import BayesClassifier
from patrec.density import Parzen
from patrec.density.base import Density, require_moderate
from patrec.errors import InputError
from patrec.kernels.pool import blocks, parallel_map
from patrec.stats.parameters import checked_priors
from patrec.stats.pooled import Pooled
from patrec.stats.sampling import rows_by_class
from patrec.stats.validation import require, validate_new, validate_training

_BLOCK_ROWS = 2048
_IMPOSSIBLE = -1e300  # in place of ln 0, so that where every density is 0 the priors decide


class DensityBayes(BayesClassifier):
    """Fit a copy of a density to each class, and join them by Bayes' rule.

    The densities of `patrec.density` are told the spread within all classes, and lean on it in the
    settings that are left at "auto". So a class may be tiny, or constant in a feature.

    Parameters
    ----------
    density
        Any estimator whose `score_samples` gives ln p(x), scikit-learn's `KernelDensity` for
        example. By default, `Parzen()`. Only a model of patrec's own densities can be saved.
    priors
        Class probabilities in the order of `classes_`; by default, the training data's shares.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    densities_, priors_
        In the order of `classes_`.

    Examples
    --------
    >>> from patrec.density import KNNDensity
    >>> model = DensityBayes(KNNDensity(1)).fit([[0], [1], [5], [6]], list("aabb"))
    >>> model.predict_proba([[2]]).round(2)  # the nearest samples are 1 and 3 away
    array([[0.75, 0.25]])
    """

    def __init__(
        self, density: Any = None, *, priors: Any = None, n_jobs: int | None = None
    ) -> None:
        self.density = density
        self.priors = priors
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        density = Parzen() if self.density is None else self.density
        require(
            not isinstance(density, type)
            and all(hasattr(density, name) for name in ("fit", "score_samples")),
            "density must be an estimator that has score_samples, such as Parzen().",
        )
        X, self.classes_, labels = validate_training(self, X, y)
        require_moderate(X)
        self.priors_ = checked_priors(self.priors, np.bincount(labels))
        pooled = Pooled(X, labels)

        def fit_class(rows: IntArray) -> Any:
            copy = clone(density, safe=False)
            try:
                if not isinstance(copy, Density):
                    copy.fit(X[rows])
                    return copy
                if hasattr(copy, "n_jobs"):  # the classes are what is spread over the threads
                    copy.n_jobs = 1
                return copy.fit_among(X[rows], pooled)
            except ValueError as error:
                name = self.classes_[labels[rows[0]]]
                raise InputError(f'Cannot fit the density of class "{name}": {error}') from error

        members = rows_by_class(labels, len(self.classes_))
        self.densities_ = parallel_map(fit_class, members, self.n_jobs)
        return self

    def log_likelihoods(self, X: Any) -> FloatArray:
        """ln p(x | class), rows × classes."""
        X = validate_new(self, X)
        result = np.empty((len(X), len(self.densities_)))

        def evaluate(part: tuple[slice, int]) -> None:
            result[part] = self.densities_[part[1]].score_samples(X[part[0]])

        parts = list(product(blocks(len(X), _BLOCK_ROWS), range(len(self.densities_))))
        parallel_map(evaluate, parts, self.n_jobs if len(X) > 64 else 1)
        return np.fmax(result, _IMPOSSIBLE).clip(max=-_IMPOSSIBLE)
