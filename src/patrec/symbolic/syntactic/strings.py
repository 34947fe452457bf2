"""What the estimators of symbol strings share. Each character of a string is one symbol."""

from collections.abc import Sized
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from patrec.arrays import Array, IntArray
from patrec.classify.base import Classifier
from patrec.errors import InputError
from patrec.stats.lazy import require_in_memory
from patrec.stats.validation import encode_labels, require

_FORMS = "a list of strings, or a table with one column of them"


class StringClassifier(Classifier):
    """A classifier whose X is a list, Series, array or one-column table of strings.

    A subclass begins `fit` with `_training`, and each answer with `_new`.
    """

    def _training(self, X: Any, y: Any) -> tuple[list[str], IntArray]:
        """The strings, and each one's place in `classes_`, which this sets."""
        strings = as_strings(X)
        self.classes_, labels = classes_of(strings, y, "string")
        return strings, labels

    def _new(self, X: Any) -> list[str]:
        check_is_fitted(self)
        return as_strings(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def as_strings(X: Any) -> list[str]:
    """X as a list of at least one string. A string may be empty."""
    require(not isinstance(X, str | bytes), f"X must be {_FORMS}. For one string, give [string].")
    require_in_memory(X)
    try:
        cells = np.asarray(X, dtype=object)
    except ValueError:
        raise InputError(f"X must be {_FORMS}.") from None
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    require(cells.ndim == 1, f"X must be {_FORMS}.")
    require(len(cells) > 0, "X is empty. Give at least one string.")
    for row, cell in enumerate(cells):
        if not isinstance(cell, str):
            raise InputError(
                f"Row {row + 1} of X is not a string but {repr(cell)[:40]}. X must be {_FORMS}, "
                'with a character for each symbol; a string of no symbols is "".'
            )
    return [str(cell) for cell in cells]


def classes_of(samples: Sized, y: Any, noun: str) -> tuple[Array, IntArray]:
    """The sorted classes and each sample's place among them, for samples that are not rows."""
    require(y is not None, f"y is missing. Give a label for each {noun}.")
    require(np.ndim(y) in (1, 2) and np.shape(y)[1:] in ((), (1,)), "y must be a list of labels.")
    labels = column_or_1d(y)
    require(
        len(labels) == len(samples),
        f"X has {len(samples)} {noun}s but y has {len(labels)} labels. Give one for each.",
    )
    return encode_labels(labels)
