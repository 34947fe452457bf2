"""The method table: for each name, a classifier, the space it works in and the settings to try."""

from typing import Any

from sklearn.base import clone, is_classifier

from patrec.classify import FuzzyClassifier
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

__all__ = ["METHODS", "Method", "Setting", "Task", "class_scores", "methods_for"]


class _Given(Method):
    """A classifier of the user's, as it is set."""

    description = "the classifier given"

    def __init__(self, classifier: Any) -> None:
        self.classifier, self.name = classifier, type(classifier).__name__
        self.space = "bits" if isinstance(classifier, PatternInput) else "standard"
        self.keeps_order = isinstance(classifier, FuzzyClassifier)

    def build(self, setting: Setting, task: Task) -> Any:
        classifier = clone(self.classifier)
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
_MOST_CLASSES_FOR_PAIRS = 100


def methods_for(method: Any, n_classes: int, may_drift: bool = False) -> list[Method]:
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
        blended = [
            each for each in BLENDED if each != "svm" or n_classes <= _MOST_CLASSES_FOR_PAIRS
        ]
        blended += BLENDED_UNDER_DRIFT * may_drift
    elif name in METHODS:
        blended = [name]
    else:
        raise InputError(
            f'There is no method "{method}". Use auto or one of {", ".join(METHODS)}.'
            + closest_hint(name, METHODS)
        )
    return [METHODS[each] for each in blended] if n_classes > 1 else []
