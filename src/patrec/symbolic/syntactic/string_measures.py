"""Distances from new strings to those that a model keeps: by edits, or by substrings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.pool import checkpoint, parallel_map, single_blas_thread
from patrec.stats.validation import require
from patrec.symbolic.syntactic.bags import Bags
from patrec.symbolic.syntactic.substrings import lengths_of, string_blocks, substring_bags

Result = TypeVar("Result")

EDIT_METRICS = ("levenshtein", "indel", "osa")
MOST_SYMBOL_PAIRS = 10**13  # in one call: some minutes of edit distances
MOST_KEPT_SYMBOLS = 5_000_000  # whose substrings are held in memory


@dataclass(frozen=True, eq=False)
class EditDistances:
    """The fewest edits that turn one string into the other; `relative` to their mean length."""

    strings: Sequence[str]
    metric: str
    relative: bool

    def to(self, others: Sequence[str]) -> FloatArray:
        """Others × these."""
        from rapidfuzz import distance, process

        measures = distance.Levenshtein, distance.Indel, distance.OSA
        scorer = measures[EDIT_METRICS.index(self.metric)].distance
        edits = np.empty((len(others), len(self.strings)))
        for block in self._blocks:
            checkpoint()
            edits[:, block] = process.cdist(others, self.strings[block], scorer=scorer)
        if self.relative:
            edits /= np.add.outer(lengths_of(others), lengths_of(self.strings)).clip(1) / 2
        return edits

    def require_feasible(self, others: Sequence[str]) -> None:
        sizes = sum(map(len, others)), sum(map(len, self.strings))
        require(
            sizes[0] * sizes[1] <= MOST_SYMBOL_PAIRS,
            f"Edit distances between {sizes[0]:,} and {sizes[1]:,} symbols are over the limit of "
            f"{MOST_SYMBOL_PAIRS:.0e} pairs. Pass fewer strings, or classify by substrings.",
        )

    @cached_property
    def _blocks(self) -> list[slice]:
        return string_blocks(self.strings, 100_000, 10_000)


@dataclass(frozen=True, eq=False)
class SubstringDistances:
    """The squared distance between two strings' `substring_bags`."""

    strings: Sequence[str]
    length: int
    zones: int

    def to(self, others: Sequence[str]) -> FloatArray:
        """Others × these."""
        return self.bags.distances(substring_bags(others, self.length, self.zones))

    def require_feasible(self, others: Sequence[str]) -> None:
        require(
            (size := sum(map(len, self.strings))) <= MOST_KEPT_SYMBOLS,
            f"The strings have {size:,} symbols, over the limit of {MOST_KEPT_SYMBOLS:,} for the "
            "substring kernel. Train on fewer, or use Recognizer, which takes a sample.",
        )

    @cached_property
    def bags(self) -> Bags:
        return substring_bags(self.strings, self.length, self.zones)


def in_blocks(
    task: Callable[[FloatArray], Result],
    measure: EditDistances | SubstringDistances,
    strings: Sequence[str],
    n_jobs: int | None,
) -> list[Result]:
    """The task's results on the distances of one block of the strings after another."""
    measure.require_feasible(strings)
    blocks = string_blocks(strings, 100_000, int(np.clip(2**21 // len(measure.strings), 1, 512)))
    with single_blas_thread():
        return parallel_map(lambda block: task(measure.to(strings[block])), blocks, n_jobs)


def distance_table(
    measure: EditDistances | SubstringDistances, strings: Sequence[str], n_jobs: int | None
) -> FloatArray:
    """In float32, as it may be large."""
    return np.concatenate(in_blocks(lambda part: part.astype(np.float32), measure, strings, n_jobs))
