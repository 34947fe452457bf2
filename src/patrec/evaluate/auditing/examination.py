"""All checks in their order."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.columns.coding import Columns
from patrec.columns.finding import Finding
from patrec.columns.given import group_numbers, unpacked
from patrec.columns.labels import label_array, name_of, training_labels
from patrec.columns.samples import Samples
from patrec.columns.screening import columns_to_use, screen
from patrec.columns.table import named_table
from patrec.data import Dataset
from patrec.errors import InputError
from patrec.evaluate.auditing.channels import channel_findings
from patrec.evaluate.auditing.leaks import AMBIENT, ambient_findings, give_aways, unnamed_groups
from patrec.evaluate.auditing.samples import class_findings, repeat_findings
from patrec.evaluate.dependence import are_copies, first_equal_rows
from patrec.stats.sampling import sample_rows

_MOST_ROWS, _MOST_CELLS = 20_000, 1_000_000  # to judge a column's spread by


@dataclass(frozen=True)
class Examination:
    columns: Columns
    features: FloatArray
    findings: list[Finding]

    @property
    def suspects(self) -> list[str]:
        """Features that may flatter the accuracy."""
        flattering = (each for each in self.findings if each.kind in ("give-away", "confounded"))
        return list(dict.fromkeys(name for each in flattering for name in each.columns))


def audit(X: Any, y: Any = None, groups: Any = None, *, use: Sequence[str] = ()) -> list[Finding]:
    """What looks wrong with a `Dataset`, a table or recordings, each with its remedy.

    `use` names columns to keep although they would be left out, as for `Recognizer`.

    Examples
    --------
    >>> table = pd.DataFrame({"volts": [1.2, 0.8, 3.1, 2.9, 1.1, 3.3], "spare": 0.0})
    >>> [(each.kind, each.columns) for each in audit(table, list("aabbab"))]
    [('dead', ('spare',))]
    """
    _, y, groups, _ = unpacked(X, y, groups)
    samples = X.X if isinstance(X, Dataset) and X.kind == "strings" else Samples.of(X)
    findings, classes = [], np.array([""])
    labels: IntArray = np.zeros(len(samples), np.int64)
    if y is not None:
        values = label_array(y, len(samples))
        try:
            classes, labels = training_labels(values, name_of(y))
        except InputError as error:
            findings.append(Finding("unusable", "Training would stop.", str(error)))
    units = group_numbers(groups, len(samples))
    if isinstance(samples, Samples):
        return findings + examine(samples, labels, classes, units, use, {}).findings
    return findings + string_findings(samples, labels, classes, units)


def string_findings(
    strings: Sequence[str], labels: IntArray, classes: Array, groups: IntArray | None
) -> list[Finding]:
    repeats = repeat_findings(_first_equal(strings), True, labels, classes, "string")
    return [*repeats, *class_findings(labels, classes, groups)]


def examine(
    samples: Samples,
    labels: IntArray,
    classes: Array,
    groups: IntArray | None,
    use: Collection[str],
    roles: Mapping[str, str],
) -> Examination:
    """The encoded rows or steps, and the findings. `roles` names columns that are no features."""
    table = named_table(samples.table)
    if samples.lengths is None:
        found = _examine_columns(table, labels, groups, use, roles, "group")
        if groups is None:
            found.findings.extend(unnamed_groups(table[found.columns.used]))
        if found.columns.used:
            firsts = first_equal_rows(found.features)
            copied = are_copies(found.features, firsts)
            found.findings.extend(repeat_findings(firsts, copied, labels, classes, "row"))
    else:
        owners = samples.per_row(np.arange(len(samples)))
        found = _examine_columns(table, labels[owners], owners, use, roles, "recording")
        parts = np.split(found.features, np.cumsum(samples.lengths)[:-1])
        firsts = _first_equal([part.tobytes() for part in parts])
        if found.columns.used:
            found.findings.extend(repeat_findings(firsts, True, labels, classes, "recording"))
    found.findings.extend(class_findings(labels, classes, groups))
    return found


def _first_equal(items: Sequence[str | bytes]) -> IntArray:
    firsts: dict[str | bytes, int] = {}
    return np.array([firsts.setdefault(item, place) for place, item in enumerate(items)])


def _examine_columns(
    table: pd.DataFrame,
    labels: IntArray,
    units: IntArray | None,
    use: Collection[str],
    roles: Mapping[str, str],
    unit: str,
) -> Examination:
    use = columns_to_use(table.columns, use)
    sample = sample_rows(labels, int(np.clip(_MOST_CELLS // table.shape[1], 100, _MOST_ROWS)), 0)
    some, some_units = table.iloc[sample], None if units is None else units[sample]
    ambient = [*ambient_findings(some, labels[sample], some_units, use, unit)]
    weather = {name: AMBIENT for each in ambient if each.kind == "ambient" for name in each.columns}
    columns, findings = screen(table, use, {**weather, **roles}, one_class=not labels.any())
    findings += ambient
    if not columns.used:
        return Examination(columns, np.empty((len(table), 0)), findings)
    features, cell_findings = columns.encode(table)
    numbers = features[:, : len(columns.numbers)]
    findings += cell_findings
    if unit == "recording" and units is not None:  # its steps are no separate evidence
        means = pd.DataFrame(numbers, columns=[*columns.numbers]).groupby(units).mean()
        findings += give_aways(means, labels[np.unique(units, return_index=True)[1]])
    else:
        findings += give_aways(some[columns.used], labels[sample])
    if numbers.size:
        findings += channel_findings(numbers, columns.numbers, sample, labels, units, unit)
    return Examination(columns, features, findings)
