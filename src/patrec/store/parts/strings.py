"""Classifiers of strings and graphs by distance or kernel."""

from collections.abc import Sequence

import numpy as np

from patrec.classify import Logistic
from patrec.recognizer.parts import StringParts
from patrec.recognizer.strings.ensemble import StringEnsemble
from patrec.recognizer.strings.strangeness import StringStrangeness
from patrec.store.parts.claims import THREADS, Claims, Contents, Rules, at_most, within
from patrec.symbolic import GraphKNN, GraphSVM, MotifClassifier, StringKNN, StringSVM
from patrec.symbolic.syntactic.graph_edits import MOST_NODES
from patrec.symbolic.syntactic.graphs import MOST_ROUNDS, Graphs
from patrec.symbolic.syntactic.margins import Margins
from patrec.symbolic.syntactic.string_measures import (
    EDIT_METRICS,
    MOST_KEPT_SYMBOLS,
    EditDistances,
    SubstringDistances,
)
from patrec.symbolic.syntactic.strings import StringClassifier
from patrec.symbolic.syntactic.substrings import LONGEST_SUBSTRING, MOST_ZONES

_CLASSES = {"classes_": "labels classes"}
_VOTE = _CLASSES | {"n_neighbors": "size k", "weights": str, "labels_": "int samples"}
_MARGINS = _CLASSES | {
    "margins_": Margins,
    "margins_.coefficients": "finite classes samples",
    "support_": "int samples",
}
_STRINGS = THREADS | {"measure_.strings": "list samples"}
_GRAPHS = {
    "node_label": str | None,
    "edge_label": str | None,
    "graphs_": Graphs,
    "graphs_.node_counts": "int samples",
}

CONTENTS: Contents = {
    StringKNN: _VOTE | _STRINGS | {"measure_": EditDistances},
    StringSVM: _MARGINS | _STRINGS | {"measure_": EditDistances | SubstringDistances},
    GraphKNN: _VOTE | _GRAPHS | {"n_candidates": int | None},
    GraphSVM: _MARGINS | _GRAPHS | {"n_iter": int},
    MotifClassifier: _CLASSES
    | {
        "motifs_": Sequence[str],
        "places_": "int motifs",
        "logistic_": Logistic,
        "logistic_.coef_": "finite classes motifs",
    },
    Graphs: {
        "node_counts": "int64 graphs",
        "edge_counts": "int64 graphs",
        "edge_labels": "list edges?",
        "ends": "int64 edges? 2",
    },
    Margins: {
        "sizes": "int classes",
        "coefficients": "finite classes samples",
        "biases": "finite classes classes",
    },
    StringEnsemble: {"members": "list members?", "calibration.weights": "finite members?"},
    StringStrangeness: {"references": "list references"},
}


def _neighbours(model: StringKNN | GraphKNN) -> Claims:
    yield "labels_", within(model.labels_, len(model.classes_))
    if isinstance(model, GraphKNN):
        yield at_most(MOST_NODES, "graphs_", model.graphs_.node_counts.max())


def _graph_svm(model: GraphSVM) -> Claims:
    yield at_most(MOST_ROUNDS, "n_iter", model.n_iter)


def _motifs(model: MotifClassifier) -> Claims:
    yield "motifs_", len(model.motifs_) == len(model.places_)


def _graphs(graphs: Graphs) -> Claims:
    for counts, labels in (
        (graphs.node_counts, graphs.node_labels),
        (graphs.edge_counts, graphs.edge_labels),
    ):
        yield "the counts", within(counts, len(labels) + 1) and counts.sum() == len(labels)
    sizes = graphs.node_counts.repeat(graphs.edge_counts)[:, None]
    yield "ends", ((graphs.ends >= 0) & (graphs.ends < sizes)).all()


def _margins(margins: Margins) -> Claims:
    sizes, count = margins.sizes, margins.coefficients.shape[1]
    yield "sizes", len(sizes) > 1 and within(sizes, count + 1) and sizes.sum() == count
    yield "rate", 0 < margins.rate < np.inf
    yield at_most(10**100, "coefficients", np.abs(margins.coefficients).max())


def _edits(measure: EditDistances) -> Claims:
    yield "metric", measure.metric in EDIT_METRICS


def _substrings(measure: SubstringDistances) -> Claims:
    yield "length", 1 <= measure.length <= LONGEST_SUBSTRING
    yield "zones", 1 <= measure.zones <= MOST_ZONES
    yield at_most(MOST_KEPT_SYMBOLS, "strings", sum(map(len, measure.strings)))


def _ensemble(ensemble: StringEnsemble) -> Claims:
    known = ensemble.strangeness
    yield "strangeness", len(known.labels) in (0, len(known.references))
    yield "strangeness", all(0 <= each < len(ensemble.calibration.bias) for each in known.labels)
    for member in ensemble.members:
        yield "members", member.space == "strings"
        yield "members", isinstance(member.classifier, StringClassifier)
        yield "members", len(member.classifier.classes_) == len(ensemble.calibration.bias)


def _parts(parts: StringParts) -> Claims:
    yield "its fields", all(each is None for each in vars(parts).values())


RULES: Rules = {
    EditDistances: _edits,
    GraphKNN: _neighbours,
    Graphs: _graphs,
    GraphSVM: _graph_svm,
    Margins: _margins,
    MotifClassifier: _motifs,
    StringEnsemble: _ensemble,
    StringKNN: _neighbours,
    StringParts: _parts,
    SubstringDistances: _substrings,
}
