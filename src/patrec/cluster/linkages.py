"""Building the tree of merges by the route that suits the linkage, the measure and the size."""

import numpy as np
from scipy.cluster import hierarchy

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.bridging import spanning_edges
from patrec.kernels.chaining import chain_merges
from patrec.kernels.condensing import squares_to_later, start_of
from patrec.kernels.merging import Centres, merge_nearest
from patrec.kernels.numbering import linkage_matrix
from patrec.kernels.outsiders import shuffled
from patrec.kernels.pairing import ward_merges
from patrec.kernels.pool import blocks, checkpoint, parallel_map
from patrec.kernels.spanning import spanning_order
from patrec.kernels.tiles import to_panels
from patrec.stats.measures import Measure, table_blocks
from patrec.stats.validation import require

BY_CENTRES = ("median", "centroid", "ward")
LINKAGES = ("single", "complete", "average", *BY_CENTRES)
_FEW_ROWS = 500  # SciPy takes milliseconds for so many, and nothing has to be compiled
_MOST_TIED_ROWS = (
    2000  # up to here, SciPy is worth a second pass so that ties fall as they do there
)
_LITTLE_WORK = 2**23  # differences that SciPy takes a millisecond for
_ROWS_AT_ONCE = 32
_WIDE, _MOST_CACHED = 32, 2**18  # features; cells


def build_tree(
    rows: FloatArray, linkage: str, measure: Measure, max_bytes: int, n_jobs: int | None
) -> FloatArray:
    """SciPy's linkage matrix of embedded rows."""
    count = len(rows)
    needed = 4 * count * (count - 1)
    require(
        needed <= max_bytes or linkage not in ("complete", "average"),
        f'linkage="{linkage}" keeps the distances between all {count:,} rows, which take '
        f'{needed / 2**30:.3g} GiB; max_bytes allows {max_bytes / 2**30:.3g}. Use linkage="ward" '
        'or "single", which keep none, or cluster a sample of the rows and predict the others.',
    )
    if count == 1:
        return np.empty((0, 4))
    _require_finite(np.abs(rows))
    fits = needed <= max_bytes
    if count > _FEW_ROWS or not fits:
        wide = measure.is_embedded and rows.shape[1] >= _WIDE and rows.size > _MOST_CACHED
        if linkage not in BY_CENTRES and not (linkage == "single" and wide):
            return linkage_matrix(*_in_scipys_order(rows, linkage, measure, n_jobs))
        pairs, squares = _by_searching(rows, linkage, n_jobs)
        if count > _MOST_TIED_ROWS or not fits or not _has_ties(squares):
            return linkage_matrix(pairs, measure.from_squares(squares))
    return np.asarray(hierarchy.linkage(_condensed(rows, measure, n_jobs), linkage))


def _in_scipys_order(
    rows: FloatArray, linkage: str, measure: Measure, n_jobs: int | None
) -> tuple[IntArray, FloatArray]:
    if linkage == "single":
        pairs, heights = _single(rows, measure)
    else:
        table = _condensed(rows, measure, n_jobs)
        pairs, heights = chain_merges(table, len(rows), linkage == "average")
    order = np.argsort(heights, kind="stable")
    return pairs[order], heights[order]


def _condensed(rows: FloatArray, measure: Measure, n_jobs: int | None) -> FloatArray:
    """The distances from each row to the later ones, end to end."""
    count = len(rows)
    condensed = np.empty(count * (count - 1) // 2)

    is_compiled = measure.is_embedded and count * rows.size > _LITTLE_WORK
    panels = to_panels(rows) if is_compiled else None

    def fill(block: slice) -> None:
        cells = condensed[start_of(block.start, count) : start_of(block.stop, count)]
        if panels is None:
            table = measure.table(rows[block], rows[block.start :])
            cells[:] = table[np.arange(len(table))[:, None] < np.arange(table.shape[1])]
        else:
            squares_to_later(rows, panels, block, cells)
            cells[:] = measure.from_squares(cells)
        _require_finite(cells)

    spans = blocks(count - 1, _ROWS_AT_ONCE) if is_compiled else table_blocks(count - 1, rows)
    parallel_map(fill, spans, n_jobs)
    return condensed


def _single(rows: FloatArray, measure: Measure) -> tuple[IntArray, FloatArray]:
    if measure.is_embedded:
        order, squares = spanning_order(rows, measure.name not in ("cosine", "correlation"))
        heights = measure.from_squares(squares)
    else:
        order, heights = _spanning_order_under(measure, rows)
    return np.column_stack([order[:-1], order[1:]]), heights


def _spanning_order_under(measure: Measure, rows: FloatArray) -> tuple[IntArray, FloatArray]:
    """As `spanning_order`. The rows in the tree are kept before those outside it."""
    rows, order, reach = rows.copy(), np.arange(len(rows)), np.full(len(rows), np.inf)
    for taken in range(1, len(rows)):
        checkpoint()
        outside = reach[taken:]
        np.minimum(outside, measure.table(rows[taken - 1 : taken], rows[taken:])[0], out=outside)
        _require_finite(least := outside.min())
        tied = taken + np.flatnonzero(outside == least)
        nearest = tied[order[tied].argmin()]
        for each in rows, order, reach:
            each[[taken, nearest]] = each[[nearest, taken]]
    return order, reach[1:]


def _by_searching(
    rows: FloatArray, linkage: str, n_jobs: int | None
) -> tuple[IntArray, FloatArray]:
    """The merges in turn, with squared Euclidean heights."""
    # Copies of a row merge first, at height 0. Then they are one row that weighs more.
    whole_rows = (rows + 0.0).view((np.void, rows.shape[1] * rows.itemsize)).ravel()
    _, firsts, kinds, sizes = np.unique(whole_rows, True, True, True)
    copies = np.flatnonzero(firsts[kinds] != np.arange(len(rows)))
    if linkage == "single":
        pairs, squares = spanning_edges(rows[firsts], n_jobs)
    elif linkage == "ward":
        pairs, squares = ward_merges(Centres.of(rows[firsts], sizes), n_jobs)
    else:
        centres = Centres.of(rows[firsts], sizes)
        pairs, squares = merge_nearest(centres, shuffled(len(firsts)), linkage, n_jobs)
    return (
        np.concatenate([np.column_stack([firsts[kinds[copies]], copies]), firsts[pairs]]),
        np.concatenate([np.zeros(len(copies)), squares]),
    )


def _has_ties(heights: FloatArray) -> bool:
    ordered = np.sort(heights)
    return bool((np.diff(ordered) <= 1e-13 * ordered[1:]).any())


def _require_finite(distances: FloatArray) -> None:
    require(np.max(distances) < 1e290, "Some distances overflow. Scale the data, or lower p.")
