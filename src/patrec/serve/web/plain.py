"""Requests of a row or two that are so plain that they can be read without a table.

Whatever is in doubt gives None, and is left to the full readers and their messages.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from patrec.data import Dataset
from patrec.data.cells import GAPS, are_numbers, tidy
from patrec.errors import InputError
from patrec.limits import FAR
from patrec.recognizer import Recognizer
from patrec.serve.web.quick import Record
from patrec.serve.web.refusal import Refusal
from patrec.serve.web.samples import Form, parse_json
from patrec.serve.web.tables import read_csv

_FEW = 2  # samples, of which the drift alarm says nothing
_SHAPES = 32  # that are remembered
_NUMBERS = {float, int}
_LINE = re.compile(r"[\w.,:/ +-]+")  # nothing that could be a quote, a comment or a separator
_LONGEST_TEXT = 200


class Plain(NamedTuple):
    rows: list[list[Any]]  # the cells of the model's columns
    identifiers: list[Record]
    notes: Sequence[str] = ()


class _Shape(NamedTuple):
    """Where a row has the model's columns and the identifiers: by place, or by name."""

    features: list[Any]
    identifiers: dict[str, Any]
    notes: Sequence[str]


class PlainReader:
    """The full readers are asked once what a header or a set of names means."""

    def __init__(self, model: Recognizer, form: Form, answers: list[str]) -> None:
        self._model, self._form, self._answers = model, form, pd.DataFrame(columns=answers)
        self._are_text = [name in model.layout_.text for name in form.names]
        self._has_text, self._names = any(self._are_text), {*form.names}
        self._in_order = _Shape([*range(len(form.names))], {}, ())
        self._json_shape = lru_cache(_SHAPES)(self._shape_of_names)
        self._csv_shape = lru_cache(_SHAPES)(self._shape_of_header)

    def of_json(self, body: bytes) -> Plain | None:
        samples = self._form.samples_in(parse_json(body))
        first, last = samples[0], samples[-1]
        if len(samples) > _FEW or type(first) is not type(last):
            return None
        if type(first) is list and len(first) == len(last) == len(self._names):
            return self._taken(samples, self._in_order)
        if type(first) is dict and first.keys() == last.keys():
            return self._taken(samples, self._json_shape(tuple(first)))
        return None

    def of_csv(self, body: bytes) -> Plain | None:
        """A header and a row or two, or a row alone."""
        lines = body.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n").split("\n")
        header = lines.pop(0) if lines[1:] else None
        if len(lines) > _FEW or not all(map(_LINE.fullmatch, lines)):
            return None
        rows: list[list[Any]] = [line.split(",") for line in lines]
        if header is None and (self._has_text or len(self._names) == 1):
            return None  # it may be a header, or have a decimal comma
        if header is not None and not self._names.issubset(header.replace('"', "").split(",")):
            return None
        if len(rows[0]) != len(rows[-1]) or "" in rows[0] or "" in rows[-1]:
            return None
        if (shape := self._csv_shape(header, len(rows[0]))) is None:
            return None
        places = [at for at, text in zip(shape.features, self._are_text, strict=True) if not text]
        for row in rows:
            if not are_numbers([row[at] for at in places]):
                return None
            for at in places:
                row[at] = float(row[at])
        return self._taken(rows, shape)

    def _taken(self, samples: list[Any], shape: _Shape | None) -> Plain | None:
        if shape is None:
            return None
        plain = Plain([], [], shape.notes)
        for sample in samples:
            row = numbers = [sample[at] for at in shape.features]
            identifiers = {name: sample[at] for name, at in shape.identifiers.items()}
            if self._has_text:
                cells = [*zip(row, self._are_text, strict=True)]
                numbers = [cell for cell, is_text in cells if not is_text]
                if not all(_is_plain_text(cell) for cell, is_text in cells if is_text):
                    return None
            if not _are_plain_numbers(numbers) or not all(
                _is_plain_text(each) or _are_plain_numbers([each]) for each in identifiers.values()
            ):
                return None
            plain.rows.append(row)
            plain.identifiers.append(identifiers)
        return plain

    def _shape_of_names(self, names: tuple[str, ...]) -> _Shape | None:
        if not self._names.issubset(names):
            return None
        data = self._form.dataset([dict.fromkeys(names, 0)])
        shown = self._identifiers_in(data)
        return None if shown is None else _Shape(self._form.names, {n: n for n in shown}, ())

    def _shape_of_header(self, header: str | None, width: int) -> _Shape | None:
        """From reading a row in which each cell tells its own place."""
        probe = ",".join(f"{place}.5" for place in range(width))
        body = probe if header is None else f"{header}\n{probe}"
        try:
            data = read_csv(f"{body}\n".encode(), self._model.layout_, None, None)
        except (InputError, Refusal):
            return None
        if len(data.X) != 1 or (shown := self._identifiers_in(data)) is None:
            return None
        features = [int(float(data.X[name].iloc[0])) for name in self._form.names]
        identifiers = {name: int(float(data.extras[name].iloc[0])) for name in shown}
        return _Shape(features, identifiers, data.notes)

    def _identifiers_in(self, data: Dataset) -> list[str] | None:
        """None if one has to be renamed, being called like a column of the answers."""
        columns = self._model.origin_.with_identifiers(self._answers, data).columns
        shown = [*columns[: -self._answers.shape[1]]]
        return shown if all(name in data.extras for name in shown) else None


def _are_plain_numbers(cells: list[Any]) -> bool:
    return _NUMBERS.issuperset(map(type, cells)) and all(map(FAR.__gt__, map(abs, cells)))


def _is_plain_text(cell: Any) -> bool:
    is_short = type(cell) is str and len(cell) <= _LONGEST_TEXT
    return is_short and cell.isprintable() and cell not in GAPS and cell == tidy(cell)
