"""A `Recognizer`, and what leads from its columns to its ensemble."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from patrec.columns.coding import Columns, TextColumn
from patrec.decide import DecisionRule
from patrec.recognizer import Recognizer
from patrec.recognizer.amounts import Amounts
from patrec.recognizer.drift import Recalibrated
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.fuzzy import WrittenSets
from patrec.recognizer.logic import WrittenRules
from patrec.recognizer.origin import Origin
from patrec.recognizer.parts import Parts
from patrec.recognizer.recordings.chain import Chain
from patrec.recognizer.recordings.cutting import Cutting
from patrec.recognizer.recordings.descriptions import BASELINES, KINDS, Description
from patrec.recognizer.recordings.fitness import Fitness
from patrec.recognizer.recordings.linear import Discriminant
from patrec.recognizer.reference import Reference
from patrec.recognizer.strings.ensemble import StringEnsemble
from patrec.recognizer.validation import Validation
from patrec.signals import (
    Recordings,
)
from patrec.store.parts.claims import CLASSIFIER, Claims, Contents, Rules, at_most, distinct, within
from patrec.store.parts.ensembles import extent
from patrec.store.parts.signals import MOST_IMPLIED

CONTENTS: Contents = {
    Recognizer: CLASSIFIER
    | {
        "rule_": DecisionRule,
        "columns_": Columns,
        "ensemble_": Ensemble | Recalibrated | WrittenSets | WrittenRules | StringEnsemble,
        "validation_": Validation,
        "origin_": Origin,
        "notes_": Sequence[str],
        "rule_.classes": "labels classes",
        "columns_.names": "list features",
    },
    Columns: {"numbers": "list numbers?", "bounds": "float numbers? 2"},
    Amounts: {"names": "list outputs", "quantifier.floors_": "float outputs"},
    Description: {"floors": "float channels"},
    Discriminant: {
        "mean": "finite features",
        "scale": "positive features",
        "weights": "finite features classes",
        "bias": "finite classes",
    },
    Fitness: {"needed": "bool channels"},
    Reference: {
        "X": "float rows features",
        "labels": "int rows",
        "units": "int rows",
        "places": "int rows or none",
    },
}


def _recognizer(model: Recognizer) -> Claims:
    yield "classes_", model.classes_.tolist() == model.rule_.classes.tolist()
    yield "classes_", all(isinstance(each, str | Real) for each in model.classes_.tolist())
    yield "parts_", isinstance(model.parts, Parts)
    ensemble: object = model.ensemble_
    yield "parts_", isinstance(ensemble, StringEnsemble) == (model.parts.kind == "strings")
    if isinstance(ensemble, StringEnsemble):
        yield "ensemble_", len(ensemble.calibration.bias) == len(model.classes_)
        yield "columns_", len(model.columns_.used) == len(model.columns_.texts) == 1
        return
    parts, (width, count) = model.parts, extent(model.ensemble_)
    yield "ensemble_", count == len(model.classes_)
    if isinstance(model.ensemble_, WrittenSets):
        yield "parts_", not any(vars(parts).values()) and not model.columns_.texts
    channels = model.columns_.width
    if isinstance(model.ensemble_, WrittenRules):  # which read the columns in their own way
        yield "parts_", not any(vars(parts).values())
        channels = width
    if parts.fitness:
        yield "parts_.fitness", len(parts.fitness.needed) == channels == len(model.columns_.used)
    if compensator := parts.compensator:
        are_numbers = within(compensator.ambient_, len(model.columns_.numbers))
        yield "parts_.compensator", compensator.n_features_in_ == channels and are_numbers
        channels -= len(compensator.ambient_)
    yield (
        "ensemble_",
        width == (_width(parts.chain.description, channels) if parts.chain else channels),
    )
    if parts.chain:
        yield "parts_.chain", parts.chain.blend is None or len(parts.chain.blend.bias) == count
        for voter in parts.chain.voters:
            shape = _width(voter.description, channels), count
            yield "parts_.chain.voters", voter.discriminant.weights.shape == shape
    if amounts := parts.amounts:
        widths = [_width(each, channels) for each in amounts.descriptions] or [channels]
        yield "parts_.amounts", amounts.quantifier.n_features_in_ == sum(widths) and all(widths)
    if reference := parts.reference:
        has_each_class = np.array_equal(np.unique(reference.labels), np.arange(count))
        yield "parts_.reference", reference.X.shape[1] == width and has_each_class


def _width(description: Description, channels: int) -> int:
    """The number of its features, or 0 if it is not for that many channels."""
    floors, extractor = description.floors, description.extractor
    if (
        (floors is not None and len(floors) != channels)
        or (extractor is not None and extractor.n_features_in_ != channels)
        or description.points * channels > MOST_IMPLIED
    ):
        return 0
    one_step = Recordings(np.ones((1, channels)), np.ones(1, np.int64))
    return len(description.features(one_step, 1).T)


def _columns(columns: Columns) -> Claims:
    encoded = [*columns.numbers, *(each.name for each in columns.texts)]
    yield "names", distinct(columns.names) and sorted(encoded) == sorted(columns.used)


def _categories(column: TextColumn) -> Claims:
    yield "categories", distinct(column.categories)


def _parts(parts: Parts) -> Claims:
    of_recordings = parts.chain is not None and not parts.chain.by_row
    yield "fitness", of_recordings == (parts.fitness is not None)
    yield "amounts", parts.amounts is None or of_recordings == bool(parts.amounts.descriptions)


def _amounts(amounts: Amounts) -> Claims:
    yield "quantifier", not amounts.quantifier.is_flat_


def _chain(chain: Chain) -> Claims:
    yield "cutting", chain.cutting or not chain.by_row
    yield "blend", (len(chain.blend.weights) if chain.blend else 1) == 1 + len(chain.voters)


def _cutting(cutting: Cutting) -> Claims:
    yield "length and step", min(cutting.length, cutting.step) >= 1


def _description(description: Description) -> Claims:
    yield "kind", description.kind in KINDS
    yield "baseline", description.baseline in BASELINES
    yield "floors", description.floors is None or not (description.floors < 0).any()
    yield at_most(MOST_IMPLIED, "points", description.points)


def _reference(reference: Reference) -> Claims:
    yield "X", not np.isinf(reference.X).any()
    yield "files", len(reference.files) in (0, len(reference.X))


RULES: Rules = {
    Amounts: _amounts,
    Chain: _chain,
    Columns: _columns,
    Cutting: _cutting,
    Description: _description,
    Parts: _parts,
    Recognizer: _recognizer,
    Reference: _reference,
    TextColumn: _categories,
}
