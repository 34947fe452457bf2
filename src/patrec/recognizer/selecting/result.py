"""What a selection found, as text and as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from patrec.data.source import counted, listed, titled

_MOST_NAMED = 6  # of the changes from one row of the table to the next


class Accuracy(NamedTuple):
    value: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        return f"{self.value:.1%} (95% interval {self.interval[0]:.1%} to {self.interval[1]:.1%})"


@dataclass(frozen=True)
class Choice:
    """The sensors that all rows speak for, and the accuracy of choosing that many."""

    sensors: list[str]
    cost: float | None
    accuracy: Accuracy
    mean_loss: float | None = None  # if a loss was given

    def facts(self) -> dict[str, Any]:
        return {
            "keep": len(self.sensors),
            "sensors": self.sensors,
            "cost": self.cost,
            "accuracy": self.accuracy.value,
            "accuracy_interval": self.accuracy.interval,
            "mean_loss": self.mean_loss,
        }


@dataclass(frozen=True)
class Selection:
    """The result of `select_features`. A column that belongs to no sensor counts as one.

    Attributes
    ----------
    selected : the columns or channels to keep, in the data's order.
    choice : their sensors, cost and accuracy.
    curve : the `Choice` for each number that was tried, and last that of all.
    without : if `selected` holds one of the `suspects`, which may give the label away, the same
        selection without these.
    """

    selected: list[str]
    choice: Choice
    curve: list[Choice]
    noun: str
    is_suggested: bool
    validation: str
    evaluations: int
    notes: list[str]
    suspects: Sequence[str] = ()
    without: "Selection | None" = None

    def table(self) -> pd.DataFrame:
        """The file for `patrec train --columns`."""
        return pd.DataFrame({"number": range(1, len(self.selected) + 1), "column": self.selected})

    def facts(self) -> dict[str, Any]:
        without = self.without and {
            "columns": list(self.suspects),
            "selected": self.without.selected,
            **self.without.choice.facts(),
        }
        return {
            "selected": self.selected,
            **self.choice.facts(),
            "suggested": self.is_suggested,
            "curve": [each.facts() for each in self.curve],
            "without": without,
            "validation": self.validation,
            "evaluations": self.evaluations,
            "warnings": self.notes,
        }

    def summary(self) -> str:
        choice, every = self.choice, self.curve[-1]
        kept = f"{len(choice.sensors)} of {counted(len(every.sensors), self.noun)}"
        lines = [("Keep", f"{kept}: {_quoted(choice.sensors)}")]
        if self.is_suggested:
            aim = "best accuracy" if choice.mean_loss is None else "least loss"
            lines.append(("", f"the fewest that come close to the {aim} of the numbers tried"))
        if self.noun == "sensor":
            lines.append(("Columns", listed(self.selected)))
        if choice.cost is not None:
            lines.append(("Cost", f"{choice.cost:,.6g} of {every.cost:,.6g}"))
        if choice.mean_loss is not None:
            lines.append(("Mean loss", f"{choice.mean_loss:.3g}; with all, {every.mean_loss:.3g}"))
        lines.append(("Accuracy", f"{choice.accuracy}; with all, {every.accuracy.value:.1%}"))
        if self.without:
            text = f"without {listed(self.suspects)}, which may give the label away"
            others = _quoted(self.without.choice.sensors)
            lines.append(("", f"{self.without.choice.accuracy} {text}; then keep {others}"))
        again = "The selection is made anew in each fold, and tested with quick classifiers"
        lines.append(("Validation", f"{self.validation}. {again}"))
        return f"{titled(lines)}\n\n{self._curve_text()}"

    def _curve_text(self) -> str:
        has_costs, before = self.choice.cost is not None, list[str]()
        has_loss = self.choice.mean_loss is not None
        more = "      cost" * has_costs + " mean loss" * has_loss
        rows = [f"   keep  accuracy      95% interval{more}  {self.noun}s"]
        for each in self.curve:
            changes = [f"+{name}" for name in each.sensors if name not in before]
            changes += [f"-{name}" for name in before if name not in each.sensors]
            shown = " ".join(changes[:_MOST_NAMED]) + " …" * (len(changes) > _MOST_NAMED)
            mark = "*" if len(each.sensors) == len(self.choice.sensors) else " "
            low, high = each.accuracy.interval
            row = f"{mark}{len(each.sensors):>6}{each.accuracy.value:>10.1%}"
            row += f"{f'{low:.1%} to {high:.1%}':>18}" + (
                f"{each.cost:>10,.6g}" if has_costs else ""
            )
            row += f"{each.mean_loss:>10.3g}" if has_loss else ""
            rows.append(f"{row}  {'all' if each is self.curve[-1] else shown}")
            before = each.sensors
        return "\n".join(rows)


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
