"""Labels and groups for samples that are no rows of a table: recordings, strings and images."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from patrec.data.cells import to_text
from patrec.data.dataset import Dataset
from patrec.data.roles import LABEL_NAMES, Request, find_columns
from patrec.data.source import Source, counted, listed
from patrec.errors import closest_hint
from patrec.limits import MOST_CLASSES


def described(
    source: Source,
    X: Any,
    details: pd.DataFrame,
    request: Request,
    label: str | None,
    amounts: "pd.Series[float] | None" = None,
) -> Dataset:
    """`details` has a row of text for each sample. Its named index says where that is found."""
    if len(details) == 0:
        raise source.error("has no data rows. Export the data again.")
    noun, names = str(details.index.name), list(details.columns)
    group = named_column(source, names, request.group, "group") if request.group else None
    y = to_text(details[label], [""]) if label else None
    drops = request.drops_unlabelled
    kept = y.notna().to_numpy() if y is not None and drops else np.ones(len(details), bool)
    if not kept.any() and not request.is_piece:
        raise source.error(f'has no labels in column "{label}". Fill it in, or give --label.')
    if not kept.all():
        source.note(
            f"left out {counted(int((~kept).sum()), 'sample')} with an empty label "
            f"({noun} {listed(details.index[~kept], quote='')})."
        )
        X = _rows(X, kept) if isinstance(X, pd.DataFrame) else [X[i] for i in np.flatnonzero(kept)]
    if y is not None and not request.layout and y.nunique() > MOST_CLASSES:
        raise source.error(
            f'has {y.nunique():,} classes in "{label}", and the limit is {MOST_CLASSES:,}. '
            "Give another --label."
        )
    groups = to_text(details[group], [""])[kept] if group else None
    if groups is not None and groups.hasnans:
        place = groups.index[groups.isna()][0]
        raise source.error(f'has no "{group}" for {noun} {place}. Give every sample a group.')
    return Dataset(
        X,
        None if y is None else _rows(y, kept),
        None if groups is None else groups.reset_index(drop=True),
        None if amounts is None else _rows(amounts, kept),
        _rows(details[[name for name in names if name not in (label, group)]], kept),
        tuple(source.notes),
        tuple(names),
    )


def label_column(
    source: Source, names: list[str], request: Request, fallback: str | None = None
) -> str | None:
    """The column given, else the model's, else one named label or class, else `fallback`."""
    if request.label is False:
        return None
    if request.label:
        return named_column(source, names, request.label, "label")
    trained = [request.layout.label] if request.layout and request.layout.label else []
    return next(iter(find_columns(names, [*trained, *LABEL_NAMES]).values()), fallback)


def label_or_last(source: Source, names: list[str], request: Request) -> str | None:
    """As `label_column`; in training, the last column without another role will do."""
    free = free_columns(names, request)
    label = label_column(source, names if request.label else free, request)
    if label is None and free and request.label is None and request.drops_unlabelled:
        label = free[-1]
        source.note(f'column "{label}" is taken as the label; --label sets another.')
    return label


def free_columns(names: list[str], request: Request) -> list[str]:
    """The columns that are neither the group nor set aside."""
    taken = set(find_columns(names, filter(None, [request.group, *request.ignore])).values())
    return [name for name in names if name not in taken]


def named_column(source: Source, names: Iterable[str], wanted: str, option: str) -> str:
    names = list(names)
    if found := find_columns(names, [wanted]):
        return found[wanted]
    hint = closest_hint(wanted, names) or (f" It has {listed(names)}." if names else "")
    raise source.error(f'has no column "{wanted}". Check --{option}.{hint}')


def _rows(table: Any, kept: Any) -> Any:
    return (table if kept.all() else table[kept]).reset_index(drop=True)
