"""Answers for a few samples in microseconds, by the model's program.

The long path spends milliseconds on checks and tables before it works anything out. Each function
here gives None for what only that path can do, or has something to say about.

A model is lowered when it is first asked. The result is kept beside it, so it is never pickled,
copied or saved; and only for as long as the model has the very parts that it was made from.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.decide.rule import STATUSES
from patrec.errors import InputError
from patrec.kernels.assembling import Runner
from patrec.kernels.pool import blocks
from patrec.recognizer.lowering import OUTPUTS, lower
from patrec.recognizer.plain_rows import PlainRows

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

MOST_ROWS = 32
_MOST_WITHOUT_ALARM = 2  # more rows are examined for drift, which is the long path's work
_ROWS_AT_ONCE = 256  # so that Ctrl-C is heard
_GIVEN = (np.ndarray, list, tuple, pd.DataFrame)


class Decisions(NamedTuple):
    """For each row, the outputs of a `Program`."""

    best: IntArray  # places in `classes_`
    status: IntArray  # places in `STATUSES`
    confidence: FloatArray
    risk: FloatArray
    typicality: FloatArray
    posteriors: FloatArray
    gaps: IntArray


def quick_decisions(model: "Recognizer", X: FloatArray) -> Decisions | None:
    """Without pandas, notes or the drift alarm; None if the model has no short path.

    X is rows × `model.columns_.used`, with the numbers that `program.Column` describes.
    """
    path = _path_of(model)
    if path is None or (runner := path.deciding(model)) is None:
        return None
    X = np.array(X, np.float64, order="C")
    if len(X) <= _ROWS_AT_ONCE:
        results = runner.results(X)[0]
    else:
        results = np.vstack([runner.results(X[rows])[0] for rows in blocks(len(X), _ROWS_AT_ONCE)])
    best, status, gaps = results.take((0, 1, -1), axis=1).T.astype(np.intp)
    return Decisions(best, status, *results.T[2:5], results[:, 5:-1], gaps)  # type: ignore[call-arg]


def quick_classes(model: "Recognizer", X: Any) -> Array | None:
    """What `Recognizer.predict` gives."""
    results = _forced(model, X)
    return None if results is None else model.classes_.take(results[:, 0].astype(np.intp))


def quick_posteriors(model: "Recognizer", X: Any) -> FloatArray | None:
    """What `Recognizer.predict_proba` gives."""
    results = _forced(model, X)
    return None if results is None else results[:, 1:-1].copy()


def quick_table(model: "Recognizer", X: Any) -> pd.DataFrame | None:
    """What `Recognizer.decide` gives."""
    if not _are_few(X, _MOST_WITHOUT_ALARM) or (path := _path_of(model)) is None:
        return None
    rows = path.rows.of(X)
    if rows is None or (decisions := quick_decisions(model, rows)) is None or decisions.gaps.any():
        return None
    return path.table(decisions, X.index if type(X) is pd.DataFrame else pd.RangeIndex(len(X)))


def _forced(model: "Recognizer", X: Any) -> FloatArray | None:
    """The best class, the posteriors and 0, side by side."""
    if not _are_few(X, MOST_ROWS) or (path := _path_of(model)) is None:
        return None
    if (rows := path.rows.of(X)) is None or (runner := path.forcing(model)) is None:
        return None
    results, gaps = runner.results(rows)
    return None if gaps else results


def _are_few(X: Any, most: int) -> bool:
    return type(X) in _GIVEN and getattr(X, "ndim", 2) == 2 and 0 < len(X) <= most


class _Path:
    """It must not refer to its model, or that would live for ever."""

    def __init__(self, model: "Recognizer") -> None:
        self.ensemble, self.rule, self.columns = model.ensemble_, model.rule_, model.columns_
        self.parts = vars(model).get("parts_")
        self.is_of_rows = model.parts.kind == "table" and model.parts.chain is None
        self._runners: dict[bool, Runner | None] = {}

    @cached_property
    def rows(self) -> PlainRows:
        return PlainRows(self.columns)

    def forcing(self, model: "Recognizer") -> Runner | None:
        if False not in self._runners:
            self._runners[False] = _runner(model, ("best", "posteriors", "gaps"), fills=False)
        return self._runners[False]

    def deciding(self, model: "Recognizer") -> Runner | None:
        if True not in self._runners:
            self._runners[True] = (
                None if model.parts.amounts else _runner(model, OUTPUTS, fills=True)
            )
        return self._runners[True]

    def table(self, decisions: Decisions, index: "pd.Index[Any]") -> pd.DataFrame:
        labels, classes, statuses, names = self._cells
        decision = np.where(decisions.status == 0, labels[decisions.best], None)  # type: ignore[call-overload]
        columns = [
            pd.Series(decision, index, dtype=object, copy=False),
            statuses.take(decisions.status),
            classes.take(decisions.best),
            *(decisions.confidence, decisions.risk, decisions.typicality),
        ]
        table = pd.DataFrame(dict(enumerate(columns)), index, copy=False)
        table.columns = names.copy()
        return table

    @cached_property
    def _cells(self) -> tuple[Any, ...]:
        """In the types that pandas gives them on the long path."""
        classes = self.rule.classes
        names = self.rule.decide(np.ones((1, len(classes)))).columns
        texts = (pd.Series(each).array for each in (classes, np.array(STATUSES, object)))
        return classes.astype(object), *texts, names


_PATHS: "WeakKeyDictionary[Recognizer, _Path]" = WeakKeyDictionary()


def _path_of(model: "Recognizer") -> _Path | None:
    path, fitted = _PATHS.get(model), model.__dict__
    if (
        path is None
        or path.ensemble is not fitted.get("ensemble_")
        or path.rule is not fitted.get("rule_")
        or path.columns is not fitted.get("columns_")
        or path.parts is not fitted.get("parts_")
    ):
        if not fitted.keys() >= {"ensemble_", "rule_", "columns_"}:
            return None
        path = _PATHS[model] = _Path(model)
    return path if path.is_of_rows else None


def _runner(model: "Recognizer", outputs: tuple[str, ...], fills: bool) -> Runner | None:
    try:
        return Runner(lower(model, outputs, fills=fills))
    except InputError:
        return None
