"""Everything that is learned from one set of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.decide import Calibration, Typicality
from patrec.decide.rule import STATUSES, status_ranks
from patrec.kernels.pool import blocks, parallel_map, single_blas_thread
from patrec.neural import HammingNetwork
from patrec.recognizer.methods import Method, Setting, Task, class_scores
from patrec.recognizer.prototypes import are_prototypes, bit_typicalities
from patrec.recognizer.spaces import Spaces, Views
from patrec.recognizer.strangeness import Strangeness
from patrec.stats.gaps import N_DONORS
from patrec.stats.sampling import sample_rows

MANY_GAPS = 0.1  # of a row's relevance, above the share that training rows lacked


def most_rows(n_features: int) -> int:
    """To train anything on. More would add little accuracy, and much time and memory."""
    return int(np.clip(10_000_000 // n_features, 2000, 200_000))


@dataclass(frozen=True)
class Training:
    """Training rows in all spaces, and the strangeness measured against them."""

    spaces: Spaces
    views: Views
    strangeness: Strangeness
    classes: IntArray  # those that occur; `labels` counts among them
    labels: IntArray
    seed: int
    n_jobs: int | None

    @classmethod
    def of(
        cls, X: FloatArray, labels: IntArray, rows: IntArray, seed: int, n_jobs: int | None
    ) -> Self:
        classes, labels = np.unique(labels[rows], return_inverse=True)
        taken = sample_rows(labels, most_rows(X.shape[1]), seed)
        X, labels = X[rows[taken]], labels[taken]
        spaces = Spaces.fit(X, labels, seed, n_jobs)
        views = spaces.views(X, n_jobs)
        strangeness = Strangeness.fit(views, labels, seed, n_jobs)
        return cls(spaces, views, strangeness, classes, labels, seed, n_jobs)

    def examined(self, X: FloatArray) -> tuple[Views, FloatArray]:
        """Other rows in all spaces, and their strangeness."""
        views = self.spaces.views(X, self.n_jobs)
        return views, self.strangeness.of(views, self.n_jobs)

    def task(self, method: Method) -> Task:
        views, labels = self.views.sample(self.labels, method.most_rows, self.seed)
        return Task(getattr(views, method.space), labels, len(self.classes), self.seed, self.n_jobs)

    def member(self, method: Method, setting: Setting) -> "Member":
        return Member(method.name, method.space, setting, method.fit(setting, self.task(method)))

    def ensemble(
        self, members: Sequence["Member"], calibration: Calibration, typicality: Typicality
    ) -> "Ensemble":
        return Ensemble(self.spaces, members, calibration, self.strangeness, typicality)


@dataclass(frozen=True)
class Member:
    """A fitted classifier of the blend."""

    name: str
    space: str
    setting: Setting
    classifier: Any


@dataclass(frozen=True)
class Ensemble:
    """From the numbers of a row to its posteriors and its typicality."""

    spaces: Spaces
    members: Sequence[Member]
    calibration: Calibration
    strangeness: Strangeness
    typicality: Typicality

    def estimate(
        self, X: FloatArray, n_jobs: int | None, typicality: bool = True
    ) -> tuple[FloatArray, FloatArray]:
        """Posteriors, and typicalities, which are left at 0 unless asked for."""
        posteriors, typicalities = np.ones((len(X), len(self.calibration.bias))), np.zeros(len(X))
        scaling = self.spaces.scaling

        def estimate_block(block: slice) -> None:
            rows = X[block]
            views = self.spaces.views(rows, n_jobs)
            posteriors[block] = self._posteriors(views)
            gaps = np.isnan(rows)
            if typicality and self.has_prototypes:
                typicalities[block] = bit_typicalities(self.members[0].classifier, rows)
            elif typicality:
                usual = self.typicality.of(self.strangeness.of(views, n_jobs))
                departs = scaling.departs(rows) & (not self.sees_images)
                typicalities[block] = np.where(gaps.all(axis=1) | departs, 0, usual)
            # One filling would hide how little such a row says. Several disagree, as they should.
            lacking = np.average(gaps - self.spaces.gap_rates, 1, self.spaces.weighted.weights**2)
            vague = np.flatnonzero(lacking > MANY_GAPS)
            if len(vague):
                draws = (self.spaces.views(rows[vague], n_jobs, rank) for rank in range(N_DONORS))
                posteriors[block][vague] = np.mean([*map(self._posteriors, draws)], axis=0)

        size = int(np.clip(2**20 // (X.shape[1] + 8 * posteriors.shape[1]), 64, 1024))
        with single_blas_thread():
            parallel_map(estimate_block, blocks(len(X), size), n_jobs)
        return posteriors, typicalities

    @property
    def sees_images(self) -> bool:
        """A pixel that was always dark in training is no stuck sensor, and may light up."""
        return any(each.space == "pixels" for each in self.members) and self.spaces.are_images

    @cached_property
    def has_prototypes(self) -> bool:
        """Whether it is a Hamming network that was shown too few patterns to learn their noise."""
        counts_bits = any(isinstance(each.classifier, HammingNetwork) for each in self.members[:1])
        return counts_bits and are_prototypes(
            self.spaces.filling.donors, len(self.calibration.bias)
        )

    @property
    def rejecting(self) -> list[Member]:
        return rejecting_among(self.members)

    def statuses(self, X: FloatArray, n_jobs: int | None) -> Array | None:
        return gravest(self.rejecting, self.spaces.views(X, n_jobs)) if self.rejecting else None

    def _posteriors(self, views: Views) -> FloatArray:
        if not self.members:
            return np.full((len(views.standard), len(self.calibration.bias)), 1.0)
        scores = [
            class_scores(each.classifier, getattr(views, each.space)) for each in self.members
        ]
        return self.calibration.posteriors(np.array(scores))


def rejecting_among(members: Sequence[Member]) -> list[Member]:
    """Those that reject by themselves."""
    return [each for each in members if callable(getattr(each.classifier, "status", None))]


def gravest(members: Sequence[Member], views: Any) -> Array:
    """The gravest status that any of these rejecting members gives each sample."""
    seen = ((each.classifier, getattr(views, each.space)) for each in members)
    ranks = np.max([status_ranks(each.status(X), len(X)) for each, X in seen], axis=0)
    return np.asarray(np.array(STATUSES, object)[ranks])
