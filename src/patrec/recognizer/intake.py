"""New samples as a fitted model sees them, and what it makes of them."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.columns.samples import Samples
from patrec.columns.table import has_names
from patrec.data import Dataset
from patrec.data.source import counted
from patrec.errors import InputError
from patrec.recognizer.compensation import compensated
from patrec.recognizer.drift import drift_notes
from patrec.recognizer.drift.stuck import stuck_features
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.patterns import counts_bits, pattern_notes, recoded
from patrec.recognizer.recordings.cutting import Cutting, packed, run_lengths
from patrec.recognizer.recordings.fitness import fault_notes
from patrec.recognizer.rough import gap_notes
from patrec.recognizer.written import Written
from patrec.signals import Recordings
from patrec.stats.validation import require

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

UNFIT = "It is answered as unknown; record it again."


@dataclass(frozen=True)
class Intake:
    """`values` has the encoded rows or, end to end, the steps of `recordings`."""

    values: FloatArray
    recordings: Recordings | None  # also the runs of a table that is cut into windows
    unfit: list[int]  # samples that cannot be judged
    notes: list[str]

    @classmethod
    def of(cls, model: "Recognizer", X: Any) -> "Intake":
        columns, fitness = model.columns_, model.parts.fitness
        if fitness and _is_one_recording(model, X):
            X = [X]
        samples = Samples.of(X, columns.used if fitness else None)
        require(
            (samples.lengths is None) == (fitness is None),
            "X holds recordings, or rows of unequal lengths, but the model was trained on a table.",
        )
        if isinstance(model.ensemble_, Written):  # which fills no gap
            values, notes = model.ensemble_.encode(columns, named_as_trained(model, samples))
            return cls(values, None, [], notes)
        values, findings = columns.encode(named_as_trained(model, samples))
        notes, chain, lengths = [*map(str, findings)], model.parts.chain, samples.lengths
        if counts_bits(model.ensemble_):
            notes = pattern_notes(findings)
        if chain is None:
            if isinstance(model.ensemble_, Ensemble):
                notes = gap_notes(notes, model.ensemble_.members)
            values = recoded(values, columns, model.ensemble_)
            return cls(values, None, np.flatnonzero(np.isnan(values).all(axis=1)).tolist(), notes)
        if fitness and lengths is not None:
            faults = fitness.faults(values, lengths, columns.used)
            if faults and not np.isnan(values[~samples.per_row(_marks(faults, lengths))]).any():
                notes = [str(each) for each in findings if each.kind != "gaps"]  # none is filled
            notes += fault_notes(samples, faults, UNFIT)
            return cls(values, packed(values, lengths), list(faults), notes)
        lengths = run_lengths(model.origin_.runs(X), len(values))
        unfit = chain.cutting.unfit_rows(values, lengths) if chain.cutting else []
        notes += window_notes(unfit, chain.cutting)
        return cls(values, packed(values, lengths), unfit, notes)

    def estimate(
        self, model: "Recognizer", typicality: bool = True
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each sample's features, posteriors and typicality."""
        chain, compensator = model.parts.chain, model.parts.compensator
        if chain is None or self.recordings is None:
            features = compensated(compensator, self.values)
            return features, *model.ensemble_.estimate(features, model.n_jobs, typicality)
        pieces, places = chain.pieces(self.recordings)
        features, posteriors, typicalities = chain.estimate(
            compensated(compensator, pieces), places, model.ensemble_, model.n_jobs
        )
        features[self.unfit], typicalities[self.unfit] = np.nan, 0
        posteriors[self.unfit] = 1 / posteriors.shape[1]
        return features, posteriors, typicalities

    def statuses(self, model: "Recognizer", features: FloatArray) -> Array | None:
        """Those of members that reject by themselves, where they see the samples as in training."""
        chain, ensemble = model.parts.chain, model.ensemble_
        if chain and chain.cutting and not chain.by_row:
            return None
        return ensemble.statuses(features, model.n_jobs)

    def pieces(self, model: "Recognizer") -> tuple[FloatArray, IntArray]:
        """The features of the rows, recordings or windows; and which one stands for each sample."""
        chain, compensator = model.parts.chain, model.parts.compensator
        if chain is None or self.recordings is None:
            return compensated(compensator, self.values), np.arange(len(self.values))
        pieces, places = chain.pieces(self.recordings)
        features = chain.description.features(compensated(compensator, pieces), model.n_jobs)
        if chain.by_row:
            rows = np.searchsorted(places, np.arange(len(self.values)))
            features[rows[self.unfit]] = np.nan
            return features, rows
        features[np.isin(places, self.unfit)] = np.nan
        counts = np.bincount(places)
        return features, np.cumsum(counts) - 1 - counts // 2

    def amounts(self, model: "Recognizer", classes: Any) -> pd.DataFrame | None:
        parts = model.parts
        if parts.amounts is None:
            return None
        if parts.fitness and self.recordings is not None:
            table = parts.amounts.estimate(compensated(parts.compensator, self.recordings), classes)
        else:
            table = parts.amounts.estimate(compensated(parts.compensator, self.values), classes)
        table.iloc[self.unfit] = np.nan
        return table

    def alarm(
        self, model: "Recognizer", features: FloatArray, typicalities: FloatArray
    ) -> list[str]:
        """The `alarm_notes` on what `estimate` gave."""
        rows, steps = self.evidence(model, len(features))
        return alarm_notes(model, features[rows], typicalities[rows], steps)

    def evidence(
        self, model: "Recognizer", n_samples: int
    ) -> tuple[IntArray | slice, FloatArray | None]:
        """The samples that the alarm counts, and the steps behind them."""
        chain = model.parts.chain
        if chain is None or self.recordings is None:
            return slice(None), None
        steps = self.recordings.values
        if chain.by_row:  # a window is one piece of evidence, however many rows it answers
            return chain.places(self.recordings), steps
        if self.unfit:
            steps = steps[~self.recordings.per_step(_marks(self.unfit, range(n_samples)))]
        return slice(None), steps


