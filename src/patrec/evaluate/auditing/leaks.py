"""Columns that tell the class for a reason that will not hold in use."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.columns.finding import Finding
from patrec.columns.table import as_numbers, as_text, is_text
from patrec.data.source import listed
from patrec.evaluate.auditing.names import ambient_columns

AMBIENT = "an ambient channel"

_MOST_ERRORS = 0.02
_MOST_GIVE_AWAYS = 3  # with more, the classes are simply far apart
_ENOUGH_TO_COMPENSATE = 20  # groups
_GROUP_NAME = re.compile(
    r"(?i)(day|batch|run|session|subject|patient|person|user|writer|speaker|operator|device"
    r"|instrument|machine|board|specimen|lot|trial|recording|group|批次|日期)([\W_]?(no|nr|num.*))?"
)


def give_aways(table: pd.DataFrame, labels: IntArray) -> Iterator[Finding]:
    """Columns that alone tell the class of nearly every row, by their ranges or by their values."""
    sizes = np.bincount(labels)
    by_guessing = len(labels) - sizes.max()
    if by_guessing < 10:
        return
    allowed = min(_MOST_ERRORS * len(labels), by_guessing / 10)
    numbers = table.select_dtypes("number")
    values = [numbers.to_numpy(np.float64, na_value=np.nan)]
    others = table.drop(columns=numbers.columns)
    values += [_codes(column, labels)[:, None] for _, column in others.items()]
    errors = pd.Series(_errors_alone(np.hstack(values), labels), [*numbers, *others])
    most = min(_MOST_GIVE_AWAYS, (table.shape[1] - 1) // 2)
    is_easy = (errors <= allowed).sum() > most or (errors <= 4 * allowed).mean() > 0.5
    found = errors[errors <= (0 if is_easy else allowed)]
    if len(found) <= most:
        for name, count in found.items():
            yield Finding(
                "give-away",
                f'Column "{name}" gives the label away: alone it tells the class of '
                f"{1 - count / len(labels):.0%} of the rows.",
                "It is kept, and training also gives the accuracy without it. If the label was "
                "derived from it, or new samples will lack it, --ignore it.",
                (str(name),),
            )


def _codes(column: "pd.Series[str]", labels: IntArray) -> FloatArray:
    if not is_text(column):
        return as_numbers(column)
    codes = pd.factorize(as_text(column), use_na_sentinel=False)[0]
    # Text has no order. Shuffled codes keep a file's sorting by class from lending it one.
    return np.random.default_rng(0).permutation(len(labels))[codes].astype(np.float64)


def _errors_alone(X: FloatArray, labels: IntArray) -> FloatArray:
    """About how many rows each column misclassifies, from the labels in its sorted order."""
    shuffle = np.random.default_rng(0).permutation(len(X))  # ties must not keep the file's order
    X, labels = np.nan_to_num(X[shuffle].T, nan=np.inf), labels[shuffle]
    order = np.argsort(X, axis=1)
    ordered = np.take_along_axis(X, order, axis=1)
    changes, ties = np.diff(labels[order], axis=1) != 0, ordered[:, 1:] == ordered[:, :-1]
    # A class needs one range, and a stray row changes the label twice.
    by_ranges = (changes.sum(axis=1) - len(np.unique(labels)) + 1) / 2
    # Any order will do if equal values mean equal labels, and most values come up many times.
    repeats = (ties.mean(axis=1) >= 0.8) & ((~ties).sum(axis=1) >= len(np.unique(labels)) - 1)
    by_values = np.where(repeats, (changes & ties).sum(axis=1) / 2, np.inf)
    return np.asarray(np.minimum(by_ranges, by_values))


def ambient_findings(
    table: pd.DataFrame, labels: IntArray, units: IntArray | None, use: Collection[str], unit: str
) -> Iterator[Finding]:
    """The weather differs from day to day, and so between classes that were measured apart.

    Those of kind "ambient" are no features. Without units nothing shows that a channel only tells
    the day, so it is merely "confounded".
    """
    names = ambient_columns(table.columns)
    names = [name for name in names if name not in use and not is_text(table[name])]
    if not names or len(names) == table.shape[1] or len(table) < 30:
        return
    ranks = pd.DataFrame({name: as_numbers(table[name]) for name in names}).rank()
    of_class = _explained(ranks, labels)
    tells_class = of_class > 0.5
    left_out = pd.Series(False, names)
    if units is not None:
        # Over many groups the weather is no tell-tale, and can explain how the sensors respond.
        is_few = unit == "recording" or units.max() + 1 < _ENOUGH_TO_COMPENSATE
        is_steady = _explained(ranks, units) > (0.5 if unit == "recording" else 0.8)
        left_out = is_steady & ((of_class > 0.2) | is_few)
    if found := ranks.columns[left_out].tolist():
        effect = ", and with it the class" if (of_class[found] > 0.2).any() else ""
        yield Finding(
            "ambient",
            f"Left out as ambient channels that tell the {unit}{effect}: {listed(found)}.",
            "On another day they would mislead. Measure the classes in mixed order, --compensate "
            "by them, or keep a real measurement with --use.",
            tuple(found),
        )
    if found := ranks.columns[tells_class & ~left_out].tolist():
        yield Finding(
            "confounded",
            f"The classes differ in ambient channels: {listed(found)}.",
            "These are kept, and training also gives the accuracy without them. If they only tell "
            "when a class was measured, --ignore them.",
            tuple(found),
        )


def _explained(ranks: pd.DataFrame, keys: IntArray) -> "pd.Series[float]":
    """The share of each column's variance that lies between the keys, less what chance gives."""
    by_key = ranks.groupby(keys)
    within = ((ranks - by_key.transform("mean")) ** 2).sum()
    return 1 - within / (ranks.count() - (by_key.count() > 0).sum()) / ranks.var()


def unnamed_groups(table: pd.DataFrame) -> Iterator[Finding]:
    for name in filter(_GROUP_NAME.fullmatch, table.columns):
        if 1 < table[name].nunique() <= len(table) / 3:
            yield Finding(
                "group",
                f'Column "{name}" looks like a group, but is used as a feature.',
                f"For the accuracy on a new one, give --group {name}.",
                (name,),
            )
