"""LIBSVM's `label index:value …` lines, with `label;amount` too."""

import re
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.arrays import NumpyExtensionArray

from patrec.arrays import FloatArray, IntArray
from patrec.data.assembly import Columns, assemble_columns
from patrec.data.blocks import cut, parsed
from patrec.data.cells import are_numbers, canonical, is_number, to_numbers
from patrec.data.dataset import Dataset, Layout
from patrec.data.pairs import Pairs, parse_pairs
from patrec.data.roles import Request, assign_roles, numbered, numbered_span, training_order
from patrec.data.source import Source, counted, listed
from patrec.errors import InputError
from patrec.limits import MOST_CELLS, MOST_COLUMNS

# How a line starts. The rest is left to the parser, which names a fault in it.
_LINE = re.compile(
    r"(([^\s:,;]++(;[^\s:,;]++)?|\d++(,\d++)++)\s++)?(qid:\d++\s++)?\d++:[^\s:,;]++"
    r"(\s++\d++:|$)"
)


def is_libsvm(source: Source) -> bool:
    lines = [line.partition("#")[0].rstrip() for line in source.head(comment="#`")]
    # A row of zeros is a bare label, which says nothing about the format.
    lines = [line for line in lines if not are_numbers(line.split(";", 1))]
    return sum(_LINE.match(line) is not None for line in lines) > len(lines) / 2


def read_libsvm(source: Source, request: Request) -> Dataset:
    if request.layout and (text := request.layout.text):
        raise source.error(f"holds only numbers, but the model needs text in {listed(text)}.")
    blocks = list(parsed(partial(parse_pairs, source), cut(source.data)))
    lines = np.concatenate([block.lines for block in blocks])
    if not any(len(block.indices) for block in blocks):
        raise source.error("has no index:value pairs. Export the data again.")
    if request.layout:
        indices = np.concatenate([block.indices for block in blocks])
        first, names = _aligned(source, indices, request.layout)
        source.check_size(columns=len(names), cells=len(lines) * len(names))
    else:
        first, names = _spanned(source, blocks, len(lines))
    labels, amounts = _targets(source, blocks, lines)
    _check_last_line(source, blocks)
    values = _dense(blocks, len(lines), first, len(names))

    others = {}
    if request.label is not False and (labels.any() or not request.layout):
        others["label"] = NumpyExtensionArray(labels)
    every = [*names, *others]
    roles = assign_roles(source, every, request)
    if unused := [position for position, name in enumerate(names) if name not in roles.features]:
        others |= {names[position]: _as_text(values[position]) for position in unused}
        values, names = np.delete(values, unused, axis=0), [n for n in names if n not in others]
    columns = Columns(every, lines, names, values, others)
    return assemble_columns(source, columns, roles, request, amounts)


def widened(datasets: list[Dataset]) -> list[Dataset]:
    """Files leave out zeros, so each gets the columns that only the others mention."""
    names = sorted({name for data in datasets for name in data.X}, key=lambda x: int(str(x)[1:]))
    spans = {(data.X.columns[0], data.X.shape[1]) for data in datasets}
    if spans == {("x0", len(names) - 1), ("x1", len(names) - 1)}:
        raise InputError(
            "Some of these LIBSVM files count features from 0 and others from 1. "
            "Write them all the same way."
        )
    rows = sum(len(data.X) for data in datasets)
    Source("The set of files").check_size(columns=len(names), cells=rows * len(names))
    return [replace(data, X=data.X.reindex(columns=names, fill_value=0.0)) for data in datasets]


def _spanned(source: Source, blocks: list[Pairs], rows: int) -> tuple[int, list[str]]:
    """The first index, 0 or 1, and the names of the columns from there on."""
    first = min(int(block.indices.min(initial=1)) for block in blocks)
    widest = max(blocks, key=lambda block: int(block.indices.max(initial=-1)))
    last = int(widest.indices.max())
    if (count := last + 1 - first) > MOST_COLUMNS or count * rows > MOST_CELLS:
        raise source.error(
            f"index {last} would make a table of {rows:,} × {count:,} "
            "numbers, too large to hold dense. Correct the index, or keep fewer features.",
            int(widest.lines.repeat(widest.counts)[widest.indices.argmax()]),
        )
    return first, numbered(count, first)


