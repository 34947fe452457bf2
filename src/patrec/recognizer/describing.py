"""What a fitted model is, in plain words and as plain data."""

from typing import TYPE_CHECKING, Any

from patrec.data.source import counted, listed, titled
from patrec.recognizer.sizing.stating import flash_of, size_lines
from patrec.recognizer.summary import (
    cap_facts,
    cap_lines,
    reworded,
    rule_text,
    score_facts,
    score_lines,
)
from patrec.recognizer.written import Written

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


def summary_of(model: "Recognizer") -> str:
    return titled(summary_lines(model))


def summary_lines(model: "Recognizer") -> list[tuple[str, str]]:
    """A title and a text for each line."""
    validation, parts, names = model.validation_, model.parts, [*map(str, model.classes_)]
    column = "channel" if parts.fitness else "feature"
    size = f"{counted(validation.training_rows, parts.sample)}, "
    size += "" if parts.kind == "strings" else f"{counted(len(model.columns_.used), column)}, "
    size += f"{len(names)} "
    lines = [
        ("Data", f"{size}{'classes' if len(names) > 1 else 'class'}: {listed(names)}"),
        ("Compensated", listed(_ambient(model))),
        ("Features", str(parts.chain or "")),
        ("Method", model.method_),
        ("Validation", _validation(model)),
    ]
    lines = [(title, text) for title, text in lines if text]
    if validation.scores:
        scored = score_lines(validation.scores, model.rule_, scored_noun(model))
        lines += [scored[0], *validation.lines_without(), *scored[1:]]
    elif validation.kind in ("recalibration", "written"):
        lines.append(("Accuracy", "not measured: use `patrec evaluate` on labelled samples"))
    else:
        lines.append(("Accuracy", "not measured: no class has enough labelled samples"))
    lines += amount_lines(_amounts(model))
    return [*lines, ("Rule", _rule(model)), *cap_lines(model.rule_), *size_lines(model)]


def facts_of(model: "Recognizer") -> dict[str, Any]:
    validation, parts = model.validation_, model.parts
    return {
        **score_facts(validation.scores),
        "method": model.method_,
        "members": [{"method": each.name, **each.setting} for each in model.ensemble_.members],
        "candidates": [*validation.candidates],
        "description": str(parts.chain) if parts.chain else None,
        "compensated_by": _ambient(model),
        "amounts": _amounts(model),
        "validation": _validation(model),
        "without": validation.facts_without(),
        "caps": cap_facts(model.rule_),
        "training_rows": validation.training_rows,
        "classes": model.classes_.tolist(),
        "features": model.columns_.used,
        "warnings": model.notes_,
        **({} if model.max_size is None else {"flash": flash_of(model)}),
    }


def amount_lines(amounts: dict[str, dict[str, Any]]) -> list[tuple[str, str]]:
    lines = []
    for name, scores in amounts.items():
        error = "not measured" if scores["mean_error"] is None else f"{scores['mean_error']:.3g}"
        covered = (
            f"; {scores['covered']:.1%} lie within their 95% intervals"
            if "covered" in scores
            else ""
        )
        lines.append(("Amount", f'"{name}": mean error {error}{covered}'))
    return lines


def _rule(model: "Recognizer") -> str:
    if isinstance(model.ensemble_, Written):
        return rule_text(model.rule_, model.ensemble_.rule_text())
    if names := [each.name for each in getattr(model.ensemble_, "rejecting", ())]:
        own = f"{' and '.join(dict.fromkeys(names))} also rejects by its own rule"
        return f"{rule_text(model.rule_, 'typicality rejects nothing')}; {own}"
    return rule_text(model.rule_)


def scored_noun(model: "Recognizer") -> str:
    """What the validation counts."""
    chain = model.parts.chain
    return "window" if chain and chain.by_row else model.parts.sample


def _validation(model: "Recognizer") -> str:
    return reworded(str(model.validation_), scored_noun(model))


def _amounts(model: "Recognizer") -> dict[str, dict[str, Any]]:
    """The errors from training say nothing of sensors that have drifted since."""
    facts = model.parts.amounts.facts() if model.parts.amounts else {}
    is_stale = model.validation_.kind == "recalibration"
    return {name: {"mean_error": None} for name in facts} if is_stale else facts


def _ambient(model: "Recognizer") -> list[str]:
    return [model.columns_.numbers[at] for at in model.parts.ambient]
