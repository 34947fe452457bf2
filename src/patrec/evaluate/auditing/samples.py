"""Samples that repeat or contradict each other, and classes that cannot be validated well."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from patrec.arrays import Array, IntArray
from patrec.columns.finding import Finding
from patrec.data.source import counted, listed
from patrec.evaluate.splits import confined_classes

_ENOUGH = 30  # samples of a class


def repeat_findings(
    firsts: IntArray, are_copies: bool, labels: IntArray, classes: Array, noun: str
) -> Iterator[Finding]:
    """`firsts` has, for each sample, the first that equals it."""
    repeats = np.flatnonzero(firsts != np.arange(len(firsts)))
    if len(repeats) and are_copies:
        yield Finding(
            "repeated",
            f"Repeats of an earlier one: {counted(len(repeats), noun)}; the first is {noun} "
            f"{repeats[0] + 1:,}, which equals {noun} {firsts[repeats[0]] + 1:,}.",
            "Validation keeps copies together. Remove them if they were saved twice.",
        )
    if len(at_odds := np.flatnonzero(labels != labels[firsts])):
        later, first = at_odds[0], firsts[at_odds[0]]
        count = int(np.isin(firsts, firsts[at_odds]).sum())
        yield Finding(
            "conflict",
            f"Equal but labelled differently: {counted(count, noun)}, such as {noun} {first + 1:,} "
            f'("{classes[labels[first]]}") and {noun} {later + 1:,} ("{classes[labels[later]]}").',
            "No classifier can tell them apart. Correct the labels, or measure something more.",
        )


def class_findings(labels: IntArray, classes: Array, groups: IntArray | None) -> Iterator[Finding]:
    sizes = pd.Series(np.bincount(labels), classes)
    if len(classes) < 2:
        return
    if len(tiny := sizes[sizes < 3]):
        yield Finding(
            "rare",
            f"Classes with one or two samples are kept, but cannot be validated: "
            f"{listed(tiny.index)}.",
            "Check their spelling, or collect more.",
        )
    if len(rare := sizes[(sizes >= 3) & (sizes < min(_ENOUGH, sizes.max() / 10))]):
        parts = (f'"{name}" ({size})' for name, size in rare.items())
        yield Finding(
            "rare",
            f"Rare classes, beside {sizes.max():,} samples of the commonest: "
            f"{listed(parts, quote='')}.",
            "The accuracy says little about them. Collect more, or price their misses with --loss.",
        )
    if groups is not None and (confined := confined_classes(labels, groups)).any():
        yield Finding(
            "confounded",
            f"Classes that occur in one group only: {listed(classes[confined])}.",
            "What sets them apart may be the group, and validation cannot show it. Measure each "
            "again in another group.",
        )
