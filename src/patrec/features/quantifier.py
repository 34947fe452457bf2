"""Quantitative analysis (定量分析): how much of it there is, with an interval."""

import warnings
from collections.abc import Iterator
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from patrec.arrays import Array, FloatArray, IntArray
from patrec.data.source import listed
from patrec.errors import DataNote, InputError, give_note
from patrec.features.amounts.curve import Curve
from patrec.features.amounts.notes import notes_on
from patrec.features.amounts.regressions import LEARNERS
from patrec.features.amounts.training import Training
from patrec.limits import MOST_CLASSES
from patrec.stats.lazy import require_in_memory
from patrec.stats.validation import encode_groups, require, seed_from

MOST_OUTPUTS = 100
_FEWEST_AMOUNTS = 3
_LARGEST_AMOUNT = 1e150
_WITH_GAPS: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}


class Quantifier(RegressorMixin, BaseEstimator):
    """Amounts from an array's response, by a calibration curve for each class.

    Parameters
    ----------
    method
        "linear" is multiple linear regression, "pls" partial least squares, and "bp" a network with
        one hidden layer. "auto" blends ridge and kernel ridge regressions, on linear and
        logarithmic scales, by their held-out errors.
    confidence
        The share of new samples that `predict_interval` is to cover. It is applied by `fit`.
    random_state
        Seeds the folds, the samples of large data and the network.
    n_jobs
        Threads for `fit`; all cores by default.

    Attributes
    ----------
    classes_ : the classes given to `fit`, sorted.
    errors_ : the mean absolute error on held-out rows, given their true class. It has a column for
        each output, a row for each class, and a last row for the pooled curve.
    validation_ : how those rows were held out.
    notes_ : a sentence for each class or row that was treated apart.

    Examples
    --------
    Two sensors answer with the square root of the concentration, more strongly to gas "b".

    >>> ppm, gas = np.tile(np.arange(10.0, 210, 10), 2), np.repeat(["a", "b"], 20)
    >>> X = np.outer(np.sqrt(ppm) * np.where(gas == "a", 1, 2), [1, 3])
    >>> Quantifier().fit(X, ppm, gas).predict([[12, 36], [12, 36]], ["a", "b"]).round()
    array([144.,  36.])
    """

    def __init__(
        self,
        method: Literal["auto", "linear", "pls", "bp"] = "auto",
        *,
        confidence: float = 0.95,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.confidence = confidence
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        classes: Any = None,
        groups: Any = None,
        *,
        times: Any = None,
        recognised: Any = None,
    ) -> Self:
        """Learn the curves, and from held-out rows the widths of their intervals.

        Parameters
        ----------
        X
            Readings in any units. NaN and ±∞ are gaps.
        y
            One amount a row, or a column for each of several. NaN is an amount that is not known.
        classes
            Each row's true class, or None where that is not known.
        groups, times
            Which rows belong together, and when each was taken. They decide what is held out.
        recognised
            The class that a classifier gave each row while it was held out, or None for rows that
            were not. The intervals then allow for that classifier's mistakes.
        """
        is_method = isinstance(self.method, str) and self.method in LEARNERS
        require(is_method, f"method must be one of {listed(LEARNERS)}.")
        is_share = isinstance(self.confidence, Real) and 0 < self.confidence < 1
        require(is_share, "confidence must be between 0 and 1, such as 0.95.")
        require(y is not None, "Quantifier requires y to be passed, but the target y is None.")
        require(recognised is None or classes is not None, "recognised needs the true classes too.")
        require_in_memory(X)
        X = _with_gaps(validate_data(self, X, ensure_min_samples=_FEWEST_AMOUNTS, **_WITH_GAPS))
        Y, names = _amounts(y, len(X))
        self.is_flat_, Y = Y.ndim == 1, Y.reshape(len(X), -1)
        given = _one_each("classes", [None] * len(X) if classes is None else classes, len(X))
        self.classes_: Array = np.asarray(pd.factorize(given, sort=True)[1])
        require(
            len(self.classes_) <= MOST_CLASSES,
            f"There are {len(self.classes_):,} classes; the limit is {MOST_CLASSES:,}.",
        )
        table = Training(
            X,
            Y,
            self._places(given, len(X)),
            len(self.classes_),
            None if recognised is None else self._places(recognised, len(X), "recognised"),
            None if groups is None else encode_groups(groups, len(X)),
            None if times is None else _times(times, len(X)),
            seed_from(self.random_state),
        ).run(self.method, self.confidence, self.n_jobs)
        self.curves_, self.routes_, self.constants_ = table.curves, table.routes, table.constants
        self.margins_, self.errors_, self.validation_ = (
            table.margins,
            table.errors,
            table.validation,
        )
        self.floors_ = np.where((Y < 0).any(axis=0), -np.inf, 0.0)
        self.notes_ = list(notes_on(table, self.classes_, names, len(X), self.confidence))
        for note in self.notes_:
            warnings.warn(note, DataNote, stacklevel=2)
        return self

    def predict(self, X: Any, classes: Any = None) -> FloatArray:
        """The amounts, shaped like `y`. Rows without a class get the pooled curve's."""
        X, places = self._checked(X, classes)
        estimates = self.constants_[places]
        for curve, rows, output in self._tasks(places):
            estimates[rows, output] = curve.estimates(X[rows])
        return estimates[:, 0] if self.is_flat_ else estimates

    def predict_interval(self, X: Any, classes: Any = None) -> tuple[FloatArray, FloatArray]:
        """The lower and the upper ends, each shaped like the result of `predict`."""
        return self.predict_with_interval(X, classes)[1:]

    def predict_with_interval(
        self, X: Any, classes: Any = None
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The results of `predict` and `predict_interval`, for the work of one."""
        X, places = self._checked(X, classes)
        estimates = self.constants_[places]
        errors = np.ones_like(estimates)
        for curve, rows, output in self._tasks(places):
            estimates[rows, output], errors[rows, output] = curve.with_errors(X[rows])
        reach = self.margins_[places] * errors
        low, high = np.maximum(estimates - reach, self.floors_), estimates + reach
        outputs = 0 if self.is_flat_ else slice(None)
        return estimates[:, outputs], low[:, outputs], high[:, outputs]

    def score(self, X: Any, y: Any, sample_weight: Any = None, classes: Any = None) -> float:
        """R², over the rows whose amounts are all both known and predicted."""
        estimates, y = self.predict(X, classes), np.asarray(y, np.float64)
        known = ~np.isnan(np.column_stack([estimates, y])).any(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(y[known], estimates[known], sample_weight=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.multi_output = True
        return tags

    def _checked(self, X: Any, classes: Any) -> tuple[FloatArray, IntArray]:
        # scikit-learn's checks would take longer than answering one sample.
        is_plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and len(X)
        width = getattr(self, "n_features_in_", None)
        if not is_plain or X.shape[1] != width or hasattr(self, "feature_names_in_"):
            check_is_fitted(self)
            require_in_memory(X)
            X = validate_data(self, X, reset=False, **_WITH_GAPS)
        return _with_gaps(X), self._places(classes, len(X))

    def _places(self, classes: Any, count: int, name: str = "classes") -> IntArray:
        """Each row's place in `classes_`, or the one after the last."""
        pooled = len(self.classes_)
        if classes is None or not pooled:
            return np.full(count, pooled)
        codes, labels = pd.factorize(_one_each(name, classes, count))
        known = {label: place for place, label in enumerate(self.classes_.tolist())}
        if new := [str(label) for label in labels.tolist() if label not in known]:
            note = f"No amounts were learned for class {listed(new)}, so the pooled curve is used."
            give_note(note, stacklevel=4)
        return np.array([*(known.get(label, pooled) for label in labels.tolist()), pooled])[codes]

    def _tasks(self, places: IntArray) -> Iterator[tuple[Curve, IntArray, int]]:
        for output, routes in enumerate(self.routes_[places].T):
            for route in np.unique(routes[routes >= 0]):
                yield self.curves_[route], np.flatnonzero(routes == route), output


def _with_gaps(X: FloatArray) -> FloatArray:
    return np.where(infinite, np.nan, X) if (infinite := np.isinf(X)).any() else X


def _one_each(name: str, values: Any, count: int) -> Array:
    # As an array of text, a list would turn its NaN into "nan".
    values = np.asarray(values, object if isinstance(values, list | tuple) else None)
    require(values.shape == (count,), f"{name} must have one entry for each of the {count} rows.")
    return np.asarray(values)


def _times(times: Any, count: int) -> FloatArray:
    values = pd.to_numeric(_one_each("times", times, count), errors="coerce").astype(np.float64)
    require(np.isfinite(values).all() and not pd.isna(times).any(), "times must all be numbers.")
    return np.asarray(values)


def _amounts(y: Any, count: int) -> tuple[FloatArray, list[str]]:
    """The amounts, and how to speak of each column."""
    try:
        Y = check_array(y, ensure_2d=False, input_name="y", **_WITH_GAPS)
    except (TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"Amounts must be numbers, with NaN for gaps ({reason}).") from None
    require(len(Y) == count, f"There are {count} rows, but {len(Y)} amounts.")
    columns = Y.reshape(count, -1).T
    require(len(columns) <= MOST_OUTPUTS, f"There may be at most {MOST_OUTPUTS} amounts a row.")
    titles = getattr(y, "columns", [getattr(y, "name", None)] * len(columns))
    numbered = [f"amount {n + 1}" if len(columns) > 1 else "amount" for n in range(len(columns))]
    names = [f'"{t}"' if isinstance(t, str) else n for t, n in zip(titles, numbered, strict=True)]
    for name, values in zip(names, columns, strict=True):
        if (vast := np.abs(values) > _LARGEST_AMOUNT).any():
            row = vast.argmax()
            raise InputError(f"Row {row + 1} has {values[row]} as {name}. Correct it or empty it.")
        require(
            (known := (~np.isnan(values)).sum()) >= _FEWEST_AMOUNTS,
            f"{name} is given in {known} of the samples. It takes {_FEWEST_AMOUNTS} to learn it.",
        )
    return Y, names
