"""Labelled graphs as plain arrays, and what their classifiers share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.data.source import listed
from patrec.errors import InputError
from patrec.stats.lazy import require_in_memory
from patrec.stats.validation import require
from patrec.symbolic.syntactic.bags import Bags, Keys, mixed
from patrec.symbolic.syntactic.strings import classes_of

MOST_ROUNDS = 20
_FORMS = "X must be a list of NetworkX graphs"


@dataclass(frozen=True, eq=False)
class Graphs:
    """The nodes and edges of several graphs, end to end. A missing label is ""."""

    node_counts: IntArray
    edge_counts: IntArray
    node_labels: Sequence[str]
    edge_labels: Sequence[str]
    ends: IntArray  # edges × 2, counted within their graph
    directed: bool

    @classmethod
    def of(cls, graphs: Sequence[Any], node_label: str | None, edge_label: str | None) -> Self:
        nodes, edges, ends = [], [], []
        for graph in graphs:
            numbers = {node: number for number, node in enumerate(graph)}
            nodes += [_label(data, node_label) for _, data in graph.nodes(data=True)]
            for first, second, data in graph.edges(data=True):
                edges.append(_label(data, edge_label))
                ends.append((numbers[first], numbers[second]))
        counts = np.array([(len(each), each.number_of_edges()) for each in graphs], np.int64).T
        pairs = np.array(ends, np.int64).reshape(-1, 2)
        return cls(counts[0].copy(), counts[1].copy(), nodes, edges, pairs, graphs[0].is_directed())

    def __len__(self) -> int:
        return len(self.node_counts)

    def colours(self, rounds: int) -> Iterator[Keys]:
        """Weisfeiler-Lehman: the nodes' labels; then each joined with its edges and neighbours."""
        colours, edges = _keys(self.node_labels), self.edge_keys
        offsets = (np.cumsum(self.node_counts) - self.node_counts).repeat(self.edge_counts)
        tails, heads = self.ends.T + offsets
        backward = mixed(edges) if self.directed else edges
        yield colours
        for _ in range(rounds):
            around = mixed(colours)
            np.add.at(around, tails, mixed(colours[heads] + edges))
            np.add.at(around, heads, mixed(colours[tails] + backward))
            yield (colours := mixed(around))

    def subtrees(self, rounds: int) -> Bags:
        """How many nodes of each graph have each colour, in every round."""
        if rounds not in self._subtrees:
            owners = np.arange(len(self)).repeat(self.node_counts)
            ones: FloatArray = np.ones(len(owners))
            kinds = ((owners, each, ones) for each in self.colours(rounds))
            self._subtrees[rounds] = Bags.of(len(self), kinds)
        return self._subtrees[rounds]

    @cached_property
    def edge_keys(self) -> Keys:
        return mixed(_keys(self.edge_labels))

    @cached_property
    def _subtrees(self) -> dict[int, Bags]:
        return {}


class GraphClassifier(Classifier):
    """A classifier whose X is a list of NetworkX graphs, all directed or all undirected."""

    node_label: str | None
    edge_label: str | None
    graphs_: Graphs

    def _training(self, X: Any, y: Any) -> tuple[list[Any], IntArray]:
        """The graphs, and each one's place in `classes_`, which this sets."""
        graphs = as_graphs(X)
        nodes = (data for graph in graphs for _, data in graph.nodes(data=True))
        edges = (data for graph in graphs for *_, data in graph.edges(data=True))
        for kind, attributes in ("node", nodes), ("edge", edges):
            name, present = getattr(self, f"{kind}_label"), set().union(*attributes)
            require(isinstance(name, str | None), f"{kind}_label must be a name, or None.")
            require(
                name is None or name in present or (name == "label" and not present),
                f'No {kind} has the attribute "{name}". Set {kind}_label to the one that holds '
                f"the labels, or to None. Found: {_names(present)}.",
            )
        self.classes_, labels = classes_of(graphs, y, "graph")
        return graphs, labels

    def _new(self, X: Any) -> list[Any]:
        check_is_fitted(self)
        graphs, kind = as_graphs(X), "directed" if self.graphs_.directed else "undirected"
        require(
            graphs[0].is_directed() == self.graphs_.directed,
            f"The model was trained on {kind} graphs. Convert these with .to_{kind}().",
        )
        nodes = [data for graph in graphs for _, data in graph.nodes(data=True)]
        if nodes and not any(self.node_label in data for data in nodes):
            require(
                not self.graphs_.node_labels or "" in self.graphs_.node_labels,
                f'No node has the attribute "{self.node_label}", which held the labels in '
                f"training. Found: {_names(set().union(*nodes))}.",
            )
        return graphs

    def _packed(self, graphs: Sequence[Any]) -> Graphs:
        return Graphs.of(graphs, self.node_label, self.edge_label)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def as_graphs(X: Any) -> list[Any]:
    import networkx as nx

    require(not isinstance(X, nx.Graph), f"{_FORMS}. For one graph, give [graph].")
    require(np.iterable(X), f"{_FORMS}.")
    require_in_memory(X)
    graphs = list(X)
    require(len(graphs) > 0, "X is empty. Give at least one graph.")
    for number, graph in enumerate(graphs, 1):
        if not isinstance(graph, nx.Graph):
            raise InputError(f"{_FORMS}, but item {number} is a {type(graph).__name__}.")
        require(
            not graph.is_multigraph(),
            f"Graph {number} is a multigraph. Merge its parallel edges into one with a label.",
        )
        require(
            graph.is_directed() == graphs[0].is_directed(),
            f"Of graphs 1 and {number}, only one is directed. Convert with .to_undirected().",
        )
    return graphs


def _names(attributes: set[Any]) -> str:
    return listed(sorted(map(str, attributes))) or "none"


def _label(attributes: dict[Any, Any], name: str | None) -> str:
    value = attributes.get(name, "") if name is not None else ""
    is_whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if is_whole else value)


def _keys(labels: Sequence[str]) -> Keys:
    raw = np.array([each.encode("utf-8", "surrogatepass").hex() for each in labels], object)
    return np.asarray(pd.util.hash_array(raw), np.uint64)
