"""What validation made of each training sample."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.decide import DecisionRule
from patrec.recognizer.learning import Learned


@dataclass(frozen=True, eq=False)
class HeldOutAnswers:
    """From models that had not seen these samples. A large table gives only some of its rows.

    A sample can stand more than once: a recording that was validated in blocks of time does.
    """

    decisions: pd.DataFrame  # as from `decide`; the index is each sample's place in X, from 0
    posteriors: FloatArray
    labels: IntArray  # places in `classes_`
    folds: IntArray

    @classmethod
    def of(cls, learned: Learned, rule: DecisionRule, places: IntArray) -> Self | None:
        search, trial = learned.search, learned.trial
        if not len(trial.rows):
            return None
        decisions = rule.decide(trial.posteriors, trial.typicalities, trial.statuses)
        return cls(
            decisions.set_axis(places[learned.samples[trial.rows]]),
            rule.adjusted(trial.posteriors),
            search.labels[trial.rows],
            search.split.folds[trial.rows],
        )
