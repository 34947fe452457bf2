"""From encoded values to the fitted parts of a model, for rows, recordings or windows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.evaluate.splits import Split, choose_split
from patrec.recognizer.compensation import Compensation
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.methods import methods_for
from patrec.recognizer.recordings.chain import Chain
from patrec.recognizer.recordings.cutting import Cutting, packed, run_lengths, split_windows
from patrec.recognizer.recordings.descriptions import LEVELS, Description
from patrec.recognizer.recordings.search import RecordingSearch
from patrec.recognizer.search import ALL_FOLDS, Search, Trial
from patrec.recognizer.sizing.planning import Planner
from patrec.recognizer.sizing.search import Plan
from patrec.recognizer.strings.search import StringSearch, string_methods
from patrec.recognizer.summary import reworded
from patrec.signals import AmbientCompensator
from patrec.stats.validation import require

_FOLDS = 5


@dataclass(frozen=True)
class Learned:
    ensemble: Ensemble
    chain: Chain | None
    compensator: AmbientCompensator | None
    search: Search  # its rows are the samples, or their windows
    trial: Trial
    samples: IntArray  # of each of the search's rows


@dataclass(frozen=True)
class Job:
    """Labels, groups and times are those of the samples: rows, or recordings of these `lengths`."""

    labels: IntArray
    n_classes: int
    groups: IntArray | None
    times: FloatArray | None
    lengths: IntArray | None
    cutting: Cutting | None
    method: Any
    seed: int
    n_jobs: int | None
    report: Callable[[str, float], None]
    tested: IntArray | None = None  # see `Search`
    sizing: Planner | Plan | None = None  # for a small model
    stretches: IntArray | None = None  # see `Dataset`; no window spans two

    @property
    def is_automatic(self) -> bool:
        return isinstance(self.method, str) and self.method.strip().casefold() == "auto"

    def learn(self, values: FloatArray, ambient: BoolArray) -> Learned:
        """`ambient` marks the columns by which the others are compensated."""
        if self.lengths is None and self.cutting is None:
            split = self._split(values)
            rows = Compensation(values, ambient, self.labels, split, self.n_jobs)
            search = self._search(rows.without(ALL_FOLDS), self.labels, split)
            search = self.sizing.bounded(search, None, rows.compensator) if self.sizing else search
            ensemble, trial = replace(search, X_without=rows.without).run()
            return Learned(ensemble, None, rows.compensator, search, trial, np.arange(len(values)))

        lengths = self.lengths
        if lengths is None:
            lengths = run_lengths(self.groups, len(values), self.stretches)
        pieces, owners = packed(values, lengths), None
        if self.cutting is None:
            samples: IntArray = np.arange(len(pieces))
            split = self._split(Description(LEVELS).features(pieces, self.n_jobs))
        else:
            pieces, runs, lasts = self.cutting.cut(pieces)
            split, kept = split_windows(self._steps(), lasts, pieces.lengths, _FOLDS, self.seed)
            pieces, samples = pieces[kept], (lasts if self.lengths is None else runs)[kept]
            owners = None if self.lengths is None else samples
            if owners is not None and self.groups is None:
                split = replace(split, reason=reworded(split.reason, "recording", "group"))
        labels = self.labels[samples]
        require(
            len(np.unique(labels)) == self.n_classes,
            "Some class has no window within one fold. Give a shorter --window or --step.",
        )
        table = self._search(np.empty((len(labels), 0)), labels, split)
        votes = self.is_automatic and self.sizing is None
        weather = Compensation(pieces, ambient, labels, split, self.n_jobs)
        chain, ensemble, search, trial = RecordingSearch(
            table, weather.without, self.cutting, owners, votes, self.sizing, weather.compensator
        ).run()
        return Learned(ensemble, chain, weather.compensator, search, trial, samples)

    def learn_strings(self, strings: Array, profiles: FloatArray, classes: Array) -> Learned:
        methods = string_methods(self.method, self.n_classes, strings)
        given = profiles, self.labels, self.n_classes, self._split(profiles), methods, self.seed
        search = StringSearch(
            *given, self.n_jobs, self.report, tested=self.tested, strings=strings, names=classes
        )
        ensemble, trial = search.run()
        return Learned(ensemble, None, None, search, trial, np.arange(len(strings)))

    def _split(self, X: FloatArray) -> Split:
        return choose_split(X, self.labels, self.groups, _FOLDS, self.seed, self.times)

    def _search(self, X: FloatArray, labels: IntArray, split: Split) -> Search:
        methods = methods_for(self.method, self.n_classes, may_drift=split.kind != "stratified")
        return Search(
            X,
            labels,
            self.n_classes,
            split,
            methods,
            self.seed,
            self.n_jobs,
            self.report,
            tested=self.tested,
        )

    def _steps(self) -> tuple[IntArray, IntArray | None, FloatArray | None]:
        """Each step's label, group and time. Without groups, each recording is one."""
        if self.lengths is None:
            return self.labels, self.groups, self.times
        groups = np.arange(len(self.lengths)) if self.groups is None else self.groups
        times = None if self.times is None else self.times.repeat(self.lengths)
        return self.labels.repeat(self.lengths), groups.repeat(self.lengths), times
