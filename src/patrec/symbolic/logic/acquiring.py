"""Rules from samples, by way of rough sets."""

from dataclasses import replace
from typing import Any

from patrec.arrays import Array
from patrec.stats.validation import require
from patrec.symbolic.logic.writing import written
from patrec.symbolic.rough.classifier import RoughClassifier


def acquired(X: Any, y: Any, random_state: Any, n_jobs: int | None) -> tuple[str, Array]:
    """The rules' text, and the classes. A rare one may have no rule, so the text lists them."""
    require(X is not None, "There are no rules. Give them as `rules`, or samples to find them in.")
    rough = RoughClassifier(random_state=random_state, n_jobs=n_jobs).fit(X, y)
    names = tuple(map(str, rough.classes_))
    return written(replace(rough.rule_set(), classes=names)), rough.classes_
