"""Graphs by edit distance and by the Weisfeiler-Lehman kernel."""

import operator

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from patrec import InputError
from patrec.symbolic import GraphKNN, GraphSVM
from patrec.symbolic.syntactic import graph_edits
from patrec.symbolic.syntactic.graphs import Graphs

SEEDS = st.integers(0, 10**6)
quick = settings(max_examples=25, deadline=None, derandomize=True)


def labelled(size, seed, directed=False, density=0.4):
    graph, random = nx.gnp_random_graph(size, density, seed, directed), np.random.default_rng(seed)
    nx.set_node_attributes(graph, {node: random.choice([*"CNO"]) for node in graph}, "label")
    nx.set_edge_attributes(graph, {edge: random.integers(2) for edge in graph.edges}, "label")
    return graph


def shuffled(graph, seed=0):
    other, nodes = type(graph)(), list(graph)
    order = np.random.default_rng(seed).permutation(len(nodes))
    other.update(graph.edges(data=True), [(nodes[at], graph.nodes[nodes[at]]) for at in order])
    return other


def distance(first, second):
    return GraphKNN().fit([first], [0]).kneighbors([second])[0].item()


@quick
@given(st.integers(0, 4), st.integers(1, 4), SEEDS, st.booleans())
def test_the_distance_of_small_graphs_is_that_of_networkx(size, other_size, seed, directed):
    pair = labelled(size, seed, directed), labelled(other_size, seed + 1, directed)
    assert distance(*pair) == nx.graph_edit_distance(*pair, operator.eq, operator.eq)


def test_the_bound_for_larger_graphs_is_never_too_low_and_seldom_far_off(monkeypatch):
    pairs = [(labelled(7, seed), labelled(6, seed + 100)) for seed in range(30)]
    bounds = np.array([distance(*pair) for pair in pairs])
    monkeypatch.setattr(graph_edits, "MOST_EXACT", 7)
    exact = np.array([distance(*pair) for pair in pairs])
    assert (bounds >= exact).all()
    assert bounds.sum() < 1.2 * exact.sum()


@pytest.mark.parametrize("graph", [nx.cycle_graph(20), nx.balanced_tree(2, 3), labelled(40, 0)])
def test_the_order_of_the_nodes_changes_no_distance(graph):
    assert distance(graph, shuffled(graph)) == 0


def test_a_few_edits_of_a_large_graph_are_counted():
    other = shuffled(graph := labelled(40, 1, density=0.1))
    other.remove_edges_from(list(other.edges)[:2])
    other.nodes[0]["label"] = "S"
    assert distance(graph, other) == 3


@pytest.mark.parametrize("directed", [False, True])
def test_the_distance_of_sparse_graphs_is_near_the_edits_that_were_made(directed):
    """Trees of mostly like nodes, as molecules are: a node's surroundings hardly tell it."""
    random, found = np.random.default_rng(0), []
    for seed in range(20):
        tree = nx.DiGraph() if directed else nx.Graph()
        tree.add_nodes_from((node, {"label": random.choice([*"CCCCNO"])}) for node in range(40))
        tree.add_edges_from((random.integers(max(0, at - 4), at), at) for at in range(1, 40))
        other = shuffled(tree, seed)
        nx.set_node_attributes(other, dict.fromkeys(random.permutation(40)[:6], "S"), "label")
        found.append(distance(tree, other))
    assert min(found) == 6
    assert np.mean(found) < 6.5


@quick
@given(SEEDS)
def test_the_kernel_counts_the_subtrees_that_networkx_finds_equal(seed):
    def subtrees(graph):
        found = nx.weisfeiler_lehman_subgraph_hashes(graph, "label", "label", 2, 16, True)
        return np.array([*found.values()])

    graphs = [labelled(7, seed + each, density=0.2) for each in range(3)]
    expected = [[(subtrees(g)[:, None] == subtrees(h)).sum() for g in graphs] for h in graphs]
    bags = Graphs.of(graphs, "label", "label").subtrees(2)
    assert_allclose(bags.products(bags), expected)


@pytest.mark.parametrize("kind", [GraphKNN, GraphSVM])
@pytest.mark.parametrize("part", ["node", "edge", "direction"])
def test_labels_and_directions_tell_classes_apart(kind, part):
    def graph(size, label):
        star = nx.DiGraph([(0, leaf) for leaf in range(1, size)])
        nx.set_node_attributes(star, label * (part == "node"), "label")
        nx.set_edge_attributes(star, label * (part == "edge"), "label")
        return star.reverse() if label and part == "direction" else star

    graphs = [graph(size, label) for size in (4, 5, 8, 9) for label in (0, 1)]
    model = kind().fit(graphs, [0, 1] * 4)
    assert model.predict([graph(7, 0), graph(7, 1)]).tolist() == [0, 1]


@pytest.mark.parametrize("kind", [GraphKNN, GraphSVM])
def test_empty_graphs_and_loops_give_finite_scores(kind):
    graphs = [nx.Graph(), nx.Graph([(0, 0)])]
    assert kind().fit(graphs, [0, 1]).predict(graphs).tolist() == [0, 1]
    assert np.isfinite(kind().fit(graphs[:1] * 2, [0, 1]).class_scores(graphs[:1])).all()


@pytest.mark.parametrize("kind", [GraphKNN, GraphSVM])
def test_new_graphs_without_the_labels_of_training_are_refused(kind):
    model, new = kind().fit([labelled(3, 0), labelled(4, 1)], [0, 1]), nx.path_graph(3)
    nx.set_node_attributes(new, "C", "element")
    with pytest.raises(InputError, match='Found: "element"'):
        model.predict([new])


def test_a_whole_number_is_one_label_whatever_its_type():
    graphs = [nx.Graph([(0, 1, {"label": kind(2)})]) for kind in (int, float, np.float32)]
    assert [distance(graphs[0], each) for each in graphs] == [0, 0, 0]


@pytest.mark.parametrize(
    ("model", "X", "reason"),
    [
        (GraphSVM(), nx.path_graph(2), "For one graph"),
        (GraphSVM(), [nx.Graph(), "a"], "item 2"),
        (GraphSVM(), [nx.Graph(), nx.DiGraph()], "directed"),
        (GraphSVM(), [nx.MultiGraph()] * 2, "multigraph"),
        (GraphSVM(node_label="element"), [labelled(3, 0)] * 2, 'Found: "label"'),
        (GraphSVM(n_iter=-1), [nx.Graph()] * 2, "n_iter"),
        (GraphKNN(), [nx.path_graph(151)] * 2, "limit of 150"),
    ],
)
def test_bad_input_is_refused_with_the_reason(model, X, reason):
    with pytest.raises(InputError, match=reason):
        model.fit(X, [0, 1])
