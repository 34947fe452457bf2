"""Other recognisers' answers as inputs: "nose", "nose.status", "nose.confidence" and so on."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from patrec.columns.table import Column
from patrec.data.roles import numbered
from patrec.data.source import listed
from patrec.data.spellings import meaning
from patrec.decide.rule import ACCEPTED, STATUSES
from patrec.errors import closest_hint
from patrec.stats.validation import require
from patrec.symbolic.logic.knowledge import Knowledge

_WORDS = ("decision", "best", "status")


def check_facts(facts: Any, knowledge: Knowledge) -> None:
    require(isinstance(facts, Mapping), 'facts must name fitted models, as in {"nose": model}.')
    for name, model in facts.items():
        require(
            isinstance(name, str) and hasattr(model, "classes_") and hasattr(model, "predict"),
            f'The fact "{name}" must be a fitted classifier or Recognizer, under a name.',
        )
        require(
            not (hasattr(model, "parts") and (model.parts.chain or model.layout_.kind != "table")),
            f'The model "{name}" is for recordings, windows or strings, and rules are for the '
            "rows of a table. Run it first, and give its answers as columns.",
        )
        if name in knowledge.values:
            raise knowledge.error(None, f'"{name}" is both a conclusion and a model. Rename one.')
    used = set()
    for each in knowledge.inputs.values():
        if (asked := asked_of(each.name, facts)) is None:
            continue
        used.add(name := asked[0])
        if (output := asked[1]) not in (outputs := _outputs(facts[name])):
            hint = closest_hint(output, outputs) or f" It gives {listed(outputs)}."
            raise knowledge.error(each.place, f'the model "{name}" gives no "{output}".{hint}')
        known = STATUSES if output == "status" else [*map(str, facts[name].classes_)]
        for value, place in each.values.items() if output in _WORDS else ():
            if meaning(value) not in map(meaning, known):
                hint = closest_hint(value, known) or f" It is one of {listed(known)}."
                hint += f' Write "{name}.status is {value}".' * (value in STATUSES)
                raise knowledge.error(place, f'"{each.name}" is never "{value}".{hint}')
    for name in facts.keys() - used:
        hint = closest_hint(name, knowledge.inputs)
        raise knowledge.error(None, f'no rule asks the model "{name}". Leave it out.{hint}')


def asked_of(name: str, facts: Mapping[str, Any]) -> tuple[str, str] | None:
    """The model and its output, unless the name is a column's."""
    if name in facts:
        return name, "decision"
    model, _, output = name.rpartition(".")
    return (model, output) if model in facts else None


def columns_of(model: Any) -> list[str]:
    if hasattr(model, "layout_"):
        return list(model.layout_.columns)
    return list(getattr(model, "feature_names_in_", numbered(model.n_features_in_)))


def columns_for(names: Iterable[str], facts: Mapping[str, Any]) -> dict[str, str]:
    """The columns that these inputs come from, each with the first input that needs it."""
    columns: dict[str, str] = {}
    for name in names:
        asked = asked_of(name, facts)
        for column in columns_of(facts[asked[0]]) if asked else [name]:
            columns.setdefault(column, name)
    return columns


def answered(
    names: Iterable[str], facts: Mapping[str, Any], columns: Mapping[str, Column]
) -> dict[str, Column]:
    """The cells of each input. A model is asked once, and only if it is needed."""
    answers: dict[str, pd.DataFrame] = {}
    cells = {}
    for name in names:
        if (asked := asked_of(name, facts)) is None:
            cells[name] = columns[name]
            continue
        if (key := asked[0]) not in answers:
            table = pd.DataFrame({each: columns[each].array for each in columns_of(facts[key])})
            answers[key] = _answers(facts[key], table)
        cells[name] = answers[key][asked[1]].rename(name)
    return cells


def _outputs(model: Any) -> list[str]:
    if not hasattr(model, "decide"):
        return [*_WORDS, *["confidence"] * hasattr(model, "predict_proba")]
    amounts = model.parts.amounts.columns if model.parts.amounts else ()
    return [*_WORDS, "confidence", "risk", "typicality", *amounts]


def _answers(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    if hasattr(model, "decide"):
        return pd.DataFrame(model.decide(table))
    X = table if hasattr(model, "feature_names_in_") else table.to_numpy()
    answers = pd.DataFrame({"best": model.predict(X)})
    answers["status"] = model.status(X) if hasattr(model, "status") else ACCEPTED
    answers["decision"] = answers["best"].astype(object).where(answers["status"] == ACCEPTED)
    if hasattr(model, "predict_proba"):
        answers["confidence"] = np.max(model.predict_proba(X), axis=1)
    return answers