def window_notes(unfit: Sequence[int], cutting: Cutting | None) -> list[str]:
    if not unfit or not cutting:
        return []
    return [
        f"Answered as unknown: {counted(len(unfit), 'row')}, first row {unfit[0] + 1:,}. "
        f"A window of {cutting.length:,} rows needs readings in half of them. Give longer runs."
    ]


def require_trained_kind(model: "Recognizer", X: Any) -> None:
    if isinstance(X, Dataset) and X.kind != model.layout_.kind:
        raise InputError(
            f"The data holds {_plural(X.kind)}, but the model was trained on "
            f"{_plural(model.layout_.kind)}. Read it with layout=model.layout_."
        )


def alarm_notes(
    model: "Recognizer",
    features: FloatArray,
    typicalities: FloatArray,
    steps: FloatArray | None = None,
    totals: IntArray | None = None,
) -> list[str]:
    """Whether the samples as a whole show that the sensors have moved."""
    if (reference := model.parts.reference) is None or len(features) < 3:
        return []
    if steps is not None and len(steps):
        # A stuck channel's features hide its reading, and may vary with the other channels.
        steps = np.delete(steps, model.parts.ambient, axis=1)
        readings = np.where(np.fmin.reduce(steps) == np.fmax.reduce(steps), steps[0], np.nan)
        readings = readings.repeat(features.shape[1] // len(readings))
        shown = np.where(np.isnan(readings + features), features, readings)
        is_stuck = stuck_features(reference, shown)
        shown[:, np.isnan(readings)] = np.nan  # one feature may be flat while its channel lives
        features = np.where(is_stuck, shown, features)
    sources = feature_sources(model, features.shape[1])
    return drift_notes(reference, sources, features, typicalities, totals)


def feature_sources(model: "Recognizer", width: int) -> list[str]:
    """The column or channel that each of the ensemble's features comes from."""
    columns = model.columns_
    sources = [*columns.numbers, *(each.name for each in columns.texts for _ in range(each.width))]
    sources = np.delete(sources, model.parts.ambient).tolist()
    return [*np.repeat(sources, width // len(sources)).tolist()]


def _marks(places: Iterable[int], among: Sized) -> BoolArray:
    return np.isin(np.arange(len(among)), [*places])


def _is_one_recording(model: "Recognizer", X: Any) -> bool:
    """For a model of one channel, a 2-D array has a recording in each row."""
    if isinstance(X, pd.DataFrame) and X.columns.isin(model.columns_.used).any():
        return True
    return getattr(X, "ndim", None) == 2 and model.n_features_in_ > 1


def _plural(kind: str) -> str:
    return "the rows of a table" if kind == "table" else kind


def named_as_trained(model: "Recognizer", samples: Samples) -> pd.DataFrame:
    table, columns = samples.table, model.columns_
    if has_names(table) and (
        hasattr(model, "feature_names_in_") or set(columns.used) <= set(table.columns)
    ):
        return table
    noun = "features" if samples.lengths is None else "channels"
    require(
        table.shape[1] == model.n_features_in_,
        f"X has {table.shape[1]} {noun}, but Recognizer is expecting "
        f"{model.n_features_in_} {noun} as input.",
    )
    return table.set_axis([*columns.names], axis=1)
