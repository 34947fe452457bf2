"""Strings as the user gives them, for training or for answers."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.columns.identifiers import names_rows
from patrec.data import Dataset
from patrec.data.roles import find_columns
from patrec.data.strings import are_symbols
from patrec.errors import InputError, closest_hint
from patrec.limits import LONGEST_CELL, MOST_SYMBOLS
from patrec.recognizer.methods import methods_named
from patrec.stats.validation import require
from patrec.symbolic.syntactic.bags import mixed
from patrec.symbolic.syntactic.strings import as_strings
from patrec.symbolic.syntactic.substrings import Symbols, lengths_of, string_blocks

_BINS = 16  # of a profile


def are_strings(X: Any, method: Any = "auto") -> bool:
    """A table's one column of text holds categories, unless the method takes only strings."""
    if isinstance(X, Dataset):
        return are_strings(X.X, method)
    is_wanted = methods_named(method, 2)[0].inputs == ("strings",)
    if is_wanted and getattr(X, "shape", ())[1:] == (1,):
        X = np.asarray(X)[:, 0]
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return is_flat and any(isinstance(each, str) for each in islice(X, 100))


def is_symbol_column(X: Any) -> bool:
    """Whether a table is one column of symbols, so varied that as categories it is of no use."""
    if not (isinstance(X, pd.DataFrame) and X.shape[1] == 1):
        return False
    cells = X.iloc[:, 0]
    is_text = pd.api.types.infer_dtype(cells) == "string"
    return is_text and are_symbols(cells) and names_rows(str(cells.name), cells)


def column_of(X: Any) -> str:
    """The name under which a file is expected to hold the strings."""
    if isinstance(X, Dataset):
        return X.columns[0]
    name = X.columns[0] if isinstance(X, pd.DataFrame) else getattr(X, "name", None)
    return name if isinstance(name, str) else "string"


def strings_of(X: Any, column: str | None = None) -> Array:
    """An array of objects. For a model, which names its `column`, a gap is an empty string."""
    X = X.X if isinstance(X, Dataset) else X
    if column is not None and isinstance(X, pd.DataFrame) and X.shape[1] > 1:
        if column not in (found := find_columns(X.columns, [column])):
            hint = closest_hint(column, [*map(str, X.columns)])
            raise InputError(f'X has no column "{column}", which held the model\'s strings.{hint}')
        X = X[found[column]]
    if column is not None and isinstance(X, list | tuple | pd.Series | pd.DataFrame | np.ndarray):
        X = X[:, 0] if isinstance(X, np.ndarray) and X.shape[1:] == (1,) else X
        X = X.iloc[:, 0] if isinstance(X, pd.DataFrame) and X.shape[1] == 1 else X
        if getattr(X, "ndim", 1) == 1:
            X = ["" if pd.isna(each) is True else each for each in X]
    strings = as_strings(X)
    lengths = lengths_of(strings)
    require(
        lengths.max() <= LONGEST_CELL,
        f"String {lengths.argmax() + 1:,} has {lengths.max():,} symbols, over the limit of "
        f"{LONGEST_CELL:,}. Cut it into pieces.",
    )
    require(
        lengths.sum() <= MOST_SYMBOLS,
        f"The strings have {lengths.sum():,} symbols, over the limit of {MOST_SYMBOLS:,}. "
        "Pass fewer at a time.",
    )
    return np.array(strings, object)


def profiles_of(strings: Array) -> FloatArray:
    """A few numbers for each string, by which splits see copies and drift as they do in tables.

    They are its pairs of symbols, counted in a few bins, and a number that only its copies share.
    """
    counts, listed = np.empty((len(strings), _BINS)), strings.tolist()
    for block in string_blocks(listed, 2**20, 2**16):
        symbols = Symbols.of(listed[block])
        *_, (_, starts, keys) = symbols.substrings(2)
        cells = symbols.owners[starts] * _BINS + (keys >> np.uint64(32)).astype(np.int64) % _BINS
        counts[block] = np.bincount(cells, minlength=counts[block].size).reshape(-1, _BINS)
    firsts: dict[str, int] = {}
    numbers = np.array([firsts.setdefault(each, len(firsts)) for each in listed], np.uint64)
    return np.asarray(np.c_[counts, mixed(numbers) >> np.uint64(12)], np.float64)
