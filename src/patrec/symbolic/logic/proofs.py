"""Why a conclusion holds for a row, in words: from the goal back to the readings."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from patrec.arrays import Array
from patrec.data.source import listed
from patrec.symbolic.logic.chaining import Chaining
from patrec.symbolic.logic.planning import Step
from patrec.symbolic.logic.rules import Among, Rule, leaves
from patrec.symbolic.logic.verdicts import REASONS, Verdicts
from patrec.symbolic.logic.words import quoted
from patrec.symbolic.logic.writing import condition_text, fact_text, number_text, rule_text


class Proofs:
    """For the rows of a traced run. `cells` has the inputs as they were given."""

    def __init__(self, run: Chaining, cells: Mapping[str, Array]) -> None:
        self._run, self._cells = run, cells
        self._fired: dict[int, dict[int, list[tuple[Rule, str, float]]]] = {}

    def of_verdict(self, verdicts: Verdicts, row: int) -> str:
        """The answer, and the proof of each class that a rule speaks for or against."""
        run, best = self._run, verdicts.best[row]
        status, reason = REASONS[verdicts.reasons[row]]
        name = quoted(list(run.knowledge.classes)[best])
        lines = [
            f"{status}, as {reason}; the best guess is {name}" if reason else f"{status}: {name}"
        ]
        goals = [run.plan.goals[at] for at in np.argsort(-verdicts.certainties[row], kind="stable")]
        lines += self._steps([at for at in goals if self._firings(at).get(row)], row)
        if reason and (gaps := [name for name, each in run.gaps.items() if each[row]]):
            lines.append(f"missing: {listed(gaps)}")
        return "\n".join(lines)

    def of_goal(self, row: int) -> str:
        return "\n".join(self._steps(self._run.plan.goals, row))

    def _steps(self, goals: Iterable[int], row: int) -> Iterator[str]:
        """Each conclusion is shown once, however many others rest on it."""
        run, agenda = self._run, deque(goals)
        seen = set(agenda)
        while agenda:
            step, firings = run.plan.steps[at := agenda.popleft()], self._firings(at).get(row, [])
            certainty = f"certainty {run.certainties[at].proven[row] + 0.0:.3g}"
            yield f"{fact_text(step.fact)}: {certainty if firings else 'no rule for it fires'}"
            for rule, text, degree in firings:
                sum_ = f"{degree:.3g} × {rule.certainty:.3g} = " if degree != 1 else ""
                grounds = ", ".join(dict.fromkeys(self._grounds(rule, step, row)))
                yield f"  {sum_}{degree * rule.certainty:.3g} by {text}"
                yield f"    as {grounds or 'no other rule gives an answer'}"
                for test, _ in leaves(rule.condition):
                    for each in map(step.premises.__getitem__, run.knowledge.facts_in(test)):
                        if each >= 0 and each not in seen:
                            seen.add(each)
                            agenda.append(each)

    def _grounds(self, rule: Rule, step: Step, row: int) -> Iterator[str]:
        run = self._run
        for test, _ in leaves(rule.condition):
            for fact in run.knowledge.facts_in(test):
                if (at := step.premises[fact]) < 0:
                    yield f"{fact_text(fact)} (not counted in its own proof)"
                else:
                    yield f"{fact_text(fact)} ({run.certainties[at].proven[row] + 0.0:.3g})"
            if (column := run.knowledge.inputs.get(test.name)) is None:
                continue
            if np.isnan(number := run.columns[test.name][row]):
                yield f"{quoted(test.name)} is missing"
                continue
            cell = self._cells[test.name][row]
            is_number = column.is_number or isinstance(cell, float | int | np.number)
            is_number &= not isinstance(cell, bool) or column.is_number
            shown = (
                number_text(number if column.is_number else cell)
                if is_number
                else quoted(str(cell))
            )
            yield f"{quoted(test.name)} = {shown}"
            if isinstance(test, Among) and not column.terms.keys().isdisjoint(test.values):
                yield f"{condition_text(test)} ({run.degree(test, step).proven[row]:.3g})"

    def _firings(self, at: int) -> dict[int, list[tuple[Rule, str, float]]]:
        if at not in self._fired:
            by_row = self._fired[at] = defaultdict(list)
            for rule, rows, degrees in sorted(
                self._run.firings[at], key=lambda f: f.rule.place or ()
            ):
                text = f"line {rule.place.line if rule.place else 0}: {rule_text(rule)}"
                for row, degree in zip(rows.tolist(), degrees.tolist(), strict=True):
                    by_row[row].append((rule, text, float(degree)))
        return self._fired[at]
