"""The answers to a stream's samples, for each kind of model."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.data.cells import GAPS, tidy
from patrec.data.source import counted
from patrec.decide.rule import UNKNOWN
from patrec.errors import InputError
from patrec.recognizer import Recognizer
from patrec.recognizer.intake import Intake
from patrec.serve.judging import Evidence, judge, taken_in
from patrec.serve.stream.cutting import Cutter, Window
from patrec.serve.stream.notes import Notes
from patrec.serve.stream.reader import Sample
from patrec.serve.stream.smoothing import Smoother
from patrec.signals import Recordings

_CELLS_AT_ONCE = 500_000  # of overlapping windows


class Answers(NamedTuple):
    samples: Sequence[Sample]  # the line that stands for each row of `decisions`
    decisions: pd.DataFrame
    evidence: Evidence | None = None
    evidence_lines: Sequence[int] = ()


def column_of(samples: Sequence[Sample], name: str) -> list[str | None]:
    """The cells as written, or None where a line has none."""
    column: list[str | None] = []
    for _, group in groupby(samples, lambda each: id(each.table)):
        alike = [*group]
        place = alike[0].table.place_of(name)
        column += [
            e.cells[place].lstrip(" ") if e.cells and place is not None else None for e in alike
        ]
    return column


class RowAnswers:
    """For tables and strings: each line is answered by itself."""

    def __init__(
        self, model: Recognizer, blank: pd.DataFrame, notes: Notes, smoother: Smoother | None
    ) -> None:
        self.model, self.notes, self._blank, self._smoother = model, notes, blank, smoother
        self.run_column = model.origin_.group
        layout = model.layout_
        self._numeric = [name for name in layout.columns if name not in layout.text]
        self._texts = [name for name in layout.columns if name in layout.text]
        self._run, self._key = 0, (0, "")

    def add(self, samples: Sequence[Sample]) -> Iterator[Answers]:
        if not (whole := [each for each in samples if each.numbers is not None]):
            yield self._with_garbled(samples, self._blank)
            return
        X = self._table(whole)
        try:
            intake = taken_in(self.model, X.iloc[:, 0] if self.model.parts.kind == "strings" else X)
        except InputError as error:  # a model of patterns refuses a 7, and one of rules a misfit
            if len(samples) > 1:
                yield from self.add(samples[: len(samples) // 2])
                yield from self.add(samples[len(samples) // 2 :])
                return
            cause = str(error).replace(" in row 1,", " in")
            self.notes.of_line(samples[0].line, f"is passed over as unknown. {cause}")
            yield self._with_garbled([samples[0]._replace(numbers=None)], self._blank)
            return
        runs = self._runs(whole) if self._smoother else None
        decisions, evidence = self._judged(intake, runs)
        lines = [each.line for each in whole]
        yield self._with_garbled(samples, decisions)._replace(
            evidence=evidence, evidence_lines=lines
        )

    def finish(self) -> Iterator[Answers]:
        yield from ()

    def _table(self, samples: Sequence[Sample]) -> pd.DataFrame:
        gaps = [np.nan] * len(self._numeric)
        values = np.array([each.numbers or gaps for each in samples], np.float64)
        table = pd.DataFrame(values, columns=self._numeric, copy=False)
        absent = {""} if self.model.parts.kind == "strings" else GAPS
        for name in self._texts:
            cells = (tidy(cell or "") for cell in column_of(samples, name))
            table[name] = pd.Series([None if c in absent else c for c in cells], dtype=object)
        return table

    def _runs(self, samples: Sequence[Sample], ends_at_header: bool = False) -> IntArray:
        """A number that rises where the group or the recording changes."""
        names = column_of(samples, self.run_column) if self.run_column else [""] * len(samples)
        runs = []
        for sample, name in zip(samples, names, strict=True):
            name = self._key[1] if sample.numbers is None else tidy(name or "") or self._key[1]
            key = (sample.starts * ends_at_header, name)
            self._run, self._key = self._run + (key != self._key), key
            runs.append(self._run)
        return np.array(runs)

    def _judged(
        self, intake: Intake, runs: IntArray | None, rows: IntArray | None = None
    ) -> tuple[pd.DataFrame, Evidence]:
        smooth = partial(self._smoother, runs) if self._smoother and runs is not None else None
        judged = judge(self.model, intake, rows, smooth)
        self.notes.once(*judged.notes)
        return judged.decisions, judged.evidence

    def _with_garbled(self, samples: Sequence[Sample], decisions: pd.DataFrame) -> Answers:
        """Garbled lines get a row too, so that the output keeps in step with the input."""
        if len(decisions) < len(samples):
            places = [place for place, each in enumerate(samples) if each.numbers is not None]
            decisions = decisions.set_axis(places).reindex(range(len(samples)))
            decisions["status"] = decisions["status"].fillna(UNKNOWN)
        return Answers(samples, decisions)


class WindowAnswers(RowAnswers):
    """For a table in windows: each line is answered by the first window that reaches it."""

    _ends_at_header = False

    def __init__(
        self,
        model: Recognizer,
        blank: pd.DataFrame,
        notes: Notes,
        smoother: Smoother | None,
        cutter: Cutter[Sample],
    ) -> None:
        super().__init__(model, blank, notes, smoother)
        self.cutter = cutter

    def add(self, samples: Sequence[Sample]) -> Iterator[Answers]:
        steps = zip(
            self._runs(samples, self._ends_at_header).tolist(),
            self._steps(samples),
            samples,
            strict=True,
        )
        return self._in_batches(window for step in steps for window in self.cutter.add(*step))

    def finish(self) -> Iterator[Answers]:
        return self._in_batches(self.cutter.finish())

    def _steps(self, samples: Sequence[Sample]) -> FloatArray:
        """A garbled line is a step of gaps: its time has passed all the same."""
        values, findings = self.model.columns_.encode(self._table(samples))
        self.notes.once(*map(str, findings))
        return values

    def _in_batches(self, windows: Iterable[Window[Sample]]) -> Iterator[Answers]:
        batch: list[Window[Sample]] = []
        cells = 0
        for window in windows:
            batch.append(window)
            if (cells := cells + window.steps.size) > _CELLS_AT_ONCE:
                yield self._answers(batch)
                batch, cells = [], 0
        if batch:
            yield self._answers(batch)

    def _answers(self, windows: list[Window[Sample]]) -> Answers:
        chain: Any = self.model.parts.chain
        samples = [sample for window in windows for sample in window.tags]
        lengths, counts = np.array([(len(each.steps), len(each.tags)) for each in windows]).T
        values = np.concatenate([each.steps for each in windows])
        filled = Recordings(np.concatenate([each.filled for each in windows]), lengths)
        unfit = chain.cutting.unfit_rows(values, lengths)
        if unfit:
            steps = counted(chain.cutting.length, "row")
            self.notes.once(f"A window of {steps} is unknown unless half of them have readings.")
        rows = (lengths.cumsum() - 1).repeat(counts)  # a window's rows share its answer
        runs = np.repeat([each.run for each in windows], counts)
        is_whole = np.array([each.numbers is not None for each in samples])
        if not is_whole.any():
            return self._with_garbled(samples, self._blank)
        own = np.concatenate([each.fresh for each in windows])[is_whole]
        intake = Intake(own, filled, unfit, [])
        decisions, evidence = self._judged(intake, runs[is_whole], rows[is_whole])
        lines = [each.tags[-1].line for each in windows]
        return self._with_garbled(samples, decisions)._replace(
            evidence=evidence, evidence_lines=lines
        )


class RecordingAnswers(WindowAnswers):
    """For recordings: each window is one, and has one answer."""

    _ends_at_header = True

    def __init__(self, *given: Any, column: str | None, are_whole: bool) -> None:
        """`column` names the recordings. Unless they `are_whole`, each is cut into windows."""
        super().__init__(*given)
        self.run_column, self._are_whole = column, are_whole

    def _steps(self, samples: Sequence[Sample]) -> FloatArray:
        return self._table(samples).to_numpy(np.float64)

    def _answers(self, windows: list[Window[Sample]]) -> Answers:
        lengths = np.array([len(each.steps) for each in windows])
        steps = np.concatenate([each.steps for each in windows])
        if self._are_whole and lengths.max() == self.cutter.length:
            most = counted(self.cutter.length, "line")
            self.notes.once(
                f"A recording has reached the limit of {most}, and is answered in pieces."
            )
        intake = taken_in(self.model, Recordings(steps, lengths, tuple(self._numeric)))
        runs = np.array([0 if self._are_whole else each.run for each in windows])
        decisions, evidence = self._judged(intake, runs)
        lines = [each.tags[-1].line for each in windows]
        samples = [_standing_for(each.tags, self._are_whole) for each in windows]
        return Answers(samples, decisions, evidence, lines)


def _standing_for(steps: list[Sample], is_first: bool) -> Sample:
    """The line whose identifiers a recording has, under the number of its last."""
    whole = [each for each in steps if each.numbers is not None] or steps
    return whole[0 if is_first else -1]._replace(line=steps[-1].line)
