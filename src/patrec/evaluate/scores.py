"""How good a table of decisions is."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, IntArray
from patrec.decide.rule import ACCEPTED, UNKNOWN, DecisionRule
from patrec.evaluate.breakdown import Breakdown, Curves
from patrec.evaluate.curves import (
    ERROR_REJECT,
    checked_posteriors,
    mean_gap,
    reliability_table,
    roc_table,
)
from patrec.evaluate.intervals import share_interval
from patrec.stats.validation import require


@dataclass(frozen=True)
class Scores:
    """Scores of decisions against true labels. A figure that no row bears on is None.

    Attributes
    ----------
    rows, new_rows : all rows, and those of classes that were never trained.
    accuracy, accuracy_interval : of the forced choice on trained classes; the interval is 95%.
    correct, wrong, rejected : shares of all rows, which sum to 1. A row of a new class is correct
        when it is unknown, and wrong when it is accepted.
    uncertain, unknown : the two parts of `rejected`.
    new_found : the share of the rows of new classes that are unknown.
    mean_loss : a rejection costs the reject cost or, with none, the loss of the forced choice. A
        row of a new class costs nothing when unknown, and otherwise the most that its outcome can.
    breakdown, curves : what the tables are made from. The first model files have neither.
    """

    rows: int
    new_rows: int
    accuracy: float | None
    accuracy_interval: tuple[float, float] | None
    correct: float
    wrong: float
    rejected: float
    uncertain: float
    unknown: float
    new_found: float | None
    mean_loss: float
    breakdown: Breakdown | None = field(default=None, repr=False, hash=False)
    curves: Curves | None = field(default=None, repr=False, hash=False)

    @property
    def confusion(self) -> pd.DataFrame | None:
        """Rows counted by true class, new ones too, and by forced choice."""
        return None if self.breakdown is None else self.breakdown.confusion()

    @property
    def per_class(self) -> pd.DataFrame | None:
        """Each true class's rows, its rates, and how many rows were uncertain or unknown.

        Like accuracy, the rates are of the forced choice on the rows of trained classes.
        """
        if self.breakdown is None:
            return None
        table = self.breakdown.per_class()
        if self.curves and self.curves.areas is not None:
            table["auc"] = np.r_[self.curves.areas, np.full(sum(~table["trained"]), np.nan)]
        return table

    @property
    def error_reject(self) -> pd.DataFrame | None:
        """The `error` among the rest, once rows with a risk above `threshold` are `rejected`."""
        points = None if self.curves is None else self.curves.error_reject
        return None if points is None else pd.DataFrame(points, columns=ERROR_REJECT, copy=True)

    @property
    def roc(self) -> pd.DataFrame | None:
        """The ROC curve of each class against the rest, indexed by class."""
        if self.breakdown is None or self.curves is None or self.curves.roc is None:
            return None
        return roc_table(self.curves.roc, self.breakdown.trained)

    @property
    def auc(self) -> float | None:
        """The mean area under the ROC curves. Those of each class are in `per_class`."""
        areas = None if self.curves is None else self.curves.areas
        return None if areas is None or np.isnan(areas).all() else float(np.nanmean(areas))

    @property
    def reliability(self) -> pd.DataFrame | None:
        """Rows binned by their largest posterior: its mean, and how often it is right."""
        bins = None if self.curves is None else self.curves.reliability
        return None if bins is None else reliability_table(bins)

    @property
    def calibration_error(self) -> float | None:
        """How far confidence and accuracy lie apart in a row's bin, on average."""
        return None if (bins := self.reliability) is None else mean_gap(bins)


def score_decisions(
    decisions: pd.DataFrame,
    y: Any,
    rule: DecisionRule,
    units: IntArray | None = None,
    posteriors: Any = None,
) -> Scores:
    """Score the table that `rule.decide` made. Rows of one unit count as dependent.

    The ROC curves and the calibration error need the `posteriors` that it was made from.

    >>> rule, posteriors = DecisionRule.of(["air", "gas"]), [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]]
    >>> decisions = rule.decide(posteriors)
    >>> scores = score_decisions(decisions, ["air", "gas", "gas"], rule, posteriors=posteriors)
    >>> scores.confusion.to_numpy().tolist(), scores.auc
    ([[1, 0], [1, 1]], 1.0)
    """
    return scores_from(decisions, y, rule, units, posteriors, None)


def scores_from(
    decisions: pd.DataFrame,
    y: Any,
    rule: DecisionRule,
    units: IntArray | None,
    posteriors: Any,
    repeats: IntArray | None,
) -> Scores:
    """With `repeats`, each row stands for so many, and the intervals are still to be set."""

    def share(values: Array, among: Any = slice(None)) -> float:
        return float(np.average(values[among], weights=None if repeats is None else repeats[among]))

    require(len(y) == len(decisions) > 0, "There must be one label for each row.")
    classes = pd.Index(rule.classes)
    truth, best = classes.get_indexer(pd.Index(y)), classes.get_indexer(pd.Index(decisions["best"]))
    require(bool((best >= 0).all()), "The decisions name classes that the rule does not have.")
    if posteriors is not None:
        posteriors = checked_posteriors(posteriors, len(truth), len(classes))
    accepted, unknown = (decisions["status"].to_numpy() == each for each in (ACCEPTED, UNKNOWN))
    new, hit = truth < 0, truth == best
    found, uncertain = new & unknown, ~accepted & ~unknown

    # A new class, numbered −1, gets the last row.
    losses = np.vstack([rule.matrix, rule.matrix.max(axis=0)])[truth, best]
    if len(classes) == 1:
        losses[new] = 1  # a detector's matrix has no error in it
    if rule.reject_loss is not None:
        reject_loss = np.append(rule.reject_loss, rule.reject_loss.max())
        losses = np.where(accepted, losses, reject_loss[truth])
    trained, curves = not new.all(), None
    if trained and len(classes) > 1:
        known = ~new if new.any() else slice(None)  # a slice copies no posteriors
        risk = decisions["risk"].to_numpy()[known] if "risk" in decisions else None
        posteriors = None if posteriors is None else posteriors[known]
        curves = Curves.of(truth[known], best[known], risk, posteriors)
    return Scores(
        rows=len(truth) if repeats is None else int(repeats.sum()),
        new_rows=int(new.sum() if repeats is None else repeats[new].sum()),
        accuracy=share(hit, ~new) if trained else None,
        accuracy_interval=(
            share_interval(hit[~new], None if units is None else units[~new]) if trained else None
        ),
        correct=share(accepted & hit | found),
        wrong=share(accepted & ~hit),
        rejected=share(~accepted & ~found),
        uncertain=share(uncertain),
        unknown=share(unknown & ~new),
        new_found=share(unknown, new) if new.any() else None,
        mean_loss=share(np.where(found, 0, losses)),
        breakdown=Breakdown.of(rule.classes, y, best, uncertain, unknown, units, repeats),
        curves=curves,
    )
