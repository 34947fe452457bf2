"""The samples in a request's JSON."""

import json
from collections.abc import Callable, Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.identifiers import has_id_name
from patrec.data import Dataset
from patrec.data.cells import GAPS, is_number, tidy
from patrec.data.roles import find_columns
from patrec.data.source import counted, listed
from patrec.errors import InputError, closest_hint
from patrec.limits import LONGEST_CELL
from patrec.recognizer import Recognizer
from patrec.serve.web.refusal import Refusal
from patrec.signals import Recordings

MOST_SAMPLES = 100_000
_MOST_BRACKETS = 1_000_000  # each list or object takes some 70 bytes, however empty
_MOST_EXTRAS = 100
_WRAPPERS = ("samples", "instances", "inputs", "rows", "data", "features")  # as other servers say
_KINDS: dict[type, str] = {list: "a list", dict: "an object"}


def parse_json(body: bytes) -> Any:
    if body.count(b"[") + body.count(b"{") > _MOST_BRACKETS:
        raise Refusal(413, f"The body has over {_MOST_BRACKETS:,} lists and objects. Split it.")
    # The C parser holds the interpreter throughout, unless it has to call back into Python.
    hook: Any = (lambda text: float(text)) if len(body) > 2**18 else None
    whole: Any = (lambda text: int(text)) if hook else None
    try:
        return json.loads(body, parse_float=hook, parse_int=whole)
    except RecursionError:
        raise Refusal(400, "The JSON is nested too deeply. Samples need four levels.") from None
    except ValueError as error:
        raise Refusal(400, f"The body is not JSON: {str(error)[:200]}.") from None


def require_few(count: int) -> None:
    if count > MOST_SAMPLES:
        raise Refusal(413, f"A request may hold {MOST_SAMPLES:,} samples. Split it.")


class Form:
    """The shapes of JSON that a model takes."""

    def __init__(self, model: Recognizer) -> None:
        layout = model.layout_
        self.kind, self.names, self._text = layout.kind, [*layout.columns], layout.text
        self._origin, self._named = model.origin_, set(self.names)
        self._orders = {len(order): [*order] for order in (model.columns_.names, self.names)}
        text = _identifier if self.kind == "strings" else _text
        self._readers = [text if name in layout.text else _number for name in self.names]

    def samples_in(self, content: Any) -> list[Any]:
        """As a list, whether one is given or many."""
        if isinstance(content, dict) and not self._named & content.keys():
            content = next((content[name] for name in _WRAPPERS if name in content), content)
        if isinstance(content, dict):
            is_columns = self.kind != "recordings" and _holds_lists(content, self._named)
            samples = _rows_of(content, "The") if is_columns else [content]
        elif isinstance(content, list) and content:
            samples = [content] if self._is_one(content) else content
        elif isinstance(content, str) and self.kind == "strings":
            samples = [content]
        else:
            raise InputError(
                'The body holds no sample. Send {"samples": [...]}, with the columns '
                f"{listed(self.names)}."
            )
        require_few(len(samples))
        return samples

    def dataset(self, samples: list[Any]) -> Dataset:
        X: Any
        if self.kind == "table":
            X = self._table(samples, "Sample {:,}".format)
        elif self.kind == "strings":
            rows = [each if isinstance(each, dict) else [each] for each in samples]
            cells = self._rows(rows, "Sample {:,}".format)
            X = ["" if cell is None else tidy(str(cell)) for (cell,) in cells]
        else:
            X = [self._recording(each, number) for number, each in enumerate(samples, 1)]
        return Dataset(X, None, None, None, self._extras(samples), ())

    def _is_one(self, content: list[Any]) -> bool:
        first = content[0]
        if self.kind != "recordings":
            return self.kind == "table" and not isinstance(first, list | dict)
        if isinstance(first, dict):
            return not _holds_lists(first, self._named)
        if not isinstance(first, list):
            return True
        is_flat = not first or not isinstance(first[0], list | dict)
        return is_flat and (len(self.names) > 1 or len(first) == 1)

    def _recording(self, steps: Any, number: int) -> FloatArray:
        if isinstance(steps, dict):
            steps = _rows_of(steps, f"In recording {number:,}, the")
        if not isinstance(steps, list) or not steps:
            raise InputError(f"Recording {number:,} has no steps. Send a list of them.")
        steps = [step if isinstance(step, list | dict) else [step] for step in steps]
        rows = self._rows(steps, f"Recording {number:,}, step {{:,}}".format)
        return np.array(rows, np.float64)

    def _table(self, samples: list[Any], place: Callable[[int], str]) -> pd.DataFrame:
        rows = self._rows(samples, place)
        if not self._text:  # in blocks, between which other threads get their turn
            parts = [np.array(rows[at : at + 1000], float) for at in range(0, len(rows), 1000)]
            return pd.DataFrame(np.concatenate(parts), columns=self.names, copy=False)
        columns = {
            name: pd.Series(
                [row[at] for row in rows], dtype=object if name in self._text else float
            )
            for at, name in enumerate(self.names)
        }
        return pd.DataFrame(columns)

    def _rows(self, samples: list[Any], place: Callable[[int], str]) -> list[list[Any]]:
        rows = []
        for number, sample in enumerate(samples, 1):
            try:
                cells = zip(self._readers, self.names, self._cells(sample), strict=True)
                rows.append([read(name, cell) for read, name, cell in cells])
            except InputError as error:
                raise InputError(f"{place(number)} {error}") from None
        return rows

    def _cells(self, sample: Any) -> Sequence[Any]:
        if isinstance(sample, list):
            if (order := self._orders.get(len(sample))) is None:
                raise InputError(
                    f"has {counted(len(sample), 'value')}, but the model takes "
                    f"{len(self.names):,}: {listed(self.names)}."
                )
            if len(order) == len(self.names):
                return sample
            sample = dict(zip(order, sample, strict=True))
        if not isinstance(sample, dict):
            raise InputError("is no list of values, and no object of named ones.")
        if self._named <= sample.keys():
            return [sample[name] for name in self.names]
        found = find_columns(sample, self.names)
        if missing := [name for name in self.names if name not in found]:
            others = [name[:100] for name in sample if name not in self._named][:1000]
            raise InputError(
                f'has no "{missing[0]}", which the model was trained on. Send null for a gap.'
                + closest_hint(missing[0], others)
            )
        return [sample[found[name]] for name in self.names]

    def _extras(self, samples: list[Any]) -> pd.DataFrame:
        """Identifiers, and the group at which a table's windows end."""
        named = [each if isinstance(each, dict) else {} for each in samples]
        keys = dict.fromkeys(key for each in named for key in each if key not in self._named)
        if len(keys) > 10 * (_MOST_EXTRAS + len(self._origin.order)):
            raise InputError(f"The samples have {len(keys):,} names that the model has no use for.")
        known = {*self._origin.identifiers, self._origin.group}
        names = [key for key in keys if key in known or (len(key) < 100 and has_id_name(key))]
        extras = {}
        for name in filter(str.isprintable, names[:_MOST_EXTRAS]):
            cells = [each.get(name) for each in named]
            if self.kind == "recordings":  # where it may be a column of the steps
                cells = [cell[0] if isinstance(cell, list) and cell else cell for cell in cells]
            try:
                extras[name] = [_identifier(name, cell) for cell in cells]
            except InputError as error:
                raise InputError(f"A sample {error}") from None
        return pd.DataFrame(extras or None, range(len(samples)), dtype=object)


