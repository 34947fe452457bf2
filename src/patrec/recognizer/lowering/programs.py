"""The programs that a model's C runs."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from sklearn.utils.validation import check_is_fitted

from patrec.data.source import listed
from patrec.errors import DataNote, InputError
from patrec.program import Program
from patrec.program import operations as op
from patrec.program.building import Vector, join, rebuilt, vector, where
from patrec.program.sharing import shared
from patrec.recognizer.lowering import descriptions_of, lower, lower_estimate, lower_rule
from patrec.recognizer.lowering.ensemble import _share
from patrec.recognizer.lowering.formulas import softmax
from patrec.recognizer.lowering.samples import channels_of, finite
from patrec.recognizer.recordings import linear
from patrec.recognizer.recordings.chain import Chain

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


def programs_of(model: "Recognizer") -> list[Program]:
    """The one that decides; and, where a recording's windows are pooled, the one for a window."""
    if not hasattr(type(model), "parts"):
        raise InputError(
            f"A bare {type(model).__name__} cannot be exported. Train it inside a Recognizer, as "
            "Recognizer(method=...)."
        )
    check_is_fitted(model)
    chain = model.parts.chain
    if chain is None or chain.cutting is None or chain.by_row:
        return [lower(model)]
    return [_after_pooling(model, chain), _before_pooling(model, chain)]


def note_left_out(model: "Recognizer") -> None:
    if amounts := model.parts.amounts:
        warnings.warn(
            f"The export recognises, but gives no amounts: it lacks the columns for "
            f"{listed(amounts.names)}. For those, use patrec predict, watch or serve.",
            DataNote,
            stacklevel=3,
        )


def _before_pooling(model: "Recognizer", chain: Chain) -> Program:
    """From a window's features to its `evidence`: the blended class scores, then the surprise."""
    descriptions, channels = descriptions_of(model), channels_of(model)
    ends = np.cumsum([0, *(len(each.names(channels)) for each in descriptions)]).tolist()
    x = Vector(op.Input(ends[-1]))
    parts = {id(each): x[ends[at] : ends[at + 1]] for at, each in enumerate(descriptions)}
    program = lower_estimate(model)
    estimate = applied(program, parts[id(chain.description)])
    weights = chain.blend.weights if chain.blend else [1.0]
    scores = (estimate["posteriors"] + 1e-9).apply("log") * weights[0]
    for weight, voter in zip(weights[1:], chain.voters, strict=True):
        (values, gaps), plane = finite(parts[id(voter.description)]), voter.discriminant
        standard = where(gaps, 0, ((values - plane.mean) / plane.scale).within(linear._REACH))
        scores += (standard.times(plane.weights.T) + plane.bias) * weight
    surprise = 0 - (estimate["typicality"] + 1e-9).apply("log")
    columns = program.columns[:1] * len(x)  # only their number matters
    return replace(giving(program, {"evidence": join([scores, surprise])}), columns=columns)


def _after_pooling(model: "Recognizer", chain: Chain) -> Program:
    """From the mean evidence, which is NaN for an unfit recording, to the decision."""
    n_classes = len(model.classes_)
    means, gaps = finite(Vector(op.Input(n_classes + 1)))
    scores, surprise, is_unfit = means[:-1], means[-1], gaps[0]
    posteriors = softmax(scores + chain.blend.bias if chain.blend else scores)
    usual = _share(chain.typicality, surprise) if chain.typicality else (0 - surprise).apply("exp")
    estimate = [where(is_unfit, 1 / n_classes, posteriors), where(is_unfit, 0, usual), vector(0)]
    program = lower_rule(model)
    return giving(program, applied(program, join(estimate)) | {"gaps": vector(0)})


def applied(program: Program, x: Vector) -> dict[str, Vector]:
    """The outputs, with x in place of the input."""
    new: dict[op.Operation, op.Operation] = {}
    for each in program.operations:
        new[each] = (
            x.operation
            if isinstance(each, op.Input)
            else rebuilt(each, lambda part: new[part] if isinstance(part, op.Operation) else part)
        )
    return {name: Vector(new[each]) for name, each in program.outputs.items()}


def giving(program: Program, outputs: dict[str, Vector]) -> Program:
    return replace(
        program, outputs=shared({name: each.operation for name, each in outputs.items()})
    )
