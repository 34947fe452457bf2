"""One answer for each object that was observed several times."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.decide import DecisionRule, fuse
from patrec.decide.rule import STATUSES, status_ranks
from patrec.errors import InputError
from patrec.stats.validation import encode_groups, require


class Estimates(NamedTuple):
    """What a rule decides on."""

    posteriors: FloatArray
    typicalities: FloatArray
    statuses: Array | None


@dataclass(frozen=True)
class Objects:
    names: "pd.Series[Any]"  # indexed by each one's first sample
    numbers: IntArray  # of each sample's object, counted in order of appearance

    @classmethod
    def of(cls, given: Any, n_samples: int) -> Self:
        require(
            np.shape(given) == (n_samples,),
            f"fuse must name the object of each of the {n_samples:,} samples. For a column, give "
            'its values, as in fuse=table["item"].',
        )
        names = pd.Series(given).reset_index(drop=True)
        if names.isna().any():
            raise InputError(f"Sample {names.isna().argmax() + 1:,} has no object. Name it.")
        name = names.name if isinstance(names.name, str) else "object"
        return cls(names.drop_duplicates().rename(name), encode_groups(names, n_samples))

    def fused(self, estimates: Estimates, rule: DecisionRule) -> Estimates:
        """An unknown sample has no vote, unless its object has no other."""
        require(
            rule.minimax_weights is None and not rule.miss_caps and rule.error_cap is None,
            "Minimax and caps were set for single samples, and would not hold for fused ones. "
            "Leave out --fuse, or train without them.",
        )
        posteriors, typicalities, statuses = estimates
        is_known = typicalities >= rule.unknown_rate
        votes = is_known | (np.bincount(self.numbers, is_known) == 0)[self.numbers]
        posteriors = np.where(votes[:, None], posteriors, np.asarray(rule.trained_priors))
        if statuses is not None:
            ranks = self.medians(status_ranks(statuses, len(statuses))).to_numpy()[:, 0]
            statuses = np.array(STATUSES, object)[ranks.astype(int)]
        return Estimates(
            fuse(posteriors, self.numbers, rule.trained_priors),
            self.medians(typicalities).to_numpy()[:, 0],
            statuses,
        )

    def medians(self, values: Any) -> pd.DataFrame:
        return pd.DataFrame(values).groupby(self.numbers).median()

    def common(self, values: Array, what: str) -> Array:
        """The one value that each object's samples have, gaps aside."""
        by_object = pd.Series(values).groupby(self.numbers)
        if (is_mixed := by_object.nunique() > 1).any():
            raise InputError(
                f'The samples of "{self.names.iloc[is_mixed.argmax()]}" have more than one {what}, '
                "so they are not of one object. Check the column that is fused."
            )
        return np.asarray(by_object.first())

    def named(self, decisions: pd.DataFrame) -> pd.DataFrame:
        """With each object's name and number of samples in front."""
        counts = pd.DataFrame({"samples": np.bincount(self.numbers)})
        is_taken = self.names.name in (*counts, *decisions)
        names = self.names.rename(f"{self.names.name}{' (input)' * is_taken}")
        return pd.concat([names.reset_index(drop=True), counts, decisions], axis=1)
