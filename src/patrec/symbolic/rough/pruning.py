"""Dropping the rules and the conditions that do not pay their way."""

from collections.abc import Iterator, Sequence

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.kernels.pool import checkpoint
from patrec.symbolic.rough.candidates import Candidates, Condition
from patrec.symbolic.rough.covering import Draft, Goal

_MOST_ROUNDS = 5
# In errors, for each row of another class that a rule takes in. Other rules may outvote it there,
# but each rule is to be read by itself.
_INTRUSION = 0.25
_AGAINST_ONE_ROW = 0.25  # from this price, a rule must save two errors, or be its class's last


def weight(right: int, covered: int) -> float:
    """−ln(1 − cf), with Laplace's cf = (right + 1) / (covered + 2).

    These add up where certainty factors combine to a + b − ab. Here they are multiples of 2⁻²⁰,
    so that taking one away leaves no remainder.
    """
    return round(float(np.log((covered + 2) / (covered - right + 1))) * 2**20) / 2**20


class Vote:
    """Rules, a default class, and the evidence that they give each class in each row."""

    def __init__(
        self, candidates: Candidates, labels: IntArray, rows: IntArray, drafts: Sequence[Draft]
    ) -> None:
        self.candidates, self.labels, self.n_classes = candidates, labels, int(labels.max()) + 1
        self.is_training = np.zeros(len(labels), bool)
        self.is_training[rows] = True
        self.evidence = np.zeros((len(labels), self.n_classes))
        self.leaders, self.top = np.zeros(len(labels), np.int64), np.zeros(len(labels))
        self.rules: dict[int, tuple[Draft, IntArray, float]] = {}
        for key, draft in enumerate(drafts):
            covered = np.flatnonzero(self._holding(draft.conditions).all(axis=0))
            self._enter(key, draft, covered, self._weight(draft.label, covered))
        # The class that is hardest to describe gains most by being what is left.
        sizes = [len(each.conditions) + 1 for each in drafts]
        lengths = np.bincount([each.label for each in drafts], sizes, self.n_classes)
        self.default = int((lengths + np.bincount(labels[rows], None, len(lengths)) / 1e9).argmax())

    @property
    def drafts(self) -> list[Draft]:
        return [each[0] for each in self.rules.values()]

    def answers(self, rows: IntArray) -> IntArray:
        return np.where(self.top[rows] > 0, self.leaders[rows], self.default)

    def errors(self, rows: IntArray) -> int:
        return int(np.count_nonzero(self.answers(rows) != self.labels[rows]))

    def prune(self, price: float) -> None:
        """Lower errors + price · (rules + conditions), one change at a time, least rules first."""
        for _ in range(_MOST_ROUNDS):
            keys = sorted(self.rules, key=lambda key: len(self.rules[key][1]))
            changed = [self._shorten(key, price) for key in keys]
            changed += [self._widen(key, price) for key in keys]
            changed += [self._drop(key, price) for key in keys]
            left = self.labels[self.is_training & (self.top == 0)]
            counts = np.bincount(left, minlength=self.n_classes)
            if counts.max() > counts[self.default]:
                self.default = int(counts.argmax())
            if not any(changed):
                break

    def _drop(self, key: int, price: float) -> bool:
        draft, covered, own = self.rules[key]
        saved = self._rise(draft.label, covered, -own)
        is_anecdote = (
            saved == 1
            and price >= _AGAINST_ONE_ROW
            and sum(each.label == draft.label for each in self.drafts) > 1
        )
        if saved > price * (1 + len(draft.conditions)) and not is_anecdote:
            return False
        self._leave(key)
        return True

    def _shorten(self, key: int, price: float) -> bool:
        checkpoint()
        holding, changed = self._holding(self.rules[key][0].conditions), False
        while len(holding) > 1:
            draft = self.rules[key][0]
            near, failed, harms = self._near_misses(key, holding)
            place = len(holding) - 1 - int(np.bincount(failed, harms, len(holding))[::-1].argmin())
            kept = draft.conditions[:place] + draft.conditions[place + 1 :]
            if not self._replace(key, kept, near[failed == place], price):
                break
            holding, changed = np.delete(holding, place, axis=0), True
        return changed

    def _widen(self, key: int, price: float) -> bool:
        """Move a cut outward, to take over the rows of smaller rules or those that none has."""
        draft = self.rules[key][0]
        near, failed, harms = self._near_misses(key, self._holding(draft.conditions))
        least, best = -price, None
        for place, (column, allowed) in enumerate(draft.conditions):
            if self.candidates.attributes[column].categories is None and allowed[:-2].any():
                codes = self.candidates.columns[column][near[failed == place]]
                outward = np.flatnonzero(~allowed[:-2])[:: 1 if allowed[0] else -1]
                sums = np.bincount(codes, harms[failed == place], len(allowed))[outward].cumsum()
                if len(sums) and sums.min() < least:
                    least, best = sums.min(), (place, outward[: sums.argmin() + 1])
        if best is None:
            return False
        conditions, (column, allowed) = [*draft.conditions], draft.conditions[best[0]]
        conditions[best[0]] = Condition(column, allowed | np.isin(range(len(allowed)), best[1]))
        added = near[(failed == best[0]) & self.candidates.holds(conditions[best[0]], near)]
        return self._replace(key, conditions, added, -price)

    def _near_misses(self, key: int, holding: BoolArray) -> tuple[IntArray, IntArray, FloatArray]:
        """The rows that fail just one condition, which one, and the harm of letting them in."""
        draft, _, own = self.rules[key]
        near = np.flatnonzero(np.add.reduce(~holding, axis=0, dtype=np.uint8) == 1)
        harms = self._harms(draft.label, near, own) + self._intrusions(draft.label, near)
        return near, holding[:, near].argmin(axis=0), harms

    def _replace(self, key: int, conditions: list[Condition], added: IntArray, most: float) -> bool:
        """Take wider conditions, which cover `added` rows, unless errors rise by over `most`."""
        (_, label), covered, own = self.rules[key]
        wider = np.r_[covered, added]
        new = self._weight(label, wider)
        change = np.repeat([new - own, new], [len(covered), len(added)])
        if self._rise(label, wider, change) + self._intrusions(label, added).sum() > most:
            return False
        self._leave(key)
        self._enter(key, Draft(conditions, label), wider, new)
        return True

    def _rise(self, label: int, rows: IntArray, change: float | FloatArray) -> float:
        return float(self._harms(label, rows, change).sum())

    def _harms(self, label: int, rows: IntArray, change: float | FloatArray) -> FloatArray:
        """1 for each training row that the change in evidence makes wrong, and −1 if right."""
        leaders, top, truth = self.leaders[rows], self.top[rows], self.labels[rows]
        before, own = self.answers(rows), self.evidence[rows, label] + change
        after = np.where((own > top) | ((own == top) & (label < leaders)), label, before)
        if len(falling := np.flatnonzero((leaders == label) & (own < top))):
            evidence = self.evidence[rows[falling]]
            evidence[:, label] = own[falling]
            after[falling] = np.where(evidence.any(axis=1), evidence.argmax(axis=1), self.default)
        return np.asarray(((before == truth) - 1.0 * (after == truth)) * self.is_training[rows])

    def _intrusions(self, label: int, rows: IntArray) -> FloatArray:
        truth = self.labels[rows]
        is_taken = (self.leaders[rows] == truth) & (self.top[rows] > 0) & (truth != label)
        return np.asarray(_INTRUSION * (is_taken & self.is_training[rows]))

    def _weight(self, label: int, covered: IntArray) -> float:
        labels = self.labels[covered[self.is_training[covered]]]
        return weight(int(np.count_nonzero(labels == label)), len(labels))

    def _holding(self, conditions: Sequence[Condition]) -> BoolArray:
        return np.array([self.candidates.holds(each) for each in conditions])

    def _enter(self, key: int, draft: Draft, covered: IntArray, own: float) -> None:
        self.rules[key] = draft, covered, own
        self._add(draft.label, covered, own)

    def _leave(self, key: int) -> None:
        draft, covered, own = self.rules.pop(key)
        self._add(draft.label, covered, -own)

    def _add(self, label: int, rows: IntArray, change: float) -> None:
        self.evidence[rows, label] += change
        self.leaders[rows] = leaders = self.evidence[rows].argmax(axis=1)
        self.top[rows] = self.evidence[rows, leaders]


def minimal(candidates: Candidates, goal: Goal, drafts: Sequence[Draft]) -> list[Draft]:
    """LEM2's last steps: no condition and no rule is left that the cover can do without."""
    shortened, covers = [], []
    for conditions, label in drafts:
        checkpoint()
        holding = np.array([candidates.holds(each) for each in conditions])
        kept = [*_needed(holding[:, goal.others])][::-1]
        shortened.append(Draft([conditions[each] for each in kept], label))
        covers.append(np.flatnonzero(holding[kept][:, goal.wanted].all(axis=0)))
    times = np.bincount(np.concatenate([np.empty(0, int), *covers]), minlength=len(goal.wanted))
    needed = []
    for at in sorted(range(len(covers)), key=lambda at: len(covers[at])):
        if (times[covers[at]] == 1).any():
            needed.append(shortened[at])
        else:
            times[covers[at]] -= 1
    return needed


def _needed(holding: Array) -> Iterator[int]:
    """From the last, the conditions that alone keep some of these rows out."""
    failures = np.count_nonzero(~holding, axis=0)
    for place in reversed(range(len(holding))):
        if (failures[~holding[place]] == 1).any():
            yield place
        else:
            failures -= ~holding[place]
