"""What the user gives to learn from, checked and audited."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.columns.given import group_numbers, time_numbers
from patrec.columns.labels import label_array, name_of, training_labels
from patrec.columns.samples import Samples
from patrec.columns.screening import AMOUNT, GROUP, LABEL, TIME, columns_to_use
from patrec.columns.table import as_numbers, named_table
from patrec.evaluate.auditing import Examination, examine
from patrec.recognizer.images import pixel_columns
from patrec.recognizer.patterns import bit_columns, pattern_notes, require_patterns
from patrec.recognizer.recordings.fitness import fit_to_learn
from patrec.stats.validation import require

_FEWEST_FOR_NOVELTY = 20
_OF_SENSORS = ("dead", "stuck", "saturated", "zeros", "duplicate")  # normal in an image's pixels


@dataclass(frozen=True)
class Material:
    samples: Samples
    classes: Array
    labels: IntArray
    groups: IntArray | None
    times: FloatArray | None
    amounts: pd.DataFrame | None
    found: Examination
    ambient: BoolArray  # the encoded columns by which the others are compensated
    notes: list[str]
    strings: Array | None = None  # if those are the samples; the features are their profiles
    kept: IntArray | None = None  # the places in X of the samples, if some may have been left out

    @property
    def places(self) -> IntArray:
        return np.arange(len(self.labels)) if self.kept is None else self.kept

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        groups: Any,
        times: Any,
        amounts: Any,
        use: Any,
        compensate: Any,
        of_patterns: bool,
        of_images: bool = False,
    ) -> Self:
        samples = Samples.of(X)
        given = label_array(y, count := len(samples))
        units, moments = group_numbers(groups, count), time_numbers(times, count)
        wanted = None if amounts is None else _amount_table(amounts, count)
        samples, kept, notes = fit_to_learn(samples)
        if len(kept) < count:
            given, moments = given[kept], None if moments is None else moments[kept]
            units = None if units is None else group_numbers(units[kept], len(kept))
            wanted = None if wanted is None else wanted.iloc[kept]
        classes, labels = training_labels(given, name_of(y), repeat=not of_patterns)
        require(len(labels) > 1, "There is only 1 sample. Training needs two or more.")

        roles = _roles(samples.table, {GROUP: groups, TIME: times, LABEL: y})
        roles |= dict.fromkeys([] if wanted is None else wanted.columns, AMOUNT)
        names = named_table(samples.table).columns
        weather = columns_to_use(names, compensate)
        needed = [*columns_to_use(names, use), *weather]
        bits = bit_columns(named_table(samples.table), roles, len(classes)) if of_patterns else []
        may_be_images = of_images and len(classes) > 1 and samples.lengths is None
        pixels = pixel_columns(named_table(samples.table), roles) if may_be_images else []
        needed += [*bits, *pixels]
        found = examine(samples, labels, classes, units, needed, roles)
        if of_patterns:
            require_patterns(found.features, found.columns)
        findings = [each for each in found.findings if not (pixels and each.kind in _OF_SENSORS)]
        notes += pattern_notes(findings, bits) if of_patterns else map(str, findings)
        require(
            bool(set(found.columns.used) - set(weather)),
            f"No column is left to learn from. {' '.join(notes)}",
        )
        require(
            set(weather) <= set(found.columns.numbers),
            "Only columns of numbers can compensate the others. Check --compensate.",
        )
        noun = "row" if samples.lengths is None else "recording"
        notes += training_notes(classes, labels, groups, units, noun)
        ambient = found.columns.features_of(weather)
        return cls(
            samples, classes, labels, units, moments, wanted, found, ambient, notes, None, kept
        )


def training_notes(
    classes: Array, labels: IntArray, groups: Any, units: IntArray | None, noun: str
) -> list[str]:
    """On having one class only, or one group."""
    notes = []
    if len(classes) == 1:
        notes.append(
            f'All {noun}s are of one class, "{classes[0]}", so the model is a novelty '
            "detector: it accepts what is like them and calls the rest unknown."
        )
        if len(labels) < _FEWEST_FOR_NOVELTY:
            notes.append(
                f"With only {len(labels)} {noun}s, even very different samples may be "
                f"accepted. Give {_FEWEST_FOR_NOVELTY} or more."
            )
    if groups is not None and units is None:
        notes.append(f"All {noun}s are in one group, so the groups play no part in validation.")
    return notes


def _roles(table: pd.DataFrame, given: dict[str, Any]) -> dict[str, str]:
    """The columns that were left in X although they are also passed as y, groups or times."""
    return {
        str(values.name): role
        for role, values in given.items()
        if isinstance(values, pd.Series)
        and values.name in table.columns
        and values.tolist() == table[values.name].tolist()
    }


def _amount_table(amounts: Any, n_samples: int) -> pd.DataFrame:
    """A column of numbers for each amount, named "amount" if it has no name of its own."""
    require(
        np.ndim(amounts) in (1, 2) and len(amounts) == n_samples,
        f"amounts must have one entry, or one row, for each of the {n_samples:,} samples.",
    )
    table, columns = pd.DataFrame(amounts), {}
    for number, (name, cells) in enumerate(table.items(), 1):
        unnamed = f"amount {number}" if table.shape[1] > 1 else "amount"
        columns[name if isinstance(name, str) else unnamed] = as_numbers(cells)
    return pd.DataFrame(columns)
