"""One asynchronous sweep through a Hopfield network, for each of several states."""

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.kernels.compiling import kernel

BALANCED = 1e-9  # a smaller field is rounding error, and moves no unit
TIME_STEP = 0.5
_AT_REST = 1e-6


@kernel
def sweep(
    weights: FloatArray,
    order: IntArray,
    gain: float,
    outputs: FloatArray,
    potentials: FloatArray,
    fields: FloatArray,
    moving: BoolArray,
) -> None:
    """Update the units one by one, in the rows that are `moving`; clear that mark if none moved.

    `fields` is kept equal to `outputs @ weights`. With a gain of 0 the units are discrete:
    v ← sign(field). Otherwise u ← u + Δt·(field − u) and v ← tanh(gain·u). With a zero diagonal the
    energy is convex in one unit's v, and least at u = field, so that no such step raises it.
    """
    for row in range(len(outputs)):
        if not moving[row]:
            continue
        moving[row] = False
        for unit in order:
            field, old = fields[row, unit], outputs[row, unit]
            if gain > 0:
                drive = field - potentials[row, unit]
                potentials[row, unit] += TIME_STEP * drive
                new = np.tanh(gain * potentials[row, unit])
                moving[row] |= abs(drive) > _AT_REST
            else:
                new = np.sign(field) if abs(field) > BALANCED else -1.0 if old < 0 else 1.0
                moving[row] |= new != old
            if new != old:
                outputs[row, unit] = new
                for other in range(len(order)):
                    fields[row, other] += (new - old) * weights[unit, other]
