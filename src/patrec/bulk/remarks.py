"""What there is to say about each batch, and then about all: notes, and the drift alarm."""

import re
from typing import NamedTuple

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.bulk.batches import Batch, window_of
from patrec.bulk.sample import Sample, lots_of
from patrec.columns.finding import Finding
from patrec.columns.samples import Samples
from patrec.data.pieces.notes import Notes, renumbered
from patrec.data.pieces.rows import taken
from patrec.recognizer import Recognizer
from patrec.recognizer.answering import Judgement
from patrec.recognizer.drift.alarm import alarm_counts, most_judged
from patrec.recognizer.intake import UNFIT, Intake, alarm_notes, named_as_trained, window_notes

_MOST_NAMED = 20
_MORE_FAULTS = "So it is with"
_NUMBERED = re.compile(r"(?<=^Recording )[\d,]+(?= )")


class Remarks(NamedTuple):
    """Of one batch. They are small enough to be sent from another machine."""

    notes: list[tuple[str, tuple[str, ...]]]  # each with all the columns that it is about
    faults: list[tuple[int, str]]  # the first recordings that cannot be judged, by place
    n_faults: int
    counts: IntArray  # the `alarm_counts`
    places: IntArray  # of the samples that the alarm may look at
    features: FloatArray
    typicalities: FloatArray
    extremes: FloatArray | None  # each channel's lowest and highest step


def remarks_on(
    model: Recognizer, batch: Batch, intake: Intake, judgement: Judgement, n_rows: int | None = None
) -> Remarks:
    """With the input's `n_rows`, samples that the alarm will not look at are left out at once."""
    features, places, notes, findings = judgement.features, batch.places, intake.notes, []
    own = range(len(places))[batch.own]
    if any("treated as missing" in note for note in notes):
        findings = _findings(model, batch)
    if cutting := window_of(model):  # the rows that only complete a window are counted elsewhere
        notes = [*map(str, findings), *window_notes([r for r in intake.unfit if r in own], cutting)]
    faults = [note for note in notes if note.endswith(UNFIT)]
    named = [
        (int(places[at]), _NUMBERED.sub(f"{places[at] + 1:,}", note))
        for at, note in zip(intake.unfit, faults, strict=False)
    ]
    others = [
        (
            renumbered(note, places),
            next((each.columns for each in findings if note.startswith(each.text)), ()),
        )
        for note in notes
        if note not in faults and not note.startswith(_MORE_FAULTS)
    ]
    counted, steps = intake.evidence(model, len(features))
    rows = np.arange(len(features))[counted]
    rows = rows[(own.start <= rows) & (rows < own.stop)]
    if len(rows) < len(features):
        features, typicalities, places = features[rows], judgement.typicalities[rows], places[rows]
    else:
        typicalities = judgement.typicalities
    counts = alarm_counts(features, typicalities)
    if n_rows and not cutting:
        rows = np.flatnonzero(lots_of(places) <= 2 * most_judged(features.shape[1]) / n_rows)
        features, typicalities, places = features[rows], typicalities[rows], places[rows]
    extremes = None if steps is None or not len(steps) else _extremes(steps)
    n_faults = len(intake.unfit) if faults else 0
    return Remarks(others, named, n_faults, counts, places, features, typicalities, extremes)


class Account:
    """Gathers the remarks on all batches, in bounded memory."""

    def __init__(self, model: Recognizer) -> None:
        self._model, self._notes, self._counts = model, Notes(), np.zeros(3, np.int64)
        self._faults: list[tuple[int, str]] = []
        self._n_faults = 0
        self._sample: Sample | None = None
        self._extremes: FloatArray | None = None

    def add(self, remarks: Remarks) -> None:
        for note, names in remarks.notes:
            self._notes.add([note], names)
        self._faults = sorted([*self._faults, *remarks.faults])[:_MOST_NAMED]
        self._n_faults += remarks.n_faults
        self._counts += remarks.counts
        if self._model.parts.reference is not None:
            self._sample = self._sample or Sample(most_judged(remarks.features.shape[1]))
            self._sample.add(remarks.places, [remarks.features, remarks.typicalities])
        if known := [each for each in (self._extremes, remarks.extremes) if each is not None]:
            self._extremes = _extremes(np.vstack(known))

    def notes(self) -> list[str]:
        columns = self._model.columns_
        self._notes.order_names([*columns.numbers, *(each.name for each in columns.texts)])
        notes = [*self._notes, *(note for _, note in self._faults)]
        if (more := self._n_faults - len(self._faults)) > 0:
            notes.append(f"{_MORE_FAULTS} {more:,} more recordings.")
        if self._sample and (judged := self._sample.rows()[1]):
            features, typicalities = judged
            notes += alarm_notes(self._model, features, typicalities, self._extremes, self._counts)
        return notes


def _findings(model: Recognizer, batch: Batch) -> list[Finding]:
    used = model.columns_.used if model.parts.fitness else None
    samples = Samples.of(taken(batch.data, batch.own), used)
    return model.columns_.encode(named_as_trained(model, samples))[1]


def _extremes(steps: FloatArray) -> FloatArray:
    return np.array([np.fmin.reduce(steps), np.fmax.reduce(steps)])
