"""The input matrix: which columns it may have, and what rounding it to float32 would spoil."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from patrec.arrays import BoolArray, FloatArray
from patrec.columns.coding import Columns
from patrec.columns.identifiers import KINDS
from patrec.program import Program
from patrec.program.building import Vector, rebuilt, vector, where
from patrec.program.operations import Input, Operation
from patrec.program.sharing import shared
from patrec.recognizer import Recognizer
from patrec.recognizer.drift import Recalibrated
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.lowering.samples import OVERFLOW_CODES, finite

_COARSEST = 1e-3  # step between float32 numbers, in standard deviations of a column
_ROUND_READINGS = 1e8, 1e9  # which 99999999 and 999999999 become


def layouts_of(columns: Columns) -> dict[int, list[int]]:
    """By their width, the places of the used columns: alone, among the readings, and among all.

    Whoever feeds the matrix of training need not know that a dead channel was left out.
    """
    readings = [name for name in columns.names if columns.left_out.get(name) not in KINDS]
    return {
        len(names): [at for at, name in enumerate(names) if name not in columns.left_out]
        for names in (columns.used, readings, columns.names)
    }


def for_float32(program: Program) -> Program:
    """It first restores each overflow code from its rounded value.

    A round number stays a reading: taken for a gap, a wild one would be filled in and accepted.
    """
    rounded, firsts = np.unique(np.float32(OVERFLOW_CODES), return_index=True)
    codes = np.asarray(OVERFLOW_CODES)[firsts]
    is_changed = (rounded != codes) & ~np.isin(np.abs(rounded), _ROUND_READINGS)
    x = Vector(Input(len(program.columns)))
    values = finite(x).values
    place = values.rank_in(rounded[is_changed])
    found, code = (vector(np.r_[each[is_changed], np.inf])[place] for each in (rounded, codes))
    return _fed(program, where(found.equals(values), code, x))


def _fed(program: Program, x: Vector) -> Program:
    """With x in place of the input."""
    new: dict[Operation, Operation] = {}
    for each in program.operations:
        new[each] = (
            x.operation
            if isinstance(each, Input)
            else rebuilt(each, lambda part: new[part] if isinstance(part, Operation) else part)
        )
    outputs = {name: new[each] for name, each in program.outputs.items()}
    return replace(program, outputs=shared(outputs))


def too_fine_for_float32(model: Recognizer) -> list[str]:
    """The columns whose readings differ too little for their size, or are out of its range."""
    names, ambient = model.columns_.numbers, model.parts.ambient
    sensors, is_blurred = np.delete(np.arange(len(names)), ambient), np.zeros(len(names), bool)
    assert isinstance(model.ensemble_, Ensemble | Recalibrated)
    for means, scales in _spreads(model.ensemble_):
        is_blurred[sensors] |= _blurred(means, scales)[: len(sensors)]
    if compensator := model.parts.compensator:
        is_blurred[ambient] = _blurred(compensator.means_, compensator.scales_)
    return [names[at] for at in np.flatnonzero(is_blurred).tolist()]


def _spreads(ensemble: Ensemble | Recalibrated) -> Iterator[tuple[FloatArray, FloatArray]]:
    """The features' means and scales, as each part of the model expects them."""
    if isinstance(ensemble, Ensemble):
        yield ensemble.spaces.scaling.scaling.mean, ensemble.spaces.scaling.scaling.scale
        return
    means, scales = next(_spreads(ensemble.former))
    for each in ensemble.corrections:
        yield np.nan_to_num(means - each.offset) / each.gain, scales / np.abs(each.gain)
    yield from _spreads(ensemble.fresh) if ensemble.fresh else ()


def _blurred(means: FloatArray, scales: FloatArray) -> BoolArray:
    is_constant = np.isinf(scales)  # then a change of a millionth counts
    with np.errstate(all="ignore"):
        steps = np.spacing(np.float32(np.abs(means) + 10 * np.where(is_constant, 0, scales)))
    allowed = np.where(is_constant, np.where(means, 1e-6 * np.abs(means), 1), _COARSEST * scales)
    return np.asarray(~(steps <= allowed))
