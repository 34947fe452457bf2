"""Strings to learn from, checked and audited."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from patrec.columns.coding import Columns, TextColumn
from patrec.columns.given import group_numbers, time_numbers
from patrec.columns.labels import label_array, name_of, training_labels
from patrec.columns.samples import Samples
from patrec.evaluate.auditing.examination import Examination, string_findings
from patrec.recognizer.material import Material, training_notes
from patrec.recognizer.strings.given import column_of, profiles_of, strings_of
from patrec.stats.validation import require


def string_material(X: Any, y: Any, groups: Any, times: Any, others: Mapping[str, Any]) -> Material:
    """`others` are the options that only tables and recordings have."""
    for name, value in others.items():
        is_given = value is not None and np.size(value) > 0
        require(not is_given, f"--{name} is for tables and recordings, and these are strings.")
    strings, name = strings_of(X), column_of(X)
    classes, labels = training_labels(label_array(y, len(strings)), name_of(y))
    units, moments = group_numbers(groups, len(strings)), time_numbers(times, len(strings))
    require(len(set(strings)) > 1, "There is only 1 distinct string. Training needs two or more.")
    findings = string_findings(strings.tolist(), labels, classes, units)
    notes = [*map(str, findings), *training_notes(classes, labels, groups, units, "string")]
    columns = Columns([name], [], np.empty((0, 2)), [TextColumn(name, [], False, True)], {})
    found = Examination(columns, profiles_of(strings), findings)
    samples, ambient = Samples(pd.DataFrame(index=range(len(strings)))), np.zeros(0, bool)
    return Material(samples, classes, labels, units, moments, None, found, ambient, notes, strings)
