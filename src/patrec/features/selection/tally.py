"""The books of a search: what each subset scored, what it costs, and the best of each size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.features.selection.judge import Judge, Subset
from patrec.stats.validation import require


class ExhaustedError(Exception):
    """The search has used all the evaluations that it may."""


@dataclass(frozen=True)
class Prices:
    """Each group's cost, the most that may be spent, and the score that a unit of cost is worth."""

    costs: FloatArray
    budget: float = np.inf
    weight: float = 0.0

    @property
    def allowed(self) -> float:
        return self.budget * (1 + 1e-12)  # 0.1 + 0.2 is within 0.3

    @property
    def most_affordable(self) -> int:
        return int(np.sum(np.sort(self.costs).cumsum() <= self.allowed))

    def require_affordable(self, size: int) -> None:
        require(
            size <= self.most_affordable,
            f"The cheapest choice of {size} costs {np.sort(self.costs)[:size].sum():g}, which is "
            f"over the budget of {self.budget:g}. Raise the budget"
            + ", or keep fewer" * (size > 1)
            + ".",
        )

    def of(self, subset: Subset) -> float:
        return float(self.costs[list(subset)].sum())

    def allow(self, subset: Subset, size: int) -> bool:
        """Whether adding to it, or taking from it, can lead to `size` groups within the budget."""
        if self.budget == np.inf:
            return True
        others = np.sort(np.delete(self.costs, subset))[: max(size - len(subset), 0)]
        return bool(np.sort(self.costs[list(subset)])[:size].sum() + others.sum() <= self.allowed)


class Tally:
    """A subset's merit is its score less the weighted cost. None is scored twice."""

    def __init__(self, judge: Judge, prices: Prices, most_evaluations: float = np.inf) -> None:
        self.judge, self.prices, self.most_evaluations = judge, prices, most_evaluations
        self.n_groups, self.evaluations = len(prices.costs), 0
        self.scores: dict[Subset, float] = {}
        self.history: list[dict[str, Any]] = []
        self._has_costs = bool(np.ptp(prices.costs))
        self.aim_at(self.n_groups)

    def aim_at(self, size: int) -> None:
        """Begin a search for so many groups."""
        self.size = size
        self.best: dict[int, Subset] = {0: ()}

    def merit(self, subset: Subset) -> float:
        weight = self.prices.weight
        return self.scores[subset] - (weight and weight * self.prices.of(subset))

    def ranked(self, subsets: Iterable[Subset]) -> list[Subset]:
        """Those that the budget allows, best first: of equals the cheaper, and then the earlier."""
        allowed = [each for each in subsets if self.prices.allow(each, self.size)]
        self._score([*dict.fromkeys(each for each in allowed if each not in self.scores)])
        allowed.sort(key=self._rank)
        for subset in {len(each): each for each in reversed(allowed)}.values():
            held = self.best.get(len(subset))
            if held is None or self._rank(subset) < self._rank(held):
                self.best[len(subset)] = subset
        return allowed

    def step(self, subset: Subset) -> Subset:
        """Put on record where the search has moved to."""
        entry = {"groups": np.array(subset), "score": self.scores[subset]}
        self.history.append(
            entry | {"cost": self.prices.of(subset), "evaluations": self.evaluations}
        )
        return subset

    def forget(self) -> None:
        """All scores but those of the best, where no subset will come up again."""
        self.scores = {each: self.scores[each] for each in self.best.values() if each}

    def _rank(self, subset: Subset) -> tuple[float, float]:
        # To 12 digits, so that the order of a sum decides nothing.
        return -float(f"{self.merit(subset):.11e}"), self._has_costs and self.prices.of(subset)

    def _score(self, subsets: Sequence[Subset]) -> None:
        if self.evaluations + len(subsets) > self.most_evaluations and self.size in self.best:
            raise ExhaustedError
        if subsets:
            self.scores.update(zip(subsets, self.judge.scores(subsets).tolist(), strict=True))
            self.evaluations += len(subsets)
