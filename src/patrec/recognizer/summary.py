"""What a model is and how well it does, in plain words and as plain data."""

import math
import re
import textwrap
from dataclasses import fields
from itertools import zip_longest
from typing import Any

import pandas as pd
from rich.cells import cell_len, set_cell_size

from patrec.data.source import counted
from patrec.decide import DecisionRule
from patrec.decide.evidence import percent
from patrec.evaluate import Scores

_FIGURES = [*(each.name for each in fields(Scores) if each.repr), "auc", "calibration_error"]
_TABLES = ("confusion", "per_class", "error_reject", "roc", "reliability")
_WIDTH = 100
_NAMED = 3  # classes or confusions in a line
_TABULATED = 12  # classes in a table


def score_facts(scores: Scores | None) -> dict[str, Any]:
    """The same keys whatever was measured. A curve is a list for each of its columns."""
    facts: dict[str, Any] = dict.fromkeys([*_FIGURES, *_TABLES])
    if scores is None:
        return facts
    facts |= {name: getattr(scores, name) for name in _FIGURES}
    if (confusion := scores.confusion) is not None and (classes := scores.per_class) is not None:
        chosen = confusion.columns.map(str).to_numpy()
        facts["confusion"] = {  # without the zeros, which are nearly all of a large matrix
            str(true): dict(zip(chosen[row > 0], row[row > 0].tolist(), strict=True))
            for true, row in zip(confusion.index, confusion.to_numpy(), strict=True)
        }
        facts["per_class"] = {
            str(true): {name: _plain(value) for name, value in rates.items()}
            for true, rates in zip(classes.index, classes.to_dict("records"), strict=True)
        }
    if (roc := scores.roc) is not None:
        facts["roc"] = {}
        for true, point in zip(roc.index, roc.to_dict("records"), strict=True):
            for name, value in point.items():
                facts["roc"].setdefault(str(true), {}).setdefault(name, []).append(_plain(value))
    for name in "error_reject", "reliability":
        if (curve := getattr(scores, name)) is not None:
            facts[name] = {column: [*map(_plain, curve[column].tolist())] for column in curve}
    return facts


def _plain(value: Any) -> Any:
    """JSON has neither NaN nor infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def reworded(text: str, noun: str, usual: str = "row") -> str:
    """
    >>> reworded("the rows of a group", "recording")
    'the recordings of a group'
    """
    return re.sub(rf"\b{usual}(?=s?\b)", noun, text)


def score_lines(scores: Scores, rule: DecisionRule, noun: str = "row") -> list[tuple[str, str]]:
    lines = []
    if scores.accuracy is not None and scores.accuracy_interval and len(rule.classes) > 1:
        low, high = scores.accuracy_interval
        rows = counted(scores.rows - scores.new_rows, noun)
        accuracy = f"{scores.accuracy:.1%} when forced to choose (95% interval {low:.1%} to "
        lines.append(("Accuracy", f"{accuracy}{high:.1%}, from {rows})"))
    decisions = f"{scores.correct:.1%} correct, {scores.wrong:.1%} wrong, {scores.rejected:.1%} "
    parts = f"{scores.uncertain:.1%} uncertain, {scores.unknown:.1%} unknown"
    lines.append(("Decisions", f"{decisions}rejected ({parts})"))
    if scores.new_found is not None:
        rows = counted(scores.new_rows, noun)
        lines.append(("New classes", f"{scores.new_found:.1%} of their {rows} are called unknown"))
    if rule.loss is not None or rule.reject_loss is not None:
        lines.append(("Mean loss", f"{scores.mean_loss:.3g} a sample"))
    lines += _weak_spots(scores)
    if (gap := scores.calibration_error) is not None:
        area = "" if scores.auc is None else f"ROC area {scores.auc:.3f}, "
        lines.append(("Posteriors", f"{area}calibration error {gap:.1%}"))
    return lines


def _weak_spots(scores: Scores) -> list[tuple[str, str]]:
    if scores.breakdown is None or not (mistakes := scores.breakdown.mistakes()):
        return []
    recalls = _largest_first(scores.breakdown.per_class())["recall"]
    weakest = recalls[recalls < 1].nsmallest(_NAMED)
    classes = (f'"{_label(name, 40)}" {recall:.1%}' for name, recall in weakest.items())
    pairs = (
        f'"{_label(true, 40)}" as "{_label(best, 40)}" ({count:,})'
        for true, best, count in mistakes[:_NAMED]
    )
    return [("Least recall", ", ".join(classes)), ("Mistaken", ", ".join(pairs))]


def class_tables(scores: Scores, noun: str = "row") -> str:
    """The rates of each class and the confusion matrix; of many classes, the worst ones' rates."""
    if scores.breakdown is None or (classes := scores.per_class) is None:
        return ""
    taken_for: dict[Any, str] = {}
    for true, best, count in scores.breakdown.mistakes():
        taken_for.setdefault(true, f"{_label(best)} ({count:,})")
    classes = shown = classes[classes["rows"] > 0]
    if len(classes) > _TABULATED:  # a new class does well by being unknown
        classes = _largest_first(classes)
        success = classes["recall"].where(classes["trained"], classes["unknown"] / classes["rows"])
        shown = classes.iloc[success.argsort(kind="stable")[:_TABULATED]]
    sizes = f"{noun.title()}s"
    rows = [["Class", sizes, "Recall", "95% interval", "Precision", "Rejected", "Most taken for"]]
    for name, rates in zip(shown.index, shown.to_dict("records"), strict=True):
        recall, low, high, precision, rejected = (
            "" if math.isnan(rates[key]) else f"{rates[key]:.1%}"
            for key in ("recall", "recall_low", "recall_high", "precision", "rejected")
        )
        remark = taken_for.get(name, "") if rates["trained"] else "(never trained)"
        interval, size = low and f"{low} to {high}", f"{rates['rows']:,}"
        rows.append([_label(name), size, recall, interval, precision, rejected, remark])
    text = _aligned(rows, left=(0, 6))
    if len(shown) < len(classes):
        return f"{text}\nThese are the worst {len(shown)} of {len(classes):,} classes."
    confusion = scores.breakdown.confusion()
    confusion = confusion[confusion.any(axis=1)]
    confusion = confusion.loc[:, confusion.any() | confusion.columns.isin(shown.index)]
    is_shown = 1 < len(confusion.columns) <= _TABULATED
    return f"{text}\n\n{_confusion_text(confusion)}" if is_shown else text


