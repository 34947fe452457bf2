"""Drawing a tree of merges."""

from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.cluster import hierarchy

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.tree import nodes_at, sizes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LEAVES = 500  # SciPy recurses once for each level of the tree
_LONGEST_NAME = 30


def draw_dendrogram(
    tree: FloatArray,
    labels: IntArray,
    cut: float | None,
    names: Sequence[Any],
    max_leaves: int,
    measure: str,
    ax: "Axes | None",
) -> "Axes":
    """The top of the tree, down to `max_leaves` leaves, with a colour for each of the `labels`."""
    # Here, so that clustering does not load Matplotlib.
    from patrec.drawing.canvas import axes, finished, room, titles
    from patrec.drawing.lettering import EM, plain, shortened, width_of
    from patrec.drawing.palette import COLOURS, GREY

    n_rows, n_leaves = len(labels), min(len(labels), max_leaves)
    leaves, firsts = np.unique(nodes_at(tree, n_leaves), return_index=True)
    sizes = sizes_of(tree)[leaves].astype(np.int64)
    is_row = sizes == 1
    named = iter(shortened((names[row] for row in firsts[is_row]), _LONGEST_NAME))
    texts = [next(named) if size == 1 else f"({size:,})" for size in sizes]

    # The last merges, renumbered as a tree of those leaves.
    top = tree[n_rows - n_leaves :].copy()
    nodes = np.concatenate([leaves, np.arange(2 * n_rows - n_leaves, 2 * n_rows - 1)])
    top[:, :2] = children = np.searchsorted(nodes, top[:, :2])
    counts, clusters = [1] * n_leaves, labels[firsts].tolist()
    for a, b in children:
        counts.append(counts[a] + counts[b])
        clusters.append(clusters[a])
    top[:, 3] = counts[n_leaves:]
    order, whole = hierarchy.leaves_list(top), nodes < 2 * n_rows - 1 - labels.max()
    # A cluster has its colour of other plots; too many get them in turn, so that neighbours differ.
    is_few = labels.max() < len(COLOURS)
    turns = range(len(COLOURS)) if is_few else dict.fromkeys(labels[firsts[order]].tolist())
    hues = dict(zip(turns, cycle(COLOURS)))
    colours = [
        hues[cluster] if is_whole else GREY
        for cluster, is_whole in zip(clusters, whole, strict=True)
    ]

    ax = axes(ax, width=float(np.clip(1.5 + 0.16 * n_leaves, 6, 80)))
    hierarchy.dendrogram(top, ax=ax, no_labels=True, link_color_func=colours.__getitem__)
    ax.set_xticks(
        5 + 10 * np.arange(n_leaves),  # where SciPy puts the leaves
        [texts[leaf] for leaf in order],
        rotation=90 if n_leaves * (max(map(width_of, texts)) + 1) * EM * 8 > 0.8 * room(ax) else 0,
        **plain(*texts, size=8),
    )
    ax.tick_params(axis="x", length=0)
    for text, leaf in zip(ax.get_xticklabels(), order, strict=True):
        text.set_color(colours[leaf])
    if cut is not None:
        ax.axhline(cut, color=GREY, linestyle="--", linewidth=0.8)
    note = f"{n_rows:,} rows; (n) is a branch of n rows" * (n_leaves < n_rows)
    titles(ax, note, measure)
    return finished(ax, 3.2)
