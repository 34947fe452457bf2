"""What a small model keeps of its training rows: prototypes and donors, in a byte a number."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.cluster import CMeans
from patrec.cluster.base import count_distinct
from patrec.kernels.pool import parallel_map
from patrec.recognizer.ensemble import Training, most_rows
from patrec.recognizer.methods import Method, Task
from patrec.recognizer.sizing.methods import WHOLE, OnPrototypes
from patrec.recognizer.spaces import Spaces
from patrec.recognizer.strangeness import Remoteness, Strangeness
from patrec.stats.gaps import COARSE_STEPS, GapFilling
from patrec.stats.sampling import rows_by_class, sample_rows

_ROWS_TO_CLUSTER = 20_000


@dataclass(frozen=True)
class Kept:
    prototypes: int
    donors: int
    levels: int  # of typicality
    whitens: bool  # with a matrix for each space, or else with a weight for each column


@dataclass(frozen=True)
class SmallTraining(Training):
    @classmethod
    def keeping(
        cls, kept: Kept, X: FloatArray, labels: IntArray, seed: int, n_jobs: int | None
    ) -> Self:
        classes, labels = np.unique(labels, return_inverse=True)
        taken = sample_rows(labels, most_rows(X.shape[1]), seed)
        X, labels = X[taken], labels[taken]
        spaces = Spaces.fit(X, labels, seed, n_jobs, whitens=kept.whitens)
        views = spaces.views(X, n_jobs)
        some, own = views.sample(labels, _ROWS_TO_CLUSTER, seed)
        points, owners = _prototypes(some.whitened, own, kept.prototypes, seed, n_jobs)
        factor = WHOLE / float(np.quantile(np.abs(points), 0.999) or 1)
        spaces = replace(
            spaces,
            filling=GapFilling(_donors(some.standard, own, kept.donors, seed)),
            whitened=replace(spaces.whitened, factor=spaces.whitened.factor * factor),
        )
        remoteness = Remoteness.fit(_whole(points * factor), owners, n_jobs).magnified(factor)
        views = spaces.views(X, n_jobs)  # gaps are filled as they will be in use
        return cls(spaces, views, Strangeness(remoteness, None), classes, labels, seed, n_jobs)

    def task(self, method: Method) -> Task:
        if not isinstance(method, OnPrototypes):
            return super().task(method)
        remoteness = self.strangeness.whitened
        sizes = [len(each.references) for each in remoteness.hull.indexes_]
        labels = np.arange(len(sizes)).repeat(sizes)
        return Task(remoteness.index.references, labels, len(sizes), self.seed, self.n_jobs)


def _prototypes(
    X: FloatArray, labels: IntArray, count: int, seed: int, n_jobs: int | None
) -> tuple[FloatArray, IntArray]:
    """Centres of clusters, class by class. The classes share them by the root of their sizes."""
    classes = [X[rows] for rows in rows_by_class(labels, labels.max() + 1)]
    room = np.array([count_distinct(each, count) for each in classes])
    counts, claims = np.ones(len(classes), int), np.sqrt([len(each) for each in classes])
    for _ in range(min(count, room.sum()) - len(classes)):
        counts[np.argmax((counts < room) * claims / counts)] += 1

    def centres(label: int) -> FloatArray:
        if counts[label] == len(classes[label]):
            return classes[label]
        clusters = CMeans(counts[label], refine=False, random_state=seed, n_jobs=1)
        return np.asarray(clusters.fit(classes[label]).cluster_centers_)

    found = parallel_map(centres, range(len(classes)), n_jobs)
    return np.vstack(found), np.arange(len(found)).repeat([*map(len, found)])


def _donors(X: FloatArray, labels: IntArray, count: int, seed: int) -> FloatArray:
    rows = np.random.default_rng(seed).permutation(len(X))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    places = np.linspace(0, len(X) - 1, min(count, len(X))).astype(int)
    return _whole(X[rows[places]] * COARSE_STEPS) / COARSE_STEPS


def _whole(X: FloatArray) -> FloatArray:
    return np.asarray(np.rint(X).clip(-WHOLE, WHOLE) + 0.0)
