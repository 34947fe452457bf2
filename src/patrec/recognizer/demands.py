"""What the user asks of the decisions, beyond their costs: priors, minimax and caps."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.decide import DecisionRule, error_cap, miss_caps
from patrec.decide.evidence import checked_rate, samples_needed
from patrec.decide.rule import ONE_CLASS, PRIORS_OR_MINIMAX
from patrec.recognizer.learning import Learned
from patrec.recognizer.search import Trial
from patrec.stats.validation import require

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

_TESTED_FOR_MINIMAX, _TESTED_FOR_CAP = 1000, 3000  # rows of a class, as far as there are any


@dataclass(frozen=True)
class Demands:
    rule: DecisionRule  # with the costs and priors, which need no held-out samples
    minimax: bool
    max_miss: Mapping[int, float]
    max_error: float | None

    @classmethod
    def of(cls, model: "Recognizer", rule: DecisionRule, labels: IntArray) -> Self:
        """Refuses now what no search could achieve."""
        require(isinstance(model.minimax, bool | np.bool_), "minimax must be True or False.")
        rates = (
            {} if model.max_miss is None else miss_caps.align_rates(model.max_miss, rule.classes)
        )
        rate = None if model.max_error is None else checked_rate(model.max_error, "--max-error")
        require(len(rule.classes) > 1 or not (model.minimax or rates or rate), ONE_CLASS)
        if model.priors is not None:
            require(not model.minimax, PRIORS_OR_MINIMAX)
            rule = rule.with_priors(model.priors)
        miss_caps.require_enough(rates, labels, rule.classes, "samples")
        if rate is not None:
            error_cap.require_enough(rate, len(labels), "samples")
        return cls(rule, model.minimax, rates, rate)

    @property
    def tested(self) -> IntArray:
        """How many rows of each class should be held out, even where others are only sampled."""
        counts = np.full(len(self.rule.classes), _TESTED_FOR_MINIMAX * self.minimax)
        counts = counts.clip(max=100_000 // len(counts))
        for place, rate in self.max_miss.items():
            counts[place] = max(_TESTED_FOR_CAP, 10 * samples_needed(rate))
        return counts

    def met(self, learned: Learned) -> DecisionRule:
        """The rule, tuned on the held-out estimates."""
        if not self.minimax and not self.max_miss and self.max_error is None:
            return self.rule
        rule, trial, search = self.rule, learned.trial, learned.search
        y, units = rule.classes[search.labels], search.split.units
        rows, posteriors = trial.rows, _evidence(trial)
        if trial.others is not None:  # rates within a class do not mind the mix
            rows = np.r_[rows, trial.others.rows]
            posteriors = np.r_[posteriors, _evidence(trial.others)]
        if self.minimax:
            rule = rule.with_minimax(posteriors, y[rows])
        if self.max_miss:
            rates = {rule.classes[place]: rate for place, rate in self.max_miss.items()}
            rule = rule.with_max_miss(rates, posteriors, y[rows], units[rows])
        if self.max_error is not None:
            held = posteriors[: len(trial.rows)], y[trial.rows], units[trial.rows]
            rule = rule.with_max_error(self.max_error, *held, trial.typicalities, trial.statuses)
        return rule


def _evidence(trial: Trial) -> FloatArray:
    """Posteriors to set thresholds by.

    Each fold has its own calibration, which would part rows that the model cannot tell apart, such
    as those of a unanimous vote. A threshold among them would later take all or none.
    """
    is_tied = pd.DataFrame(trial.final_posteriors.round(6)).duplicated(keep=False).to_numpy()
    return np.where(is_tied[:, None], trial.final_posteriors, trial.posteriors)
