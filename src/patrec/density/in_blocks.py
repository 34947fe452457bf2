"""EM on a Dask array: each step is one pass, and sums what `expected` gives for each block."""

from functools import partial
from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.density.covariances import Constraint
from patrec.density.em import EM, cut, expected
from patrec.kernels.gaussian import Scores
from patrec.kernels.tiles import read_only
from patrec.stats.blocks import Blocks, Piece


class BlockEM(EM):
    """One group of rows."""

    def __init__(self, blocks: Blocks, constraint: Constraint) -> None:
        self.blocks, self.constraints, self.sizes = blocks, [constraint], np.array([len(blocks)])
        self.is_diagonal = constraint.is_diagonal

    def _expect(self, means: FloatArray, scores: Scores, constants: FloatArray) -> tuple[Any, ...]:
        return self.blocks.total(partial(_expected, means, scores, constants, self.is_diagonal))


def _expected(
    means: FloatArray, scores: Scores, constants: FloatArray, is_diagonal: bool, piece: Piece
) -> tuple[Any, ...]:
    # Sent over the network, arrays may come back writable, for which kernels would compile anew.
    scores, constants = Scores(*map(read_only, scores)), read_only(constants)
    return expected(means, scores, constants, is_diagonal, cut([piece.X], len(means), is_diagonal))
