"""Answers for a few samples in microseconds, by the model's program.

The long path spends half a millisecond on checks and tables before it works anything out. Each
function here gives None for what only that path can do, or has something to say about.

A model's program is kept beside it, so it is never pickled, copied or saved; and only for as long
as the model has the very parts that it was made from.

Lowering costs as much as several calls on the long path, and compiling the interpreter as much as
thousands. So `predict` on several rows, as in a cross-validation, comes here only once the model
has been asked `PATIENCE` times; and so does every call where compiled code cannot be kept. Figures
otherwise come from here at once, so that asking again never changes their last digits.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.decide.rule import STATUSES
from patrec.errors import InputError
from patrec.kernels.pool import blocks
from patrec.recognizer.plain_rows import PlainRows

if TYPE_CHECKING:
    from patrec.kernels.assembling import Runner
    from patrec.recognizer.estimator import Recognizer

MOST_ROWS = 32  # with many more, the long path's blocks and threads are quicker
MOST_WITHOUT_ALARM = 2  # more rows are examined for drift
PATIENCE = 16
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


_FORCED = ("best", "posteriors", "gaps")


def quick_decisions(model: "Recognizer", X: Any) -> Decisions | None:
    """Without pandas, notes or the drift alarm; None if the model has no short path.

    X is rows × `model.columns_.used`, with the numbers that `program.Column` describes.
    """
    if (path := _path_of(model)) is None:
        return None
    if (runner := path.runner(model, Decisions._fields)) is None:
        return None
    X = np.array(X, np.float64, order="C")
    if len(X) <= _ROWS_AT_ONCE:
        results = runner.results(X)[0]
    else:
        results = np.vstack([runner.results(X[rows])[0] for rows in blocks(len(X), _ROWS_AT_ONCE)])
    best, status, gaps = results.take((0, 1, -1), axis=1).T.astype(np.intp)
    confidence, risk, typicality = results.T[2:5].copy()
    return Decisions(best, status, confidence, risk, typicality, results[:, 5:-1], gaps)


def quick_classes(model: "Recognizer", X: Any) -> Array | None:
    """What `Recognizer.predict` gives."""
    # One bare row is the commonest call, and each step below would add a tenth to its time.
    if type(X) is np.ndarray and (path := _path_of(model)) and X.shape == path.rows.bare:
        runner = path.runners.get(_FORCED)
        if runner and X.dtype.kind in "fiub":
            best, gaps = runner.ends(X)
            return None if gaps else model.classes_[(at := int(best)) : at + 1].copy()
    results = _forced(model, X, most_at_once=1)
    return None if results is None else model.classes_.take(results[:, 0].astype(np.intp))


def quick_posteriors(model: "Recognizer", X: Any) -> FloatArray | None:
    """What `Recognizer.predict_proba` gives."""
    results = _forced(model, X, most_at_once=MOST_ROWS)
    return None if results is None else results[:, 1:-1].copy()


def quick_table(model: "Recognizer", X: Any, most_rows: int = MOST_ROWS) -> pd.DataFrame | None:
    """What `Recognizer.decide` gives, but for the drift alarm."""
    if not _are_few(X, most_rows) or (path := _path_of(model)) is None:
        return None
    if (rows := path.rows.of(X)) is None or not path.pays(Decisions._fields, at_once=True):
        return None
    if (decisions := quick_decisions(model, rows)) is None or decisions.gaps.any():
        return None
    return path.table(decisions, X.index if type(X) is pd.DataFrame else pd.RangeIndex(len(X)))


def _forced(model: "Recognizer", X: Any, most_at_once: int) -> FloatArray | None:
    """The outputs `_FORCED`, side by side."""
    if not _are_few(X, MOST_ROWS) or (path := _path_of(model)) is None:
        return None
    if (rows := path.rows.of(X)) is None or not path.pays(_FORCED, len(rows) <= most_at_once):
        return None
    if (runner := path.runner(model, _FORCED)) is None:
        return None
    results, gaps = runner.results(rows)
    return None if gaps else results


def _are_few(X: Any, most: int) -> bool:
    return type(X) in _GIVEN and getattr(X, "ndim", 2) == 2 and 0 < len(X) <= most


class _Path:
    """It must not refer to its model, or that would live for ever."""

    def __init__(self, model: "Recognizer") -> None:
        self.ensemble, self.rule, self.columns = model.ensemble_, model.rule_, model.columns_
        self.parts, parts = vars(model).get("parts_"), model.parts
        self.is_open = parts.kind == "table" and parts.chain is None and parts.amounts is None
        self.runners: dict[tuple[str, ...], Runner | None] = {}
        self._calls = 0

    @cached_property
    def rows(self) -> PlainRows:
        return PlainRows(self.columns)

    def pays(self, outputs: tuple[str, ...], at_once: bool) -> bool:
        """Whether a runner for these outputs is there, or is now worth making."""
        if outputs in self.runners:
            return True
        self._calls += 1
        return self._calls > PATIENCE or (at_once and _is_compiled_once())

    def runner(self, model: "Recognizer", outputs: tuple[str, ...]) -> "Runner | None":
        if outputs not in self.runners:
            self.runners[outputs] = _runner(model, outputs)
        return self.runners[outputs]

    def table(self, decisions: Decisions, index: "pd.Index[Any]") -> pd.DataFrame:
        labels, classes, statuses, names = self._cells
        decision = labels[decisions.best]
        decision[decisions.status != 0] = None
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
    return path if path.is_open else None


def _is_compiled_once() -> bool:
    from patrec.kernels.interpreting import interpret

    return cast(Any, interpret).stats.cache_path is not None


def _runner(model: "Recognizer", outputs: tuple[str, ...]) -> "Runner | None":
    # Imported late, since training and the commands on files never come here.
    from patrec.kernels.assembling import Runner
    from patrec.recognizer.lowering import lower

    try:
        return Runner(lower(model, outputs, fills=outputs != _FORCED))
    except InputError:
        return None
