"""A Gaussian for each cluster, and the joining of clusters whose Gaussians fit together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.gaussian import log_densities
from patrec.stats.gaussian import Moments, inverse_factors


def rounding_variances(X: FloatArray) -> FloatArray:
    """step²/12 for each column. No cluster is really thinner, even if its values all agree.

    >>> rounding_variances(np.array([[0.0, 5], [6, 5], [6, 5], [12, 5]]))
    array([3., 0.])
    """
    gaps = np.diff(np.sort(X[:: 1 + len(X) // 5000], axis=0), axis=0, prepend=-np.inf)
    is_step = (gaps > 0) & (gaps < np.inf)
    ordered = np.sort(np.where(is_step, gaps, np.inf), axis=0)
    steps = ordered[
        is_step.sum(axis=0) // 4, np.arange(X.shape[1])
    ]  # short of those between groups
    return np.asarray(np.where(np.isfinite(steps), steps, 0) ** 2 / 12)


@dataclass(frozen=True)
class Shapes:
    """Each cluster's share of the samples, its mean, and L⁻¹ of its covariance LLᵀ."""

    shares: FloatArray
    means: FloatArray
    factors: FloatArray

    @classmethod
    def of(cls, X: FloatArray, labels: IntArray, covariance: str, floor: FloatArray) -> Self:
        """X is standardised, and no cluster is empty.

        The pooled covariance counts as features + 1 more samples of each cluster, and gives way to
        its diagonal where samples are few for the features.
        """
        moments = Moments.of(X, labels, int(labels.max()) + 1, covariance)
        is_full, n_features = covariance == "full", X.shape[1]
        borrowed = n_features + 1 if is_full else 2
        shrinkage = min(1, n_features / max(1, len(X) - len(moments.counts))) ** 2
        own, pooled = moments.covariances(0, shrinkage), moments.covariances(1, shrinkage)
        pooling = borrowed / (borrowed + moments.counts - 1)
        covariances = own + (pooling * (pooled - own).T).T
        covariances += np.diag(floor) if is_full else floor
        return cls(moments.counts / len(X), moments.means, inverse_factors(covariances))

    def scores(self, X: FloatArray, n_jobs: int | None) -> FloatArray:
        """ln(n_j/N) + ln N(x; m_j, Σ_j): −½ of the assignment cost, but for a constant."""
        scores = log_densities(X, self.means, self.factors, n_jobs)
        scores += np.log(self.shares)
        return scores

    def merit(self, X: FloatArray, n_jobs: int | None, is_mixture: bool = True) -> float:
        """The log-likelihood of the mixture, or of the partition, less what is gained by chance.

        That is ½·ln N for a share and each coordinate of a mean, and 1 for each entry of a
        covariance as far as it is the cluster's own.
        """
        (n_rows, n_features), counts = X.shape, self.shares * len(X)
        entries = n_features * (n_features + 1) / 2 if self.factors.ndim == 3 else n_features
        freedom = counts / (counts + n_features) * (1 - min(1, n_features / n_rows) ** 2)
        penalties = (n_features + 1) / 2 * np.log(n_rows) + entries * freedom
        combine: Any = logsumexp if is_mixture else np.max
        return float(combine(self.scores(X, n_jobs), axis=1).sum() - penalties.sum())


def joined(X: FloatArray, pieces: IntArray, floor: FloatArray) -> Iterator[tuple[IntArray, float]]:
    """Join, two at a time, the pieces that lose least likelihood by sharing one Gaussian.

    Gives each piece's cluster and the cost of that partition, from all pieces down to one cluster.
    """
    count, n_features = int(pieces.max()) + 1, X.shape[1]
    moments = Moments.of(X, pieces, count, "full")
    sizes, means, scatters = moments.counts.astype(float), moments.means, moments.scatters
    prior, ridge = scatters.sum(axis=0) / len(X) * (n_features + 1), np.diag(floor + 1e-9)

    def cost(n: FloatArray, scatter: FloatArray) -> FloatArray:
        covariance = (scatter + prior) / (n + n_features + 1)[:, None, None] + ridge
        return np.asarray(n * (np.linalg.slogdet(covariance)[1] / 2 - np.log(n)))

    def unions(j: int) -> tuple[FloatArray, FloatArray]:
        n, offsets = sizes[j] + sizes, means - means[j]
        between = (sizes[j] * sizes / n)[:, None, None] * offsets[:, :, None] * offsets[:, None]
        return n, scatters[j] + scatters + between

    costs, owners, is_alive = cost(sizes, scatters), np.arange(count), np.ones(count, bool)
    losses = np.array([cost(*unions(j)) for j in range(count)]) - costs - costs[:, None]
    np.fill_diagonal(losses, np.inf)
    price = (n_features + 1) * (n_features + 2) / 4 * np.log(len(X))  # ½·ln N a parameter
    while True:
        total = (costs + price)[is_alive].sum()
        yield np.cumsum(is_alive)[owners] - 1, float(total)
        if is_alive.sum() == 1:
            return
        j, k = divmod(int(losses.argmin()), count)
        n, scatter = unions(j)
        costs[j] += costs[k] + losses[j, k]
        means[j] += (means[k] - means[j]) * sizes[k] / n[k]
        sizes[j], scatters[j], owners[owners == k], is_alive[k] = n[k], scatter[k], j, False
        losses[j] = losses[:, j] = np.where(is_alive, cost(*unions(j)) - costs - costs[j], np.inf)
        losses[k] = losses[:, k] = losses[j, j] = np.inf
