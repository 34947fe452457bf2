"""From the named arrays of a MATLAB or NumPy file to a `Dataset`."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.data.dataset import Dataset
from patrec.data.delimited import read_delimited
from patrec.data.matrix_recordings import read_recordings
from patrec.data.roles import LABEL_NAMES, Request, assign_roles, folded, training_order
from patrec.data.sheet import as_delimited
from patrec.data.sheet_cells import to_sheet
from patrec.data.typed import assemble_typed, column_names, text_columns
from patrec.data.variable_roles import (
    choose_labels,
    choose_samples,
    is_label_name,
    names_labels_of_part,
)
from patrec.data.variables import (
    Variables,
    is_vector,
    label_counts,
    looks_like_labels,
    sample_axes,
)


def read_variables(variables: Variables, request: Request) -> Dataset:
    source, arrays = variables.source, variables.arrays
    # Each goes by the name that was asked for, since later steps look it up by that.
    asked = [title for title in (request.label, request.group, *request.ignore) if title]
    beside = {title: name for title in asked if (name := variables.find(title))}
    variables.used.update(beside.values())
    samples, *more = choose_samples(variables, request)
    array = arrays[samples]
    if more or (is_vector(array) and array.dtype == object):
        return _read_columns(variables, {samples, *more}, request)

    variables.used.add(samples)
    label = request.label if request.label and request.label in beside else None
    may_guess = not label and _may_guess_labels(request)
    if may_guess and (name := choose_labels(variables, samples, request)):
        label = request.label or name
        beside[label] = name
    keys = [beside[title] for title in (label, request.group) if title and title in beside]
    axis = _sample_axis(variables, samples, keys, request)
    details = _details(variables, samples, sample_axes(array)[axis], beside, keys)
    if len(arrays) > 1:
        labels = f', and the labels from "{beside[label]}"' if label else ""
        source.note(f"the samples are taken from {variables.described([samples])}{labels}.")
    if isinstance(array, list) or array.ndim > 2:
        return read_recordings(variables, samples, axis, details, request, label)
    table, named = _table(variables, samples, axis)
    variables.note_unused()
    if not named and array.dtype == object and not beside:  # It may have a header of its own.
        return read_delimited(as_delimited(to_sheet(source, array.tolist()), request), request)
    return _read_table(variables, table, named, details, request, label)


def _may_guess_labels(request: Request) -> bool:
    """Their name in training, or in the file before, need not be their name here."""
    if not request.label:
        return request.label is None
    trained = request.layout and request.layout.label
    return request.label in (trained, *LABEL_NAMES) or names_labels_of_part(request.label)


def _read_table(
    variables: Variables,
    table: pd.DataFrame,
    named: bool,
    details: pd.DataFrame,
    request: Request,
    label: str | None,
) -> Dataset:
    """The roles that no variable among `details` has taken go to columns of `table`."""
    source = variables.source
    if clash := [name for name in details if name in table]:
        raise source.error(f'has both a variable and a column "{clash[0]}". Rename one.')
    group = request.group if request.group in details else None
    rest = replace(request, group=None) if group else request
    if label:
        rest = replace(rest, label=None if request.layout and not named else False)
    roles = assign_roles(source, list(table.columns), rest, named=named, text=text_columns(table))
    if label and roles.label:
        raise source.error(
            f'has its labels in "{label}", and {table.shape[1]} features, which is one more than '
            "the model was trained on. Remove one, or --ignore it."
        )
    roles = replace(roles, label=label or roles.label, group=group or roles.group)
    return assemble_typed(source, pd.concat([table, details], axis=1), roles, request)


def _read_columns(variables: Variables, vectors: set[str], request: Request) -> Dataset:
    """A vector for each column, as `save` leaves a workspace."""
    source, arrays = variables.source, variables.arrays
    count = arrays[next(iter(vectors))].size
    chosen = vectors | variables.used
    names = [name for name in arrays if name in chosen and count in label_counts(arrays[name])]
    fields = [name.rpartition(".")[2] for name in names]
    titles = column_names(source, fields if len(set(fields)) == len(names) else names)
    name_of = dict(zip(titles, names, strict=True))
    table = _frame({title: variables.take_vector(name, count) for title, name in name_of.items()})
    variables.note_unused()
    called = [
        title
        for title, name in name_of.items()
        if name in vectors and is_label_name(name) and looks_like_labels(arrays[name])
    ]
    is_plain = request.layout or any(folded(title) in LABEL_NAMES for title in titles)
    if request.label is None and len(called) == 1 and not is_plain:
        source.note(f'"{called[0]}" is taken as the label; --label sets another.')
        request = replace(request, label=called[0])
    roles = assign_roles(source, titles, request, text=text_columns(table))
    return assemble_typed(source, table, roles, request)


def _sample_axis(variables: Variables, samples: str, keys: list[str], request: Request) -> int:
    """Told by the number of labels or groups, or else by the model's width."""
    lengths = sample_axes(variables.arrays[samples])
    if len(lengths) > 3:
        raise variables.source.error(
            f"has samples in {variables.described([samples])}. Reshape it to samples × features, "
            "or to samples × steps × channels."
        )
    # MATLAB stacks matrices as A(:, :, k), and NumPy as A[k].
    axes = [2, 0, 1] if len(lengths) == 3 and variables.is_matlab else list(lengths)
    if keys:
        counts = label_counts(variables.arrays[keys[0]])
        fitting = [axis for axis in axes if lengths[axis] in counts]
        if len(fitting) > 1 and len(axes) == 2 and lengths[0] > 1:
            variables.source.note(f'"{samples}" is square; each row is taken as a sample.')
        return (fitting or axes)[0]
    if (layout := request.layout) and layout.columns and len(axes) == 2:
        full = len([name for name in training_order(layout) or () if name != layout.label])
        widths = {len(layout.columns), full, full + 1} if full else {len(layout.columns)}
        return int(lengths[1] not in widths and lengths[0] in widths)
    return axes[0]


def _details(
    variables: Variables, samples: str, count: int, beside: dict[str, str], needed: list[str]
) -> pd.DataFrame:
    """The variables `beside` as columns. One that is only ignored may have any shape."""
    vectors = {}
    for title, name in beside.items():
        if (vector := variables.take_vector(name, count)) is None and name in needed:
            raise variables.source.error(
                f"has samples in {variables.described([samples])}, but "
                f"{variables.described([name])} is not one value for each. Correct it."
            )
        vectors[title] = np.full(count, "", dtype=object) if vector is None else vector
    return _frame(vectors).reindex(range(count))


def _table(variables: Variables, samples: str, axis: int) -> tuple[pd.DataFrame, bool]:
    """Samples × features, and whether the features have names."""
    source, array = variables.source, variables.arrays[samples]
    if fields := array.dtype.names:
        source.check_size(columns=len(fields))
        names = column_names(source, fields)
        return _frame({name: array[field] for name, field in zip(names, fields, strict=True)}), True
    if is_vector(array):
        array = array.reshape((1, -1) if axis else (-1, 1))
    elif axis:
        source.note(f'"{samples}" is read as features × samples, with a sample in each column.')
        array = array.T
    source.check_size(columns=array.shape[1], cells=math.prod(array.shape))
    if not isinstance(array, np.ndarray):
        array = array.toarray()
    names, named = variables.take_names(array.shape[1])
    array = array.astype(np.uint8) if array.dtype == bool else array
    return pd.DataFrame(array, columns=names, dtype=array.dtype, copy=False), named


def _frame(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(c, dtype=c.dtype) for name, c in columns.items()})
