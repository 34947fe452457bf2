"""`Watcher` and `watch`."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from patrec.data.long import usual_recording
from patrec.data.samples import named_column
from patrec.data.source import Source
from patrec.errors import InputError
from patrec.kernels.pool import blocks
from patrec.limits import LONGEST_CELL
from patrec.recognizer import Recognizer
from patrec.recognizer.recordings.cutting import Cutting
from patrec.serve.drift import DriftAlarm, DriftState
from patrec.serve.judging import rehearsed, with_identifiers
from patrec.serve.stream.answering import (
    Answers,
    RecordingAnswers,
    RowAnswers,
    WindowAnswers,
    column_of,
)
from patrec.serve.stream.cutting import Cutter
from patrec.serve.stream.lines import Lines
from patrec.serve.stream.notes import Notes
from patrec.serve.stream.reader import Reader, Sample
from patrec.serve.stream.smoothing import Smoother
from patrec.serve.stream.table import Table
from patrec.stats.validation import require

_CHUNK = 2**18  # bytes
_LINES_AT_ONCE = 4096
_MOST_STEPS, _MOST_CELLS = 200_000, 2_000_000  # of one recording or window


@dataclass(frozen=True)
class Update:
    """What a piece of a stream has brought.

    Attributes
    ----------
    decisions
        The columns of `Recognizer.decide`, indexed by line number; for a recording, its last. It
        has no columns before the stream has shown its own.
    notes
        Garbled lines and whatever was guessed.
    alarms
        A sentence each time that the drift alarm is raised or clears.
    """

    decisions: pd.DataFrame
    notes: list[str]
    alarms: list[str]


class Watcher:
    """Decides on lines of CSV as their bytes come in, within constant memory.

    Parameters
    ----------
    model
        A fitted `Recognizer`.
    smooth
        Answer from this many of the latest samples together.
    window, step
        For a model of recordings: answer for the last `window` lines, every `step` lines.
    recording
        Instead, the column that names each line's recording. One is answered when it ends.
    encoding
        The text encoding, where it is not to be detected.
    name
        What messages call the stream.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris()
    >>> watcher = Watcher(Recognizer("gaussian").fit(iris.data, iris.target_names[iris.target]))
    >>> watcher.feed(b"5.0,3.4,1.5,0.2\\n6.9,3.1,").decisions["decision"].to_dict()
    {1: 'setosa'}
    >>> watcher.feed(b"5.8,2.2\\n").decisions["decision"].to_dict()
    {2: 'virginica'}
    """

    def __init__(
        self,
        model: Recognizer,
        *,
        smooth: int | None = None,
        window: int | None = None,
        step: int | None = None,
        recording: str | None = None,
        encoding: str | None = None,
        name: str = "the stream",
    ) -> None:
        layout = model.layout_
        require(
            layout.kind == "recordings" or (window, step, recording) == (None, None, None),
            "--window, --step and --recording are for a model of recordings. Leave them out.",
        )
        require(
            not recording or (window, step) == (None, None),
            "Recordings are told apart by --recording, or cut by --window and --step. Give one.",
        )
        self.model, self._name, self._notes = model, name, Notes(name)
        self._recording, self._is_cut = recording, (window, step) != (None, None)
        categories = (word for each in model.columns_.texts for word in each.categories)
        words = [*layout.columns, *layout.order, *map(str, model.classes_), *categories]
        longest = 4 * LONGEST_CELL + 200 * max(len(layout.order), len(layout.columns))
        self._lines, self._reader = (
            Lines(encoding, longest, words),
            Reader(layout, name, self._notes),
        )
        self._alarm, self._blank = DriftAlarm(model), rehearsed(model).iloc[:0]
        self._identifiers: list[str] = []
        self.fault: InputError | None = None
        self._latest = 0  # the last line that the alarm has seen
        self._smoother = None if smooth in (None, 1) else Smoother(smooth or 0, model.rule_)
        self._places = _window(model, window, step) if layout.kind == "recordings" else None
        self._answers: RowAnswers | None = None

    @property
    def drift(self) -> DriftState:
        return self._alarm.state

    def feed(self, data: bytes | str) -> Update:
        """Take in more of the stream. A line may be split between calls."""
        return self._update(data.encode() if isinstance(data, str) else data, is_last=False)

    def close(self) -> Update:
        """The stream has ended: answer the last line and the last window."""
        return self._update(b"", is_last=True)

    def _update(self, data: bytes, is_last: bool) -> Update:
        samples = self._samples(data, is_last)
        if (table := self._reader.first_table) is None:
            return Update(pd.DataFrame(), self._notes.taken(), [])
        self._answers = answering = self._answers or self._answering(table)
        parts = blocks(len(samples), _LINES_AT_ONCE)
        answers = [each for part in parts for each in answering.add(samples[part])]
        answers += answering.finish() if is_last else ()
        alarms = [alarm for each in answers for alarm in self._alarms(each)]
        if is_last:
            alarms += [_sentence(state, self._latest) for state in self._alarm.finish()]
            self._notes.count_unsaid()
        tables = [self._named(each) for each in answers or [Answers([], self._blank)]]
        return Update(pd.concat(tables) if tables[1:] else tables[0], self._notes.taken(), alarms)

    def _samples(self, data: bytes, is_last: bool) -> list[Sample]:
        """A fault that ends the stream waits until the lines before it have been answered."""
        if self.fault:
            raise self.fault
        samples: list[Sample] = []
        try:
            for line in self._lines.feed(data, is_last):
                samples += self._reader.read(line)
        except InputError as error:
            self.fault = error
            if not samples or is_last:
                raise
        if is_last:
            self._reader.finish()
        return samples

    def _answering(self, table: Table) -> RowAnswers:
        """The first table of the stream settles the columns of the output."""
        model = self.model
        extras: dict[str, list[str]] = {name: [] for name in table.extras}
        shown = with_identifiers(model, self._blank, extras).columns
        self._identifiers = [
            name
            for name in extras
            if f"{name} (input)" in shown or (name in shown and name not in self._blank)
        ]
        given, chain = (model, self._blank, self._notes, self._smoother), model.parts.chain
        if self._places is None:
            if chain and chain.cutting:
                return WindowAnswers(*given, Cutter(chain.cutting.length, chain.cutting.step, True))
            return RowAnswers(*given)
        column = usual_recording(extras, model.layout_)
        if self._recording:
            column = named_column(Source(self._name), extras, self._recording, "recording")
        if column and not self._is_cut:
            most = _most_steps(model)
            return RecordingAnswers(
                *given, Cutter(most, most, False), column=column, are_whole=True
            )
        length, step = self._places
        if not self._is_cut:
            self._notes.say(
                f"Each answer is for the last {length:,} lines, and one comes every {step:,}. "
                "--window and --step set that, or --recording names a column of recordings."
            )
        return RecordingAnswers(*given, Cutter(length, step, False), column=column, are_whole=False)

    def _named(self, answers: Answers) -> pd.DataFrame:
        decisions, samples = answers.decisions, answers.samples
        if self._identifiers:
            extras = {name: column_of(samples, name) for name in self._identifiers}
            decisions = with_identifiers(self.model, decisions, extras)
        return decisions.set_axis(pd.Index([each.line for each in samples], dtype=int, name="line"))

    def _alarms(self, answers: Answers) -> list[str]:
        if answers.evidence is None:
            return []
        lines, before = answers.evidence_lines, self._alarm.seen
        self._latest = lines[-1]
        changes = self._alarm.add(answers.evidence)
        return [_sentence(state, lines[state.samples - before - 1]) for state in changes]


def watch(model: Recognizer, stream: Iterable[bytes | str], **options: Any) -> Iterator[Update]:
    """Follow a file that is open for bytes, or any source of pieces of text, until it ends.

    Whatever has piled up in a file is taken as one batch. `options` are those of `Watcher`.
    """
    watcher = Watcher(model, **options)
    if isinstance(stream, io.BufferedReader):
        _widen(stream)
    if isinstance(stream, io.BufferedIOBase):
        stream = iter(partial(stream.read1, _CHUNK), b"")
    for piece in stream:
        yield watcher.feed(piece)
        if watcher.fault:
            raise watcher.fault
    yield watcher.close()


def _widen(pipe: io.BufferedReader) -> None:
    """Linux's pipes hold 64 KiB: too little for a batch that keeps several cores busy."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is no pipe
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _CHUNK)


def _sentence(state: DriftState, line: int) -> str:
    if state.is_raised:
        return f"Drift alarm at line {line}: {state.cause}"
    return f"The drift alarm has cleared at line {line}."


def _window(model: Recognizer, window: int | None, step: int | None) -> tuple[int, int]:
    """By default the model's own windows, or else as long as its shortest training recording."""
    chain, fitness = model.parts.chain, model.parts.fitness
    assert chain
    assert fitness
    own = chain.cutting if window is None else None
    if window is None:
        window = own.length if own else min(2 * fitness.fewest_steps, _most_steps(model))
    cutting = Cutting.of(window, own.step if own and step is None else step)
    assert cutting
    require(
        window >= fitness.fewest_steps,
        f"The model needs {fitness.fewest_steps:,} steps or more. Give a longer --window.",
    )
    require(
        max(window, cutting.step) <= _most_steps(model),
        f"--window and --step take up to {_most_steps(model):,} lines. Give fewer.",
    )
    return cutting.length, cutting.step


def _most_steps(model: Recognizer) -> int:
    return min(_MOST_STEPS, _MOST_CELLS // model.columns_.width)
