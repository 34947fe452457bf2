"""Online competitive learning: each row pulls its nearest unit, and that unit's neighbours."""

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.compiling import inlined, kernel
from patrec.kernels.pool import blocks, checkpoint
from patrec.kernels.tiles import middle, to_panels, to_points
from patrec.kernels.vector import (
    LANES,
    bits,
    exp2,
    fma,
    full,
    largest,
    load,
    minimum,
    padded,
    spread,
    store,
    where,
)

REACH = 5.0  # in σ. Beyond it the Gaussian is below 4e-6, and is taken as 0
_BLOCK_WORK = 3e8  # weights visited between two looks for Ctrl-C
# Added to every value. A weight that nears 0 would turn denormal, and be a hundred times slower.
_LIFT = np.float32(2.0**-30)
_ACROSS, _DOWN, _NUMBER, _HANDICAP = range(4)


class Competition:
    """Units that learn from the rows of X. They are held in float32, as panels, amid the rows.

    >>> units = Competition(np.c_[[0.0, 8.0]], np.c_[[2.0, 4.0]], np.array([[0, 0], [1.0, 0]]))
    >>> units.learn(np.array([1]), rates=np.array([0.5]), sigmas=np.array([0.0]))
    >>> units.weights.round(6)
    array([[2.],
           [6.]])
    """

    def __init__(self, X: FloatArray, weights: FloatArray, positions: FloatArray) -> None:
        self._origin, self._count = middle(X), len(weights)
        ends = np.vstack([X.min(axis=0), X.max(axis=0), weights])
        reach = float(np.abs(ends - self._origin).max())
        usual = float(np.abs(X[:: max(1, len(X) // 32)] - self._origin).max()) or reach or 1.0
        self._unit = max(usual, reach / 1e12, 1e-300)  # so that no square overflows
        self._points = self._rough(X)
        self.weights = weights
        # The lanes that fill up the last panel never win.
        self._places = np.zeros((4, padded(self._count)), np.float32)
        self._places[:_NUMBER, : self._count] = positions.T
        self._places[_NUMBER] = np.arange(self._places.shape[1])
        self._places[_HANDICAP, self._count :] = np.inf

    @property
    def weights(self) -> FloatArray:
        rough = self._panels.transpose(0, 2, 1).reshape(-1, len(self._origin))[: self._count]
        return np.asarray(self._origin + (rough - _LIFT).astype(np.float64) * self._unit)

    @weights.setter
    def weights(self, weights: FloatArray) -> None:
        self._panels = to_panels(self._rough(weights))

    def learn(self, rows: IntArray, rates: FloatArray, sigmas: FloatArray) -> None:
        """Show these rows in turn. With σ = 0 only the winner learns."""
        sigmas = np.maximum(sigmas, 0.1)
        for block in blocks(len(rows), 1 + int(_BLOCK_WORK / self._panels.size)):
            checkpoint()
            steps = rows[block], rates[block], sigmas[block]
            _learn(self._points, *steps, self._panels, self._places)

    def _rough(self, X: FloatArray) -> FloatArray:
        points = to_points(X, self._origin, 1 / self._unit)[0]
        points += _LIFT
        return points


@kernel
def _learn(
    points: FloatArray,
    rows: IntArray,
    rates: FloatArray,
    sigmas: FloatArray,
    panels: FloatArray,
    places: FloatArray,
) -> None:
    """w ← w + rate·exp(−d²/2σ²)·(x − w), d being a unit's distance from the winner on the map."""
    for step in range(len(rows)):
        row, variance = rows[step], sigmas[step] ** 2
        winner = _winner(points, row, panels, places)
        for panel in range(len(panels)):
            across = load(places, (_ACROSS, panel * LANES)) - spread(places, (_ACROSS, winner))
            down = load(places, (_DOWN, panel * LANES)) - spread(places, (_DOWN, winner))
            squares = fma(across, across, down * down)
            is_near = squares < REACH**2 * variance
            if bits(is_near):
                gaussian = exp2(squares * (-0.5 / np.log(2.0) / variance))
                pull = where(is_near, gaussian * rates[step], full(0.0))
                for feature in range(points.shape[1]):
                    weights = load(panels, (panel, feature, 0))
                    towards = spread(points, (row, feature)) - weights
                    store(panels, (panel, feature, 0), fma(pull, towards, weights))


@inlined
def _winner(points: FloatArray, row: int, panels: FloatArray, places: FloatArray) -> int:
    """The nearest unit; of equally near ones, the first."""
    least, numbers = full(np.inf), full(0.0)
    for panel in range(len(panels)):
        squares = load(places, (_HANDICAP, panel * LANES))
        for feature in range(points.shape[1]):
            towards = spread(points, (row, feature)) - load(panels, (panel, feature, 0))
            squares = fma(towards, towards, squares)
        numbers = where(squares < least, load(places, (_NUMBER, panel * LANES)), numbers)
        least = minimum(squares, least)
    has_lost = least > -largest(0.0 - least)
    return int(-largest(where(has_lost, full(-np.inf), 0.0 - numbers)))
