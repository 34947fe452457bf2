"""The rough-set classifier (粗糙集分类器): a short list of readable rules."""

import warnings
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.decide.rule import UNKNOWN
from patrec.limits import MOST_CLASSES
from patrec.stats.sampling import sample_rows
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, seed_from
from patrec.symbolic.logic.rules import RuleSet
from patrec.symbolic.logic.writing import condition_text, written
from patrec.symbolic.rough.attributes import Attribute
from patrec.symbolic.rough.candidates import Candidates, fine_cuts, spans_of
from patrec.symbolic.rough.cells import Cells, allow_mixed
from patrec.symbolic.rough.discretiser import Discretiser
from patrec.symbolic.rough.induction import MOST_RULES, Induced, induced
from patrec.symbolic.rough.rules import (
    RoughRule,
    coarsened,
    merged,
    plainest,
    spelled,
    with_short_factors,
)
from patrec.symbolic.rough.table import DecisionTable

_MOST_ROWS, _MOST_CELLS = 20_000, 1_000_000


def rows_to_prune(n_columns: int) -> int:
    """The most on which pruned rules are learned."""
    return int(np.clip(_MOST_CELLS // n_columns, 1000, _MOST_ROWS))


class RoughClassifier(Classifier):
    """Rules "if conditions then class", from a table of numbers, text and gaps.

    Each class is covered by rules, one at a time. Those that a row meets combine their certainty
    factors, and the class of greatest certainty wins. A last rule takes the rows that meet none.

    Parameters
    ----------
    pruning
        The training errors that a condition or a rule must save, to stay. "auto" is chosen by
        cross-validation, or is 0.1 under 30 rows. From 0.25, a rule that saves just one error goes,
        unless it is the last of its class. Pruned rules are learned on at most 20,000 rows, fewer
        above 50 columns, and their figures are counted on all. 0 gives the textbook's minimal
        cover: certain rules for the lower approximations, and possible ones for the boundary.
    attributes
        The columns that rules may use, by name or place; "reduct" for those of a greedy reduct; or
        None for all.
    discretiser
        A `Discretiser` for the numbers. By default each rule cuts them where it suits that rule.
    round_cuts
        Whether those cuts are short numbers near the middle between two values, or just the middle.
    random_state
        Seeds the folds and the sample.
    n_jobs
        Threads for large tables; all cores by default.

    Attributes
    ----------
    rules_
        The rules as they are stored. `rules_text`, `rules_table` and `rule_set` show them.
    pruning_
        The price that was used.

    Examples
    --------
    >>> X = pd.DataFrame({"heat": [36.6, 39.5, 38.9, 39.5], "cough": ["yes", "yes", "yes", "no"]})
    >>> model = RoughClassifier().fit(X, ["well", "flu", "flu", "well"])
    >>> print(model.rules_text(), end="")
    threshold 0.6
    if cough is yes and heat > 37.8 then class is flu cf 0.75  # support 2, certainty 100%
    otherwise class is well cf 0.75  # support 2, certainty 100%
    """

    def __init__(
        self,
        pruning: float | Literal["auto"] = "auto",
        *,
        attributes: Any = None,
        discretiser: Discretiser | None = None,
        round_cuts: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.pruning = pruning
        self.attributes = attributes
        self.discretiser = discretiser
        self.round_cuts = round_cuts
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        require_number("pruning", self.pruning, zero=True, auto=True)
        require(self.round_cuts in (True, False), "round_cuts must be True or False.")
        is_sound = isinstance(self.discretiser, Discretiser | None)
        require(is_sound, "discretiser must be a Discretiser, or None.")
        cells, seed = Cells.for_training(self, X), seed_from(self.random_state)
        self.classes_, labels = cells.labels(y)
        require(len(self.classes_) <= MOST_CLASSES, f"The limit is {MOST_CLASSES:,} classes.")
        price = None if is_auto(self.pruning) else float(self.pruning)
        most = len(labels) if price == 0 else rows_to_prune(len(cells.names))
        rows = sample_rows(labels, most, seed)
        attributes, candidates = self._candidates(cells, labels, rows)
        found = induced(candidates, labels[rows], price, seed, self.n_jobs)
        if not found.is_whole:
            message = (
                f"Stopped at {MOST_RULES:,} rules for a class, so some rows have none. The "
                "classes may follow no short rules: try another classifier."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        rules = [plainest(merged(*each), attributes) for each in found.drafts]
        self.attributes_, rules = coarsened(attributes, rules)
        self._count(rules, found, cells, labels)
        return self

    def certainties(self, X: Any) -> FloatArray:
        """Rows × classes: the combined certainty factors of the rules that hold."""
        codes, count = self._codes(X)
        *rules, last = self.rules_
        certainties = np.zeros((len(self.classes_), count))
        for rule in rules:
            rows = np.flatnonzero(rule.holds(codes))
            certainties[rule.label, rows] += rule.cf * (1 - certainties[rule.label, rows])
        certainties[last.label, ~certainties.any(axis=0)] = last.cf
        return np.ascontiguousarray(certainties.T)

    def predict_proba(self, X: Any) -> FloatArray:
        """The certainties as odds, with the rest shared by all classes."""
        certainties = self.certainties(X)
        odds = certainties / np.maximum(1 - certainties, 1e-300) + 1 / len(self.classes_)
        odds[~certainties.any(axis=1), self.rules_[-1].label] += 1e-9
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def class_scores(self, X: Any) -> FloatArray:
        return np.asarray(np.log(self.predict_proba(X)))

    def status(self, X: Any) -> Array:
        """For each row "accepted", "uncertain" or "unknown".

        As `RuleClassifier` says with these rules: uncertain if the certainty is below 0.6,
        rules conflict or a gap could change the answer, and unknown if no rule speaks. A row is
        also unknown if a column of the rules has a category that training did not have.
        """
        # Here, because it acquires its rules from this module.
        from patrec.symbolic.logic.classifier import RuleClassifier

        codes, count = self._codes(X)
        table = pd.DataFrame(
            {
                self.attributes_[at].name: self.attributes_[at].examples[each]
                for at, each in codes.items()
            }
            or {"": np.zeros(count)}
        )
        said = RuleClassifier(self.rules_text(), n_jobs=self.n_jobs).fit(table).status(table)
        for at, column in codes.items():
            said[column > self.attributes_[at].gap] = UNKNOWN
        return said

    def rule_set(self) -> RuleSet:
        """The rules as objects of the rule language."""
        check_is_fitted(self)
        return spelled(self.rules_, self.attributes_, self.classes_)

    def rules_text(self) -> str:
        """The rules as a file to edit, which `RuleClassifier` reads."""
        return written(self.rule_set())

    def rules_table(self) -> pd.DataFrame:
        """A row for each rule: `condition`, `class`, `support`, `certainty` and `cf`.

        Support counts the training rows of its class that a rule covers. Certainty is their share
        of all that it covers, and cf is that share with one more row for the rule and one against.
        """
        rows = [
            {
                "condition": condition_text(text.condition) if text.condition else "otherwise",
                "class": self.classes_[rule.label],
                "support": rule.support,
                "certainty": rule.support / max(rule.covered, 1),
                "cf": rule.cf,
            }
            for text, rule in zip(self.rule_set().rules, self.rules_, strict=True)
        ]
        return pd.DataFrame(rows)

    @property
    def used_(self) -> list[int]:
        """The places of the columns that the rules test."""
        return sorted({column for rule in self.rules_ for column in rule.columns})

    def _candidates(
        self, cells: Cells, labels: IntArray, rows: IntArray
    ) -> tuple[list[Attribute], Candidates]:
        given, wanted = None, self.attributes
        if isinstance(wanted, str) and wanted == "reduct":
            table = DecisionTable(cells.table, labels, self.discretiser, n_jobs=self.n_jobs)
            wanted = table.reduct() or None
        if self.discretiser is not None:
            given = clone(self.discretiser).fit(cells.table, labels).attributes_
        places = set(range(len(cells.names)) if wanted is None else cells.places_of(wanted))
        require(bool(places), "attributes names no column. Name some, or give None for all.")
        attributes, columns, spans = [], [], []
        for place, name in enumerate(cells.names):
            attribute, values = Attribute(name, None, np.empty(0)), None
            codes = np.zeros(len(rows), np.uint8)
            if place in places:
                if cells.is_text(place):
                    attribute = Attribute.of_text(cells, place)
                else:
                    values = cells.numbers(place)[rows]
                    attribute = (given and given[place]) or Attribute(
                        name, None, fine_cuts(values, labels[rows], self.round_cuts, self._is_exact)
                    )
                codes = attribute.codes(cells, place)[rows]
            attributes.append(attribute)
            columns.append(codes)
            spans.append(spans_of(attribute, codes, values))
        return attributes, Candidates(attributes, columns, spans)

    @property
    def _is_exact(self) -> bool:
        return self.pruning == 0

    def _count(
        self, rules: list[RoughRule], found: Induced, cells: Cells, labels: IntArray
    ) -> None:
        """Sets the rules, with their figures on all rows, and the last one."""
        used = {column for rule in rules for column in rule.columns}
        codes = {at: self.attributes_[at].codes(cells, at) for at in used}
        is_left = np.ones(len(labels), bool)
        for at, rule in enumerate(rules):
            rules[at] = rule.counted(labels[holds := rule.holds(codes)])
            is_left &= ~holds
        rules.sort(key=lambda rule: (rule.label, -rule.support))
        default = found.default
        if default is None:
            default = int(np.bincount(labels[is_left] if is_left.any() else labels).argmax())
        rules.append(RoughRule([], [], default).counted(labels[is_left]))
        self.rules_, self.pruning_ = [*with_short_factors(rules)], found.price

    def _codes(self, X: Any) -> tuple[dict[int, Array], int]:
        check_is_fitted(self)
        cells, used = Cells.of(X), self.used_
        places = zip(used, cells.places(self, used), strict=True)
        return {at: self.attributes_[at].codes(cells, now) for at, now in places}, len(cells)

    def __sklearn_tags__(self) -> Any:
        return allow_mixed(super().__sklearn_tags__())
