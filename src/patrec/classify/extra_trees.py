"""A forest of extremely randomised trees."""

from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify.base import Classifier, log_shares
from patrec.kernels.growing import grow_forest
from patrec.kernels.tiles import middle
from patrec.kernels.trees import class_shares
from patrec.stats.validation import require, seed_from, validate_new, validate_training


class ExtraTrees(Classifier):
    """Average many trees, each of whose splits is the best of a few random cuts.

    The method is that of scikit-learn's `ExtraTreesClassifier`, with the Gini impurity.

    Parameters
    ----------
    n_estimators
        Trees.
    max_features
        Cuts tried at a node: "sqrt" of the number of features, or a share of them.
    min_samples_split
        A node with fewer rows is a leaf.
    random_state
        Seeds the cuts.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    feature_importances_
        Each feature's share of the impurity removed.

    Examples
    --------
    >>> X = [[0, 0, 5], [0, 1, 5], [1, 0, 5], [1, 1, 5]]
    >>> model = ExtraTrees().fit(X, [0, 1, 1, 0])
    >>> model.predict(X), float(model.feature_importances_[2])
    (array([0, 1, 1, 0]), 0.0)
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: float | Literal["sqrt"] = "sqrt",
        min_samples_split: int = 2,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_split = min_samples_split
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        share = self.max_features
        require(self.n_estimators >= 1, "n_estimators must be at least 1.")
        require(
            share == "sqrt" or (isinstance(share, float) and 0 < share <= 1),
            'max_features must be "sqrt" or a share from 0.0 to 1.0.',
        )
        X, self.classes_, labels = validate_training(self, X, y)
        require(
            self.n_estimators * len(X) < 2**30,
            "So many trees of so many rows would take over 10 GiB. Lower n_estimators.",
        )
        # Trees work in float32, which has no digits to spare for an offset or an extreme unit.
        self.origin_ = middle(X)
        X = X - self.origin_
        self.unit_ = 2.0 ** np.frexp(np.abs(X).max(axis=0))[1].clip(-1000, 1000)
        X /= self.unit_
        tries = X.shape[1] ** 0.5 if share == "sqrt" else share * X.shape[1]
        self.forest_, gains = grow_forest(
            X,
            labels,
            int(self.n_estimators),
            max(1, int(tries)),
            int(self.min_samples_split),
            seed_from(self.random_state),
            self.n_jobs,
        )
        self.feature_importances_ = gains.clip(0) / (gains.clip(0).sum() or 1)
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """The mean over the trees of the class shares in a row's leaf."""
        X = validate_new(self, X)
        with np.errstate(over="ignore"):  # infinity falls on the right side of every cut
            rows = np.divide(X - self.origin_, self.unit_, np.empty(X.shape, np.float32))
        return class_shares(self.forest_, rows, len(self.classes_), self.n_jobs)

    def class_scores(self, X: Any) -> FloatArray:
        return log_shares(self.predict_proba(X))
