"""How much of the recognised class there is: a `Quantifier` beside the classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.table import as_numbers
from patrec.decide import DecisionRule
from patrec.features import Quantifier
from patrec.recognizer.compensation import compensated
from patrec.recognizer.learning import Job, Learned
from patrec.recognizer.recordings.cutting import packed
from patrec.recognizer.recordings.descriptions import Description, for_amounts
from patrec.signals import Recordings

_TAKEN = ("decision", "status", "best", "confidence", "risk", "typicality")


@dataclass(frozen=True)
class Amounts:
    """The quantifier sees a table's rows as they are, and recordings through `descriptions`."""

    names: Sequence[str]
    descriptions: Sequence[Description]
    quantifier: Quantifier

    @classmethod
    def fit(
        cls,
        given: pd.DataFrame,
        values: FloatArray,
        job: Job,
        learned: Learned,
        rule: DecisionRule,
    ) -> Self:
        job.report("Quantifying", 0)
        samples: FloatArray | Recordings
        if job.lengths is None:
            samples, descriptions = compensated(learned.compensator, values), []
        else:
            samples = compensated(learned.compensator, packed(values, job.lengths))
            descriptions = [
                each.fit(samples, job.seed, job.n_jobs) for each in for_amounts(samples)
            ]
        amounts = cls(
            list(given.columns), descriptions, Quantifier(random_state=job.seed, n_jobs=job.n_jobs)
        )
        recognised = np.full(len(given), None)
        recognised[learned.samples[learned.trial.rows]] = rule.classes[
            rule.best(learned.trial.posteriors)
        ]
        amounts.quantifier.fit(
            amounts._features(samples),
            given,
            rule.classes[job.labels],
            job.groups,
            times=job.times,
            recognised=recognised,
        )
        return amounts

    def estimate(self, samples: FloatArray | Recordings, classes: Any) -> pd.DataFrame:
        """For each amount, its column and then those of its interval."""
        X = self._features(samples)
        parts = self.quantifier.predict_with_interval(X, classes)
        return pd.DataFrame(np.stack(parts, axis=2).reshape(len(X), -1), columns=self.columns)

    @property
    def columns(self) -> list[str]:
        names = (f"{name} (amount)" if name in _TAKEN else name for name in self.names)
        return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]

    def facts(self) -> dict[str, dict[str, float | None]]:
        """The mean absolute error on held-out rows, averaged over the classes."""
        errors = np.ma.masked_invalid(self.quantifier.errors_[:-1]).mean(axis=0).tolist()
        return {name: {"mean_error": error} for name, error in zip(self.names, errors, strict=True)}

    def scores(self, decisions: pd.DataFrame, given: Any) -> dict[str, dict[str, float]]:
        """For each amount that is `given`: the mean absolute error, and the intervals' coverage."""
        estimates = decisions[self.columns].to_numpy().reshape(len(decisions), -1, 3)
        given, scores = pd.DataFrame(given), {}
        for name, (estimate, low, high) in zip(
            self.names, estimates.transpose(1, 2, 0), strict=True
        ):
            truth = as_numbers(given[name]) if name in given else np.nan * estimate
            if (known := ~np.isnan(truth + estimate)).any():
                scores[name] = {
                    "mean_error": float(np.abs(truth - estimate)[known].mean()),
                    "covered": float(((low <= truth) & (truth <= high))[known].mean()),
                }
        return scores

    def _features(self, samples: FloatArray | Recordings) -> FloatArray:
        if not isinstance(samples, Recordings):
            return samples
        n_jobs = self.quantifier.n_jobs
        return np.hstack([each.features(samples, n_jobs) for each in self.descriptions])
