"""Everything that is learned from one set of training strings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.data.source import counted, listed
from patrec.decide import Calibration, Typicality
from patrec.kernels.pool import blocks, single_blas_thread
from patrec.recognizer.ensemble import Member, gravest, rejecting_among
from patrec.recognizer.methods import Method, Setting, Task, class_scores
from patrec.recognizer.methods.strings import StringMethod, StringTask
from patrec.recognizer.strings.strangeness import StringStrangeness, sample_strings

_AT_ONCE = 8192


class StringViews(NamedTuple):
    """Strings have one space."""

    strings: Array


@dataclass(frozen=True)
class StringEnsemble:
    """From a string to its posteriors and its typicality."""

    members: Sequence[Member]
    calibration: Calibration
    strangeness: StringStrangeness
    typicality: Typicality

    def estimate(
        self, strings: Array, n_jobs: int | None, typicality: bool = True
    ) -> tuple[FloatArray, FloatArray]:
        """Posteriors, and typicalities, which are left at 0 unless asked for."""
        posteriors = np.ones((len(strings), len(self.calibration.bias)))
        typicalities: FloatArray = np.zeros(len(strings))
        with single_blas_thread():
            for block in blocks(len(strings), _AT_ONCE) if self.members else ():
                scores = [class_scores(each.classifier, strings[block]) for each in self.members]
                posteriors[block] = self.calibration.posteriors(np.array(scores))
            if typicality:
                typicalities = self.typicality.of(self.strangeness.of(strings, n_jobs))
        return posteriors, typicalities

    @property
    def rejecting(self) -> list[Member]:
        """One method of a blend has no veto: it may be poor, and count for little."""
        is_alone = len({each.name for each in self.members}) == 1
        return rejecting_among(self.members) if is_alone else []

    def statuses(self, strings: Array, n_jobs: int | None) -> Array | None:
        return gravest(self.rejecting, StringViews(strings)) if self.rejecting else None

    def notes_on(self, strings: Array) -> list[str]:
        notes, foreign = [], self.strangeness.foreign(strings.tolist())
        if places := [at for at, each in enumerate(foreign, 1) if each]:
            notes.append(
                f"Symbols that training did not have: {listed(sorted(set().union(*foreign)))}, in "
                f"{counted(len(places), 'string')}, first string {places[0]:,}. Many of them make "
                "a string unknown. Check the spelling, and upper and lower case."
            )
        return notes


@dataclass(frozen=True)
class StringTraining:
    """As `Training`, for strings."""

    strings: Array
    strangeness: StringStrangeness
    classes: IntArray  # those that occur; `labels` counts among them
    labels: IntArray
    names: Array  # of all classes
    seed: int
    n_jobs: int | None

    @classmethod
    def of(
        cls, strings: Array, labels: IntArray, names: Array, seed: int, n_jobs: int | None
    ) -> Self:
        classes, labels = np.unique(labels, return_inverse=True)
        strangeness = StringStrangeness.fit(strings, labels, seed)
        return cls(strings, strangeness, classes, labels, names, seed, n_jobs)

    def examined(self, strings: Array) -> tuple[StringViews, FloatArray]:
        return StringViews(strings), self.strangeness.of(strings, self.n_jobs)

    def task(self, method: Method) -> Task:
        rows = sample_strings(self.strings, self.labels, *bounds_of(method), self.seed)
        given = self.strings[rows], self.labels[rows], len(self.classes), self.seed, self.n_jobs
        return StringTask(*given, self.names[self.classes])

    def member(self, method: Method, setting: Setting) -> Member:
        return Member(method.name, method.space, setting, method.fit(setting, self.task(method)))

    def ensemble(
        self, members: Sequence[Member], calibration: Calibration, typicality: Typicality
    ) -> StringEnsemble:
        return StringEnsemble(members, calibration, self.strangeness, typicality)


def bounds_of(method: Method) -> tuple[int | None, int]:
    """The most strings and symbols that it trains on."""
    return method.most_rows, getattr(method, "most_symbols", StringMethod.most_symbols)
