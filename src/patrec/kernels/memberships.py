"""The two halves of a step of fuzzy C-means, in one pass over the rows.

With r_j = (least squared distance) / (that to centre j) and w_j = r_j^(1/(m−1)), the membership is
u_j = w_j / Σw. No r exceeds 1, so nothing overflows, on a centre or for m near 1. Its weight in the
centre takes no further power: u_j^m = w_j·r_j / (Σw)^m. Each lane holds a row.
"""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.compiling import inlined, kernel, summing
from patrec.kernels.pool import blocks, parallel_map
from patrec.kernels.powers import power
from patrec.kernels.tiles import read_only, to_panels
from patrec.kernels.vector import (
    LANES,
    Lanes,
    aligned,
    fma,
    full,
    load,
    maximum,
    minimum,
    padded,
    spread,
    store,
    widen,
)

_TINY, _HUGE, _ROOT_OF_TINY = 1e-300, 1e300, 1e-135
_GROUP = 1024 // LANES  # panels whose memberships stay in the cache until they are summed
_BLOCK_WORK = 2**21, 2**27  # multiplications: worth a thread; soon done


class FuzzyRows:
    """Rows laid out for measuring against centres, again and again.

    >>> FuzzyRows(np.array([[1.0]])).memberships(np.array([[0.0], [3.0]]), m=2)[0]
    array([[0.8, 0.2]])
    """

    def __init__(self, X: FloatArray, n_jobs: int | None = 1) -> None:
        self._shape, self._panels, self._n_jobs = X.shape, to_panels(read_only(X)), n_jobs

    def memberships(self, centres: FloatArray, m: float) -> tuple[FloatArray, float]:
        """u, rows × centres, and J = Σ u^m·‖x − v‖²."""
        result = np.empty((self._shape[0], len(centres)))
        return result, self._evaluate(centres, m, result)[1]

    def next_centres(self, centres: FloatArray, m: float) -> FloatArray:
        """Σ u^m·x / Σ u^m."""
        return weighted_means(self.totals(centres, m)[0], centres)

    def totals(self, centres: FloatArray, m: float) -> tuple[FloatArray, float]:
        """Σ u^m·(x, 1) for each centre, and J."""
        return self._evaluate(centres, m, np.empty((0, 0)))

    def _evaluate(
        self, centres: FloatArray, m: float, result: FloatArray
    ) -> tuple[FloatArray, float]:
        if centres.shape[1:] != self._shape[1:]:  # kernels check no bounds
            raise ValueError(f"Rows and centres differ: {self._shape, centres.shape}.")
        centres, count = read_only(centres), self._shape[0]
        totals = np.zeros((len(centres), centres.shape[1] + 1))

        def evaluate(block: slice) -> tuple[FloatArray, float]:
            panels = self._panels[block.start // LANES : padded(block.stop) // LANES]
            shares = aligned((len(centres) + 1, min(len(panels), _GROUP) + 1, LANES), np.float64)
            sums, rows = np.zeros_like(totals), block.stop - block.start
            return sums, _pass(panels, rows, centres, float(m), shares, result[block], sums)

        work = np.clip(count * totals.size / 32, *_BLOCK_WORK)
        parts = parallel_map(
            evaluate, blocks(count, padded(1 + int(work / totals.size))), self._n_jobs
        )
        return sum((part[0] for part in parts), totals), sum(part[1] for part in parts)


def weighted_means(totals: FloatArray, centres: FloatArray) -> FloatArray:
    """A centre without any weight stays where it is."""
    sums, masses = totals[:, :-1], totals[:, -1:]
    return np.asarray(np.divide(sums, masses, out=centres.copy(), where=masses > 0))


@kernel
def _pass(
    panels: FloatArray,
    count: int,
    centres: FloatArray,
    m: float,
    shares: FloatArray,
    result: FloatArray,
    sums: FloatArray,
) -> float:
    """Fill `result` with u or, if it is empty, `sums` with Σ u^m·(x, 1). Gives J.

    `shares` is scratch: centres × panels × lanes, with a spare centre and a spare panel.
    """
    raised, spare = len(result) == 0, shares[len(centres), 0]
    objective = widen(full(0.0))
    for first in range(0, len(panels), _GROUP):
        group = panels[first : first + _GROUP]
        for panel in range(len(group)):
            rows_left = count - (first + panel) * LANES
            for lane in range(LANES):
                spare[lane] = lane < rows_left
            least = _measure(group, panel, centres, shares)
            objective = objective + least * _share(shares, panel, least, load(spare, 0), m, raised)
            for lane in range(0 if raised else min(rows_left, LANES)):
                for j in range(len(centres)):
                    result[(first + panel) * LANES + lane, j] = shares[j, panel, lane]
        if raised:
            _accumulate(group, shares, spare, sums)
    return _total(objective, spare)


@inlined
def _measure(panels: FloatArray, panel: int, centres: FloatArray, shares: FloatArray) -> Lanes:
    """Put the squared distances in `shares`, two centres at a time. Gives the least."""
    zero = widen(full(0.0))
    least = zero + _HUGE
    for i in range(0, len(centres), 2):
        j = min(i + 1, len(centres) - 1)
        to_i = to_j = zero + _TINY
        for feature in range(centres.shape[1]):
            x = load(panels, (panel, feature, 0))
            from_i, from_j = x - spread(centres, (i, feature)), x - spread(centres, (j, feature))
            to_i, to_j = fma(from_i, from_i, to_i), fma(from_j, from_j, to_j)
        store(shares, (i, panel, 0), minimum(to_i, _HUGE))
        store(shares, (j, panel, 0), minimum(to_j, _HUGE))
        least = minimum(minimum(to_i, to_j), least)
    return least


@inlined
def _share(
    shares: FloatArray, panel: int, least: Lanes, present: Lanes, m: float, raised: bool
) -> Lanes:
    """Turn squared distances into u, or u^m if `raised`. Gives J / `least` for each row."""
    total, exponent, squarings, reached = widen(full(0.0)), 1 / (m - 1), 0, 1.0
    while reached < exponent:  # m = 2, 1.5, 1.25 … take no logarithm
        squarings, reached = squarings + 1, 2 * reached
    for j in range(len(shares) - 1):
        weight = ratio = maximum(least / load(shares, (j, panel, 0)), _TINY)
        if reached == exponent:
            for _ in range(squarings):
                weight = maximum(weight, _ROOT_OF_TINY)
                weight = weight * weight
        else:
            weight = power(ratio, exponent)
        total = total + weight
        store(shares, (j, panel, 0), weight * ratio if raised else weight)
    lowered = power(total, -m) * present
    factor = lowered if raised else 1.0 / total
    for j in range(len(shares) - 1):
        store(shares, (j, panel, 0), load(shares, (j, panel, 0)) * factor)
    return total * lowered


@inlined
def _accumulate(
    panels: FloatArray, shares: FloatArray, spare: FloatArray, sums: FloatArray
) -> None:
    """Two centres by two features at a time, so that each load serves two products."""
    zero, n_features = widen(full(0.0)), panels.shape[1]
    for i in range(0, len(sums), 2):
        j = min(i + 1, len(sums) - 1)
        for f in range(0, n_features, 2):
            g = min(f + 1, n_features - 1)
            s_if = s_ig = s_jf = s_jg = zero
            for panel in range(len(panels)):
                u_i, u_j = load(shares, (i, panel, 0)), load(shares, (j, panel, 0))
                x_f, x_g = load(panels, (panel, f, 0)), load(panels, (panel, g, 0))
                s_if, s_ig = fma(u_i, x_f, s_if), fma(u_i, x_g, s_ig)
                s_jf, s_jg = fma(u_j, x_f, s_jf), fma(u_j, x_g, s_jg)
            # All are read before any is written, as an odd last one comes twice.
            sums[i, f], sums[i, g], sums[j, f], sums[j, g] = (
                sums[i, f] + _total(s_if, spare),
                sums[i, g] + _total(s_ig, spare),
                sums[j, f] + _total(s_jf, spare),
                sums[j, g] + _total(s_jg, spare),
            )
    for j in range(len(sums)):
        mass = zero
        for panel in range(len(panels)):
            mass = mass + load(shares, (j, panel, 0))
        sums[j, n_features] += _total(mass, spare)


@summing
def _total(vector: Lanes, spare: FloatArray) -> float:
    store(spare, 0, vector)
    total = 0.0
    for lane in range(LANES):
        total += spare[lane]
    return total
