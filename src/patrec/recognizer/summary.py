"""What a model is and how well it does, in plain words and as plain data."""

import textwrap
from dataclasses import asdict, fields
from typing import Any

from patrec.data.source import counted
from patrec.decide import DecisionRule
from patrec.decide.rule import LEAST_CONFIDENCE
from patrec.evaluate import Scores


def score_facts(scores: Scores | None) -> dict[str, Any]:
    return asdict(scores) if scores else dict.fromkeys(field.name for field in fields(Scores))


def score_lines(scores: Scores, rule: DecisionRule) -> list[tuple[str, str]]:
    lines = []
    if scores.accuracy is not None and scores.accuracy_interval and len(rule.classes) > 1:
        low, high = scores.accuracy_interval
        rows = counted(scores.rows - scores.new_rows, "row")
        accuracy = f"{scores.accuracy:.1%} when forced to choose (95% interval {low:.1%} to "
        lines.append(("Accuracy", f"{accuracy}{high:.1%}, from {rows})"))
    decisions = f"{scores.correct:.1%} correct, {scores.wrong:.1%} wrong, {scores.rejected:.1%} "
    parts = f"{scores.uncertain:.1%} uncertain, {scores.unknown:.1%} unknown"
    lines.append(("Decisions", f"{decisions}rejected ({parts})"))
    if scores.new_found is not None:
        rows = counted(scores.new_rows, "row")
        lines.append(("New classes", f"{scores.new_found:.1%} of their {rows} are called unknown"))
    if rule.loss is not None or rule.reject_loss is not None:
        lines.append(("Mean loss", f"{scores.mean_loss:.3g} a sample"))
    return lines


def rule_text(rule: DecisionRule) -> str:
    unknown = f"unknown when stranger than {100 * (1 - rule.unknown_rate):.4g}% of known samples"
    unknown = unknown if rule.unknown_rate else "never unknown"
    if rule.reject_loss is not None:
        return f"{unknown}; uncertain when rejecting costs less than deciding"
    if rule.loss is not None or len(rule.classes) == 1:
        return unknown
    return f"{unknown}; uncertain below {LEAST_CONFIDENCE:.0%} confidence"


def as_text(lines: list[tuple[str, str]]) -> str:
    return "\n".join(
        textwrap.fill(text, 100, initial_indent=f"{title:<13}", subsequent_indent=" " * 13)
        for title, text in lines
    )
