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
_HUES = ("C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9")  # C7 is grey
_ABOVE_THE_CUT = "0.45"


def draw_dendrogram(
    tree: FloatArray,
    labels: IntArray,
    cut: float | None,
    names: Sequence[Any],
    max_leaves: int,
    ax: "Axes | None",
) -> "Axes":
    """The top of the tree, down to `max_leaves` leaves, with a colour for each of the `labels`."""
    n_rows, n_leaves = len(labels), min(len(labels), max_leaves)
    leaves, firsts = np.unique(nodes_at(tree, n_leaves), return_index=True)
    sizes = sizes_of(tree)[leaves].astype(np.int64)
    texts = [
        _shortened(str(names[row])) if size == 1 else f"({size:,})"
        for row, size in zip(firsts, sizes, strict=True)
    ]

    # The last merges, renumbered as a tree of those leaves.
    top = tree[n_rows - n_leaves :].copy()
    nodes = np.concatenate([leaves, np.arange(2 * n_rows - n_leaves, 2 * n_rows - 1)])
    top[:, :2] = children = np.searchsorted(nodes, top[:, :2])
    counts, clusters = [1] * n_leaves, labels[firsts].tolist()
    for a, b in children:
        counts.append(counts[a] + counts[b])
        clusters.append(clusters[a])
    top[:, 3] = counts[n_leaves:]
    # Colours go from left to right, so that neighbours differ.
    order, whole = hierarchy.leaves_list(top), nodes < 2 * n_rows - 1 - labels.max()
    hues = dict(zip(dict.fromkeys(labels[firsts[order]].tolist()), cycle(_HUES)))
    colours = [
        hues[cluster] if is_whole else _ABOVE_THE_CUT
        for cluster, is_whole in zip(clusters, whole, strict=True)
    ]

    if ax is None:
        from matplotlib import pyplot

        width = np.clip(1.5 + 0.16 * n_leaves, 6, 80)
        ax = pyplot.subplots(figsize=(width, 4.5), layout="constrained")[1]
    hierarchy.dendrogram(top, ax=ax, no_labels=True, link_color_func=colours.__getitem__)
    ax.set_xticks(
        5 + 10 * np.arange(n_leaves),  # where SciPy puts the leaves
        [texts[leaf] for leaf in order],
        rotation=90 if n_leaves * max(map(len, texts)) > 50 else 0,
        fontsize=8,
        parse_math=False,
        usetex=False,
    )
    ax.tick_params(axis="x", length=0)
    for text, leaf in zip(ax.get_xticklabels(), order, strict=True):
        text.set_color(colours[leaf])
    if cut is not None:
        ax.axhline(cut, color=_ABOVE_THE_CUT, linestyle="--", linewidth=0.8)
    if n_leaves < n_rows:
        ax.set_xlabel(f"{n_rows:,} rows; (n) is a branch of n rows")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
