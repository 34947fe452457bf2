"""Bayes' decision rule of least risk, with Chow's option to reject."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.decide.loss import align_loss
from patrec.stats.validation import require

ACCEPTED, UNCERTAIN, UNKNOWN = "accepted", "uncertain", "unknown"
LEAST_CONFIDENCE = 0.7  # when no costs are given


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

    @classmethod
    def of(
        cls,
        classes: Any,
        loss: Any = None,
        reject_cost: float | None = None,
        unknown_rate: float = 0.02,
    ) -> Self:
        """The parameters are those of `Recognizer`."""
        classes = np.asarray(classes)
        require(0 <= unknown_rate < 1, "The unknown rate must be from 0 to below 1, such as 0.02.")
        matrix, reject_loss = (None, None) if loss is None else align_loss(loss, classes)
        if reject_cost is not None:
            require(0 <= reject_cost < np.inf, "The reject cost must be a number, 0 or more.")
            reject_loss = np.full(len(classes), float(reject_cost))
        return cls(classes, matrix, reject_loss, float(unknown_rate))

    @property
    def matrix(self) -> FloatArray:
        return 1 - np.eye(len(self.classes)) if self.loss is None else self.loss

    def best(self, posteriors: FloatArray) -> IntArray:
        """The place in `classes` of each row's decision of least risk."""
        if self.loss is None:
            return np.asarray(posteriors.argmax(axis=1))
        return np.asarray(expected_losses(posteriors, self.loss).argmin(axis=1))

    def decide(self, posteriors: Any, typicality: Any = None) -> pd.DataFrame:
        """The columns `decision`, `status`, `best`, `confidence`, `risk` and `typicality`."""
        posteriors = np.asarray(posteriors, np.float64)
        require(
            posteriors.shape[1:] == self.classes.shape and bool(np.isfinite(posteriors).all()),
            f"posteriors must be rows of {len(self.classes)} probabilities, one for each class.",
        )
        best = self.best(posteriors)
        confidence = posteriors[np.arange(len(best)), best]
        risk = np.einsum("rc,cr->r", posteriors, self.matrix[:, best])
        if self.reject_loss is not None:
            uncertain = expected_losses(posteriors, self.reject_loss) < risk
        else:
            uncertain = (confidence < LEAST_CONFIDENCE) & (self.loss is None)
        typicality = np.full(len(best), np.nan if typicality is None else typicality, np.float64)
        status = np.where(typicality < self.unknown_rate, 2, uncertain)
        decision = self.classes.astype(object)[best]
        decision[status != 0] = None
        return pd.DataFrame(
            {
                "decision": pd.Series(decision, dtype=object),
                "status": np.array([ACCEPTED, UNCERTAIN, UNKNOWN], object)[status],
                "best": self.classes[best],
                "confidence": confidence,
                "risk": risk,
                "typicality": typicality,
            }
        )
