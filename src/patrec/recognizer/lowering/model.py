"""`lower`: the whole chain, from the columns to the decisions."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np
from sklearn.utils.validation import check_is_fitted

from patrec.decide.rule import STATUSES
from patrec.program import Column, Program
from patrec.program.building import Vector, join, vector, where
from patrec.program.operations import Input
from patrec.program.sharing import shared
from patrec.recognizer.drift import Recalibrated
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.lowering import samples
from patrec.recognizer.lowering.ensemble import Blend, Estimate, calibrated, typical
from patrec.recognizer.lowering.formulas import refuse, softmax
from patrec.recognizer.lowering.recalibrated import recalibrated
from patrec.recognizer.lowering.rule import decisions
from patrec.recognizer.lowering.samples import Row
from patrec.recognizer.recordings import linear
from patrec.recognizer.recordings.chain import Chain
from patrec.recognizer.written import Written

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

OUTPUTS = ("best", "status", "confidence", "risk", "typicality", "posteriors", "gaps")


def lower(
    model: "Recognizer", outputs: Collection[str] = OUTPUTS, *, fills: bool = True
) -> Program:
    """A program that decides one sample as the model does, or an `InputError` that says why not.

    It holds only what the `outputs` need. Unless it `fills`, it is smaller still, and its answers
    are right only where the output `gaps` is 0. Amounts are not among the outputs.

    >>> from patrec import Recognizer
    >>> from patrec.program import run
    >>> from sklearn.datasets import load_iris
    >>> program = lower(Recognizer("gaussian").fit(*load_iris(return_X_y=True)))
    >>> run(program, [[6.5, 3.0, 5.8, 2.2]])["best"]
    array([[2.]])
    """
    _require_numbers(model)
    columns, chain = samples.columns_of(model), model.parts.chain
    if chain and chain.cutting and not chain.by_row:
        refuse("A model that pools the windows of a recording", "Train without --window.")
    x, judges = Vector(Input(len(columns))), "status" in outputs or "typicality" in outputs
    given = samples.encoded(model.columns_, x) if chain is None else samples.finite(x)
    row = given if fills else Row(given.values, vector(np.zeros(len(given.gaps))))
    if chain is None:
        estimate = _estimate(model, samples.without_weather(model.parts.compensator, row), judges)
    else:
        estimate = _with_voters(model, chain, row, judges)
    results = decisions(model.rule_, estimate) | {"gaps": given.gaps.reduce("sum")}
    return _program(model, columns, {name: results[name] for name in outputs})


def lower_pooling(model: "Recognizer", chain: Chain) -> list[Program]:
    """For a model that pools a recording's windows: the program that decides, and a window's.

    A window's gives its `evidence`: the blended class scores, then the surprise. The other takes
    the mean of that, which is NaN for an unfit recording.
    """
    columns, n_classes = samples.columns_of(model), len(model.classes_)
    features = samples.finite(Vector(Input(len(columns))))
    (_, typicality, _), scores = _votes(model, chain, features, judges=True)
    weights = chain.blend.weights if chain.blend else [1.0]
    total = sum((each * weight for each, weight in zip(scores, weights, strict=True)), vector(0))
    evidence = join([total, 0 - (typicality + 1e-9).apply("log")])

    means, gaps = samples.finite(Vector(Input(n_classes + 1)))
    total, surprise, is_unfit = means[:-1], means[-1], gaps[0]
    posteriors = softmax(total + chain.blend.bias if chain.blend else total)
    usual = typical(chain.typicality, surprise) if chain.typicality else (0 - surprise).apply("exp")
    estimate = Estimate(where(is_unfit, 1 / n_classes, posteriors), where(is_unfit, 0, usual))
    pooled = [*map(Column, [*map(str, model.classes_), "surprise"])]
    return [
        _program(model, pooled, decisions(model.rule_, estimate) | {"gaps": vector(0)}),
        _program(model, columns, {"evidence": evidence}),
    ]


def _program(model: "Recognizer", columns: Sequence[Column], results: dict[str, Vector]) -> Program:
    outputs = shared({name: each.operation for name, each in results.items()})
    return Program(tuple(columns), model.classes_, STATUSES, outputs)


def _require_numbers(model: "Recognizer") -> None:
    check_is_fitted(model)
    ensemble = model.ensemble_
    if isinstance(ensemble, Written):
        refuse(f'A model of written {ensemble.noun} (the method "{ensemble.method}")')
    if model.parts.kind == "strings":
        refuse(f'A model of strings (the method "{model.method_}")', "Use patrec watch or serve.")


def _estimate(model: "Recognizer", row: Row, judges: bool) -> Estimate:
    if isinstance(model.ensemble_, Recalibrated):
        return recalibrated(model.ensemble_, row, judges)
    assert isinstance(model.ensemble_, Ensemble)
    return Blend(model.ensemble_, judges).estimate(row)


def _votes(
    model: "Recognizer", chain: Chain, row: Row, judges: bool
) -> tuple[Estimate, list[Vector]]:
    """The ensemble's estimate; its class scores, and each voter's."""
    parts, start, channels = {}, 0, samples.channels_of(model)
    for description in samples.descriptions_of(model):
        stop = start + len(description.names(channels))
        parts[id(description)], start = Row(row.values[start:stop], row.gaps[start:stop]), stop
    estimate = _estimate(model, parts[id(chain.description)], judges)
    scores = [(estimate.posteriors + 1e-9).apply("log")]
    for voter in chain.voters:
        (values, gaps), plane = parts[id(voter.description)], voter.discriminant
        standard = where(gaps, 0, ((values - plane.mean) / plane.scale).within(linear.REACH))
        scores.append(standard.times(plane.weights.T) + plane.bias)
    return estimate, scores


def _with_voters(model: "Recognizer", chain: Chain, row: Row, judges: bool) -> Estimate:
    """As `Chain.estimate`. A sample of nothing but gaps stands for one that is unfit."""
    (_, typicality, status), scores = _votes(model, chain, row, judges)
    posteriors = calibrated(chain.blend, scores) if chain.blend else softmax(scores[0])
    is_unfit = row.gaps.reduce("min")
    return Estimate(where(is_unfit, 1 / len(posteriors), posteriors), typicality, status)
