"""The textbook banknote validator: first which denomination, then whether it is genuine."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.classify import DensityBayes, TemplateMatcher
from patrec.data import Dataset
from patrec.data.source import listed
from patrec.decide import DecisionRule, fuse
from patrec.demos.matching import correlations_of, shapes_of
from patrec.demos.note_input import checked_notes, face_values
from patrec.density import Gaussian, KNNDensity
from patrec.signals.packing import Names
from patrec.stats.settings import require_number
from patrec.stats.validation import require, require_count
from patrec.store import load, save

_MOST_FOLDS = 10
_FILES = "bayes.patrec", "matcher.patrec"


class BanknoteValidator:
    """Names a note's denomination by least loss, and refuses it if it is unlike the genuine ones.

    1. Each reading is a vector, and each class has a Gaussian. A note's readings are fused.
    2. The note's correlation with the nearest genuine note of that class, at the best of a few
       shifts, must reach a threshold.

    Parameters
    ----------
    refusal_rate
        The share of genuine notes that may fall short of the threshold in their own class. Notes
        that the first stage puts in another class are mostly refused too, on top of that.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    bayes_, matcher_
        The two stages. `matcher_.threshold` is the least correlation that is accepted.

    Examples
    --------
    >>> from patrec.demos import BanknoteSimulator
    >>> reader = BanknoteSimulator()
    >>> validator = BanknoteValidator().fit(reader.notes(repeats=5))
    >>> five, blank = reader.notes(1, batch=1).X[8], np.full((60, 8), 0.8)
    >>> validator.decide([five, blank])[["decision", "status"]]
      decision    status
    0        5  accepted
    1     None   refused
    """

    def __init__(self, refusal_rate: float = 0.02, *, n_jobs: int | None = None) -> None:
        self.refusal_rate = refusal_rate
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from genuine notes with labels such as "20_down", or from a `Dataset` of them."""
        notes, sensors = checked_notes(X)
        y = self._checked_labels(X.y if y is None and isinstance(X, Dataset) else y, notes)
        # A new note falls below the k-th least of n held-out ones with probability k / (n + 1).
        held_out = self._held_out_correlations(notes, y)
        threshold = float(np.quantile(held_out, self.refusal_rate, method="weibull"))

        bayes = DensityBayes(Gaussian("moments"), n_jobs=self.n_jobs)
        self.bayes_ = bayes.fit(_readings(notes, sensors), y.repeat(notes.shape[1]))
        matcher = TemplateMatcher("correlation", threshold=threshold, n_jobs=self.n_jobs)
        self.matcher_ = matcher.fit(shapes_of(notes), y)
        return self

    def decide(self, X: Any) -> pd.DataFrame:
        """A row for each note, whose `status` is "accepted", "refused" or "unreadable".

        `decision` is the face value if accepted, `best` the one of least loss, `risk` its expected
        loss, `label` its likeliest class, and `correlation` that with the class's nearest note.
        """
        self._require_fitted()
        classes, width = self.bayes_.classes_, self.bayes_.n_features_in_
        sensors = tuple(getattr(self.bayes_, "feature_names_in_", ())) or None
        notes, _ = checked_notes(X, sensors, (self.matcher_.n_features_in_ // width, width))
        has_gaps = _has_gaps(notes)
        notes[has_gaps] = 0

        each_reading = self.bayes_.predict_proba(_readings(notes, sensors))
        owners = np.arange(len(notes)).repeat(notes.shape[1])
        posteriors = fuse(each_reading, owners, self.bayes_.priors_)
        choice = DecisionRule.of(classes, face_value_loss(classes).to_numpy()).decide(posteriors)
        best = face_values(choice["best"])
        # The ways of one denomination have the same risk, so the likeliest is taken.
        labels = classes[np.where(face_values(classes) == best[:, None], posteriors, -1).argmax(1)]

        correlations = correlations_of(notes, labels, self.matcher_)
        accepted = np.greater_equal(correlations, np.asarray(self.matcher_.threshold)) & ~has_gaps
        decision = best.astype(object)
        decision[~accepted] = None
        return pd.DataFrame(
            {
                "decision": pd.Series(decision, dtype=object),
                "status": np.select([accepted, has_gaps], ["accepted", "unreadable"], "refused"),
                "best": pd.Series(best).convert_dtypes().mask(has_gaps),
                "label": pd.Series(labels).mask(has_gaps),
                "risk": choice["risk"].mask(has_gaps),
                "correlation": np.where(has_gaps, np.nan, correlations),
            }
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Keep the two stages in a folder, each as a model file."""
        self._require_fitted()
        require(not Path(folder).is_file(), f"{folder} is a file. Give a folder.")
        Path(folder).mkdir(parents=True, exist_ok=True)
        for stage, file in zip((self.bayes_, self.matcher_), _FILES, strict=True):
            save(stage, Path(folder, file))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """A validator that decides as the saved one did. Its `refusal_rate` is not kept."""
        validator = cls()
        bayes, matcher = (load(Path(folder, file)) for file in _FILES)
        require(
            isinstance(bayes, DensityBayes)
            and isinstance(matcher, TemplateMatcher)
            and matcher.threshold is not None
            and np.array_equal(bayes.classes_, matcher.classes_),
            f"The files in {folder} are not the stages of one validator. Train it again.",
        )
        validator.bayes_, validator.matcher_ = bayes, matcher
        return validator

    def _held_out_correlations(self, notes: FloatArray, y: Array) -> FloatArray:
        """Of each training note with the nearest other note of its class."""
        folds = pd.Series(y).groupby(y).cumcount().to_numpy() % _MOST_FOLDS
        shapes, correlations = shapes_of(notes), np.empty(len(y))
        for fold in np.unique(folds):
            out = folds == fold
            matcher = TemplateMatcher("correlation", n_jobs=self.n_jobs).fit(shapes[~out], y[~out])
            correlations[out] = correlations_of(notes[out], y[out], matcher)
        by_chance = min(4 / shapes.shape[1] ** 0.5, 0.5)  # four deviations of that of noise
        _refuse(
            correlations < by_chance,
            "are like no other of their class. Leave out blank sheets, and check the labels.",
        )
        return correlations

    def _checked_labels(self, y: Any, notes: FloatArray) -> Array:
        rate = self.refusal_rate
        require_number("refusal_rate", rate, most=0.5)
        require(np.shape(y) == (len(notes),), f"Give a label for each of the {len(notes)} notes.")
        labels = np.array([str(label) for label in y], object)
        classes, counts = np.unique(labels, return_counts=True)
        face_values(classes)
        _refuse(_has_gaps(notes), "have gaps. Feed them again, or leave them out.")
        require(
            counts.min() >= 2,
            f"There is only one note of {listed(classes[counts < 2])}. The threshold needs two "
            "of each class, and five are better.",
        )
        needed = np.ceil(1 / rate - 1 - 1e-9)
        require(
            len(notes) >= needed,
            f"A refusal_rate of {rate:g} takes {needed:,.0f} notes, and there are {len(notes):,}. "
            "Give more notes, or a higher rate.",
        )
        return labels

    def _require_fitted(self) -> None:
        require(hasattr(self, "matcher_"), "The validator has seen no notes. Call fit first.")


def face_value_loss(labels: Iterable[object]) -> pd.DataFrame:
    """loss[true, decision] is the money gained or lost, so the way of feeding costs nothing.

    >>> face_value_loss(["5_up", "5_down", "20_up"])
            5_up  5_down  20_up
    5_up       0       0     15
    5_down     0       0     15
    20_up     15      15      0
    """
    classes = list(dict.fromkeys(labels))
    values = face_values(classes)
    return pd.DataFrame(abs(values[:, None] - values), classes, classes)


def sensor_densities(X: Any, points: int = 200, n_neighbors: int | None = None) -> pd.DataFrame:
    """The k_N-neighbour density of each sensor's readings in these notes, indexed by reading."""
    notes, sensors = checked_notes(X)
    require_count("points", points)
    readings = _readings(notes, sensors).dropna()
    require(len(readings) > 0, "Every reading has a gap. Leave out the sensors that gave nothing.")
    levels = np.linspace(readings.to_numpy().min(), readings.to_numpy().max(), points)
    densities = pd.DataFrame(index=pd.Index(levels, name="reading"))
    for sensor in readings:
        density = KNNDensity(n_neighbors).fit(readings[[sensor]].to_numpy())
        densities[sensor] = np.exp(density.score_samples(levels[:, None]))
    return densities


def _readings(notes: FloatArray, sensors: Names) -> pd.DataFrame:
    return pd.DataFrame(notes.reshape(-1, notes.shape[2]), columns=sensors)


def _has_gaps(notes: FloatArray) -> Array:
    return np.asarray(np.isnan(notes).any(axis=(1, 2)))


def _refuse(is_faulty: Array, complaint: str) -> None:
    numbers = listed(np.flatnonzero(is_faulty) + 1, quote="")
    require(not is_faulty.any(), f"Some notes (number {numbers}) {complaint}")
