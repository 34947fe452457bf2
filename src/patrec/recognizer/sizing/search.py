"""The search for a small model. Each fold's model is as small, so the validation is true of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from patrec.arrays import Array, IntArray
from patrec.decide import Typicality
from patrec.recognizer.choosing import Choice, Chooser
from patrec.recognizer.methods import Method
from patrec.recognizer.recordings.chain import Chain
from patrec.recognizer.recordings.descriptions import Description
from patrec.recognizer.search import Search
from patrec.recognizer.sizing.training import Kept, SmallTraining


@dataclass(frozen=True)
class Plan:
    """What a model may hold. It is set by sizes alone, never by how well anything does."""

    methods: Sequence[Method]
    kept: Kept
    is_bare: bool  # nothing was added to the least that the methods need
    description: str | None = None  # of recordings

    def affordable(self, chains: Sequence[Chain], *_: Any) -> list[Description]:
        own = [each.description for each in chains if str(each.description) == self.description]
        return own or [chains[0].description]

    def bounded(self, search: Search, *_: Any) -> "SmallSearch":
        given = {each.name: getattr(search, each.name) for each in fields(Search)}
        return replace(SmallSearch(**given, plan=self), methods=self.methods)


@dataclass(frozen=True)
class SmallSearch(Search):
    plan: Plan = field(kw_only=True)

    def training(self, X: Array, rows: IntArray) -> SmallTraining:
        given = X[rows], self.labels[rows], self.seed, self.n_jobs
        return SmallTraining.keeping(self.plan.kept, *given)

    def _cross_validate(self, *arguments: Any, **options: Any) -> Chooser:
        return _Thinning(super()._cross_validate(*arguments, **options), self.plan.kept.levels)


class _Thinning(Chooser):
    def __init__(self, chooser: Chooser, levels: int) -> None:
        super().__init__(
            chooser.held, chooser.n_classes, chooser.most_averaged, chooser.keeps_order
        )
        self.levels = levels

    def choose(self, without: int = -1) -> Choice:
        choice = super().choose(without)
        return replace(choice, typicality=thinned(choice.typicality, self.levels))


def thinned(typicality: Typicality, count: int) -> Typicality:
    """With at most `count` scores, in float32, which divide the held-out ones evenly."""
    scores = typicality.held_out
    if len(scores) > count:
        scores = np.quantile(scores, np.arange(1, count + 1) / (count + 1), method="weibull")
    # Rounded up: a sample that ties with a held-out one must not come to lie beyond it.
    single = np.nextafter(scores.astype(np.float32), np.float32(np.inf))
    return replace(typicality, held_out=single.astype(np.float64))
