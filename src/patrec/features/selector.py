"""`FeatureSelector`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.decide.loss import align_loss
from patrec.evaluate.splits import choose_split
from patrec.features.selection import searches
from patrec.features.selection.bounding import branch_and_bound
from patrec.features.selection.criteria import (
    MONOTONE,
    Monotone,
    criterion_judge,
    require_criterion,
)
from patrec.features.selection.grouping import checked_prices, named_groups
from patrec.features.selection.interactions import joint_leads
from patrec.features.selection.judge import Groups, Judge, width_of
from patrec.features.selection.limits import checked_limit
from patrec.features.selection.shortcuts import shortcut_for
from patrec.features.selection.tally import ExhaustedError, Prices, Tally
from patrec.features.selection.validated import Refitted, Trials, Validated, by_loss
from patrec.kernels.pool import single_blas_thread
from patrec.stats.settings import is_auto, keep_history
from patrec.stats.validation import (
    encode_groups,
    require,
    require_count,
    seed_from,
    validate_new,
    validate_training,
)

SEARCHES = (
    *("individual", "forward", "backward", "plus_l_minus_r", "floating", "joint"),
    *("branch_and_bound", "exhaustive"),
)


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Choose features, or whole groups of them, by a criterion or by cross-validated loss.

    Parameters
    ----------
    n_features_to_select
        How many features, or with `feature_groups` how many groups; or a share of them. "auto" is
        half, or with a `budget` the number that scores best.
    search
        "individual", "forward", "backward", "plus_l_minus_r" or "floating"; "joint" is floating
        that also tries pairs and triples which matter only together. "exhaustive" finds the best
        subset, and so does "branch_and_bound" for a monotone criterion.
    criterion
        One of those of `separability`. All but "trace_ratio" and "entropy" are monotone.
    estimator
        A classifier, whose cross-validated loss then takes the criterion's place.
    cv
        The number of folds, split as the data call for; or a scikit-learn splitter.
    loss
        `loss[true, decision]`, as for `Recognizer`. By default each mistake costs 1.
    feature_groups
        The group of each feature, such as its sensor; or k, for every k consecutive features.
    costs
        Of each feature or group: in order of appearance, or a mapping from their names.
    budget, cost_weight
        The most that the choice may cost; and how much score a unit of cost is worth.
    plus, minus
        l and r of "plus_l_minus_r".
    max_evaluations
        A search that needs more is refused, or stops with a warning. By default, as many as take
        about a minute on data of this size, or ten minutes for the stepwise searches.
    random_state
        Seeds the folds.
    n_jobs
        Threads; all cores by default.
    trace
        Keep each step's `groups`, `score`, `cost` and `evaluations` in `history_`.

    Attributes
    ----------
    support_
        Which features are chosen.
    selected_groups_
        The names of the chosen groups; without groups, the features' names or places.
    score_, cost_
        The criterion, or minus the mean loss; and the cost. That loss flatters, as it was chosen.
    n_evaluations_
        How many subsets were scored.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = FeatureSelector(3, search="branch_and_bound").fit(X, y)
    >>> selector.get_feature_names_out().tolist()
    ['flavanoids', 'color_intensity', 'proline']
    """

    def __init__(
        self,
        n_features_to_select: int | float | str = "auto",
        *,
        search: str = "floating",
        criterion: str = "scatter",
        estimator: Any = None,
        cv: Any = 5,
        loss: Any = None,
        feature_groups: Any = None,
        costs: Any = None,
        budget: float | None = None,
        cost_weight: float = 0.0,
        plus: int = 2,
        minus: int = 1,
        max_evaluations: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        trace: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.search = search
        self.criterion = criterion
        self.estimator = estimator
        self.cv = cv
        self.loss = loss
        self.feature_groups = feature_groups
        self.costs = costs
        self.budget = budget
        self.cost_weight = cost_weight
        self.plus = plus
        self.minus = minus
        self.max_evaluations = max_evaluations
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.trace = trace

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows of one of the `groups` stay on one side of every split."""
        self._check_settings()
        X, classes, labels = validate_training(self, X, y)
        require(len(classes) > 1, "All rows are of one class, so no feature tells classes apart.")
        features = getattr(self, "feature_names_in_", np.arange(X.shape[1])).tolist()
        named = named_groups(self.feature_groups, features)
        names, members = list(named), list(named.values())
        prices = checked_prices(self.costs, names, self.budget, self.cost_weight)
        sizes = self._sizes(prices)

        with single_blas_thread():
            if self.estimator is None:
                judge = criterion_judge(self.criterion, X, labels, members, self.n_jobs)
            else:
                judge = self._validated(X, labels, classes, groups, members, sizes[-1])
            tally = Tally(judge, prices, self._limit(judge, len(members), sizes))
            search, found = self._search(judge, X, labels, members), []
            for size in sizes:
                tally.aim_at(size)
                is_whole = self._run(search, tally)
                found.append((tally.merit(best := tally.best[size]), tally.scores[best], best))
                if not is_whole:
                    break
        _, self.score_, best = max(found, key=lambda each: round(each[0], 12))

        self.support_ = np.zeros(X.shape[1], bool)
        self.support_[[column for group in best for column in members[group]]] = True
        self.selected_groups_ = [names[group] for group in best]
        self.n_features_to_select_, self.cost_ = len(best), prices.of(best)
        self.n_evaluations_ = tally.evaluations
        keep_history(self, tally.history)
        return self

    def transform(self, X: Any) -> FloatArray:
        """The chosen columns."""
        return validate_new(self, X)[:, self.support_]

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return self.support_.copy()

    def _check_settings(self) -> None:
        require(self.search in SEARCHES, f"search must be one of {', '.join(SEARCHES)}.")
        require_criterion(self.criterion)
        for name in "plus", "minus":
            require_count(name, getattr(self, name))
        require(self.plus != self.minus, "plus and minus must differ, or the search stands still.")
        if self.max_evaluations is not None:
            require_count("max_evaluations", self.max_evaluations)
        if self.estimator is None:
            require(self.loss is None, "A loss is that of a classifier. Give an estimator too.")
        else:
            require(
                hasattr(self.estimator, "predict") and not isinstance(self.estimator, type),
                "estimator must be a classifier, such as KNN().",
            )
        judged_by = self.criterion if self.estimator is None else "a cross-validated loss"
        require(
            self.search != "branch_and_bound" or judged_by in MONOTONE,
            f"Branch and bound needs a monotone criterion, and {judged_by} is not: it can worsen "
            f'with one more feature. Use search="floating", or one of {", ".join(MONOTONE)}.',
        )

    def _sizes(self, prices: Prices) -> range:
        size, count = self.n_features_to_select, len(prices.costs)
        if is_auto(size) and self.budget is not None:
            prices.require_affordable(1)
            return range(1, prices.most_affordable + 1)
        if is_auto(size) or (isinstance(size, float) and 0 < size < 1):
            size = max(1, int(count * (size if isinstance(size, float) else 0.5)))
        noun = "features" if self.feature_groups is None else "groups"
        require(
            isinstance(size, int | np.integer) and 1 <= size <= count,
            f'n_features_to_select must be "auto", a share, or from 1 to the {count} {noun}.',
        )
        prices.require_affordable(int(size))
        return range(int(size), int(size) + 1)

    def _validated(
        self,
        X: FloatArray,
        labels: IntArray,
        classes: Array,
        groups: Any,
        members: Groups,
        size: int,
    ) -> Judge:
        loss = None if self.loss is None else align_loss(self.loss, classes)[0]
        trials = self._trials(X, labels, None if groups is None else encode_groups(groups, len(X)))
        fold = shortcut_for(self.estimator, X, labels, round(width_of(size, members)))
        if fold is None:
            return Refitted(self.estimator, X, labels, classes, trials, members, loss, self.n_jobs)
        folds = [
            (fold(X[training], labels[training], len(classes), X[tests]), labels[tests])
            for training, tests in trials
        ]
        return Validated(folds, members, by_loss(loss), self.n_jobs)

    def _trials(self, X: FloatArray, labels: IntArray, groups: IntArray | None) -> Trials:
        if isinstance(self.cv, int | np.integer):
            require(self.cv >= 2, "cv must be at least 2.")
            split = choose_split(X, labels, groups, int(self.cv), seed_from(self.random_state))
            trials = [(np.flatnonzero(a), np.flatnonzero(b)) for _, a, b in split.trials()]
        else:
            trials = list(check_cv(self.cv, labels, classifier=True).split(X, labels, groups))
        require(
            bool(trials) and all(len(training) and len(tests) for training, tests in trials),
            "The rows cannot be split into folds. Give more rows, or use a criterion.",
        )
        return trials

    def _limit(self, judge: Judge, count: int, sizes: range) -> int:
        is_down = self.search == "plus_l_minus_r" and self.plus < self.minus
        return checked_limit(self.search, is_down, judge, count, sizes, self.max_evaluations)

    def _search(
        self, judge: Judge, X: FloatArray, labels: IntArray, members: Groups
    ) -> Callable[[Tally], None]:
        if self.search == "joint":
            return partial(searches.floating, leads=joint_leads(X, labels, members, self.n_jobs))
        if self.search == "plus_l_minus_r":
            return partial(searches.plus_minus, plus=self.plus, minus=self.minus)
        if isinstance(judge, Monotone) and self.search == "branch_and_bound":
            return partial(branch_and_bound, judge=judge)
        search: Callable[[Tally], None] = getattr(searches, self.search)
        return search

    def _run(self, search: Callable[[Tally], None], tally: Tally) -> bool:
        """Gives whether the search came to its end."""
        try:
            search(tally)
        except ExhaustedError:
            other = "floating" if self.search == "branch_and_bound" else "forward"
            warnings.warn(
                f"The {self.search} search stopped after {tally.evaluations:,} evaluations, with "
                f'the best subset so far. Use search="{other}", or raise max_evaluations.',
                ConvergenceWarning,
                stacklevel=3,
            )
            return False
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
