"""Recognition by the greatest membership, or by the closest fuzzy set."""

from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, validate_data

from patrec.arrays import Array, FloatArray
from patrec.classify.base import Classifier
from patrec.classify.fuzzy.learning import Spread, Trials, needed_pooling
from patrec.classify.fuzzy.sets import CHOICES, FuzzySets
from patrec.classify.fuzzy.table import SetsTable, as_table
from patrec.columns.labels import as_trained
from patrec.columns.table import has_names
from patrec.data.roles import numbered
from patrec.data.source import counted, listed
from patrec.decide.rule import ACCEPTED, UNKNOWN
from patrec.stats.lazy import require_in_memory
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, validate_new, validate_training


class FuzzyClassifier(Classifier):
    """Each class has a fuzzy set on each feature: a plateau [a₁, a₂], and flanks of width b.

    At a distance t from the plateau the membership is exp(−(t/b)²) or max(0, 1 − (t/b)²). The class
    of greatest membership wins. Where all are 0, the nearest does.

    "auto" takes what the table of `sets` says, and else the first choice that is named here.

    Parameters
    ----------
    sets
        Sets written by hand: the path of a file, or a DataFrame, with the columns class, feature,
        from, to and width. Nothing is then learned, and `fit` needs no samples. By default the
        sets are learned: b² = 2σ², around each class's mean.
    membership
        "normal" or "parabolic".
    combine
        How the features' memberships give one: "minimum", "product" or "mean".
    weights
        For "mean": one for each feature, or classes × features. Learned sets weigh a feature by
        the share of its variance that lies between the classes.
    method
        "direct", or "indirect": the sample is a fuzzy set too, of width b′, and its closeness to a
        class takes the place of its membership.
    closeness
        For "indirect": "parabolic", which is 1 − ½·(t/(b + b′))² while t < b + b′, and else 0;
        "lattice", "hamming" or "euclidean".
    sample_width
        b′: a number, or one for each feature. By default the mean of the classes' widths.
    threshold
        A sample whose greatest membership is below it is unknown. For learned sets, "auto" is what
        99% of held-out rows reach. For written ones it is 0.5, or 0.75 for the lattice closeness.
    plateau
        A learned plateau is the mean ± this many σ. "auto" is 0, but for parabolas, which end, as
        much as it takes to reach 99% of held-out rows.
    pooling
        From 0 to 1: how far each class's σ² is moved toward that of all classes. A membership does
        not fall with the width, so at 0 a wide class takes many rows of a narrow one inside it.
        "auto" is 0, unless 0.5 or 1 gets clearly more of the training rows right.
    ties
        Of classes on whose plateaus a sample lies, the "first" in the table wins, or the one with
        the nearest "centre", which is the default for learned sets.
    encoding
        That of the file, where it is not to be detected.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    classes_
        Sorted if learned; otherwise in the order of the table.
    plateaus_, widths_
        Classes × features × 2, and classes × features, in the features' own units.
    threshold_, sample_width_
        The values used.

    Examples
    --------
    >>> import pandas as pd
    >>> limits = pd.DataFrame(
    ...     [["cold", "T", None, 15, 4], ["warm", "T", 19, 25, 4]],
    ...     columns=["class", "feature", "from", "to", "width"],
    ... )
    >>> model = FuzzyClassifier(limits, membership="parabolic").fit()
    >>> new = pd.DataFrame({"T": [16, 40]})
    >>> model.memberships(new)
    array([[0.9375, 0.4375],
           [0.    , 0.    ]])
    >>> model.predict(new).tolist(), model.status(new).tolist()
    (['cold', 'warm'], ['accepted', 'unknown'])
    """

    def __init__(
        self,
        sets: Any = None,
        *,
        membership: Literal["auto", "normal", "parabolic"] = "auto",
        combine: Literal["auto", "minimum", "product", "mean"] = "auto",
        weights: Any = None,
        method: Literal["auto", "direct", "indirect"] = "auto",
        closeness: Literal["auto", "parabolic", "lattice", "hamming", "euclidean"] = "auto",
        sample_width: Any = "auto",
        threshold: float | Literal["auto"] = "auto",
        plateau: float | Literal["auto"] = "auto",
        pooling: float | Literal["auto"] = "auto",
        ties: Literal["auto", "first", "centre"] = "auto",
        encoding: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.sets = sets
        self.membership = membership
        self.combine = combine
        self.weights = weights
        self.method = method
        self.closeness = closeness
        self.sample_width = sample_width
        self.threshold = threshold
        self.plateau = plateau
        self.pooling = pooling
        self.ties = ties
        self.encoding = encoding
        self.n_jobs = n_jobs

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """With written sets, X only gives the columns' order, and y the labels' type."""
        require_number("threshold", self.threshold, zero=True, most=1, auto=True)
        require_number("plateau", self.plateau, zero=True, most=1000, auto=True)
        require_number("pooling", self.pooling, zero=True, most=1, auto=True)
        if self.sets is not None:
            return self._adopt(SetsTable.of(self.sets, self.encoding), X, y)
        settings = self._settings({"ties": "centre"})
        X, self.classes_, labels = validate_training(self, X, y)
        require(np.abs(X).max() < 1e290, "Some values are too large. Scale the data.")
        weights = self._weights((len(self.classes_), X.shape[1]))
        plateau = 0.0 if isinstance(self.plateau, str) else self.plateau
        if isinstance(pooling := self.pooling, str):
            sets_for = partial(Spread.sets, plateau=plateau, weights=weights, settings=settings)
            pooling = needed_pooling(X, labels, sets_for, self.n_jobs)
        spread = Spread.of(X, labels, pooling)
        sets = spread.sets(plateau, weights, settings)
        self.sample_width_ = self._sample_width(sets)
        widens = is_auto(self.plateau) and sets.is_bounded and sets.combine != "mean"
        is_tried = widens or is_auto(self.threshold)
        trials = Trials.of(X, labels, pooling) if is_tried else Trials([])
        if widens:  # to within one σ of the plateau, where the membership is still ½
            plateau = trials.plateau(reach=1)
        self.sets_ = spread.sets(plateau, weights, settings)
        self.log_threshold_ = (
            trials.log_threshold(plateau, weights, settings, self.sample_width_, self.n_jobs)
            if isinstance(self.threshold, str)
            else _logarithm(self.threshold)
        )
        return self

    @property
    def plateaus_(self) -> FloatArray:
        return np.stack([self.sets_.low, self.sets_.high], axis=2)

    @property
    def widths_(self) -> FloatArray:
        return self.sets_.widths

    @property
    def threshold_(self) -> float:
        """Kept as a logarithm, as a product over thousands of features is too small for a float."""
        return float(np.exp(self.log_threshold_))

    def memberships(self, X: Any, sample_width: Any = None) -> FloatArray:
        """Rows × classes, from 0 to 1; the closenesses, for the indirect method.

        Here and below, `sample_width` may give each sample its own b′, in the shape of X.
        """
        rows, own = self._samples(X, sample_width)
        return np.exp(self.sets_.log_memberships(rows, own, self.n_jobs))

    def class_scores(self, X: Any, sample_width: Any = None) -> FloatArray:
        """The memberships' logarithms. For one of 0, a low number that falls with the distance."""
        rows, own = self._samples(X, sample_width)
        return self.sets_.scores(rows, own, self.n_jobs)

    def predict(self, X: Any, sample_width: Any = None) -> Array:
        best = self.class_scores(X, sample_width).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def status(self, X: Any, sample_width: Any = None) -> Array:
        """For each row "accepted", or "unknown" if all its memberships are below the threshold."""
        rows, own = self._samples(X, sample_width)
        greatest = self.sets_.log_memberships(rows, own, self.n_jobs).max(axis=1)
        return np.where(self.is_below_threshold(greatest), UNKNOWN, ACCEPTED).astype(object)

    def is_below_threshold(self, log_memberships: FloatArray) -> Array:
        """A membership that equals it but for rounding is not."""
        return np.asarray(log_memberships < self.log_threshold_ * (1 + 1e-12))

    def sets_table(self) -> pd.DataFrame:
        """The sets and settings, to edit and pass as `sets`, or to save with `to_csv`."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", numbered(self.n_features_in_))
        return as_table(self.sets_, self.classes_.tolist(), list(names), self.threshold_)

    def _adopt(self, table: SetsTable, X: Any, y: Any) -> Self:
        settings, names = self._settings(table.settings), list(table.features)
        if X is None:
            self.n_features_in_, self.feature_names_in_ = len(names), np.array(names, object)
        elif isinstance(X, pd.DataFrame) and has_names(X):
            found = {column: name for name, column in table.features_among([*X.columns]).items()}
            columns = [column for column in X.columns if column in found]
            self.n_features_in_, self.feature_names_in_ = len(columns), np.array(columns, object)
            names = [found[column] for column in columns]
        else:
            require_in_memory(X)
            width = validate_data(self, X, ensure_all_finite=False).shape[1]
            require(
                width == len(names),
                f"X has {counted(width, 'column')} without names, but the sets are for "
                f"{listed(names)}. Give just those, in that order, or name the columns.",
            )
            names = numbered(width) if set(names) == set(numbered(width)) else names
        low, high, widths, weights = table.arrays(names)
        if (given := self._weights(low.shape)) is not None:
            weights = given
        self.sets_ = sets = FuzzySets(low, high, widths, weights, **settings)
        require(
            not sets.by_area or np.isfinite([low, high]).all(),
            f'The "{sets.closeness}" closeness compares areas, and a set with an open end has no '
            'finite one. Close the ends, or use "parabolic" or "lattice".',
        )
        self.classes_, self.sample_width_ = (
            typed_like([*table.classes], y),
            self._sample_width(sets),
        )
        by_lattice = sets.method == "indirect" and sets.closeness == "lattice"
        written = table.settings.get("threshold", 0.75 if by_lattice else 0.5)
        self.log_threshold_ = _logarithm(written if is_auto(self.threshold) else self.threshold)
        return self

    def _settings(self, written: dict[str, Any]) -> dict[str, str]:
        """Weights imply the mean, and a closeness implies the indirect method."""
        settings = {name: written[name] for name in CHOICES if name in written}
        for name, choices in CHOICES.items():
            if not is_auto(value := getattr(self, name)):
                is_choice = isinstance(value, str) and value in choices
                require(is_choice, f'{name} must be "auto" or one of {listed(choices)}.')
                settings[name] = value
        if "closeness" in settings:
            settings.setdefault("method", "indirect")
        if self.weights is not None:
            require(
                settings.setdefault("combine", "mean") == "mean", 'weights need combine="mean".'
            )
        return {name: settings.get(name, choices[0]) for name, choices in CHOICES.items()}

    def _weights(self, shape: tuple[int, ...]) -> FloatArray | None:
        if self.weights is None:
            return None
        weights = _spread_over(shape, self.weights, "weights", "feature, or class and feature")
        require(weights.any(axis=1).all(), "weights must not all be 0.")
        return weights

    def _sample_width(self, sets: FuzzySets) -> FloatArray:
        given = sets.widths.mean(axis=0) if is_auto(self.sample_width) else self.sample_width
        return _own_widths(sets, sets.widths.shape[1:], given)

    def _samples(self, X: Any, sample_width: Any) -> tuple[FloatArray, FloatArray]:
        check_is_fitted(self)
        if self.sets is not None and isinstance(X, pd.DataFrame):
            names = list(getattr(self, "feature_names_in_", ()))  # sets may leave columns out
            X = X[names] if names and set(names) <= set(X.columns) else X
        rows = validate_new(self, X)
        if sample_width is None:
            return rows, self.sample_width_
        require(self.sets_.method == "indirect", 'sample_width needs method="indirect".')
        return rows, _own_widths(self.sets_, rows.shape, sample_width)


def _own_widths(sets: FuzzySets, shape: tuple[int, ...], given: Any) -> FloatArray:
    widths = _spread_over(shape, given, "sample_width", "feature")
    require(
        not sets.by_area or widths.all(),
        f'The "{sets.closeness}" closeness compares areas, so sample_width must be above 0.',
    )
    return widths


def _spread_over(shape: tuple[int, ...], given: Any, name: str, each: str) -> FloatArray:
    try:
        values = np.broadcast_to(np.asarray(given, np.float64), shape).copy()
    except (TypeError, ValueError):
        values = np.full(shape, np.nan)
    require(
        ((values >= 0) & (values < 1e300)).all(),
        f"{name} must be a number, 0 or more, for each {each}.",
    )
    return values


def _logarithm(threshold: Any) -> float:
    return float(np.log(threshold)) if threshold else -np.inf


def typed_like(names: list[str], y: Any) -> Array:
    """Classes that were written as text, as numbers or booleans if y has them so."""
    classes = np.array(names, object)
    given = pd.Series([] if y is None else np.ravel(y)).dropna().infer_objects().to_numpy()
    if not len(given) or given.dtype.kind not in "biuf":
        return classes
    known = np.unique(given) if given.dtype != bool else np.array([False, True])
    typed = pd.to_numeric(pd.Series(as_trained(classes, known)), errors="coerce")
    return typed.to_numpy() if typed.notna().all() and typed.is_unique else classes
