"""What a program takes, and how that becomes features and the marks of their gaps."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns import overflow
from patrec.columns.coding import Columns, TextColumn
from patrec.columns.samples import Samples
from patrec.columns.table import as_numbers, as_text
from patrec.data.roles import find_columns
from patrec.data.spellings import respellings
from patrec.program import Column
from patrec.program.building import Vector, join, vector, where
from patrec.recognizer.compensation import compensated
from patrec.recognizer.intake import named_as_trained
from patrec.recognizer.recordings.descriptions import Description
from patrec.recognizer.strings.intake import intake_of
from patrec.signals import AmbientCompensator, ambient_compensator

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

OVERFLOW_CODES = np.unique(overflow._CODES)


class Row(NamedTuple):
    values: Vector  # any number but NaN at a gap
    gaps: Vector


def descriptions_of(model: "Recognizer") -> list[Description]:
    """Those whose features, end to end, are the input for a model of recordings or windows."""
    if (chain := model.parts.chain) is None:
        return []
    every = [chain.description, *(each.description for each in chain.voters)]
    return [*{id(each): each for each in every}.values()]


def channels_of(model: "Recognizer") -> list[str]:
    columns = model.columns_
    names = [*columns.numbers, *(each.name for each in columns.texts for _ in range(each.width))]
    return [name for place, name in enumerate(names) if place not in model.parts.ambient]


def columns_of(model: "Recognizer") -> tuple[Column, ...]:
    if descriptions := descriptions_of(model):
        channels = channels_of(model)
        return tuple(Column(str(name)) for each in descriptions for name in each.names(channels))
    categories = {each.name: tuple(each.categories) for each in model.columns_.texts}
    return tuple(Column(name, categories.get(name)) for name in model.columns_.used)


def inputs_of(model: "Recognizer", X: Any) -> FloatArray:
    """The program's input for each sample of whatever `Recognizer.decide` takes."""
    intake, chain = intake_of(model, X), model.parts.chain
    if chain is None or intake.recordings is None:
        table, used = named_as_trained(model, Samples.of(X)), model.columns_.used
        found, texts = find_columns(table.columns, used), model.columns_.texts
        numbers = {name: as_numbers(table[found[name]]) for name in model.columns_.numbers}
        numbers |= {each.name: _category_numbers(each, table[found[each.name]]) for each in texts}
        return np.column_stack([numbers[name] for name in used])
    pieces, places = chain.pieces(intake.recordings)
    pieces = compensated(model.parts.compensator, pieces)
    features = np.hstack([each.features(pieces, model.n_jobs) for each in descriptions_of(model)])
    if chain.by_row:
        features = features[np.searchsorted(places, np.arange(len(intake.values)))]
    features[intake.unfit] = np.nan
    return features.astype(np.float64)


def _category_numbers(column: TextColumn, cells: Any) -> FloatArray:
    text = as_text(cells)
    if not column.had_others:
        text = text.replace(respellings(text.dropna().unique(), column.categories))
    places = pd.Index([*column.categories]).get_indexer(pd.Index(text))
    return np.where(text.isna(), np.nan, places)


def finite(x: Vector) -> Row:
    gaps = 1 - (x - x).equals(0)
    return Row(where(gaps, 0, x), gaps)


def encoded(columns: Columns, x: Vector) -> Row:
    """As `Columns.encode`."""
    places = {name: place for place, name in enumerate(columns.used)}
    parts = [_marks(each, x[places[each.name]]) for each in columns.texts]
    if columns.numbers:
        parts.insert(0, _numbers(columns.bounds, x[[places[name] for name in columns.numbers]]))
    return Row(*map(join, zip(*parts, strict=True)))


def _numbers(bounds: FloatArray, x: Vector) -> Row:
    values, gaps = finite(x)
    codes = OVERFLOW_CODES
    is_code = vector(np.r_[codes, np.inf])[values.rank_in(codes)].equals(values)
    is_inside = values.at_least(bounds[:, 0]).at_most(bounds[:, 1]).equals(values)
    return Row(values, where(is_inside, gaps, gaps + is_code))


def _marks(column: TextColumn, x: Vector) -> Row:
    is_given = x.equals(x)
    is_other = 1 - x.equals(np.arange(len(column.categories))).reduce("max")
    is_unseen = is_other if len(column.categories) > 1 and not column.had_others else 0
    gap = where(is_given, is_unseen, not column.had_gaps)
    return Row(x.equals(np.arange(column.width)), gap[np.zeros(column.width, np.intp)])


def without_weather(compensator: AmbientCompensator | None, row: Row) -> Row:
    """A row is a recording of one step, which is all level and no response."""
    if compensator is None:
        return row
    ambient, (values, gaps) = compensator.ambient_, row
    sensors = np.delete(np.arange(len(values)), ambient)
    weather = (values[ambient] - compensator.means_) / compensator.scales_
    weather = where(gaps[ambient], 0, weather.within(ambient_compensator.FARTHEST))
    return Row(values[sensors] - weather.times(compensator.levels_.T), gaps[sensors])