def as_given(data: Dataset, channels: Sequence[str]) -> Any:
    """What `decide` takes. Recordings are packed, since a table for each would be slow."""
    if isinstance(data.X, list) and isinstance(data.X[0], np.ndarray):
        return Recordings(np.concatenate(data.X), np.array([*map(len, data.X)]), tuple(channels))
    return data


def _holds_lists(sample: dict[str, Any], names: set[str]) -> bool:
    values = [sample[name] for name in names if name in sample] or [*sample.values()]
    return bool(values) and all(isinstance(value, list) for value in values)


def _rows_of(columns: dict[str, Any], where: str) -> list[Any]:
    lists = {name: values for name, values in columns.items() if isinstance(values, list)}
    if len(lengths := {*map(len, lists.values())}) != 1 or 0 in lengths:
        found = listed(
            (f'"{name[:60]}" has {len(each):,}' for name, each in lists.items()), quote=""
        )
        raise InputError(f"{where} columns must be equally long lists of values. {found}".strip())
    if max(lengths) > _MOST_BRACKETS:
        raise Refusal(413, f"A column may hold {_MOST_BRACKETS:,} values. Split the request.")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _number(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if value is None or (isinstance(value, str) and value.strip() in GAPS):
        return nan
    if isinstance(value, int) or (isinstance(value, str) and is_number(value) and "," not in value):
        try:
            return float(value)
        except OverflowError:
            return nan
    shown = _KINDS.get(type(value)) or f'"{value[:60]}"'
    raise InputError(f'has {shown} for "{name}", which holds numbers. Send a number, or null.')


def _text(name: str, value: Any) -> Any:
    """Gaps are spelled as in a file."""
    value = _identifier(name, value)
    return None if isinstance(value, str) and value.strip() in GAPS else value


def _identifier(name: str, value: Any) -> Any:
    if type(value) in _KINDS:
        raise InputError(f'has {_KINDS[type(value)]} for "{name}". Send text or a number.')
    if isinstance(value, str) and not value.isascii():
        value = value.encode(errors="replace").decode()  # JSON can spell half a character
    if isinstance(value, str) and len(value) > LONGEST_CELL:
        raise InputError(f'has over {LONGEST_CELL:,} characters in "{name}", which is the limit.')
    return None if isinstance(value, float) and not np.isfinite(value) else value
