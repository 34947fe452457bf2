"""A BP network behind a rough-set front end (粗糙集神经网络)."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.data.source import listed
from patrec.decide.rule import ACCEPTED, UNCERTAIN, UNKNOWN
from patrec.errors import DataNote
from patrec.limits import MOST_CELLS
from patrec.neural import BPClassifier
from patrec.stats.validation import require, seed_from
from patrec.symbolic.rough.cells import Cells, allow_mixed
from patrec.symbolic.rough.discretiser import Discretiser
from patrec.symbolic.rough.partitions import members, partition
from patrec.symbolic.rough.table import DecisionTable

_HIDDEN_UNITS = 64
_FEWEST_NAMES = 20


class RoughBPClassifier(Classifier):
    """Discretises, finds a reduct, and trains a BP network on the reduct's columns.

    The network sees their numbers undiscretised, and their text as marks of 0 and 1. Rows in the
    boundary region train without their labels: a first network learns from the positive region and
    names the boundary rows of which it is sure, and a second one learns from both.

    Parameters
    ----------
    network
        A `BPClassifier`. By default it has 64 hidden units, and this `random_state` and `n_jobs`.
    discretiser
        As for `DecisionTable`.
    precision
        Rows that cannot be told apart are in the boundary region unless one class has this share of
        them. It is also the probability at which the network is sure.
    random_state, n_jobs
        For the default network. `n_jobs` is also for the reduct; all cores by default.

    Attributes
    ----------
    reduct_
        The names of the network's columns. If the reduct is empty, they are all.
    network_
        The second network.
    boundary_
        The elementary sets of the boundary region, as codes of the reduct's attributes.
    boundary_share_
        The share of the training rows that were in them.

    Examples
    --------
    >>> X = pd.DataFrame({"load": np.repeat([1, 2, 3], 20), "noise": np.arange(60) // 2 % 3})
    >>> y = ["stable"] * 20 + ["stable", "unstable"] * 10 + ["unstable"] * 20
    >>> model = RoughBPClassifier().fit(X, y)
    >>> model.reduct_, model.status(X[::20]).tolist()
    (['load'], ['accepted', 'uncertain', 'accepted'])
    """

    def __init__(
        self,
        network: BPClassifier | None = None,
        *,
        discretiser: Discretiser | None = None,
        precision: float = 0.75,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.network = network
        self.discretiser = discretiser
        self.precision = precision
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        is_sound = isinstance(self.network, BPClassifier | None)
        require(is_sound, "network must be a BPClassifier, or None.")
        cells = Cells.for_training(self, X)
        table = DecisionTable(
            cells.table, y, self.discretiser, precision=self.precision, n_jobs=self.n_jobs
        )
        self.classes_, labels = table.classes, table.labels
        _blank_identifiers(table)
        places = table.places(table.reduct(_costs(cells, labels)) or table.names)
        self.columns_ = np.array(places)
        self.attributes_ = [table.discretiser.attributes_[at] for at in places]
        codes = np.array([table.columns[at] for at in places], np.int32).T
        boundary = table.boundary(attributes=places)
        self.boundary_ = codes[boundary[members(partition(codes[boundary].T, len(boundary)))]]
        self.boundary_share_ = len(boundary) / len(labels)
        self.had_gaps_ = (codes == [each.gap for each in self.attributes_]).any(axis=0)
        self.fillings_ = np.zeros(len(places))
        for at, place in enumerate(places):
            if self.attributes_[at].categories is None:
                values = pd.Series(cells.numbers(place).clip(-1e300, 1e300))
                self.fillings_[at] = np.nan_to_num(values.quantile(0.5, "lower"))
        self.network_ = self._trained(self._inputs(cells, places), labels, boundary)
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        inputs = self._inputs(*self._located(X))
        return self.network_.predict_proba(inputs)

    def class_scores(self, X: Any) -> FloatArray:
        inputs = self._inputs(*self._located(X))
        return self.network_.class_scores(inputs)

    def status(self, X: Any) -> Array:
        """For each row "accepted", "uncertain" or "unknown".

        It is uncertain in the boundary region, and where the network is not sure. It is unknown if
        the reduct has a new category, or nothing but gaps such as training did not have.
        """
        cells, places = self._located(X)
        pairs = zip(self.attributes_, places, strict=True)
        codes = np.array([each.codes(cells, at) for each, at in pairs], np.int32).T
        sets = partition(np.r_[self.boundary_, codes].T, len(self.boundary_) + len(codes))
        confidences = self.network_.predict_proba(self._inputs(cells, places)).max(axis=1)
        is_open = (sets[len(self.boundary_) :] < len(self.boundary_)) | ~self._is_sure(confidences)
        gaps = [each.gap for each in self.attributes_]
        is_new = (codes > gaps).any(axis=1)
        is_new |= (codes == gaps).all(axis=1) & ~self.had_gaps_.all()
        return np.where(is_new, UNKNOWN, np.where(is_open, UNCERTAIN, ACCEPTED)).astype(object)

    @property
    def reduct_(self) -> list[str]:
        return [each.name for each in self.attributes_]

    @property
    def widths_(self) -> list[int]:
        """Each column's inputs to the network: its number or categories, and a mark for gaps."""
        return [
            (1 if each.categories is None else each.gap) + int(had_gaps)
            for each, had_gaps in zip(self.attributes_, self.had_gaps_, strict=True)
        ]

    def _trained(self, inputs: FloatArray, labels: IntArray, boundary: IntArray) -> BPClassifier:
        network = self.network or BPClassifier(
            (_HIDDEN_UNITS,), random_state=seed_from(self.random_state), n_jobs=self.n_jobs
        )
        is_open = np.zeros(len(labels), bool)
        is_open[boundary] = True
        # A class that lies mostly in the boundary could not be learned from the rest.
        is_open &= (np.bincount(labels, is_open) <= np.bincount(labels) / 2)[labels]
        first: BPClassifier = clone(network).fit(inputs[~is_open], labels[~is_open])
        if not is_open.any():
            return first
        guesses, labels = first.predict_proba(inputs[is_open]), labels.copy()
        labels[is_open] = guesses.argmax(axis=1)
        is_open[is_open] = ~self._is_sure(guesses.max(axis=1))
        second: BPClassifier = clone(network).fit(inputs[~is_open], labels[~is_open])
        return second

    def _is_sure(self, confidences: FloatArray) -> BoolArray:
        return confidences >= min(self.precision, 0.99)  # no network is ever certain

    def _located(self, X: Any) -> tuple[Cells, list[int]]:
        check_is_fitted(self)
        return (cells := Cells.of(X)), cells.places(self, self.columns_.tolist())

    def _inputs(self, cells: Cells, places: list[int]) -> FloatArray:
        require(
            len(cells) * sum(widths := self.widths_) <= MOST_CELLS,
            f"{len(cells):,} rows of {sum(widths):,} inputs are over the limit of {MOST_CELLS:,} "
            "cells. Leave out text columns with very many values.",
        )
        parts = []
        for at, (attribute, place) in enumerate(zip(self.attributes_, places, strict=True)):
            if attribute.categories is None:
                gaps = np.isnan(values := cells.numbers(place).clip(-1e300, 1e300))
                parts.append(
                    np.c_[np.where(gaps, self.fillings_[at], values), gaps][:, : widths[at]]
                )
            else:
                parts.append(attribute.codes(cells, place)[:, None] == np.arange(widths[at]))
        return np.hstack(parts, dtype=np.float64)

    def __sklearn_tags__(self) -> Any:
        return allow_mixed(super().__sklearn_tags__())


def _blank_identifiers(table: DecisionTable) -> None:
    """Text that names each row would be a reduct by itself, and tell nothing of new rows."""
    most, names = max(_FEWEST_NAMES, 0.8 * len(table.labels)), []
    for place, attribute in enumerate(table.discretiser.attributes_):
        if len(attribute.categories or ()) > most:
            table.columns[place] = np.zeros_like(table.columns[place])
            names.append(attribute.name)
    if names:
        note = f"Left out of the reduct, as nearly each row has its own text: {listed(names)}."
        warnings.warn(note, DataNote, stacklevel=3)


def _costs(cells: Cells, labels: IntArray) -> FloatArray:
    """Nearly equal: of columns that discern alike, that with the classes furthest apart wins."""
    costs = np.ones(len(cells.names))
    for place in range(len(costs)):
        if not cells.is_text(place):
            values = np.nan_to_num(cells.numbers(place).clip(-1e100, 1e100))
            values -= values[0]
            means = np.bincount(labels, values) / np.bincount(labels)
            spread = max(np.std(values - means[labels]), 1e-6 * np.ptp(values)) or 1
            overlaps = np.exp(-((np.diff(np.sort(means)) / spread) ** 2) / 8)  # Bhattacharyya's
            costs[place] += 1e-3 * round(overlaps.sum() / len(means), 5)
    return costs
