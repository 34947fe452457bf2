"""The decisions of `Recognizer.decide`, with what the drift alarm needs and without warnings.

Python's warnings are shared by all threads, so here notes are values.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.data import Dataset
from patrec.errors import gathering_notes
from patrec.recognizer import Recognizer
from patrec.recognizer.answering import Judgement, table_of
from patrec.recognizer.fusing import Estimates
from patrec.recognizer.intake import Intake
from patrec.recognizer.patterns import counts_bits
from patrec.recognizer.short_path import MOST_ROWS, quick_decisions
from patrec.recognizer.strings.intake import intake_of
from patrec.recognizer.written import Written
from patrec.signals import Recordings


@dataclass(frozen=True)
class Evidence:
    """A row for each sample or window. Of steps, `extremes` has each channel's least and most."""

    features: FloatArray
    typicalities: FloatArray
    extremes: FloatArray

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Any) -> "Evidence":
        return Evidence(self.features[rows], self.typicalities[rows], self.extremes[rows])

    def __add__(self, later: "Evidence") -> "Evidence":
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return Evidence(*map(np.concatenate, pairs))

    @classmethod
    def of_rows(cls, features: FloatArray, typicalities: FloatArray) -> "Evidence":
        return cls(features, typicalities, np.empty((len(features), 2, 0)))


@dataclass(frozen=True)
class Judged:
    decisions: pd.DataFrame
    features: FloatArray
    evidence: Evidence
    notes: list[str]


def taken_in(model: Recognizer, X: Any) -> Intake:
    """With the notes of the models that written rules ask."""
    with gathering_notes() as notes, np.errstate(all="ignore"):  # vast readings are just unknown
        intake = intake_of(model, X)
    return replace(intake, notes=[*notes, *intake.notes]) if notes else intake


def judge(
    model: Recognizer,
    intake: Intake,
    rows: IntArray | None = None,
    smooth: Callable[[Estimates], Estimates] | None = None,
) -> Judged:
    """Of a table in windows, just the steps `rows` may be answered. `intake.values` are theirs."""
    features, posteriors, typicalities = _estimate(model, intake)
    evidence = _evidence(model, intake.recordings, features, typicalities)
    if rows is not None:
        features, posteriors, typicalities = features[rows], posteriors[rows], typicalities[rows]
        unfit = np.flatnonzero(np.isin(rows, intake.unfit)).tolist()
        intake = replace(intake, unfit=unfit)
    estimates = Estimates(posteriors, typicalities, intake.statuses(model, features))
    judgement = Judgement(features, typicalities, smooth(estimates) if smooth else estimates, None)
    with gathering_notes() as notes:
        decisions = table_of(model, intake, judgement, None)
    # As objects, labels are neither rounded nor turned into floats by a gap.
    decisions["best"] = decisions["best"].astype(object)
    return Judged(decisions, features, evidence, [*intake.notes, *notes])


def with_identifiers(model: Recognizer, decisions: pd.DataFrame, extras: Any) -> pd.DataFrame:
    """With those of the columns `extras` in front that `predict` would show."""
    data = Dataset(None, None, None, None, pd.DataFrame(extras, dtype=object), ())
    return model.origin_.with_identifiers(decisions, data)


def example(model: Recognizer) -> Any:
    """A sample in the middle of the training ranges, as JSON would hold it."""
    columns, fitness = model.columns_, model.parts.fitness
    if model.parts.kind == "strings":
        return "abc"
    middles = [float(f"{value:.4g}") for value in (columns.bounds / 2).sum(axis=1)]
    middles = [1.0] * len(middles) if counts_bits(model.ensemble_) else middles
    cells: dict[str, Any] = dict(zip(columns.numbers, middles, strict=True))
    cells |= {each.name: next(iter(each.categories), "") for each in columns.texts}
    if fitness:
        return {name: [cells[name]] * fitness.fewest_steps for name in columns.used}
    return {name: cells.get(name) for name in columns.used}


def rehearsed(model: Recognizer) -> pd.DataFrame:
    """The decision on the example, which loads the kernels before a real sample waits for them."""
    sample, kind = example(model), model.parts.kind
    if isinstance(model.ensemble_, Written):  # which may refuse what it was not written for
        sample = dict.fromkeys(sample, np.nan)
    X = pd.DataFrame([sample]) if kind == "table" else [sample]
    X = [pd.DataFrame(sample)] if kind == "recordings" else X
    return judge(model, taken_in(model, X)).decisions


def _estimate(model: Recognizer, intake: Intake) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Of a few rows, the short path gives the same typicality in a small part of the time.

    Its posteriors are not taken: in float32 they would differ from `predict`'s in the last digits.
    """
    X, ensemble = intake.values, model.ensemble_
    is_plain = len(X) <= MOST_ROWS and not model.columns_.texts and not counts_bits(ensemble)
    if not is_plain or np.isnan(X).any() or (quick := quick_decisions(model, X)) is None:
        return intake.estimate(model)
    return *intake.estimate(model, typicality=False)[:2], quick.typicality


def _evidence(
    model: Recognizer, steps: Recordings | None, features: FloatArray, typicalities: FloatArray
) -> Evidence:
    chain = model.parts.chain
    if chain is None or steps is None:
        return Evidence.of_rows(features, typicalities)
    ends = (each.reduceat(steps.values, steps.starts) for each in (np.fmin, np.fmax))
    extremes = np.stack([*ends], axis=1)
    if not chain.by_row:
        return Evidence(features, typicalities, extremes)
    lasts = chain.places(steps)  # a window counts once, however many rows it answers
    runs = np.searchsorted(steps.starts, lasts, side="right") - 1
    return Evidence(features[lasts], typicalities[lasts], extremes[runs])
