"""The two halves of a step of EM, on one block of rows.

Most rows belong to only a few kernels. So each kernel lists the rows that matter to it, and sums
just those. They are measured from its old mean, so nothing cancels, however narrow it is.
"""

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.compiling import inlined, kernel, summing
from patrec.kernels.vector import (
    LANES,
    Lanes,
    aligned,
    bits,
    fma,
    full,
    load,
    lowest_bit,
    maximum,
    store,
    where,
    widen,
)

_NEGLIGIBLE = -36.0  # ln of a share that float64 loses beside 1
_LISTED = 256  # rows at a time
_ROUNDED = 32  # lists are filled up to a multiple of this, which leaves no scalar remainder


def to_shares(joint: FloatArray) -> FloatArray:
    """Turn ln (weight · density), kernels × rows in whole panels, into shares that sum to 1.

    Gives ln of each row's total.
    """
    tops, totals = np.empty((2, joint.shape[1]))
    _to_shares(joint, tops, totals)
    return np.asarray(tops + np.log(totals))


class WeightedSums:
    """Σ r·(x − centre) and Σ r·(x − centre)(x − centre)ᵀ, or its diagonal, for each kernel."""

    def __init__(self, centres: FloatArray, diagonal: bool) -> None:
        count, width = centres.shape
        self.centres, self.firsts = (
            np.array(centres, np.float64, order="C"),
            np.zeros((count, width)),
        )
        rounded = -(-width // 4) * 4
        self._seconds = np.zeros((count, 1, width) if diagonal else (count, rounded, rounded))
        # One cache line more, or all features would fall in the same set of the cache.
        self._listed = aligned((0 if diagonal else rounded, _LISTED + 8), np.float64)
        self._listed[:] = 0

    def add(self, X: FloatArray, shares: FloatArray) -> FloatArray:
        """X is read-only, and `shares` as `to_shares` leaves them. Gives Σ r for each kernel."""
        if X.shape[1:] != self.centres.shape[1:] or len(X) > shares.shape[1]:
            raise ValueError(f"Rows, shares and centres differ: {X.shape, shares.shape}.")
        shares[:, len(X) :] = 0
        _add(X, shares, self.centres, self._listed, self.firsts, self._seconds)
        return np.asarray(shares.sum(axis=1))

    @property
    def seconds(self) -> FloatArray:
        if not len(self._listed):
            return self._seconds[:, 0]
        width = self.centres.shape[1]
        lower = self._seconds[:, :width, :width]
        return np.where(np.tri(width, dtype=bool), lower, lower.transpose(0, 2, 1))


@kernel
def _to_shares(joint: FloatArray, tops: FloatArray, totals: FloatArray) -> None:
    zero = widen(full(0.0))
    for column in range(0, joint.shape[1], LANES):
        top, total = load(joint, (0, column)), zero
        for k in range(1, len(joint)):
            top = maximum(load(joint, (k, column)), top)
        for k in range(len(joint)):
            power = load(joint, (k, column)) - top
            share = where(power > _NEGLIGIBLE, _exp(maximum(power, _NEGLIGIBLE)), zero)
            store(joint, (k, column), share)
            total = total + share
        inverse = 1.0 / total
        for k in range(len(joint)):
            store(joint, (k, column), load(joint, (k, column)) * inverse)
        store(tops, column, top)
        store(totals, column, total)


@inlined
def _exp(power: Lanes) -> Lanes:
    """e^power from −36 to 0, as (e^(power/128))¹²⁸, to 13 digits."""
    small = power * (1 / 128)
    series = fma(small, 1 / 11, 1.0)
    for term in range(10, 0, -1):
        series = fma(series, small * (1 / term), 1.0)
    for _ in range(7):
        series = series * series
    return series


@kernel
def _add(
    X: FloatArray,
    shares: FloatArray,
    centres: FloatArray,
    listed: FloatArray,
    firsts: FloatArray,
    seconds: FloatArray,
) -> None:
    for k in range(len(centres)):
        centre, first, second, count = centres[k], firsts[k], seconds[k], 0
        for column in range(0, shares.shape[1], LANES):
            matter = bits(load(shares, (k, column)) > 0.0)
            while matter:
                row = column + lowest_bit(matter)
                matter &= matter - 1
                x, share = X[row], shares[k, row]
                if len(listed):
                    root = np.sqrt(share)
                    for i in range(len(x)):
                        listed[i, np.uint64(count)] = (x[i] - centre[i]) * root
                    count += 1
                else:
                    for i in range(len(x)):
                        second[0, i] += share * (x[i] - centre[i]) ** 2
                for i in range(len(x)):
                    first[i] += share * (x[i] - centre[i])
            if count > _LISTED - LANES or (count and column + LANES == shares.shape[1]):
                _add_products(listed, count, second)
                count = 0


@summing
def _add_products(listed: FloatArray, count: int, products: FloatArray) -> None:
    """Add listed · listedᵀ, on and below the diagonal, in tiles of 4 × 2."""
    rounded = -(-count // _ROUNDED) * _ROUNDED
    for i in range(len(listed)):
        for row in range(count, rounded):
            listed[i, row] = 0
    for i in range(0, len(listed), 4):
        a, b, c, d = listed[i], listed[i + 1], listed[i + 2], listed[i + 3]
        for j in range(0, i + 4, 2):
            u, v = listed[j], listed[j + 1]
            au = bu = cu = du = av = bv = cv = dv = 0.0
            for row in range(rounded):
                au, bu = au + a[row] * u[row], bu + b[row] * u[row]
                cu, du = cu + c[row] * u[row], du + d[row] * u[row]
                av, bv = av + a[row] * v[row], bv + b[row] * v[row]
                cv, dv = cv + c[row] * v[row], dv + d[row] * v[row]
            for place, (with_u, with_v) in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
                products[i + place, j] += with_u
                products[i + place, j + 1] += with_v
