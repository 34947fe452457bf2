"""The clustering methods by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.cluster.analysis.weighing import MOST_FEATURES_FOR_FULL
from patrec.cluster.base import require_distinct
from patrec.cluster.cmeans import CMeans
from patrec.cluster.farthest import farthest_points
from patrec.cluster.fuzzy_cmeans import FuzzyCMeans
from patrec.cluster.fuzzy_relation import FuzzyRelationClustering
from patrec.cluster.gaussian_cmeans import GaussianCMeans
from patrec.cluster.hierarchical import Hierarchical
from patrec.cluster.isodata import ISODATA
from patrec.cluster.linkages import LINKAGES
from patrec.cluster.max_min import MaxMinClustering
from patrec.cluster.threshold import ThresholdClustering
from patrec.errors import InputError, closest_hint

_BISECTIONS = 30


@dataclass(frozen=True)
class Method:
    """`fit(X, count, seed, n_jobs)` gives a fitted clusterer; a count of None means "auto".

    Of more than `most_rows` rows it is fitted to a sample, and assigns the rest. With
    `leaves_strays`, rows on the fringes become clusters of their own.
    """

    fit: Callable[[FloatArray, int | None, int, int | None], Any]
    most_rows: int | None
    leaves_strays: bool = False


def _seeded(kind: Any, X: FloatArray, count: int | None, seed: int, n_jobs: int | None) -> Any:
    return kind(count or "auto", random_state=seed, n_jobs=n_jobs).fit(X)


def _gaussian(X: FloatArray, count: int | None, seed: int, n_jobs: int | None) -> Any:
    covariance: Any = "full" if X.shape[1] <= MOST_FEATURES_FOR_FULL else "diagonal"
    return _seeded(partial(GaussianCMeans, covariance=covariance), X, count, seed, n_jobs)


def _tree(linkage: Any, X: FloatArray, count: int | None, _: int, n_jobs: int | None) -> Any:
    return Hierarchical(count or "auto", linkage=linkage, n_jobs=n_jobs).fit(X)


def _relation(X: FloatArray, count: int | None, _: int, n_jobs: int | None) -> Any:
    return FuzzyRelationClustering(count or "auto", n_jobs=n_jobs).fit(X)


def _radii(X: FloatArray, count: int | None, seed: int, n_jobs: int | None) -> list[float]:
    """The distance of the farthest row from 1, 2 … `count` max-min centres.

    One stray row can change them all, so the number for "auto" is that of `CMeans`.
    """
    count = count or _seeded(CMeans, X, None, seed, n_jobs).n_clusters_
    require_distinct(X, count)
    return [*(distance for _, distance in islice(farthest_points(X), 1, count + 1)), 0.0][:count]


def _max_min(X: FloatArray, count: int | None, seed: int, n_jobs: int | None) -> Any:
    radii = _radii(X, count, seed, n_jobs)
    theta = (radii[-2] + radii[-1]) / 2 / radii[0] if radii[1:] else 1
    return MaxMinClustering(theta, n_jobs=n_jobs).fit(X)


def _threshold(X: FloatArray, count: int | None, seed: int, n_jobs: int | None) -> Any:
    # Max-min centres tell where to look: with T under half their radius, there are too many.
    radii, tried = _radii(X, count, seed, n_jobs), []
    count, low, high = len(radii), radii[-1] / 2, 2 * radii[-2:][0]
    for _ in range(_BISECTIONS):
        tried.append(ThresholdClustering(middle := (low + high) / 2, n_jobs=n_jobs).fit(X))
        if tried[-1].n_clusters_ == count:
            break
        low, high = (middle, high) if tried[-1].n_clusters_ > count else (low, middle)
    return min(tried, key=lambda model: abs(model.n_clusters_ - count))


METHODS = {
    "cmeans": Method(partial(_seeded, CMeans), None),
    "fuzzy": Method(partial(_seeded, FuzzyCMeans), 50_000),
    "gaussian": Method(_gaussian, 50_000),
    "isodata": Method(partial(_seeded, ISODATA), 50_000),
    "threshold": Method(_threshold, 50_000),
    "maxmin": Method(_max_min, 50_000),
    "relation": Method(_relation, 10_000, leaves_strays=True),
    **{name: Method(partial(_tree, name), 10_000, name != "ward") for name in LINKAGES},
}
_OTHER_NAMES = {"auto": "cmeans", "kmeans": "cmeans", "hierarchical": "ward"}
_OTHER_NAMES |= {"gaussiancmeans": "gaussian", "fuzzycmeans": "fuzzy", "fuzzyrelation": "relation"}


def method_name(given: str) -> str:
    """
    >>> method_name("k-means"), method_name("MaxMinClustering")
    ('cmeans', 'maxmin')
    """
    name = "".join(filter(str.isalpha, str(given).lower())).removesuffix("clustering")
    if (name := _OTHER_NAMES.get(name, name)) not in METHODS:
        raise InputError(
            f'There is no clustering method "{given}". Choose one of {", ".join(METHODS)}.'
            + closest_hint(name, METHODS)
        )
    return name


def some_rows(n_rows: int, most: int | None, seed: int) -> Any:
    """An index to at most `most` random rows, in their order."""
    if most is None or n_rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))
