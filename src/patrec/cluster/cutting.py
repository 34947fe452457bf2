"""Choosing where to cut a tree of merges."""

import numpy as np

from patrec.arrays import FloatArray


def natural_count(tree: FloatArray, rows: FloatArray, linkage: str) -> int:
    heights = np.maximum.accumulate(tree[:, 2])[::-1][: int(2 * len(rows) ** 0.5)]
    heights = heights[heights > 0]
    drops = heights[:-1] / heights[1:]
    return int(drops.argmax()) + 2 if len(drops) and drops.max() > 1.5 else 1
