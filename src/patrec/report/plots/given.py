"""What users have in hand, as what the plots draw."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray, IntArray
from patrec.columns.given import unpacked
from patrec.errors import InputError, closest_hint
from patrec.evaluate import Scores
from patrec.report.plots.classes import MOST_POINTS, Labels
from patrec.stats.validation import require

_MOST_VALUES = 12  # of a text column, each of which becomes a 0/1 column
_HUGE = 1e150  # beyond it, squares overflow


@dataclass(frozen=True)
class Shown:
    """The samples that a plot has room for."""

    X: Any  # a DataFrame, or a list of them for recordings
    labels: Labels
    rows: IntArray
    note: str
    total: int
    is_named: bool

    @classmethod
    def of(
        cls, X: Any, y: Any, classes: Any = None, most: int = MOST_POINTS, always: Any = None
    ) -> Self:
        X, y, _, _ = unpacked(X, y, None)
        require(
            hasattr(X, "__len__") and not isinstance(X, str | Mapping | set) and np.iterable(X),
            f"X must be a table, a list of recordings or a Dataset, not {type(X).__name__}.",
        )
        require(not hasattr(X, "toarray"), "X is sparse. Give X.toarray(), or some of its rows.")
        require(len(X) > 0, "X has no samples.")
        X = X.to_frame() if isinstance(X, pd.Series) and X.dtype != object else X
        first: Any = None if isinstance(X, pd.DataFrame) else next(iter(X))
        require(not isinstance(first, str), "Strings cannot be drawn so. Give numbers.")
        labels = Labels.of(y, len(X), classes)
        rows, note = labels.sample(most)
        rows = rows if always is None else np.union1d(rows, always)
        if isinstance(X, pd.DataFrame):
            return cls(X.iloc[rows], labels.take(rows), rows, note, len(X), True)
        X = X.to_numpy() if isinstance(X, pd.Series) else X
        taken = X[rows] if isinstance(X, np.ndarray) else [X[row] for row in rows]
        table = [_frame(each) for each in taken] if np.ndim(first) == 2 else _frame(taken)
        return cls(table, labels.take(rows), rows, note, len(X), False)

    @property
    def are_recordings(self) -> bool:
        return isinstance(self.X, list)

    def channels(self) -> tuple[list[FloatArray], list[Any]]:
        """Each recording's values, and the names of the channels."""
        names = list(self.X[0].columns)
        require(
            all(each.shape[1] == len(names) and len(each) for each in self.X),
            "The recordings must have the same channels, and at least one step each.",
        )
        return [numbers(each, "A recording") for each in self.X], names

    def table(self, with_text: bool = False) -> tuple[FloatArray, list[Any]]:
        """Numeric columns with their names; of recordings, each channel's mean."""
        if self.are_recordings:
            values, names = self.channels()
            return np.array([mean_of(each) for each in values]), names
        table = self.X.select_dtypes(["number", "bool"])
        values, names = [numbers(table, "X")], list(table.columns)
        texts = self.X.select_dtypes(exclude=["number", "bool"]).items() if with_text else ()
        for name, cells in texts:
            common = cells.value_counts().index[:_MOST_VALUES]
            values.append(common.get_indexer(cells)[:, None] == np.arange(len(common)))
            names += [f"{name}: {value}" for value in common]
        require(len(names) > 0, "X has no columns of numbers to draw.")
        return np.hstack(values), names


def _frame(values: Any) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame):
        return values
    shapes = {np.shape(row) for row in (values[:1] if isinstance(values, np.ndarray) else values)}
    require(
        len(shapes) <= 1 and all(len(shape) <= 1 for shape in shapes),
        "X must be rows of one length, or recordings of steps × channels.",
    )
    table = pd.DataFrame(values).infer_objects()
    return table.set_axis([f"x{place + 1}" for place in range(table.shape[1])], axis=1)


def numbers(values: Any, name: str) -> FloatArray:
    """As floats, with NaN for gaps and for what is too large to draw."""
    try:
        is_pandas = isinstance(values, pd.DataFrame | pd.Series)
        array = values.to_numpy(float, na_value=np.nan) if is_pandas else np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers.") from None
    return np.where(abs(array) < _HUGE, array, np.nan)


def mean_of(values: FloatArray) -> FloatArray:
    """Of each column, past its gaps; NaN where it has only those."""
    counts = (~np.isnan(values)).sum(axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(counts, counts, np.nan))


