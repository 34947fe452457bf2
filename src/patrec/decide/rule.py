"""Bayes' decision rule of least risk, with Chow's option to reject, and its variants."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.data.source import listed
from patrec.decide.error_cap import ErrorCap
from patrec.decide.evidence import checked_rate, percent, samples_needed
from patrec.decide.loss import align_loss
from patrec.decide.minimax import minimax_weights
from patrec.decide.miss_caps import MissCap, align_rates, claimed, fit_caps
from patrec.decide.priors import align_priors, reweighted
from patrec.errors import DataNote
from patrec.stats.validation import encode_groups, require

ACCEPTED, UNCERTAIN, UNKNOWN = "accepted", "uncertain", "unknown"
STATUSES = (ACCEPTED, UNCERTAIN, UNKNOWN)  # each outranks those before it
LEAST_CONFIDENCE = 0.7  # when no costs or caps are given
ONE_CLASS = (
    "With one class, no sample can be taken for another, so there is nothing to cap or to balance. "
    "--unknown-rate sets how many good samples are rejected."
)
PRIORS_OR_MINIMAX = (
    "Minimax is the rule for a mix of classes that is not known, so it takes no priors. "
    "Use either --minimax or --priors."
)


def expected_losses(posteriors: FloatArray, loss: FloatArray) -> FloatArray:
    """The risk of each decision a for each row x: Σⱼ P(j | x)·loss[j, a].

    If overlooking a leak costs twenty needless shutdowns, a 10% suspicion is enough to shut down.

    >>> expected_losses(np.array([[0.9, 0.1]]), np.array([[0, 1], [20, 0]]))
    array([[2. , 0.9]])
    """
    return posteriors @ loss


@dataclass(frozen=True)
class DecisionRule:
    """Turns posteriors, and a typicality if there is one, into decisions.

    Each `with_…` method gives a new rule. Those that take posteriors and labels need samples that
    the classifier was not trained on. Call `with_minimax` before `with_max_miss`, and
    `with_max_error` last.

    Examples
    --------
    >>> rule = DecisionRule.of(["good", "bad"], loss=[[0, 1], [10, 0]], reject_cost=0.5)
    >>> rule.decide([[0.99, 0.01], [0.8, 0.2], [0.2, 0.8]])[["status", "best", "risk"]]
          status  best  risk
    0   accepted  good   0.1
    1  uncertain   bad   0.8
    2   accepted   bad   0.2
    """

    classes: Array
    loss: FloatArray | None  # [true, decision]; None if every error costs 1
    reject_loss: FloatArray | None  # by true class
    unknown_rate: float
    trained_priors: FloatArray | None = None  # those that the posteriors assume
    priors: FloatArray | None = None
    minimax_weights: FloatArray | None = None
    miss_caps: Sequence[MissCap] = ()
    error_cap: ErrorCap | None = None

    @classmethod
    def of(
        cls,
        classes: Any,
        loss: Any = None,
        reject_cost: float | None = None,
        unknown_rate: float = 0.02,
        trained_priors: Any = None,
    ) -> Self:
        """As for `Recognizer`. `trained_priors` is the mix that the classifier was trained on."""
        classes = np.asarray(classes)
        require(0 <= unknown_rate < 1, "The unknown rate must be from 0 to below 1, such as 0.02.")
        matrix, reject_loss = (None, None) if loss is None else align_loss(loss, classes)
        if reject_cost is not None:
            require(0 <= reject_cost < np.inf, "The reject cost must be a number, 0 or more.")
            reject_loss = np.full(len(classes), float(reject_cost))
        if trained_priors is not None:
            trained_priors = align_priors(trained_priors, classes)
            require(trained_priors.all(), "Each of the trained priors must be above 0.")
        return cls(classes, matrix, reject_loss, float(unknown_rate), trained_priors)

    def with_priors(self, priors: Any) -> Self:
        """For another mix of classes: numbers in their order, a mapping, or a CSV file."""
        require(self.trained_priors is not None, "New priors need the rule's trained_priors.")
        require(self.minimax_weights is None, PRIORS_OR_MINIMAX)
        require(
            self.error_cap is None,
            "The error among accepted samples depends on the mix of classes, so --max-error would "
            "not hold under new priors. Give --priors in training, together with it.",
        )
        return replace(self, priors=align_priors(priors, self.classes))

    def with_minimax(self, posteriors: Any, y: Any) -> Self:
        """The least favourable priors: the worst class risk is least, and they come out equal."""
        require(self.priors is None, PRIORS_OR_MINIMAX)
        require(not self.miss_caps and not self.error_cap, "Call with_minimax before any cap.")
        posteriors, labels, _ = self._held_out(posteriors, y, None)
        absent = np.delete(self.classes, labels)
        require(
            not len(absent),
            f"Minimax needs the risk of each class, but no sample of {listed(absent)} could be "
            "held out. Collect more of it.",
        )
        return replace(self, minimax_weights=minimax_weights(posteriors, labels, self.matrix))

    def with_max_miss(self, rates: Any, posteriors: Any, y: Any, groups: Any = None) -> Self:
        """Neyman-Pearson: `rates` maps classes to the share of each that `best` may get wrong."""
        require(self.error_cap is None, "Call with_max_miss before with_max_error.")
        posteriors, labels, units = self._held_out(posteriors, y, groups)
        rates, risks = align_rates(rates, self.classes), self._risks(posteriors)
        caps = fit_caps(rates, risks, posteriors, labels, units, self.classes)
        strict = [self.classes[cap.place] for cap in caps if cap.price > 0]
        require(
            self.minimax_weights is None or not strict,
            f"Minimax makes the class risks equal, and then too much of {listed(strict)} is "
            "missed. Use either --minimax or --max-miss, or allow a higher rate.",
        )
        return replace(self, miss_caps=caps)._noted(caps)

    def with_max_error(
        self,
        rate: float,
        posteriors: Any,
        y: Any,
        groups: Any = None,
        typicality: Any = None,
        status: Any = None,
    ) -> Self:
        """Uncertain below the confidence that keeps the error among accepted samples to `rate`."""
        cap = ErrorCap(checked_rate(rate, "--max-error"), 0.0, False)
        posteriors, labels, units = self._held_out(posteriors, y, groups)
        decisions = replace(self, error_cap=cap).decide(posteriors, typicality, status)
        rows = decisions["status"].to_numpy() == ACCEPTED
        if (factors := self._prior_factors) is not None:  # thinned out to the mix to come
            factors = (self.priors / np.bincount(labels, minlength=len(factors)).clip(1))[labels]
            rows &= np.random.default_rng(0).random(len(labels)) * factors.max() < factors
        confidences = decisions["confidence"].to_numpy()
        is_wrong = decisions["best"].to_numpy() != self.classes[labels]
        cap = ErrorCap.fit(
            cap.rate, confidences[rows], is_wrong[rows], None if units is None else units[rows]
        )
        return replace(self, error_cap=cap)._noted([cap])

    @property
    def is_plain(self) -> bool:
        """Whether `best` is simply the most probable class."""
        return self.loss is None and self.minimax_weights is None and not self.miss_caps

    @property
    def caps(self) -> list[MissCap | ErrorCap]:
        return [*self.miss_caps, *filter(None, [self.error_cap])]

    @property
    def caveats(self) -> list[str]:
        """What was said of the caps that dependent samples could not assure."""
        return [self._caveat(cap) for cap in self.caps if not cap.assured]

    def _caveat(self, cap: MissCap | ErrorCap) -> str:
        which = f'missing "{self.classes[cap.place]}"' if isinstance(cap, MissCap) else "errors"
        return (
            f"The cap of {percent(cap.rate)} on {which} holds on the held-out samples, but is not "
            "shown with 95% confidence: those of one group, file or stretch of time fail together. "
            f"Collect more groups; {samples_needed(cap.rate):,} would always do."
        )

    @property
    def matrix(self) -> FloatArray:
        return 1 - np.eye(len(self.classes)) if self.loss is None else self.loss

    def adjusted(self, posteriors: FloatArray) -> FloatArray:
        """The posteriors under the rule's `priors`. Other methods take them unadjusted."""
        factors = self._prior_factors
        return posteriors if factors is None else reweighted(posteriors, factors)

    def best(self, posteriors: FloatArray) -> IntArray:
        """The place in `classes` of each row's decision of least risk."""
        return self._best(posteriors, self.adjusted(posteriors))

    def _best(self, posteriors: FloatArray, adjusted: FloatArray) -> IntArray:
        if self.loss is None and self.minimax_weights is None:
            best = adjusted.argmax(axis=1)
        else:
            risks = self._risks(adjusted)
            least = risks.min(axis=1, keepdims=True)
            # Where a loss does not tell some classes apart, the most probable of them is meant.
            best = np.where(risks <= least + 1e-12 * abs(least), adjusted, -1).argmax(axis=1)
        if self.miss_caps:
            best = claimed(self.miss_caps, self._risks(posteriors), posteriors, best)
        return np.asarray(best)

    def decide(self, posteriors: Any, typicality: Any = None, status: Any = None) -> pd.DataFrame:
        """The columns `decision`, `status`, `best`, `confidence`, `risk` and `typicality`.

        `status` is that of a classifier which rejects by itself. The graver one counts.
        """
        posteriors = self.adjusted(given := self._checked(posteriors))
        best = self._best(given, posteriors)
        confidence = posteriors[np.arange(len(best)), best]
        risk = np.einsum("rc,cr->r", posteriors, self.matrix[:, best])
        uncertain = confidence < self.least_confidence
        if self.reject_loss is not None:
            uncertain |= expected_losses(posteriors, self.reject_loss) < risk
        typicality = np.full(len(best), np.nan if typicality is None else typicality, np.float64)
        status = np.maximum(
            np.where(typicality < self.unknown_rate, 2, uncertain), status_ranks(status, len(best))
        )
        decision = self.classes.astype(object)[best]
        decision[status != 0] = None
        return pd.DataFrame(
            {
                "decision": pd.Series(decision, dtype=object),
                "status": np.array(STATUSES, object)[status],
                "best": self.classes[best],
                "confidence": confidence,
                "risk": risk,
                "typicality": typicality,
            }
        )

    @property
    def least_confidence(self) -> float:
        if self.error_cap:
            return self.error_cap.confidence
        return LEAST_CONFIDENCE if self.is_plain and self.reject_loss is None else 0.0

    @property
    def _prior_factors(self) -> FloatArray | None:
        if self.priors is None or self.trained_priors is None:
            return None
        return self.priors / self.trained_priors

    def _risks(self, posteriors: FloatArray) -> FloatArray:
        """Those by which `best` chooses, up to a constant for each row."""
        weighted = posteriors if self.minimax_weights is None else posteriors * self.minimax_weights
        return -weighted if self.loss is None else expected_losses(weighted, self.loss)

    def _checked(self, posteriors: Any) -> FloatArray:
        checked = np.asarray(posteriors, np.float64)
        require(
            checked.shape[1:] == self.classes.shape and bool(np.isfinite(checked).all()),
            f"posteriors must be rows of {len(self.classes)} probabilities, one for each class.",
        )
        return checked

    def _held_out(
        self, posteriors: Any, y: Any, groups: Any
    ) -> tuple[FloatArray, IntArray, IntArray | None]:
        require(len(self.classes) > 1, ONE_CLASS)
        posteriors, labels = (
            self._checked(posteriors),
            pd.Index(self.classes).get_indexer(pd.Index(y)),
        )
        require(
            len(labels) == len(posteriors) and bool((labels >= 0).all()),
            "y must have one of the rule's classes for each row of posteriors.",
        )
        return posteriors, labels, None if groups is None else encode_groups(groups, len(labels))

    def _noted(self, caps: Sequence[MissCap | ErrorCap]) -> Self:
        for cap in caps:
            if not cap.assured:
                warnings.warn(self._caveat(cap), DataNote, stacklevel=3)
        return self


def status_ranks(status: Any, n_rows: int) -> IntArray:
    """Each row's place in `STATUSES`."""
    if status is None:
        return np.zeros(n_rows, np.int64)
    ranks = pd.Index(STATUSES).get_indexer(pd.Index(status))
    require(
        len(ranks) == n_rows and bool((ranks >= 0).all()),
        f"status must have one of {listed(STATUSES)} for each row.",
    )
    return ranks