def _dense(blocks: list[Pairs], rows: int, first: int, count: int) -> FloatArray:
    """A row for each of `count` features. The blocks are used up, to free their memory."""
    table = np.zeros((rows, count))
    while blocks:
        block = blocks.pop()
        rows -= len(block.lines)
        starts = np.arange(rows, rows + len(block.lines)) * count - first
        places, values = starts.repeat(block.counts) + block.indices, block.values
        if (beyond := (block.indices < first) | (block.indices >= first + count)).any():
            places, values = places[~beyond], values[~beyond]
        table.reshape(-1)[places] = values
    return table.T


def _targets(
    source: Source, blocks: list[Pairs], lines: IntArray
) -> "tuple[NDArray[np.object_], pd.Series[float] | None]":
    """Each sample's label and, if the file has them, its amount."""
    coded = pa.concat_arrays([block.targets for block in blocks]).dictionary_encode()
    codes = coded.indices.to_numpy()
    targets = coded.dictionary.to_pylist()
    first_lines = lines[np.unique(codes, return_index=True)[1]].tolist()
    labels, _, amounts = zip(*(target.partition(";") for target in targets), strict=True)
    has_pairs = np.bincount(codes, np.concatenate([block.counts for block in blocks])) > 0
    are_numeric = are_numbers(label for label in compress(labels, has_pairs) if label)
    for target, label, is_used, line in zip(targets, labels, has_pairs, first_lines, strict=True):
        if "," in target:
            raise source.error(f'has several labels, "{target[:60]}". Keep one.', line)
        if are_numeric and not is_used and not is_number(label):
            raise source.error(f'"{target[:60]}" is no sample. Remove the line.', line)
    spelled = {label: canonical(label) for label in set(labels)}
    y = np.array([spelled[label] for label in labels], dtype=object)[codes]
    if not any(amounts):
        return y, None
    values = to_numbers(source, pd.Series(amounts, first_lines, dtype=object, name="amount"))
    return y, pd.Series(values[codes], name="amount")


def _check_last_line(source: Source, blocks: list[Pairs]) -> None:
    """Where every line has every index, a shorter last one is not a row with zeros."""
    counts = np.concatenate([block.counts for block in blocks])
    is_short = len(counts) > 2 and counts[-1] < counts[0] and (counts[:-1] == counts[0]).all()
    if is_short and not source.data.endswith(b"\n"):
        line = source.line_at(len(source.data))
        source.note(f"line {line} may be cut off: it has fewer values than any other.")


def _as_text(values: FloatArray) -> NumpyExtensionArray:
    distinct, codes = np.unique(values, return_inverse=True)
    spelled = np.array([canonical(str(value)) for value in distinct], dtype=object)
    return NumpyExtensionArray(spelled[codes])


def _aligned(source: Source, indices: IntArray, layout: Layout) -> tuple[int, list[str]]:
    """The file's index of the model's first column, and the model's columns from there on."""
    span, order = numbered_span(layout), training_order(layout)
    names = [name for name in order or layout.columns if name != layout.label]
    trained_first = first = int(names[0] != "x0")
    low, high = int(indices.min()), int(indices.max())
    if low == 0 and high < len(names):
        first = 0
    elif low > 0 and high == len(names):
        first = 1
    # A file that stops short may have left out zeros, or else the columns that the model left out.
    needed = set(layout.columns)
    reach = max(position for position, name in enumerate(names, 1) if name in needed)
    if order is None or (span is None and reach > max(len(layout.columns), high + 1 - first)):
        raise source.error(
            "cannot be matched by position, since the model uses only some of its training "
            f"columns. Give a CSV file with a header that names {listed(layout.columns)}."
        )
    if first != trained_first:
        source.note(f"features count from {first} here, and are shifted to match the model's.")
    elif first == 0 and low > 0:
        source.note("features are taken to count from 0, as they did in training.")
    if span is None:
        source.note("features are matched with the model's columns by position.")
    if beyond := np.unique(indices[(indices < first) | (indices >= first + len(names))]).tolist():
        source.note(
            f"left out {counted(len(beyond), 'feature')} that the model was not trained on "
            f"(index {listed(beyond, quote='')})."
        )
    return first, names
