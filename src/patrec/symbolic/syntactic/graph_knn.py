"""The k-nearest-neighbour rule by graph edit distance."""

from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.pool import blocks, single_blas_thread
from patrec.stats.validation import require, require_count
from patrec.symbolic.syntactic.graph_edits import MOST_NODES, Drawing, edit_distance
from patrec.symbolic.syntactic.graphs import GraphClassifier
from patrec.symbolic.syntactic.nearest import NearestVote, least


class GraphKNN(GraphClassifier, NearestVote):
    """A vote among the k training graphs that the fewest edits lead to.

    Inserting, deleting or relabelling a node or an edge costs 1. The distance is exact for graphs
    of up to 6 nodes. For larger ones, of up to 150, it is the cost of the best of a fixed number of
    pairings of the nodes, so it may be too high, but takes a bounded time and is repeatable.

    Parameters
    ----------
    n_neighbors
        k. With fewer training graphs, all of them vote.
    weights
        "uniform", or "distance" for votes of 1/distance.
    n_candidates
        A new graph is measured against this many training graphs, those most like it in their
        counts of labels and of nodes' neighbourhoods. None measures it against all.
    node_label, edge_label
        The attributes that hold the labels, which are compared as text. None ignores them.

    Examples
    --------
    A triangle is a path with one more edge.

    >>> import networkx as nx
    >>> model = GraphKNN(1).fit([nx.path_graph(3), nx.star_graph(4)], ["path", "star"])
    >>> model.kneighbors([nx.cycle_graph(3)])
    (array([[1.]]), array([[0]]))
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        weights: Literal["uniform", "distance"] = "distance",
        n_candidates: int | None = 30,
        node_label: str | None = "label",
        edge_label: str | None = "label",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.n_candidates = n_candidates
        self.node_label = node_label
        self.edge_label = edge_label

    def fit(self, X: Any, y: Any) -> Self:
        self._check_voting()
        if self.n_candidates is not None:
            require_count("n_candidates", self.n_candidates)
        graphs, self.labels_ = self._training(X, y)
        self.graphs_ = self._packed(_small(graphs))
        return self

    def _nearest(self, X: Any, k: int) -> list[tuple[FloatArray, IntArray]]:
        graphs = _small(self._new(X))
        with single_blas_thread():
            return [self._nearest_to(graphs[block], k) for block in blocks(len(graphs), 64)]

    def _nearest_to(self, graphs: list[Any], k: int) -> tuple[FloatArray, IntArray]:
        new, kept = self._packed(graphs), self.graphs_
        rough = kept.subtrees(1).distances(new.subtrees(1))
        candidates = np.sort(least(rough, max(k, self.n_candidates or len(kept)))[1])
        known = Drawing.each_of(kept, np.unique(candidates))
        edits = [
            [edit_distance(drawing, known[each]) for each in candidates[row].tolist()]
            for row, drawing in Drawing.each_of(new, np.arange(len(new))).items()
        ]
        distances, places = least(np.array(edits), k)
        return distances, np.take_along_axis(candidates, places, 1)


def _small(graphs: list[Any]) -> list[Any]:
    for number, graph in enumerate(graphs, 1):
        require(
            len(graph) <= MOST_NODES,
            f"Graph {number} has {len(graph):,} nodes, over the limit of {MOST_NODES} for edit "
            "distances. Use GraphSVM.",
        )
    return graphs
