"""The named arrays of a MATLAB or NumPy file, and what their shapes allow them to be."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array
from patrec.data.roles import find_columns, numbered
from patrec.data.source import Source, counted, listed
from patrec.data.typed import column_names
from patrec.errors import InputError

_OF_COLUMNS = re.compile("head|col|feat|var|chan|sensor|attr|^names$", re.IGNORECASE)


@dataclass
class Variables:
    """`arrays` has NumPy arrays (text as `str` objects), sparse matrices and lists of matrices.

    `unreadable` says of any other variable what it is and how to save it instead.
    """

    source: Source
    is_matlab: bool
    arrays: dict[str, Any] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def find(self, wanted: str | None) -> str | None:
        """In any case; a field of a struct also by its own name."""
        if not wanted:
            return None
        names = [*self.arrays, *self.unreadable]
        fields = [name for name in names if name.lower().endswith(f".{wanted.lower()}")]
        name = find_columns(names, [wanted]).get(wanted, fields[0] if len(fields) == 1 else None)
        if name is not None and name in self.unreadable:
            raise self.refusal(name)
        return name

    def take_vector(self, name: str, count: int) -> Array | None:
        """A value for each of `count` samples, if the variable has that."""
        self.used.add(name)
        array = self.arrays[name]
        if is_vector(array):
            return array.ravel() if array.size == count else None
        axis = next((axis for axis in one_hot_axes(array) if array.shape[axis] == count), None)
        if axis is None:
            return None
        first = int(self.is_matlab)
        self.source.note(f'"{name}" is one-hot; its classes are numbered from {first}.')
        return np.asarray(array.argmax(axis=1 - axis) + first)

    def names_of(self, count: int) -> str | None:
        """The variable that has a distinct name for each of `count` features."""
        for name, array in self.arrays.items():
            is_text = is_vector(array) and array.dtype == object and name not in self.used
            is_meant = is_text and _OF_COLUMNS.search(name.rpartition(".")[2])
            if is_meant and array.size == count == len({cell.strip() for cell in array.flat}):
                return name
        return None

    def take_names(self, count: int) -> tuple[list[str], bool]:
        """The names of `count` features, and whether the file has given them."""
        if name := self.names_of(count):
            self.used.add(name)
            return column_names(self.source, self.arrays[name].flat), True
        return numbered(count), False

    def note_unused(self) -> None:
        if unused := [name for name in (*self.arrays, *self.unreadable) if name not in self.used]:
            self.source.note(
                f"left out {counted(len(unused), 'other variable')} ({listed(unused)}); "
                "--sheet picks the samples, and --label the labels."
            )

    def refusal(self, name: str) -> InputError:
        return self.source.error(f'has the variable "{name}" as {self.unreadable[name]}')

    def described(self, names: Iterable[str] = ()) -> str:
        shapes = {name: _shape(self.arrays[name]) for name in names or self.arrays}
        return listed((f'"{name}" ({times(shape)})' for name, shape in shapes.items()), quote="")


def times(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{length:,}" for length in shape or (1,))


def is_vector(array: Any) -> bool:
    is_plain = isinstance(array, np.ndarray) and not array.dtype.names and array.ndim < 3
    return is_plain and array.size == max(array.shape, default=1)


def sample_axes(array: Any) -> dict[int, int]:
    """The length of each axis along which the samples may lie."""
    if isinstance(array, list) or array.dtype.names:
        return {0: _shape(array)[0]}
    return dict(enumerate((array.size, 1) if is_vector(array) else array.shape))


def label_counts(array: Any) -> set[int]:
    """For how many samples the array could hold a label each."""
    return {array.size} if is_vector(array) else {array.shape[a] for a in one_hot_axes(array)}


def looks_like_labels(array: Any) -> bool:
    """Text or whole numbers that repeat, or a one-hot matrix: not names, and not wavelengths."""
    if not is_vector(array):
        return bool(one_hot_axes(array))
    values = pd.Series(array.ravel()).dropna().unique()
    is_whole = array.dtype.kind != "f" or bool((values == np.round(values)).all())
    return array.dtype.kind not in "Mm" and is_whole and len(values) < array.size


def one_hot_axes(array: Any) -> list[int]:
    """The axes along which the samples may lie, if each has a single 1 among 0s or −1s."""
    if not isinstance(array, np.ndarray) or array.ndim != 2 or array.dtype.kind not in "fiub":
        return []
    # The first row and column rule out nearly any large matrix of features.
    axes = [axis for axis, first in enumerate((array[0], array[:, 0])) if (first == 1).sum() == 1]
    if not axes or not np.isin(array, (-1, 0, 1)).all():
        return []
    return [axis for axis in axes if ((array == 1).sum(axis=1 - axis) == 1).all()]


def _shape(array: Any) -> tuple[int, ...]:
    return (len(array),) if isinstance(array, list) else tuple(array.shape)
