"""The support vector machine for graphs, with the Weisfeiler-Lehman kernel."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from patrec.arrays import FloatArray
from patrec.classify.base import as_decision_function
from patrec.kernels.pool import blocks
from patrec.stats.validation import require, require_count
from patrec.symbolic.syntactic.graphs import MOST_ROUNDS, GraphClassifier, Graphs
from patrec.symbolic.syntactic.margins import Margins, require_solvable


class GraphSVM(GraphClassifier):
    """An SVM for each pair of classes, on the counts of the graphs' Weisfeiler-Lehman subtrees.

    In each round a node's label is joined with those of its edges and neighbours. With k the
    product of two graphs' counts of all these labels, d = k(g, g) + k(h, h) − 2·k(g, h), and the
    kernel is exp(−gamma·d / median d). It cannot tell apart regular graphs of one size and degree.

    Parameters
    ----------
    C
        The price of a graph inside the margin.
    n_iter
        The rounds: how many edges away from a node its subtree reaches.
    gamma
        More makes the kernel narrower.
    node_label, edge_label
        The attributes that hold the labels, which are compared as text. None ignores them.

    Attributes
    ----------
    support_
        The training graphs that the model keeps, by their places.

    Examples
    --------
    >>> import networkx as nx
    >>> graphs = [make(size) for make in (nx.path_graph, nx.star_graph) for size in (4, 5, 7)]
    >>> GraphSVM().fit(graphs, ["path"] * 3 + ["star"] * 3).predict([nx.path_graph(6)]).tolist()
    ['path']
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        n_iter: int = 3,
        gamma: float = 0.5,
        node_label: str | None = "label",
        edge_label: str | None = "label",
    ) -> None:
        self.C = C
        self.n_iter = n_iter
        self.gamma = gamma
        self.node_label = node_label
        self.edge_label = edge_label

    def fit(self, X: Any, y: Any) -> Self:
        require_count("n_iter", self.n_iter, 0)
        require(self.n_iter <= MOST_ROUNDS, f"n_iter must be at most {MOST_ROUNDS}.")
        graphs, labels = self._training(X, y)
        require_solvable(self.C, self.gamma, labels, "graph")
        parts = self._distances(graphs, self._packed(graphs))
        distances = np.concatenate([each.astype(np.float32) for each in parts])
        self.margins_, self.support_ = Margins.fit(distances, labels, self.C, self.gamma)
        self.graphs_ = self._packed([graphs[each] for each in self.support_])
        return self

    def class_scores(self, X: Any) -> FloatArray:
        """Each class's smallest margin against any other."""
        parts = self._distances(self._new(X), self.graphs_)
        return np.concatenate([*map(self.margins_.scores, parts)])

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(self.class_scores(X))

    def _distances(self, graphs: list[Any], kept: Graphs) -> Iterator[FloatArray]:
        for block in blocks(len(graphs), 256):
            new = self._packed(graphs[block]).subtrees(self.n_iter)
            yield kept.subtrees(self.n_iter).distances(new)
