"""Mapping patterns to a plane, and back to the features."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.classify import FisherDiscriminant
from patrec.data.source import listed
from patrec.errors import InputError, closest_hint
from patrec.features.mapping.moves import Limits, across_planes, among_samples, searched
from patrec.features.mapping.plane import completed, loadings, pls_axes
from patrec.features.mapping.request import allowed_values, one_row
from patrec.kernels.pool import single_blas_thread
from patrec.limits import FAR
from patrec.stats.lazy import require_in_memory
from patrec.stats.sampling import sample_rows
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require, validate_clipped, validate_new, validate_training

_METHODS = ("auto", "fisher", "pca", "pls")
_MOST_REFERENCES = 2000
_MARGINS = (1e-6, 1e-4, 1e-2)  # past a boundary, in spreads: the first that survives rounding


def _may_predict(model: "PatternMap") -> bool:
    """Not once it has been fitted without labels."""
    return hasattr(model, "classes_") or not hasattr(model, "mean_")


class PatternMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Project samples to a plane, map points of it back, and say what to change to reach a class.

    Parameters
    ----------
    method
        "fisher" separates the classes best, "pls" varies most with them, and "pca" keeps most of
        the variance and needs no labels. "auto" is "fisher" with labels and else "pca". Where a
        method gives one axis, as Fisher's does for two classes, the second is the principal axis
        of what the first leaves unexplained.
    standardise
        With False, "pca" and "pls" weigh the features in their own units.

    Attributes
    ----------
    method_
        The method that was used.
    mean_, spread_
        Each feature's mean and standard deviation.
    components_, loadings_
        2 × features. A sample x maps to (x − mean_) @ components_.T, and a point p back to
        mean_ + p @ loadings_.
    classes_, classifier_
        With labels: a `FisherDiscriminant` of the standardised features, which `predict` asks.
    references_, labels_
        With labels: about 2,000 of the training rows at most, and their places in `classes_`.

    Examples
    --------
    >>> X = pd.DataFrame({"heat": [10, 12, 10, 12, 20, 22, 20, 22], "time": [1, 1, 3, 3] * 2})
    >>> model = PatternMap().fit(X, ["bad"] * 4 + ["good"] * 4)
    >>> model.inverse_transform([[0, 0]])
    array([[16.,  2.]])
    >>> model.smallest_change({"heat": 11, "time": 2}, "good")["new"].round(3).to_dict()
    {'heat': 16.0, 'time': 2.0}
    """

    def __init__(
        self, method: Literal["auto", "fisher", "pca", "pls"] = "auto", *, standardise: bool = True
    ) -> None:
        self.method = method
        self.standardise = standardise

    def fit(self, X: Any, y: Any = None) -> Self:
        require(self.method in _METHODS, 'method must be "auto", "fisher", "pca" or "pls".')
        require(self.standardise in (True, False), "standardise must be True or False.")
        for name in "classes_", "classifier_", "references_", "labels_":
            self.__dict__.pop(name, None)
        if y is None:
            require_in_memory(X)
            X = validate_data(self, X, dtype=np.float64, order="C", ensure_min_features=2)
            labels: IntArray = np.zeros(len(X), np.int64)
        else:
            X, self.classes_, labels = validate_training(self, X, y, ensure_min_features=2)
        usual = "fisher" if labels.any() else "pca"
        self.method_ = usual if self.method == "auto" else self.method
        require(
            self.method_ == "pca" or labels.any(),
            f'method="{self.method}" needs labels of more than one class. Give y, or use "pca".',
        )
        scaling = Scaling.standardising(X)
        self.mean_, self.spread_ = scaling.mean, scaling.scale * (X[0] != X).any(axis=0)
        Z, units = scaling.transform(X), scaling.scale
        with single_blas_thread():
            if y is not None:
                self.classifier_ = FisherDiscriminant().fit(Z, labels)
                rows = sample_rows(labels, _MOST_REFERENCES, seed=0)
                self.references_, self.labels_ = X[rows], labels[rows]
            if self.method_ == "fisher":
                axes = self.classifier_.scalings_
            else:
                if not self.standardise:
                    Z, units = X - self.mean_, np.ones_like(units)
                axes = pls_axes(Z, labels) if self.method_ == "pls" else np.empty((len(units), 0))
            axes = completed(Z, axes)
            self.components_, self.loadings_ = axes.T / units, loadings(Z, axes) * units
        return self

    def transform(self, X: Any) -> FloatArray:
        """Each sample's point of the plane."""
        return np.asarray((validate_clipped(self, X) - self.mean_) @ self.components_.T)

    def inverse_transform(self, X: Any) -> FloatArray:
        """For each point of the plane, the likeliest of the samples that map to it."""
        return np.asarray(self.inverse_direction(X) + self.mean_)

    def inverse_direction(self, steps: Any) -> FloatArray:
        """For each step in the plane, the change of the features that usually goes with it."""
        check_is_fitted(self)
        flat = check_array(steps, dtype=np.float64, ensure_2d=False)
        require(
            flat.shape[-1] == 2, f"A point of the plane has 2 coordinates, not {flat.shape[-1]}."
        )
        return np.asarray(flat @ self.loadings_)

    @available_if(_may_predict)  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> Array:
        """The class in whose region each sample lies, by Fisher's discriminant of all features."""
        X = validate_new(self, X)
        return np.asarray(self.classes_[self.classifier_.predict(self._standard(X))])

    def smallest_change(
        self,
        sample: Any,
        target: Any,
        *,
        fixed: Any = (),
        bounds: Mapping[Any, tuple[float | None, float | None]] | None = None,
        among: bool = False,
        classifier: Any = None,
    ) -> pd.DataFrame:
        """The change of least Σ (change / spread)² after which `predict` gives the `target` class.

        Parameters
        ----------
        sample
            One row: its values, or a Series, dict or DataFrame with the columns' names.
        fixed
            Features that cannot be changed, by name or position.
        bounds
            (low, high) for the new values of some features. Either may be None.
        among
            End among the class's samples, rather than just across its boundary.
        classifier
            Any fitted classifier of the same features, to judge in place of `predict`. The change
            is then found by a search, as it is with `among`, and a smaller one may exist.

        Returns
        -------
        A row for each feature: its value `now`, the `new` one, the `change`, and that in `spreads`.

        Raises
        ------
        InputError
            If no change that is allowed gets there.
        """
        check_is_fitted(self)
        require(hasattr(self, "classes_"), "This map knows no classes. Fit it with labels.")
        classes, columns = self.classes_.tolist(), getattr(self, "feature_names_in_", None)
        require(
            np.isscalar(target) and target in classes,
            f"There is no class {_shown(target)}. The classes are {listed([*map(str, classes)])}."
            + closest_hint(str(target), classes),
        )
        require(
            classifier is None or hasattr(classifier, "predict"),
            "classifier must be a fitted classifier.",
        )
        now = validate_new(self, one_row(sample, columns))[0]
        names = list(range(len(now))) if columns is None else columns.tolist()
        low, high = allowed_values(now, names, fixed, bounds)
        unit = self._unit
        require(np.abs(self._standard(now)).max() < 1e9, "The sample lies too far from all data.")
        # Nothing is known of what a feature does that never varied, so it stays.
        low, high = (np.where(self.spread_ > 0, end, now.clip(low, high)) for end in (low, high))

        def arrives(moves: FloatArray) -> BoolArray:
            judge = self if classifier is None else classifier
            rows = (now + moves * unit).clip(low, high)
            is_named = columns is not None and hasattr(judge, "feature_names_in_")
            said = judge.predict(pd.DataFrame(rows, columns=columns) if is_named else rows)
            return np.asarray(said == target)

        limits, place = Limits((low - now) / unit, (high - now) / unit), classes.index(target)
        others, is_own = (self.references_ - now) / unit, self.labels_ == place
        move: FloatArray | None = limits.applied(np.zeros(len(now)))
        if among:
            move = among_samples(others, is_own, arrives, limits)
        elif not arrives(limits.applied(np.zeros((1, len(now)))))[0]:
            crossings = [self._crossing(now, place, limits, margin) for margin in _MARGINS]
            found = np.reshape([each for each in crossings if each is not None], (-1, len(now)))
            if classifier is None:
                move = next((each for each in found if arrives(each[None])[0]), None)
            else:
                move = searched(np.vstack([others, found, 2 * found]), arrives, limits)
        if move is None:
            is_limited = np.isfinite([low, high])[:, self.spread_ > 0].any()
            raise InputError(_refusal(target, among, classifier is None, bool(is_limited)))
        new = (now + move * unit).clip(low, high)
        table = {"now": now, "new": new, "change": new - now, "spreads": (new - now) / unit}
        return pd.DataFrame(table, pd.Index(names, name="feature"))

    def _crossing(
        self, now: FloatArray, place: int, limits: Limits, margin: float
    ) -> FloatArray | None:
        """The class's region is where its linear score exceeds every other's."""
        coef, intercept = self.classifier_.coef_, self.classifier_.intercept_
        if len(self.classes_) == 2:
            coef, intercept = np.vstack([0 * coef, coef]), np.append(0, intercept)
        scores = coef @ self._standard(now) + intercept
        normals, needs = coef[place] - coef, scores - scores[place]
        return across_planes(normals, needs + margin * np.linalg.norm(normals, axis=1), limits)

    def _standard(self, X: FloatArray) -> FloatArray:
        return np.asarray((X.clip(-FAR, FAR) - self.mean_) / self._unit)

    @property
    def _unit(self) -> FloatArray:
        return np.where(self.spread_ > 0, self.spread_, 1)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


def _refusal(target: Any, among: bool, is_own_judge: bool, is_limited: bool) -> str:
    claim = "No change moves" if is_own_judge and not among else "No change was found that moves"
    where = "among the samples of" if among else "into"
    remedies = ["free a feature or widen its bounds"] * is_limited
    remedies += ["leave out among=True"] * among
    if is_own_judge and not is_limited:
        remedies.append("give a classifier that tells this class from the others")
    advice = ", or ".join(remedies or ["check that the classifier ever gives this class"])
    advice = advice[0].upper() + advice[1:]
    within = " within the fixed features and bounds" * is_limited
    return f"{claim} the sample {where} class {_shown(target)}{within}. {advice}."


def _shown(label: Any) -> str:
    return repr(label.item() if isinstance(label, np.generic) else label)
