"""The JSON beside each fixture: inputs, and the outputs that they gave."""

import json

import numpy as np
import pandas as pd

from patrec.signals import Recordings

OUTPUTS = (
    "predict",
    "predict_interval",
    "predict_proba",
    "decision_function",
    "transform",
    "score_samples",
    "decide",
)


def as_table(result):
    if isinstance(result, tuple):
        return pd.DataFrame(np.column_stack(result))
    return pd.DataFrame(result.values if isinstance(result, Recordings) else result)


def record_of(model, X):
    """X is a table, or a list of recordings."""
    results = {name: getattr(model, name)(X) for name in OUTPUTS if hasattr(model, name)}
    return {
        "inputs": [each.to_dict("list") for each in X]
        if isinstance(X, list)
        else X.to_dict("list"),
        "outputs": {name: as_table(result).to_dict("list") for name, result in results.items()},
    }


def read_record(fixture):
    record = json.loads(fixture.with_suffix(".json").read_text())
    X = record["inputs"]
    return [*map(pd.DataFrame, X)] if isinstance(X, list) else pd.DataFrame(X), record["outputs"]
