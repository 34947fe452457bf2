"""Fuzzy models: sets that are written by hand, and the memberships behind any answer."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.classify import FuzzyClassifier
from patrec.classify.fuzzy.table import as_table
from patrec.columns.coding import Columns
from patrec.data.roles import numbered
from patrec.decide.rule import ACCEPTED, UNCERTAIN, UNKNOWN
from patrec.errors import InputError
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.written import Written, bounds_around
from patrec.stats.validation import require

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


@dataclass(frozen=True)
class WrittenSets(Written):
    classifier: FuzzyClassifier

    method, noun, unused = "fuzzy", "sets", "without a set"
    unknown_when = (
        "With written sets, a sample is unknown below their threshold. Set it in a column "
        '"threshold" of their file, and leave out'
    )

    @property
    def width(self) -> int:
        return int(self.classifier.n_features_in_)

    def columns(self, table: pd.DataFrame | None) -> Columns:
        used = list(getattr(self.classifier, "feature_names_in_", numbered(self.width)))
        known = np.r_[self.classifier.sets_.low, self.classifier.sets_.high]
        columns = Columns(used, used, bounds_around(known.T), [], {})
        if table is None:
            return columns
        return replace(columns, bounds=bounds_around(np.r_[known, columns.encode(table)[0]].T))

    def encode(self, columns: Columns, table: pd.DataFrame) -> tuple[FloatArray, list[str]]:
        values, findings = columns.encode(table)
        return values, [f"{each.text} Such rows are not accepted." for each in findings]

    def degrees(self, X: FloatArray, n_jobs: int | None) -> pd.DataFrame:
        return _membership_table(np.exp(self.log_memberships(X, n_jobs)), self.classifier.classes_)

    def log_memberships(self, X: FloatArray, n_jobs: int | None) -> FloatArray:
        logs = self.classifier.sets_.log_memberships(X, self.classifier.sample_width_, n_jobs)
        logs[np.isnan(X).all(axis=1)] = -np.inf
        return logs

    def estimate(
        self, X: FloatArray, n_jobs: int | None, typicality: bool = True
    ) -> tuple[FloatArray, FloatArray]:
        """Each class's share of the memberships, and the greatest membership."""
        memberships = np.exp(self.log_memberships(X, n_jobs))
        best = self.classifier.sets_.scores(X, self.classifier.sample_width_, n_jobs).argmax(axis=1)
        shares = memberships + 1e-6  # far from all sets, the shares are even
        shares[np.arange(len(X)), best] += 1e-10  # and ties fall as the classifier breaks them
        return shares / shares.sum(axis=1, keepdims=True), memberships.max(axis=1)

    def statuses(self, X: FloatArray, n_jobs: int | None) -> Array:
        """A sample that lacks a reading has not been shown to meet the limits."""
        below = self.classifier.is_below_threshold(self.log_memberships(X, n_jobs).max(axis=1))
        gaps = np.isnan(X)
        said = np.where(gaps.any(axis=1), UNCERTAIN, ACCEPTED)
        return np.where(below | gaps.all(axis=1), UNKNOWN, said).astype(object)

    def rule_text(self) -> str:
        sets = self.classifier.sets_
        degree = "membership" if sets.method == "direct" else f"{sets.closeness} closeness"
        return (
            f"the greatest {degree}, by the {sets.combine} over the features; unknown below "
            f"{self.classifier.threshold_:.4g}; uncertain where a reading is missing"
        )


def degrees_of(model: "Recognizer", features: FloatArray) -> pd.DataFrame | None:
    """A column for each class, if written knowledge or one fuzzy classifier gives the answers."""
    ensemble, chain = model.ensemble_, model.parts.chain
    if isinstance(ensemble, Written):
        return ensemble.degrees(features, model.n_jobs)
    if not (learned := _learned(ensemble)) or (chain and chain.cutting and not chain.by_row):
        return None
    values = learned[1].memberships(learned[0].spaces.views(features, model.n_jobs).standard)
    values[np.isnan(features).all(axis=1)] = 0
    return _membership_table(values, model.classes_)


def _membership_table(values: FloatArray, classes: Array) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"membership {each}" for each in classes])


def sets_table_of(model: "Recognizer") -> pd.DataFrame:
    """The model's sets in the columns' own names and units."""
    columns = model.columns_
    if isinstance(model.ensemble_, WrittenSets):
        classifier = model.ensemble_.classifier
        return as_table(classifier.sets_, [*model.classes_], columns.numbers, classifier.threshold_)
    if (learned := _learned(model.ensemble_)) is None:
        raise InputError("This model has no fuzzy sets. Train one with --method fuzzy.")
    require(
        not (columns.texts or model.parts.chain or model.parts.compensator),
        "Sets can be written only for a table's columns of numbers, as they were read. Train "
        "without text columns, recordings, windows and --compensate.",
    )
    spaces, sets = learned[0].spaces, learned[1].sets_
    low, high = spaces.unscaled(sets.low), spaces.unscaled(sets.high)
    widths = sets.widths * np.nan_to_num(spaces.scaling.scaling.scale, posinf=0)
    sets = replace(sets, low=low, high=high, widths=widths)
    return as_table(sets, [*model.classes_], columns.numbers, learned[1].threshold_)


def _learned(ensemble: Any) -> tuple[Ensemble, FuzzyClassifier] | None:
    if not isinstance(ensemble, Ensemble) or len(ensemble.members) != 1:
        return None
    classifier = ensemble.members[0].classifier
    return (ensemble, classifier) if isinstance(classifier, FuzzyClassifier) else None
