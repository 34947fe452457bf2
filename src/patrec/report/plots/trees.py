"""The tree of a parse."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from patrec.drawing.canvas import axes, finished, lines_in, room, titles
from patrec.drawing.lettering import EM, SIZE, plain, shortened, width_of
from patrec.drawing.palette import BLUE, GREY, INK
from patrec.stats.validation import require
from patrec.symbolic import Tree

_MOST_LEVELS, _MOST_NODES = 24, 200
_EMPTY, _MORE = "ε", "…"


def parse_tree(parse: Any, *, ax: Axes | None = None) -> Axes:
    """The tree of `Grammar.parse` or `Grammar.correct`. Of a large one, the top is drawn."""
    require(parse is not None, "The string is not in the language. Draw grammar.correct(string).")
    tree = getattr(parse, "tree", parse)
    require(
        isinstance(tree, Tree), f"This plot takes a Parse or a Tree, not {type(tree).__name__}."
    )
    ax = axes(ax)
    letters = (room(ax) - 0.3) / (EM * SIZE)
    # Level by level, while the leaves fit side by side. A node is its own, its parent and depth.
    nodes: list[tuple[Tree | str, int, int]] = [(tree, -1, 0)]
    opened, used = set[int](), _room_of(tree)
    for place, (node, _, depth) in enumerate(nodes):
        if isinstance(node, Tree):
            children = node.children or [_EMPTY]
            more = sum(map(_room_of, children)) - _room_of(node)
            is_low = depth + 1 >= lines_in(ax, 2 * _MOST_LEVELS) // 2 or len(nodes) > _MOST_NODES
            if not is_low and used + more <= letters:
                nodes += [(child, place, depth + 1) for child in children]
                used += more
                opened.add(place)
    symbols = list(dict.fromkeys(_symbol(node) for node, _, _ in nodes))
    names = dict(zip(symbols, shortened(symbols, 12), strict=True)) | {" ": "␣"}
    parents, depths = (np.array([node[part] for node in nodes]) for part in (1, 2))
    # A node is as wide as its children together, and at least as its own name.
    widths, below = np.array([_room_of(node) for node, _, _ in nodes]), np.zeros(len(nodes))
    for place in range(len(nodes) - 1, -1, -1):
        widths[place] = max(widths[place], below[place])
        below[parents[place]] += widths[place] * (place > 0)
    starts, free = np.zeros(len(nodes)), (widths - below) / 2
    for place, parent in enumerate(parents[1:].tolist(), 1):
        starts[place] = starts[parent] + free[parent]
        free[parent] += widths[place]
    x = starts + widths / 2
    gaps = np.full(len(nodes) - 1, np.nan)
    xs, ys = np.c_[x[parents[1:]], x[1:], gaps], np.c_[depths[1:] - 0.74, depths[1:] - 0.28, gaps]
    ax.plot(xs.ravel(), ys.ravel(), color=GREY, lw=0.9)
    is_cut = False
    for place, (node, _, depth) in enumerate(nodes):
        text = names[_symbol(node)]
        look: dict[str, Any] = {"ha": "center", "va": "center", "color": BLUE}
        if not isinstance(node, Tree):
            look |= {"color": INK, "weight": "bold"}
        elif place not in opened:
            ax.text(x[place], depth + 0.45, _MORE, **look, **plain())
            is_cut = True
        ax.text(x[place], depth, text, **look, **plain(text))
    half = max(widths[0], letters / 2.5) / 2
    ax.set(xlim=(x[0] - half, x[0] + half), ylim=(depths.max() + 0.7, -0.5))
    ax.set(xticks=[], yticks=[], frame_on=False)
    titles(ax, notes=[f"Branches are cut at {_MORE}; print the tree for all of it." * is_cut])
    return finished(ax, (depths.max() + 1.2) * float(np.interp(depths.max(), [5, 15], [0.5, 0.33])))


def _symbol(node: Tree | str) -> str:
    return node.symbol if isinstance(node, Tree) else node


def _room_of(node: Tree | str) -> float:
    return min(width_of(_symbol(node)[:12]), 12) + 0.7
