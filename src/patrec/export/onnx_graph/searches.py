"""The operations that look through stored rows or a table."""

import math

import numpy as np

from patrec.export.onnx_graph.nodes import DOUBLE, END, TRUTH, WHOLE, Graph
from patrec.program import operations as op
from patrec.program.building import narrowest

# This share of |x|² is taken off: more than rounding adds, so x lies at exactly 0 from itself.
_ROUNDING = 2.0**-46


def squares(node: Graph, step: op.Distances, x: str) -> str:
    """|p|² + |x|² − 2 p·x, as one matrix product."""

    def matrix() -> str:
        top, points = node.outermost, node.constant(step.points, DOUBLE)
        lengths = top.sum(top("Mul", points, points), 1, keeps=True)
        ones = top("Expand", top.number(1 - _ROUNDING), top.whole([step.size, 1]))
        return top(
            "Transpose", top("Concat", top("Mul", points, top.number(-2)), ones, lengths, axis=1)
        )

    terms = node("Concat", x, node.sum(node("Mul", x, x), 1, keeps=True), axis=1)
    terms = node("Pad", terms, node.whole([0, 0, 0, 1]), node.constant(1.0))
    products = node("MatMul", terms, node.once(("squares", id(step.points)), matrix))
    return node("Max", products, node.number(0))


def run_length(step: op.Rank) -> int:
    return math.isqrt(len(step.table)) + 1


def ranks(node: Graph, step: op.Rank, x: str) -> str:
    """Find the run of the table, and then the place in it."""
    length, x = run_length(step), node.shaped(x, -1, step.size, 1)
    runs = np.pad(
        step.table.astype(np.float64), (0, length**2 - len(step.table)), constant_values=np.inf
    )
    runs = narrowest(runs.reshape(length, length))

    def below(entries: str) -> str:
        return node.sum(node("Cast", node("Less", entries, x), to=WHOLE), 2)

    run = below(node.constant(runs[:, -1], DOUBLE))
    place = below(node("Gather", node.constant(runs, DOUBLE), run))
    return node("Add", node("Mul", run, node.whole(length)), place)


def hulls(node: Graph, step: op.Hull, x: str, distances: str) -> str:
    k, starts, width = step.k, step.starts.astype(np.int64), step.x.size
    groups = node.several(step.size, "Split", distances, node.whole(np.diff(starts)), axis=1)
    counts = np.diff(starts).clip(max=k)
    nearest = node("Concat", *map(node.smallest, groups, counts.tolist()), axis=1)
    # A short group repeats its nearest point, which adds nothing to the sum for the mean.
    is_real = np.arange(k) < counts[:, None]
    slots = (np.cumsum(counts) - counts)[:, None] + np.arange(k) * is_real
    rows = node(
        "Add", node("Gather", nearest, node.whole(slots), axis=1), node.whole(starts[:-1, None])
    )
    points = node("Gather", node.constant(step.points, DOUBLE), rows)  # rows × groups × k × width
    first = node("Gather", points, node.whole([0]), axis=2)
    sizes = node.constant(counts[:, None, None], DOUBLE)
    mean = node("Add", first, node("Div", node.sum(node("Sub", points, first), 2, True), sizes))
    offsets = node("Sub", points, mean)
    if not is_real.all():
        offsets = node("Mul", offsets, node.constant(is_real[..., None], DOUBLE))
    spread = node.sum(node.shaped(node("Mul", offsets, offsets), -1, step.size, k * width), 2)
    ridge = node.shaped(node("Mul", spread, node.constant(step.ridge / counts)), 1, 1, -1)
    away = node("Sub", node.shaped(x, -1, 1, 1, width), mean)
    vectors = node("Concat", offsets, away, axis=2)
    # Reshaped last: ONNX Runtime 1.17 would fuse a Transpose into a product that lacks float64.
    turned = node.shaped(node("Transpose", vectors, perm=[0, 1, 3, 2]), -1, width, k + 1)
    products = node("MatMul", node.shaped(vectors, -1, k + 1, width), turned)
    # With the many small matrices along the last axis, each node works on long runs.
    products, rest, least = (
        node("Transpose", products, perm=[1, 2, 0]),
        (1, END),
        node.number(1e-300),
    )
    for _ in range(k):
        pivot = node("Max", node("Add", node.part(products, (0, 1), (0, 1)), ridge), least)
        factors = node("Div", node.part(products, rest, (0, 1)), pivot)
        change = node("Mul", factors, node.part(products, (0, 1), rest))
        products = node("Sub", node.part(products, rest, rest), change)
    return node("Max", node.shaped(products, -1, step.size), node.number(0))


def filled(node: Graph, step: op.Fill, x: str, gaps: str, draw: str | None) -> str:
    def tables() -> tuple[str, str, str]:
        top, lacks = node.outermost, np.isnan(step.donors)
        values = top.constant(np.nan_to_num(step.donors), DOUBLE)
        own = top("Add", top("Mul", values, values), top.constant(lacks, DOUBLE))
        terms = top("Concat", own, top("Mul", values, top.number(-2)), axis=1)
        return values, top.constant(~lacks, DOUBLE), top("Transpose", terms)

    values, given, terms = node.once(("donors", id(step.donors)), tables)

    def fill(node: Graph, places: str) -> str:
        own, is_gap = (
            node("Gather", x, places),
            node("Cast", node("Gather", gaps, places), to=TRUTH),
        )
        present = node("Cast", node("Not", is_gap), to=DOUBLE)
        known = node("Concat", present, node("Mul", own, present), axis=1)
        taken = node.smallest(node("MatMul", known, terms), step.k)
        if draw:
            in_order = node.several(2, "TopK", taken, node.whole([step.k]), largest=0)[0]
            turn = node("Mod", node("Gather", draw, places), node.whole(step.k))
            taken = node("GatherElements", in_order, turn, axis=1)
        sums, counts = (node.sum(node("Gather", each, taken), 1) for each in (values, given))
        return node("Where", is_gap, node("Div", sums, node("Max", counts, node.number(1))), own)

    return node.amended(x, node("Cast", node.sum(gaps, 1), to=TRUTH), fill)
