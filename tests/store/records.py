"""The JSON beside each fixture: inputs, and the outputs that they gave."""

import json

import networkx as nx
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


def as_json(sample):
    if isinstance(sample, nx.Graph):
        return [list(sample.nodes(data=True)), list(sample.edges(data=True))]
    return sample if isinstance(sample, str) else sample.to_dict("list")


def from_json(sample):
    if isinstance(sample, list):
        graph = nx.Graph()
        graph.update(nodes=map(tuple, sample[0]), edges=map(tuple, sample[1]))
        return graph
    return sample if isinstance(sample, str) else pd.DataFrame(sample)


def record_of(model, X):
    """X is a table, or a list of recordings, strings or graphs."""
    results = {name: getattr(model, name)(X) for name in OUTPUTS if hasattr(model, name)}
    return {
        "inputs": [*map(as_json, X)] if isinstance(X, list) else X.to_dict("list"),
        "outputs": {name: as_table(result).to_dict("list") for name, result in results.items()},
    }


def read_record(fixture):
    record = json.loads(fixture.with_suffix(".json").read_text())
    X = record["inputs"]
    return [*map(from_json, X)] if isinstance(X, list) else pd.DataFrame(X), record["outputs"]
