"""How good a table of decisions is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.decide.rule import ACCEPTED, UNKNOWN, DecisionRule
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


def score_decisions(
    decisions: pd.DataFrame, y: Any, rule: DecisionRule, units: IntArray | None = None
) -> Scores:
    """Score the table that `rule.decide` made. Rows of one unit count as dependent."""
    require(len(y) == len(decisions) > 0, "There must be one label for each row.")
    classes = pd.Index(rule.classes)
    truth, best = classes.get_indexer(pd.Index(y)), classes.get_indexer(pd.Index(decisions["best"]))
    accepted, unknown = (decisions["status"].to_numpy() == each for each in (ACCEPTED, UNKNOWN))
    new, hit = truth < 0, truth == best
    found = new & unknown

    # A new class, numbered −1, gets the last row.
    losses = np.vstack([rule.matrix, rule.matrix.max(axis=0)])[truth, best]
    if len(classes) == 1:
        losses[new] = 1  # a detector's matrix has no error in it
    if rule.reject_loss is not None:
        reject_loss = np.append(rule.reject_loss, rule.reject_loss.max())
        losses = np.where(accepted, losses, reject_loss[truth])
    trained = not new.all()
    return Scores(
        rows=len(truth),
        new_rows=int(new.sum()),
        accuracy=float(hit[~new].mean()) if trained else None,
        accuracy_interval=(
            share_interval(hit[~new], None if units is None else units[~new]) if trained else None
        ),
        correct=float(np.mean(accepted & hit | found)),
        wrong=float(np.mean(accepted & ~hit)),
        rejected=float(np.mean(~accepted & ~found)),
        uncertain=float(np.mean(~accepted & ~unknown)),
        unknown=float(np.mean(unknown & ~new)),
        new_found=float(unknown[new].mean()) if new.any() else None,
        mean_loss=float(np.where(found, 0, losses).mean()),
    )
