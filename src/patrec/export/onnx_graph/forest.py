"""Trees, all walked at once, level by level.

ONNX's own operator for trees keeps them in attributes, which take several times the room and
cannot be shared by the two places where a program asks them.
"""

from functools import partial

import numpy as np

from patrec.export.onnx_graph.nodes import DOUBLE, FLOAT, TRUTH, WHOLE, Graph
from patrec.program import operations as op
from patrec.program.building import narrowest

_LEVELS_IN_A_TURN = 4


def shares(node: Graph, trees: op.Trees, x: str) -> str:
    """All vectors are flat, since GatherElements is many times faster than Gather."""
    feature, threshold, right, leaf, table = node.once(
        ("trees", id(trees.feature), id(trees.threshold)), lambda: _tables(node, trees)
    )
    firsts = node("Range", node.whole(0), node("Size", x), node.whole(trees.x.size))
    firsts = node("Expand", node.shaped(firsts, -1, 1), node.whole([1, len(trees.roots)]))
    roots = node("Expand", node.constant(trees.roots, WHOLE), node("Shape", firsts))
    x, firsts, roots = (node.shaped(each, -1) for each in (x, firsts, roots))
    inner, turn, goes_on, start = node.inner(), node.name(), node.name(), node.name()
    at, pick = start, partial(inner, "GatherElements")
    for _ in range(_LEVELS_IN_A_TURN):
        values = pick(x, inner("Add", firsts, pick(feature, at)))
        is_right = inner("Cast", inner("Greater", values, pick(threshold, at)), to=WHOLE)
        stride = inner("Add", inner("Mul", is_right, pick(right, at)), node.whole(1))
        at = inner("Add", at, stride)
    has_moved = inner("Cast", inner("ReduceMax", stride, keepdims=0), to=TRUTH)
    inputs = [(turn, WHOLE), (goes_on, TRUTH), (start, WHOLE)]
    body = inner.body(inputs, (has_moved, TRUTH), (at, WHOLE))
    ends = node("Loop", node.whole(len(trees.feature)), node.constant(True), roots, body=body)
    leaves = node.shaped(node("GatherElements", leaf, ends), -1, len(trees.roots))
    return node.sum(node("Gather", table, leaves), 1)


def _tables(node: Graph, trees: op.Trees) -> tuple[str, ...]:
    """The right child is counted from the left one. A leaf always leads right, and to itself."""
    is_leaf, right = trees.feature < 0, trees.right.astype(np.int64)
    ends = np.c_[right[is_leaf], -trees.feature[is_leaf].astype(np.int64)]
    _, some, kinds = np.unique(ends @ [trees.size + 1, 1], return_index=True, return_inverse=True)
    firsts, counts = ends[some].T
    entries = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    table, leaf = np.zeros((len(some), trees.size), np.float32), np.zeros(len(right))
    table[np.arange(len(some)).repeat(counts), trees.classes[entries]] = trees.shares[entries]
    leaf[is_leaf], right[is_leaf] = kinds, np.flatnonzero(is_leaf)
    return (
        node.constant(trees.feature.clip(0), WHOLE),
        node.constant(np.where(is_leaf, -np.inf, trees.threshold).astype(np.float32), FLOAT),
        node.constant(narrowest(right - np.arange(len(right)) - 1), WHOLE),
        node.constant(narrowest(leaf), WHOLE),
        node.constant(table, DOUBLE),
    )
