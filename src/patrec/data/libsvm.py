"""LIBSVM's `label index:value …` lines, with `label;amount` too."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.data.assembly import assemble
from patrec.data.cells import canonical, is_number, to_numbers
from patrec.data.dataset import Dataset, Layout
from patrec.data.roles import Request, assign_roles, numbered, numbered_span, training_order
from patrec.data.source import Source, counted, listed
from patrec.errors import InputError
from patrec.limits import MOST_CELLS, MOST_COLUMNS

_LINE = re.compile(
    r"(([^\s:,;]+(;[^\s:,;]+)?|\d+(,\d+)+)\s+)?(qid:\d+\s+)?\d+:[^\s:,;]+(\s+\d+:.*|\s*#.*)?"
)


def is_libsvm(source: Source) -> bool:
    # A row of zeros is a bare label, which says nothing about the format.
    lines = [line for line in source.head(comment="#") if not is_number(line)]
    return sum(_LINE.fullmatch(line) is not None for line in lines) > len(lines) / 2


def read_libsvm(source: Source, request: Request) -> Dataset:
    from sklearn.datasets import load_svmlight_file

    lines, targets, pairs = _split_lines(source)
    try:
        # The loader knows neither `label;amount` nor text labels, so it is given a dummy.
        stream = io.BytesIO(b"0 " + b"\n0 ".join(pairs))
        matrix = load_svmlight_file(stream, zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        raise _first_fault(source, lines, pairs, error) from None
    if request.layout:
        first, names = _aligned(source, matrix.indices, request.layout)
    else:
        first = int(0 not in matrix.indices)
        count = matrix.shape[1] - first
        if count > MOST_COLUMNS or count * len(lines) > MOST_CELLS:
            row = np.searchsorted(matrix.indptr, matrix.indices.argmax(), side="right") - 1
            raise source.error(
                f"index {matrix.shape[1] - 1} would make a table of {len(lines):,} × {count:,} "
                "numbers, too large to hold dense. Correct the index, or keep fewer features.",
                lines[row],
            )
        names = numbered(count, first)
    matrix.resize(len(lines), first + len(names))
    table = pd.DataFrame(matrix[:, first:].toarray(), index=lines, columns=names, copy=False)

    labels, _, amounts = zip(*(target.partition(";") for target in targets), strict=True)
    if request.label is not False and (any(labels) or not request.layout):
        spelled = {label: canonical(label) for label in set(labels)}
        table["label"] = pd.Series([spelled[label] for label in labels], lines, dtype=object)
    if request.layout and (text := request.layout.text):
        raise source.error(f"holds only numbers, but the model needs text in {listed(text)}.")
    amount_cells = pd.Series(amounts, lines, dtype=object, name="amount")
    values = pd.Series(to_numbers(source, amount_cells), name="amount") if any(amounts) else None
    roles = assign_roles(source, list(table.columns), request)
    for name in table.columns.difference([*roles.features, "label"]):
        table[name] = table[name].map(lambda value: canonical(str(value))).astype(object)
    return assemble(source, table, roles, request, values)


def widened(datasets: list[Dataset]) -> list[Dataset]:
    """Files leave out zeros, so each gets the columns that only the others mention."""
    names = sorted({name for data in datasets for name in data.X}, key=lambda x: int(str(x)[1:]))
    spans = {(data.X.columns[0], data.X.shape[1]) for data in datasets}
    if spans == {("x0", len(names) - 1), ("x1", len(names) - 1)}:
        raise InputError(
            "Some of these LIBSVM files count features from 0 and others from 1. "
            "Write them all the same way."
        )
    return [replace(data, X=data.X.reindex(columns=names, fill_value=0.0)) for data in datasets]


def _split_lines(source: Source) -> tuple[list[int], list[str], list[bytes]]:
    """The number, the target and the pairs of each line that holds a sample."""
    lines, targets, pairs = [], [], []
    for line, text in enumerate(io.BytesIO(source.data), 1):
        if not (text := text.partition(b"#")[0].strip()):
            continue
        target = text.split(maxsplit=1)[0]
        if b":" in target:
            target = b""
        if b"," in target:
            raise source.error(f'has several labels, "{target.decode()}". Keep one.', line)
        lines.append(line)
        targets.append(target.decode())
        pairs.append(text[len(target) :])
    return lines, targets, pairs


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


def _first_fault(
    source: Source, lines: list[int], pairs: list[bytes], error: Exception
) -> InputError:
    for line, text in zip(lines, pairs, strict=True):
        previous = -1
        for pair in text.decode().split():
            index, _, value = pair.partition(":")
            if index == "qid":
                continue
            if not (index.isdecimal() and _is_float(value)):
                fault = "is not index:number. Correct it, or remove the line if it is cut off."
            elif int(index) >= 2**31:
                fault = "has too large an index. Correct it."
            elif int(index) <= previous:
                fault = f"follows index {previous}. Write each index once, in rising order."
            else:
                previous = int(index)
                continue
            return source.error(f'"{pair[:60]}" {fault}', line)
    return source.error(f"is not valid LIBSVM text ({error}). Export it again.")


def _is_float(text: str) -> bool:
    return (is_number(text) and "," not in text) or text.lower().lstrip("+-") in ("nan", "inf")
