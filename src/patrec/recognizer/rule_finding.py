"""`find_rules`: the reducts and the rules of a table, and how the rules do on held-out rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from patrec.columns.given import unpacked
from patrec.columns.table import named_table
from patrec.data import Dataset
from patrec.data.source import counted, listed, titled
from patrec.decide.rule import ACCEPTED
from patrec.errors import DataNote
from patrec.evaluate.intervals import cross_validated_interval
from patrec.evaluate.splits import choose_split
from patrec.recognizer.material import Material
from patrec.recognizer.progress import progress_bar
from patrec.recognizer.rough import GAP_IS_A_VALUE
from patrec.stats.validation import require, seed_from
from patrec.symbolic.logic.words import quoted
from patrec.symbolic.logic.writing import rule_text, written
from patrec.symbolic.rough.cells import Cells
from patrec.symbolic.rough.classifier import RoughClassifier, rows_to_prune
from patrec.symbolic.rough.cuts import level_cuts
from patrec.symbolic.rough.table import MOST_LEVELS, DecisionTable, Reducts

_FOLDS, _ENOUGH_TESTED, _REDUCTS_SHOWN = 5, 10_000, 15
_PRECISION_OF_CUTS = 0.95
_NO_RULE = "No rule saved enough errors to stay. A lower --pruning, or 0, keeps weaker ones."
_NO_TABLE = "Rules are found in a table with a row for each sample. For other data, train a model."


@dataclass(frozen=True)
class HeldOut:
    accuracy: float
    accuracy_interval: tuple[float, float]
    correct: float
    wrong: float
    rejected: float
    validation: str


@dataclass(frozen=True)
class FoundRules:
    """`reducts` has the `sets` and their `kind`. `held_out` is None if the rows were too few."""

    classifier: RoughClassifier
    reducts: Reducts
    core: list[str]
    dependency: float
    precision: float
    n_rows: int
    held_out: HeldOut | None
    notes: list[str]

    def text(self) -> str:
        """The rule file."""
        return written(self.classifier.rule_set(), f"Held-out accuracy: {self._accuracy()}")

    def summary(self) -> str:
        sets, model, held = self.reducts.sets, self.classifier, self.held_out
        size, found = counted(len(sets[0]), "attribute"), counted(len(sets), "reduct")
        kinds = {
            "all": f"all that there are: {found}, the smallest with {size}",
            "smallest": f"all the smallest: {found} with {size}",
            "greedy": f"one with {size}, found greedily: the table is too large for a full search, "
            "so there may be smaller ones",
        }
        how = f", to a precision of {self.precision:g}" * (self.precision < 1)
        lines = [
            (
                "Table",
                f"{counted(self.n_rows, 'row')}, {counted(model.n_features_in_, 'attribute')}",
            ),
            (
                "Dependency",
                f"{self.dependency:.4g}: the share of rows whose class they settle{how}",
            ),
            ("Core", _joined(self.core)),
            ("Reducts", kinds[self.reducts.kind]),
            *(("", _joined(each)) for each in sets[:_REDUCTS_SHOWN]),
        ]
        if len(sets) > _REDUCTS_SHOWN:
            lines.append(("", f"and {len(sets) - _REDUCTS_SHOWN:,} more, which --json lists"))
        lines.append(
            ("Rules", f"{len(model.rules_):,}, on {counted(len(model.used_), 'attribute')}")
        )
        lines.append(("Accuracy", self._accuracy()))
        if held:
            shares = f"{held.correct:.1%} correct, {held.wrong:.1%} wrong, {held.rejected:.1%}"
            lines += [("", f"{shares} uncertain or unknown"), ("Validation", held.validation)]
        return f"{titled(lines)}\n\n{model.rules_text()}".rstrip()

    def facts(self) -> dict[str, Any]:
        """The summary as plain data, ready for JSON."""
        table = self.classifier.rules_table()
        table.insert(0, "rule", [*map(rule_text, self.classifier.rule_set().rules)])
        held = vars(self.held_out) if self.held_out else dict.fromkeys(HeldOut.__annotations__)
        return {
            "reducts": self.reducts.sets,
            "reducts_kind": self.reducts.kind,
            "core": self.core,
            "dependency": self.dependency,
            "precision": self.precision,
            "rules": table.to_dict("records"),
            **held,
        }

    def _accuracy(self) -> str:
        if self.held_out is None:
            return "not known, as there are too few rows to hold some out"
        low, high = self.held_out.accuracy_interval
        return (
            f"{self.held_out.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}) on held-out rows"
        )


def find_rules(
    X: Any,
    y: Any = None,
    groups: Any = None,
    times: Any = None,
    *,
    all_reducts: bool = False,
    on_reduct: bool = False,
    pruning: Any = "auto",
    precision: float | None = None,
    use: Sequence[str] = (),
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> FoundRules:
    """What `patrec rules` does. X, y, groups, times and `use` are as for `Recognizer`.

    Parameters
    ----------
    all_reducts
        Seek all reducts, and not only the smallest.
    on_reduct
        Let the rules use only the first reduct. Each fold of the validation finds its own.
    pruning
        As for `RoughClassifier`.
    precision
        As for `DecisionTable`. By default 1; but 0.95 if there are measurements, as one row on the
        wrong side of a cut would put its whole interval in the boundary.

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(2, size=(200, 6))
    >>> find_rules(X, X[:, 1] ^ X[:, 4]).reducts.sets
    [['x2', 'x5']]
    """
    _, y, groups, times = unpacked(X, y, groups, times)
    require(not isinstance(X, Dataset) or X.kind == "table", _NO_TABLE)
    material = Material.of(X, y, groups, times, None, use, (), False)
    require(material.samples.lengths is None, _NO_TABLE)
    require(len(material.classes) > 1, "All rows are of one class, so there are no rules to find.")
    rows, notes = _attributes(material)
    labels, seed = material.classes[material.labels], seed_from(random_state)
    if pruning != 0 and len(rows) > (most := rows_to_prune(rows.shape[1])):
        notes.append(f"Of the {len(rows):,} rows, {most:,} are used to find the rules.")
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=2)

    if precision is None:
        precision = _PRECISION_OF_CUTS if _has_measurements(rows) else 1.0
    table_of = partial(DecisionTable, precision=precision, n_jobs=n_jobs)

    def learned(among: Any, reducts: Reducts | None = None) -> RoughClassifier:
        model = RoughClassifier(pruning, random_state=seed, n_jobs=n_jobs)
        if on_reduct:
            some = reducts or table_of(rows[among], labels[among]).affordable_reducts(False)
            model.set_params(attributes=some.sets[0] or None)
        return model.fit(rows[among], labels[among])

    with progress_bar(verbose) as report:
        report("Reducing", 0)
        table = table_of(rows, labels)
        reducts, core = table.affordable_reducts(all_reducts), table.core()
        report("Finding rules", 0)
        model = learned(slice(None), reducts)
        held_out = _held_out(material, rows, learned, seed, report)
    if pruning != 0 and not model.used_:
        notes.append(_NO_RULE)
        warnings.warn(_NO_RULE, DataNote, stacklevel=2)
    figures = table.dependency(), precision, len(rows)
    return FoundRules(model, reducts, core, *figures, held_out, notes)


def _attributes(material: Material) -> tuple[pd.DataFrame, list[str]]:
    """The columns that are attributes, and the notes. A copy is one: it makes other reducts."""
    found, table = material.found, named_table(material.samples.table)
    copies = [name for each in found.findings if each.kind == "duplicate" for name in each.columns]
    left_out = found.columns.left_out.keys() - copies
    names = [name for name in found.columns.names if name not in left_out]
    rows, notes = table[names].reset_index(drop=True), [*material.notes]
    for each in found.findings:
        if each.kind == "overflow":
            for at, name in enumerate(found.columns.numbers):
                if name in each.columns:
                    rows[name] = found.features[:, at]
        if each.kind in ("gaps", "overflow"):
            notes[notes.index(str(each))] = f"{each.text} {GAP_IS_A_VALUE}"
        elif each.kind == "duplicate":
            notes[notes.index(str(each))] = f"Copies of other columns: {listed(each.columns)}."
        elif each.kind == "rare":
            notes[notes.index(str(each))] = f"{each.text} The accuracy says little about them."
        elif each.kind == "categories":
            notes.remove(str(each))
        elif each.kind in ("give-away", "confounded"):
            notes[notes.index(str(each))] = f"{each.text} If that is not wanted, use --ignore."
    return rows, notes


def _has_measurements(rows: pd.DataFrame) -> bool:
    cells = Cells.of(rows)
    numbers = (cells.numbers(at) for at in range(rows.shape[1]) if not cells.is_text(at))
    return any(level_cuts(each, MOST_LEVELS) is None for each in numbers)


def _held_out(
    material: Material, rows: pd.DataFrame, learned: Any, seed: int, report: Any
) -> HeldOut | None:
    labels, truth = material.labels, material.classes[material.labels]
    given = material.found.features, labels, material.groups, _FOLDS, seed, material.times
    split = choose_split(*given)
    is_tested, right, accepted = np.zeros((3, len(rows)), bool)
    for fold, training, held in split.trials():
        if split.kind == "stratified" and is_tested.sum() >= _ENOUGH_TESTED:
            break
        report("Validating", fold / (split.folds.max() + 1))
        if len(np.unique(labels[training])) > 1:
            model = learned(training)
            is_tested[held], right[held] = True, model.predict(rows[held]) == truth[held]
            accepted[held] = model.status(rows[held]) == ACCEPTED
    if is_tested.sum() < _FOLDS:
        return None
    right, accepted = right[is_tested], accepted[is_tested]
    interval = cross_validated_interval(right, split.units[is_tested], labels[is_tested])
    correct, wrong, rejected = np.mean(
        [right & accepted, ~right & accepted, ~accepted], axis=1
    ).tolist()
    folds = f"{len(np.unique(split.folds[split.tested]))}-fold cross-validation"
    if not is_tested[split.tested].all():
        folds = f"{is_tested.sum():,} rows of a {folds}"
    return HeldOut(
        float(right.mean()),
        interval,
        correct,
        wrong,
        rejected,
        f"{folds} ({split.kind}): {split.reason}",
    )


def _joined(names: list[str]) -> str:
    return ", ".join(map(quoted, names)) or "no attribute"