def quantiles(values: FloatArray, shares: Any) -> FloatArray:
    """Shares × columns: the values at those places in each column's order, past its gaps."""
    last = ((~np.isnan(values)).sum(axis=0) - 1).clip(0)
    places, ordered = np.outer(shares, last), np.sort(values, axis=0)
    low, high = (np.take_along_axis(ordered, f(places).astype(int), 0) for f in (np.floor, np.ceil))
    return np.asarray(low + (high - low) * (places % 1))


def standardised(values: FloatArray) -> FloatArray:
    """Columns of mean 0 and variance 1. Gaps are 0, and wild readings are drawn in."""
    low, middle, high = quantiles(values, [0.1, 0.5, 0.9])
    reach = np.where(high > low, 4 * (high - low), np.inf)
    values = (values - middle).clip(-reach, reach)
    values = np.nan_to_num(values - mean_of(values))
    spread = values.std(axis=0)
    return np.asarray(values / np.where(spread > 0, spread, 1))


def most_telling(values: FloatArray, labels: Labels, most: int) -> IntArray:
    """The places of the columns in which the classes' means differ most, in their own order."""
    means = pd.DataFrame(standardised(values)).groupby(labels.places).mean().to_numpy()
    between = np.unique(labels.places, return_counts=True)[1] @ means**2
    varies = np.diff(quantiles(values, [0, 1]), axis=0)[0] > 0
    return np.sort(np.argsort(-between.round(6) - varies, kind="stable")[:most])


def column_places(wanted: Any, names: Sequence[Any]) -> list[int]:
    """Columns by name, or by place from 0."""
    places = []
    for each in [wanted] if isinstance(wanted, str) or not np.iterable(wanted) else wanted:
        is_place = isinstance(each, int | np.integer) and -len(names) <= each < len(names)
        require(
            each in names or is_place,
            f'There is no column of numbers "{each}". Give its name, or its place from 0 to '
            f"{len(names) - 1}.{closest_hint(str(each), names)}",
        )
        places.append(names.index(each) if each in names else int(each) % len(names))
    return places


def fitted(model: Any, needs: Iterable[str], wanted: str) -> None:
    """Refuse a model that has not been fitted, or that has none of the attributes it `needs`."""
    name = type(model).__name__
    require(not isinstance(model, type), f"This plot takes {wanted}, not a class. Fit one first.")
    if hasattr(model, "fit") and hasattr(model, "get_params"):
        try:
            check_is_fitted(model)
        except NotFittedError:
            raise InputError(f"This {name} is not fitted. Call fit first.") from None
    require(any(hasattr(model, each) for each in needs), f"This plot takes {wanted}, not {name}.")


def named(models: Any) -> dict[Any, Any]:
    """One model or several, by name."""
    several = dict(models) if isinstance(models, Mapping) else {None: models}
    require(0 < len(several) <= _MOST_VALUES, f"Give 1 to {_MOST_VALUES} models by name.")
    return several


def scores_in(given: Any) -> Scores:
    if not isinstance(given, Scores):
        fitted(given, ["rule_"], "the Scores of evaluate, or a fitted Recognizer")
        given = given.validation_.scores
        require(given is not None, "This model was not validated. Give model.evaluate(X, y).")
    return given  # type: ignore[no-any-return]


def step_among(step: Any, count: int) -> int:
    """A place in a list of steps; negative ones count from the end."""
    require(
        isinstance(step, int | np.integer) and -count <= step < count,
        f"step must be a whole number from 0 to {count - 1}, not {step!r}.",
    )
    return int(step) % count


def history_to(model: Any, step: Any) -> list[dict[str, Any]]:
    """The model's steps, up to and including this one."""
    history = list(getattr(model, "history_", None) or ())
    is_untraced = not getattr(model, "trace", True)
    remedy = "Fit it with trace=True" if is_untraced else "Take a method that iterates"
    require(bool(history), f"This {type(model).__name__} has kept no steps. {remedy}.")
    return history[: step_among(step, len(history)) + 1]


def thinned(values: FloatArray, most: int = 400) -> Array:
    """Places along a long curve, with the least and the greatest value of each stretch."""
    if len(values) <= most:
        return np.arange(len(values))
    size = -(-2 * len(values) // most)
    parts = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    gaps, starts = np.isnan(parts), np.arange(len(parts)) * size
    low, high = np.where(gaps, np.inf, parts).argmin(1), np.where(gaps, -np.inf, parts).argmax(1)
    return np.unique(np.r_[0, starts + low, starts + high, len(values)].clip(0, len(values) - 1))