def _largest_first(classes: pd.DataFrame) -> pd.DataFrame:
    """Of two classes that do equally badly, the one with more rows matters more."""
    return classes.sort_values("rows", ascending=False, kind="stable")


def _confusion_text(confusion: pd.DataFrame) -> str:
    cells = [[f"{count:,}" if count else "." for count in row] for row in confusion.to_numpy()]

    def table(true: list[str], chosen: list[str]) -> str:
        rows = [[name, *row] for name, row in zip(true, cells, strict=True)]
        return _aligned([["True \\ best", *chosen], *rows], left=(0,))

    text = table([*map(_label, confusion.index)], [*map(_label, confusion.columns)])
    if max(map(cell_len, text.splitlines())) <= _WIDTH:
        return text
    numbers = {name: str(place) for place, name in enumerate(confusion.columns, 1)}
    true = [f"{numbers.get(name, ''):>2} {_label(name)}" for name in confusion.index]
    others = [f"{n} {_label(name)}" for name, n in numbers.items() if name not in confusion.index]
    key = [textwrap.fill(f"Other columns: {', '.join(others)}", _WIDTH)] * bool(others)
    return "\n".join([table(true, list(numbers.values())), *key])


def _label(name: object, width: int = 18) -> str:
    """On one line, and short."""
    text = " ".join(
        "".join(each if each.isprintable() else " " for each in str(name)[:200]).split()
    )
    if cell_len(text) <= width:
        return text
    half = width // 2  # long names tend to differ at their ends
    return f"{set_cell_size(text, half)}~{set_cell_size(text[::-1], half - 1)[::-1]}"


def _aligned(rows: list[list[str]], left: tuple[int, ...]) -> str:
    """Padded by the cells that a terminal shows, of which a Chinese character takes two."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        spaces = " " * (widths[place] - cell_len(cell))
        return cell + spaces if place in left else spaces + cell

    return "\n".join("  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows)


def rule_text(rule: DecisionRule, otherwise: str = "never unknown") -> str:
    unknown = f"unknown when stranger than {100 * (1 - rule.unknown_rate):.4g}% of known samples"
    parts = [unknown if rule.unknown_rate else otherwise]
    if rule.reject_loss is not None:
        parts.append("uncertain when rejecting costs less than deciding")
    if rule.least_confidence and len(rule.classes) > 1:
        parts.append(f"uncertain below {100 * rule.least_confidence:.4g}% confidence")
    if rule.minimax_weights is not None:
        parts.append("minimax, which evens out the class risks")
    if rule.priors is not None:
        parts.append("for the priors given, though the figures above are for the training mix")
    return "; ".join(parts)


def cap_lines(rule: DecisionRule) -> list[tuple[str, str]]:
    lines = []
    for cap in cap_facts(rule):
        which = "the accepted samples are wrong"
        which = which if cap["class"] is None else f'"{_label(cap["class"], 40)}" is missed'
        surety = "with 95% confidence" if cap["assured"] else "but not assured: see the notes"
        lines.append(("Cap", f"at most {percent(cap['rate'])} of {which}, {surety}"))
    return lines


def cap_facts(rule: DecisionRule) -> list[dict[str, Any]]:
    """The cap on the error among accepted samples has no class."""
    names = [rule.classes.tolist()[cap.place] for cap in rule.miss_caps]
    return [
        {"class": name, "rate": cap.rate, "assured": cap.assured}
        for cap, name in zip_longest(rule.caps, names)
    ]
