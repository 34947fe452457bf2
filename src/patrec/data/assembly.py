"""From a reader's table to a `Dataset`: the steps that every format shares."""

from collections import defaultdict
from unicodedata import normalize

import numpy as np
import pandas as pd

from patrec.data.cells import GAPS, to_text
from patrec.data.dataset import Dataset
from patrec.data.roles import Request, Roles
from patrec.data.source import Source, counted, listed


def assemble(
    source: Source,
    table: pd.DataFrame,
    roles: Roles,
    request: Request,
    amounts: "pd.Series[float] | None" = None,
) -> Dataset:
    """`table` is indexed by line; its number features are float64, and all else is text."""
    if len(table) == 0:
        raise source.error("has no data rows. Export the data again.")
    y = to_text(table[roles.label], [""]) if roles.label else None
    if y is not None and not request.layout and (unlabelled := y.isna().to_numpy()).any():
        if unlabelled.all():
            raise source.error(
                f'has no labels in column "{roles.label}". Fill it in, or give another --label.'
            )
        source.note(
            f"left out {counted(int(unlabelled.sum()), 'row')} with an empty label "
            f"(line {listed(table.index[unlabelled], quote='')})."
        )
        table, y = table[~unlabelled], y[~unlabelled]
        amounts = None if amounts is None else amounts[~unlabelled]
    groups = None
    if roles.group:
        groups = to_text(table[roles.group], [""])
        if groups.hasnans:
            raise source.error(
                f'the group column "{roles.group}" is empty. Fill it in, or remove the line.',
                int(groups.index[groups.isna()][0]),
            )
    taken = {*roles.features, roles.label, roles.group}
    extras = table[[name for name in table.columns if name not in taken]]
    extras = extras.rename(columns=roles.renamed)
    X = _features(source, table, roles, request)
    return Dataset(
        X.reset_index(drop=True),
        None if y is None else y.reset_index(drop=True),
        None if groups is None else groups.reset_index(drop=True),
        None if amounts is None else amounts.reset_index(drop=True),
        extras.reset_index(drop=True),
        tuple(source.notes),
        tuple(table.columns),
    )


def label_notes(y: "pd.Series[str]") -> list[str]:
    """Labels that are kept apart, but may be meant as one."""
    spellings = defaultdict(list)
    for label in y.dropna().unique():
        spellings[normalize("NFKC", label).casefold().removesuffix(".")].append(label)
    notes = [
        f"Labels {listed(variants)} differ only in letter case, letter width or a final point, "
        "and are kept as separate classes."
        for variants in spellings.values()
        if len(variants) > 1
    ]
    return notes[:10] + ([f"So do {len(notes) - 10} more sets of labels."] if notes[10:] else [])


def _features(source: Source, table: pd.DataFrame, roles: Roles, request: Request) -> pd.DataFrame:
    X = table[list(roles.features)].set_axis(list(roles.features.values()), axis=1)
    is_text = X.dtypes != np.float64
    for name in X.columns[is_text]:
        X[name] = to_text(X[name], GAPS)
    numbers = X.loc[:, ~is_text]
    if np.isinf(numbers).any(axis=None):
        X.loc[:, ~is_text] = numbers.replace([np.inf, -np.inf], np.nan)
    # Whoever fills a gap reports it. But "NA" among words may be a word, which only a reader sees.
    gaps = X.loc[:, is_text].isna().sum()
    if gaps.any() and not request.layout:
        source.note(
            f"{counted(gaps.sum(), 'cell')} of text read as missing (empty, NA, ? or the like), "
            f"in {listed(gaps.index[gaps > 0])}."
        )
    return X
