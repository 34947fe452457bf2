"""C-means (k-means)."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import TransformerMixin

from patrec.arrays import FloatArray
from patrec.cluster.base import CentreClusterer, nearest_centres, require_distinct, validate_samples
from patrec.stats.validation import require_count, seed_from, validate_new


class CMeans(TransformerMixin, CentreClusterer):
    """Centres that make J = Σ w·‖x − its centre‖² small."""

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int = 1,
        max_iter: int = 300,
        tol: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        for name in "n_clusters", "n_init", "max_iter":
            require_count(name, getattr(self, name))
        X, weights = validate_samples(self, X, sample_weight)
        require_distinct(X, self.n_clusters, weights)
        random = np.random.default_rng(seed_from(self.random_state))
        runs = [self._run(X, weights, random) for _ in range(self.n_init)]
        self.inertia_, self.cluster_centers_, self.labels_, self.n_iter_ = min(
            runs, key=lambda run: run[0]
        )
        return self

    def _run(self, X: FloatArray, weights: FloatArray, random: Any) -> tuple[Any, ...]:
        if isinstance(self.init, str):
            centres, odds = np.empty((self.n_clusters, X.shape[1])), weights
            for j in range(self.n_clusters):
                centres[j] = X[random.choice(len(X), p=odds / odds.sum())]
                to_new = weights * ((X - centres[j]) ** 2).sum(axis=1)
                odds = np.minimum(odds, to_new) if j else to_new
        else:
            centres = np.array(self.init, np.float64)
        labels, squares = nearest_centres(X, centres, self.n_jobs)
        for step in range(2, self.max_iter + 2):
            masses = np.bincount(labels, weights, len(centres))[:, None]
            pulls = [
                np.bincount(labels, weights * d, len(centres)) for d in (X - centres[labels]).T
            ]
            centres = centres + np.transpose(pulls) / np.where(masses > 0, masses, 1)
            before, (labels, squares) = labels, nearest_centres(X, centres, self.n_jobs)
            if (before == labels).all():
                break
        return float(weights @ squares), centres, labels, step

    def transform(self, X: Any) -> FloatArray:
        """The distance from each row to each centre."""
        distances = cdist(validate_new(self, X), self.cluster_centers_)
        return np.asarray(np.minimum(distances, np.finfo(float).max))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """−J of these rows."""
        squares = nearest_centres(validate_new(self, X), self.cluster_centers_, self.n_jobs)[1]
        return -float(np.sum(squares * (1 if sample_weight is None else np.asarray(sample_weight))))
