"""`evaluate`."""

from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.bulk.ahead import ahead, emptied
from patrec.bulk.batches import Batch, batches_of, fused_batches, pieces_for, read_for, window_of
from patrec.bulk.deciding import collected, warn
from patrec.bulk.remarks import Account, remarks_on
from patrec.bulk.sample import Sample
from patrec.bulk.tally import Tally
from patrec.columns.labels import as_trained, label_array
from patrec.data import Dataset
from patrec.data.pieces import Pieces
from patrec.data.pieces.rows import cell_count, taken
from patrec.data.reading import PathLike, completed, time_cells
from patrec.data.times import as_times
from patrec.errors import InputError
from patrec.evaluate import Scores
from patrec.recognizer import Recognizer
from patrec.recognizer.answering import fused, judged_scores, judgement_of, table_of, truth_notes
from patrec.recognizer.strings.intake import intake_of
from patrec.recognizer.summary import reworded
from patrec.stats.validation import require

_SHOWN_CELLS = 1_000_000
_MOST_SHOWN = 20_000


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found.

    Attributes
    ----------
    scores : as from `Recognizer.evaluate`.
    amounts : the mean error, and the coverage of the intervals, of each amount that is given.
    notes : what was guessed or looks wrong in the input as a whole.
    data : all samples or, of a large input, an even sample in input order. The index of its
        `extras` then has each sample's place in the input.
    """

    scores: Scores
    amounts: dict[str, dict[str, float]]
    notes: list[str]
    data: Dataset


def evaluate(
    model: Recognizer,
    path: PathLike,
    *more_paths: PathLike,
    fuse: str | None = None,
    **options: Any,
) -> Evaluation:
    """Score a model on labelled files of any size, in memory that does not grow with them.

    Counts, accuracy, loss and calibration are exact. Of a large input, the ROC and error-reject
    curves come from a sample that holds every class.

    `fuse` is the column that names each sample's object. The `options` are those of `patrec.read`,
    and `piece_bytes`. The notes are also given as `DataNote` warnings.
    """
    amounts, group = model.parts.amounts, model.origin_.group
    options = {"amount": amounts.names if amounts else (), "keeps": {group}.__contains__} | options
    pieces = pieces_for(model, (path, *more_paths), fuse, options)
    read = read_for(pieces, fuse)
    first = [next(read)]
    if (second := next(read, None)) is None:
        return _of_whole(model, pieces, replace(first[0], notes=tuple(pieces.notes)), fuse)
    if len(pieces.files) == 1 and first[0].y is None:
        raise _no_labels(model, pieces)
    every = chain(emptied([*first, second]), read)
    del first, second
    scorer = _Scorer(model, pieces, "object" if fuse else model.parts.sample)
    batches = fused_batches(model, every, pieces.piece_bytes) if fuse else batches_of(model, every)
    with closing(ahead(batches)) as ready:
        for batch in ready:
            scorer.add(batch)
    result = scorer.result()
    warn(result.notes)
    return result


def _of_whole(model: Recognizer, pieces: Pieces, data: Dataset, fuse: str | None) -> Evaluation:
    data = completed(pieces.paths[0], data, pieces.request)
    amounts, quantified = model.parts.amounts, {}
    with collected(notes := list[str]()):
        warn(data.notes)
        if data.y is None:
            raise _no_labels(model, pieces)
        warn((intake := intake_of(model, data)).notes)
        samples = judgement_of(model, intake, None)
        judgement = fused(model, samples, data.groups if fuse else None)
        scores, said = judged_scores(model, intake, judgement, data.y, data.groups, data.times)
        warn(said)
        if amounts and data.amounts is not None:
            quantified = amounts.scores(table_of(model, intake, samples, data), data.amounts)
    return Evaluation(scores, quantified, [*dict.fromkeys(notes)], data)


def _no_labels(model: Recognizer, pieces: Pieces) -> InputError:
    return InputError(
        f'{pieces.paths[0]} has no column "{model.layout_.label or "label"}" to score '
        "against. Name the column of classes with --label, or use `patrec predict`."
    )


class _Scorer:
    def __init__(self, model: Recognizer, pieces: Pieces, noun: str) -> None:
        self.model, self.pieces, self.noun = model, pieces, noun
        self.account, self.tally = Account(model), Tally(model.rule_)
        self.count = self.unlabelled = 0
        self.has_labels = False
        self.shown: Sample | None = None
        self.amounts: dict[str, FloatArray] = defaultdict(lambda: np.zeros(3))

    def add(self, batch: Batch) -> None:
        model, own, data = self.model, batch.own, taken(batch.data, batch.own)
        intake = intake_of(model, batch.data)
        judgement = judgement_of(model, intake, batch.objects)
        self.account.add(remarks_on(model, batch, intake, judgement))
        self._keep_some(
            data if batch.objects is None else replace(data, groups=batch.objects), batch
        )
        if model.parts.amounts and data.amounts is not None:
            single = judgement if batch.objects is None else judgement_of(model, intake, None)
            self._add_amounts(table_of(model, intake, single, None).iloc[own], data.amounts)

        features, _, estimates, objects = judgement
        self.has_labels |= data.y is not None
        y = np.full(len(data.X), None) if data.y is None else data.y
        truth = as_trained(label_array(y, len(data.X)), model.classes_)
        rows: Any = np.arange(len(truth))  # of each scored one's first sample
        if objects:
            truth, rows = objects.common(truth, "label"), objects.names.index.to_numpy()
        decisions = model.rule_.decide(*estimates).iloc[own]
        posteriors = model.rule_.adjusted(estimates.posteriors)[own]
        is_labelled = ~pd.isna(truth)
        self.count += len(truth)
        self.unlabelled += int((~is_labelled).sum())
        if not is_labelled.any():
            return
        rows, places = rows[is_labelled], batch.places[own]
        groups = data.groups if batch.objects is None else batch.objects
        self.tally.add(
            places[rows],
            truth[is_labelled],
            decisions[is_labelled],
            posteriors[is_labelled],
            features[own][rows],
            None if groups is None else groups.to_numpy(object)[rows],
            self._time_cells(data, places)[rows] if self.pieces.request.time else None,
        )

    def result(self) -> Evaluation:
        model, pieces, labels = self.model, self.pieces, self.tally.labels.known
        if not self.has_labels or self.shown is None:
            raise _no_labels(model, pieces)
        require(self.unlabelled < self.count, "No row has a label to score against.")
        scores, reason = self.tally.scores(self._as_times)
        notes = [*pieces.notes, *self.account.notes()]
        notes += truth_notes(model, labels, self.unlabelled, self.noun)
        notes += [reworded(reason, self.noun)] if reason else []
        places, (data,) = self.shown.rows()
        amounts = {
            name: {"mean_error": error / count, "covered": covered / count}
            for name, (count, error, covered) in ((n, v.tolist()) for n, v in self.amounts.items())
        }
        return Evaluation(scores, amounts, notes, pieces.sampled(data, places))

    def _keep_some(self, data: Dataset, batch: Batch) -> None:
        """For a report. Windows and objects need rows that follow each other."""
        if self.shown is None:
            most = min(_MOST_SHOWN, 1 + _SHOWN_CELLS * len(data.X) // cell_count(data))
            cutting = window_of(self.model)
            run = 10 * cutting.length if cutting else 1 if batch.objects is None else 100
            self.shown = Sample(max(most, 100, run), run=run)
        self.shown.add(batch.places[batch.own], [data])

    def _add_amounts(self, decisions: pd.DataFrame, given: Any) -> None:
        if amounts := self.model.parts.amounts:
            for name, score in amounts.scores(decisions, given).items():
                estimates = decisions[amounts.columns[3 * [*amounts.names].index(name)]].to_numpy()
                count = np.sum(~np.isnan(estimates + pd.DataFrame(given)[name].to_numpy()))
                self.amounts[name] += count * np.array([1, score["mean_error"], score["covered"]])

    def _time_cells(self, data: Dataset, places: IntArray) -> Array:
        cells = time_cells(self.pieces.paths[0], data, self.pieces.request.time or "")
        if len(empty := np.flatnonzero(cells.isna() | (cells == ""))):
            as_times(cells.iloc[empty[:1]], places[empty])  # refuses it
        return cells.to_numpy(object)

    def _as_times(self, cells: Array, places: IntArray) -> FloatArray:
        return as_times(pd.Series(cells, name=self.pieces.request.time), places).to_numpy()
