"""The decision table (决策表) of rough set theory."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import clone

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.data.source import listed
from patrec.errors import InputError
from patrec.stats.sampling import rows_by_class
from patrec.stats.settings import is_number, require_number
from patrec.stats.validation import require
from patrec.symbolic.rough.cells import Cells, places_among
from patrec.symbolic.rough.discretiser import Discretiser
from patrec.symbolic.rough.exhaustive import MOST_COLUMNS, Search, TooMuchWorkError
from patrec.symbolic.rough.greedy import core, greedy_reduct
from patrec.symbolic.rough.partitions import majorities, members, partition

MOST_LEVELS = 12  # whole numbers in a column that are taken for codes
_STEPS = 1_000_000


@dataclass(frozen=True)
class Reducts:
    """Lists of attributes, the shortest first. Their kind is "all", "smallest" or "greedy"."""

    sets: list[list[str]]
    kind: str


class DecisionTable:
    """Rows with attributes and a decision, and what the attributes can tell about the decision.

    Sets of rows are given as arrays of row numbers from 0. A gap is a value like any other.
    In the methods, `attributes` are names or places, and all by default; and `concept` is a class,
    or a mask with True for the rows of any other set.

    Parameters
    ----------
    X, y
        An array, or a DataFrame of numbers and text; and each row's class.
    discretiser
        A `Discretiser` for the numbers. By default they are cut by entropy, but a column of up to
        12 different whole numbers stays as it is.
    precision
        Ziarko's variable precision, above 0.5: rows that cannot be told apart count as certain
        members of a set if this share of them belongs to it.
    n_jobs
        Threads for the greedy reduct; all cores by default.

    Examples
    --------
    >>> X = pd.DataFrame({"fever": [1, 1, 0, 0, 1], "cough": ["y", "y", "n", "y", "n"]})
    >>> table = DecisionTable(X, ["flu", "cold", "cold", "cold", "flu"])
    >>> table.lower("flu"), table.upper("flu"), table.dependency()
    (array([4]), array([0, 1, 4]), 0.6)
    >>> table.reducts()
    [['fever', 'cough']]
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        discretiser: Discretiser | None = None,
        *,
        precision: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        require_precision(precision)
        require(isinstance(discretiser, Discretiser | None), "discretiser must be a Discretiser.")
        cells = Cells.of(X)
        self.names, self.precision, self.n_jobs = cells.names, precision, n_jobs
        self.classes, self.labels = cells.labels(y)
        given = Discretiser(keep_levels=MOST_LEVELS) if discretiser is None else clone(discretiser)
        self.discretiser: Discretiser = given.fit(cells.table, self.labels)
        self.columns = self.discretiser.columns(cells.table)

    def blocks(self, attributes: Any = None) -> IntArray:
        """The number of each row's elementary set, counted in order of appearance."""
        places = range(len(self.names)) if attributes is None else self.places(attributes)
        return partition((self.columns[each] for each in places), len(self.labels))

    def indiscernibility(self, attributes: Any = None) -> list[IntArray]:
        """The elementary sets U/B: rows that agree in all the attributes."""
        return rows_by_class(self.blocks(attributes), 1)

    def membership(self, concept: Any, attributes: Any = None) -> FloatArray:
        """Each row's rough membership: μ(x) = |[x] ∩ X| / |[x]|."""
        return _shares(self.blocks(attributes), self._mask(concept))

    def lower(self, concept: Any, attributes: Any = None) -> IntArray:
        """The rows that certainly belong: μ ≥ precision."""
        return np.flatnonzero(self.membership(concept, attributes) >= self.precision)

    def upper(self, concept: Any, attributes: Any = None) -> IntArray:
        """The rows that possibly belong: μ > 1 − precision."""
        return np.flatnonzero(self.membership(~self._mask(concept), attributes) < self.precision)

    def boundary(self, concept: Any = None, attributes: Any = None) -> IntArray:
        """The upper approximation less the lower; or, with no concept, the rows in no lower one."""
        if concept is None:
            return np.flatnonzero(~self._is_certain(attributes))
        return np.setdiff1d(self.upper(concept, attributes), self.lower(concept, attributes))

    def accuracy(self, concept: Any, attributes: Any = None) -> float:
        """Of the approximation: |lower| / |upper|, which is 1 for a crisp set."""
        upper = len(self.upper(concept, attributes))
        return len(self.lower(concept, attributes)) / upper if upper else 1.0

    def positive_region(self, attributes: Any = None) -> IntArray:
        """The rows in the lower approximation of some class."""
        return np.flatnonzero(self._is_certain(attributes))

    def dependency(self, attributes: Any = None) -> float:
        """γ: the share of the rows that are in the positive region."""
        return float(self._is_certain(attributes).mean())

    def core(self) -> list[str]:
        """The attributes that are in every reduct."""
        return self._named(core(*self.consistent, self._greedy))

    def reduct(self, costs: Any = None) -> list[str]:
        """One reduct, found greedily: it keeps every lower approximation, and has none to spare.

        With `costs`, a mapping from attributes or a number for each, cheap ones are preferred.
        """
        if costs is None:
            return self._named(self._greedy)
        return self._named(greedy_reduct(*self.consistent, self.prices(costs), self.n_jobs))

    def reducts(
        self, which: Literal["all", "smallest"] = "all", effort: float = 10
    ) -> list[list[str]]:
        """All reducts, or all of the least size. It gives up after `effort` million steps."""
        require(which in ("all", "smallest"), 'which must be "all" or "smallest".')
        require_number("effort", effort)
        try:
            search = Search(*self.consistent, effort * _STEPS)
            found = search.smallest() if which == "smallest" else search.up_to(len(self.names))
        except TooMuchWorkError:
            smallest = 'reducts("smallest"), ' * (which == "all")
            more = f"{smallest}a greater effort" if len(self.names) <= MOST_COLUMNS else ""
            raise InputError(
                "The table is too large to search through. Try reduct(), which is greedy, or "
                f"{more or f'at most {MOST_COLUMNS} attributes'}."
            ) from None
        return [*map(self._named, found)]

    def affordable_reducts(self, all_too: bool = True) -> Reducts:
        """As much as some seconds allow: all reducts, else all the smallest, else a greedy one."""
        found = None
        try:
            search = Search(*self.consistent, 2 * _STEPS)
            found = search.smallest(), "smallest"
            if all_too:
                search.effort = _STEPS
                found = search.up_to(len(self.names)), "all"
        except TooMuchWorkError:
            found = found or ([self._greedy], "greedy")
        return Reducts([*map(self._named, found[0])], found[1])

    def places(self, attributes: Any) -> list[int]:
        return places_among(self.names, attributes)

    def prices(self, costs: Any) -> FloatArray:
        """Each attribute's cost."""
        if isinstance(costs, Mapping | pd.Series):
            given = dict(zip(self.places(costs.keys()), dict(costs).values(), strict=True))
            absent = [name for place, name in enumerate(self.names) if place not in given]
            require(not absent, f"costs has none for {listed(absent)}. Give each attribute a cost.")
            costs = [given[place] for place in range(len(self.names))]
        require(
            np.shape(costs) == (len(self.names),) and all(is_number(c, 0, 1e100) for c in costs),
            f"costs must be {len(self.names)} numbers, one for each attribute, and none below 0.",
        )
        return np.array(costs, np.float64)

    @cached_property
    def consistent(self) -> tuple[list[Array], IntArray]:
        """A row for each elementary set, with the boundary as one more class. It reduces alike."""
        blocks = self.blocks()
        commonest, shares = majorities(blocks, self.labels)
        rows, labels = members(blocks), np.where(shares >= self.precision, commonest + 1, 0)
        return [each[rows] for each in self.columns], labels

    @cached_property
    def _greedy(self) -> list[int]:
        return greedy_reduct(*self.consistent, None, self.n_jobs)

    def _is_certain(self, attributes: Any) -> BoolArray:
        blocks = self.blocks(attributes)
        return np.asarray(majorities(blocks, self.labels)[1][blocks] >= self.precision)

    def _mask(self, concept: Any) -> BoolArray:
        if np.ndim(concept):
            return checked_mask("concept", concept, len(self.labels))
        classes = self.classes.tolist()
        if concept not in classes:
            raise InputError(
                f'There is no class "{concept}". There are {listed(map(str, classes))}.'
            )
        return np.asarray(self.labels == classes.index(concept))

    def _named(self, places: list[int]) -> list[str]:
        return [self.names[each] for each in places]


def require_precision(precision: Any) -> None:
    is_sound = is_number(precision, 0.5, 1) and precision > 0.5
    require(is_sound, "precision must be above 0.5 and at most 1.")


def checked_mask(name: str, mask: Any, n_rows: int) -> BoolArray:
    array = np.asarray(mask)
    is_sound = array.dtype == bool and array.shape == (n_rows,)
    require(is_sound, f"{name} must have True or False for each of the {n_rows:,} rows.")
    return array


def _shares(blocks: IntArray, mask: BoolArray) -> FloatArray:
    return np.asarray((np.bincount(blocks, mask) / np.bincount(blocks))[blocks])
