"""The support vector machine for strings."""

from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify.base import as_decision_function
from patrec.stats.validation import require, require_count
from patrec.symbolic.syntactic.margins import Margins, require_solvable
from patrec.symbolic.syntactic.string_measures import (
    EditDistances,
    SubstringDistances,
    distance_table,
    in_blocks,
)
from patrec.symbolic.syntactic.strings import StringClassifier
from patrec.symbolic.syntactic.substrings import LONGEST_SUBSTRING, MOST_ZONES


class StringSVM(StringClassifier):
    """An SVM for each pair of classes, with the kernel exp(−gamma·d / median d) on strings.

    Parameters
    ----------
    C
        The price of a string inside the margin.
    kernel
        "substrings": d is the squared distance between the strings' counts of each substring in
        each zone, to the power ¾. "edit": d is the edit distance over the strings' mean length.
    gamma
        More makes the kernel narrower.
    length
        The longest substrings that are counted.
    zones
        Each string is cut into this many overlapping stretches, whatever its length. With 1,
        it does not matter where a substring stands.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    support_
        The training strings that the model keeps, by their places.

    Examples
    --------
    >>> strings = ["xxab", "xxxab", "abxx", "abxxx"]
    >>> StringSVM().fit(strings, ["late", "late", "early", "early"]).predict(["abxxxx"]).tolist()
    ['early']
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        kernel: Literal["substrings", "edit"] = "substrings",
        gamma: float = 1.0,
        length: int = 4,
        zones: int = 16,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.length = length
        self.zones = zones
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        strings, labels = self._training(X, y)
        require_solvable(self.C, self.gamma, labels, "string")
        measure = self.measure_for(strings)
        distances = distance_table(measure, strings, self.n_jobs)
        self.margins_, self.support_ = Margins.fit(distances, labels, self.C, self.gamma)
        self.measure_ = replace(measure, strings=[strings[each] for each in self.support_])
        return self

    def measure_for(self, strings: list[str]) -> EditDistances | SubstringDistances:
        """The d of the kernel, from any strings to these."""
        require(self.kernel in ("substrings", "edit"), 'kernel must be "substrings" or "edit".')
        for name, most in ("length", LONGEST_SUBSTRING), ("zones", MOST_ZONES):
            require_count(name, getattr(self, name))
            require(getattr(self, name) <= most, f"{name} must be at most {most:,}.")
        if self.kernel == "edit":
            return EditDistances(strings, "levenshtein", relative=True)
        return SubstringDistances(strings, self.length, self.zones)

    def class_scores(self, X: Any) -> FloatArray:
        """Each class's smallest margin against any other."""
        strings = self._new(X)
        return np.concatenate(in_blocks(self.margins_.scores, self.measure_, strings, self.n_jobs))

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))
