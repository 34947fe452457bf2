"""The method table: for each name, a classifier, the space it works in and the settings to try."""

from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags

from patrec.classify import BiomimeticCover, FuzzyClassifier
from patrec.errors import InputError, closest_hint
from patrec.neural.patterns import PatternInput
from patrec.recognizer.methods import (
    competitive,
    densities,
    discriminants,
    networks,
    regions,
    responses,
    rules,
    strings,
    tuned,
)
from patrec.recognizer.methods.base import Method, Setting, Task, class_scores

__all__ = ["METHODS", "Method", "Setting", "Task", "class_scores", "methods_for", "methods_named"]


class _Given(Method):
    """A classifier of the user's, as it is set."""

    description = "the classifier given"

    def __init__(self, classifier: Any) -> None:
        self.classifier, self.name = classifier, type(classifier).__name__
        self.space = "bits" if isinstance(classifier, PatternInput) else "standard"
        self.keeps_order = isinstance(classifier, FuzzyClassifier | BiomimeticCover)
        first = classifier.steps[0][1] if hasattr(classifier, "steps") else classifier
        tags = get_tags(first).input_tags if hasattr(first, "__sklearn_tags__") else None
        if tags and tags.string and not tags.two_d_array:
            self.inputs, self.space = ("strings",), "strings"

    def build(self, setting: Setting, task: Task) -> Any:
        classifier = strings.with_numbered_grammars(clone(self.classifier), task)
        seeds = {
            name: task.seed
            for name, value in classifier.get_params().items()
            if name.endswith("random_state") and value is None
        }
        return classifier.set_params(**seeds)


_FAMILIES = (
    *(tuned, responses, discriminants, densities, networks, competitive, regions),
    *(rules, strings),
)
METHODS: dict[str, Method] = {row.name: row for family in _FAMILIES for row in family.ROWS}
BLENDED = ("svm", "hull", "trees", "gaussian")  # by "auto"
BLENDED_UNDER_DRIFT = ("logs", "logratios")  # too, where held-out groups can show their worth
BLENDED_FOR_STRINGS = ("substrings", "motifs", "edit", "editsvm", "grammar")
_BY_PAIRS, _MOST_CLASSES_FOR_PAIRS = ("svm", "substrings", "editsvm"), 100


def methods_for(
    method: Any, n_classes: int, may_drift: bool = False, of_strings: bool = False
) -> list[Method]:
    """As `methods_named`, but one that does not take this kind of samples is refused."""
    for each in methods_named(method, 2, of_strings=of_strings):
        if of_strings and "strings" not in each.inputs:
            names = [name for name, row in METHODS.items() if "strings" in row.inputs]
            raise InputError(
                f'The method "{each.name}" takes no strings. Use auto or one of {", ".join(names)}.'
            )
        if not of_strings and each.inputs == ("strings",):
            raise InputError(
                f'The method "{each.name}" takes only strings of symbols. Give a list of them, '
                "name their column with --strings, or choose another method."
            )
    return methods_named(method, n_classes, may_drift, of_strings)


def methods_named(
    method: Any, n_classes: int, may_drift: bool = False, of_strings: bool = False
) -> list[Method]:
    """What the `method` parameter stands for. One class needs no classifier.

    `may_drift` says that the rows are split by group, block or time.
    """
    if not isinstance(method, str):
        if (
            isinstance(method, type)
            or not hasattr(method, "get_params")
            or not is_classifier(method)
        ):
            raise InputError("method must be a name, or a scikit-learn classifier such as SVC().")
        return [_Given(method)] if n_classes > 1 else []
    name = method.strip().casefold()
    if name == "auto":
        usual = BLENDED_FOR_STRINGS if of_strings else BLENDED + BLENDED_UNDER_DRIFT * may_drift
        has_few_classes = n_classes <= _MOST_CLASSES_FOR_PAIRS
        blended = [each for each in usual if has_few_classes or each not in _BY_PAIRS]
    elif name in METHODS:
        blended = [name]
    else:
        raise InputError(
            f'There is no method "{method}". Use auto or one of {", ".join(METHODS)}.'
            + closest_hint(name, METHODS)
        )
    return [METHODS[each] for each in blended] if n_classes > 1 else []
