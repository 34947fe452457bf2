"""The edit distance between two graphs, in a time that their size bounds.

Inserting, deleting or relabelling a node or an edge costs 1. The smaller graph is filled up with
absent nodes. The distance is then the least, over all pairings of the nodes, of the number of nodes
and edges that differ. Finding it is NP-hard, so only small graphs try every pairing.
"""

from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from patrec.arrays import FloatArray, IntArray
from patrec.symbolic.syntactic.bags import Keys
from patrec.symbolic.syntactic.graphs import Graphs

MOST_NODES = 150
MOST_EXACT = 6  # nodes
_SHARPNESS = np.geomspace(1.5, 4, 12)  # of the soft pairing, round by round
_BALANCINGS = 4  # of its rows and columns, in each round
_MOST_EDGE_LABELS = 8  # that steer it. The cost counts them all


@dataclass(frozen=True)
class Drawing:
    """One graph as matrices, in which 0 stands for an absent node or edge."""

    colours: Keys  # rounds × nodes, the labels first
    edges: Keys  # nodes × nodes
    directed: bool

    @classmethod
    def each_of(cls, graphs: Graphs, wanted: IntArray) -> dict[int, Self]:
        colours = np.array([*graphs.colours(2)]) | np.uint64(1)
        nodes, edges = (np.r_[0, np.cumsum(n)] for n in (graphs.node_counts, graphs.edge_counts))
        drawings = {}
        for at in wanted.tolist():
            own = slice(*edges[at : at + 2])
            matrix: Keys = np.zeros((graphs.node_counts[at],) * 2, np.uint64)
            matrix[*graphs.ends[own].T] = graphs.edge_keys[own] | np.uint64(1)
            matrix[:] = matrix if graphs.directed else matrix | matrix.T
            drawings[at] = cls(colours[:, nodes[at] : nodes[at + 1]], matrix, graphs.directed)
        return drawings

    def filled_to(self, size: int) -> Self:
        if (count := len(self.edges)) == size:
            return self
        colours = np.zeros((len(self.colours), size), np.uint64)
        edges = np.zeros((size, size), np.uint64)
        colours[:, :count], edges[:count, :count] = self.colours, self.edges
        return type(self)(colours, edges, self.directed)


def edit_distance(first: Drawing, second: Drawing) -> float:
    """Exact up to `MOST_EXACT` nodes. Beyond, the cost of a good way, so never too low."""
    size = max(len(first.edges), len(second.edges))
    first, second = first.filled_to(size), second.filled_to(size)
    if size <= MOST_EXACT:
        return float(_costs(first, second, _all_pairings(size)).min())
    gains = _gains(first, second)
    tried = [linear_sum_assignment(-gains)[1], _grown(first, second, -gains)]
    tried += [_improved(first, second, each) for each in tried]
    return float(_costs(first, second, np.array(tried)).min())


def _costs(first: Drawing, second: Drawing, pairings: IntArray) -> IntArray:
    nodes = first.colours[0] != second.colours[0][pairings]
    edges = first.edges != second.edges[pairings[:, :, None], pairings[:, None]]
    edges = edges if first.directed else np.triu(edges)
    return np.asarray(nodes.sum(axis=1) + edges.sum(axis=(1, 2)))


@cache
def _all_pairings(size: int) -> IntArray:
    return np.array([*permutations(range(size))], np.int64)


def _gains(first: Drawing, second: Drawing) -> FloatArray:
    """The edits that pairing two nodes is expected to save, by graduated assignment.

    Each node is shared among partners, ever more sharply in favour of those that keep its label,
    and its edges to its neighbours' partners (Gold and Rangarajan, 1996).
    """
    # At first, nodes are alike if their labels and degrees are, and more if their surroundings are.
    unlike = np.tensordot([1, 0.3, 0.1], first.colours[..., None] != second.colours[:, None], 1)
    degrees = (np.count_nonzero(each.edges, axis=1) for each in (first, second))
    unlike += np.abs(np.subtract.outer(*degrees)) / 2
    of_nodes = (first.colours[0][:, None] == second.colours[0]) - 0.1 * unlike

    labels, counts = np.unique(first.edges[first.edges != 0], return_counts=True)
    labels = labels[np.argsort(-counts, kind="stable")[:_MOST_EDGE_LABELS], None, None]
    ours, theirs = (  # a layer for being an edge, and one for each label
        np.concatenate([[*(edges == labels), edges != 0] for edges in side], dtype=np.float64)
        for side in zip(*_directions(first, second), strict=True)
    )
    gains, ours, theirs = -unlike, np.hstack([*ours]), theirs.swapaxes(1, 2).copy()
    for sharpness in _SHARPNESS:
        shares = np.exp(sharpness * (gains - gains.max(axis=1, keepdims=True))) + 1e-30
        for _ in range(_BALANCINGS):
            shares /= shares.sum(axis=0)
            shares /= shares.sum(axis=1, keepdims=True)
        gains = of_nodes + ours @ (shares @ theirs).reshape(-1, len(shares))
    return np.asarray(gains)


def _grown(first: Drawing, second: Drawing, unlike: FloatArray) -> IntArray:
    """Pair the most alike nodes, then those that keep most edges to the pairs so far."""
    costs, pairing = unlike.copy(), np.empty(len(unlike), np.int64)
    for _ in range(len(costs)):
        node, partner = divmod(int(costs.argmin()), len(costs))
        pairing[node] = partner
        costs[node] = costs[:, partner] = np.inf
        for ours, theirs in _directions(first, second):
            own, other = ours[node, :, None], theirs[partner]
            costs -= ((own != 0) & (other != 0)) * (1 + (own == other))
    return pairing


def _improved(first: Drawing, second: Drawing, pairing: IntArray) -> IntArray:
    """The best partner for each node, if its neighbours stayed with theirs."""
    costs = (first.colours[0][:, None] != second.colours[0]).astype(np.float64)
    for ours, theirs in _directions(first, second):
        costs += (ours[:, None] != theirs[:, pairing]).sum(axis=2)
    costs[np.arange(len(costs)), pairing] -= 0.01  # of equals, the present one
    return np.asarray(linear_sum_assignment(costs)[1])


def _directions(first: Drawing, second: Drawing) -> list[tuple[Keys, Keys]]:
    return [(first.edges, second.edges), (first.edges.T, second.edges.T)][: 1 + first.directed]
