"""What a row of the method table is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier, log_shares

Setting: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """Training rows in a method's space, with labels 0 … n_classes − 1 that all occur."""

    X: FloatArray
    labels: IntArray
    n_classes: int
    seed: int
    n_jobs: int | None


class Method:
    """A row of the table. A new method needs only `build`; `try_all` is there to be made faster."""

    name: str
    description: str
    inputs: tuple[str, ...] = ("table",)
    space = "standard"  # an attribute of `Views`
    grid: tuple[tuple[str, Sequence[Any]], ...] = ()
    most_rows: int | None = None  # to train on
    most_averaged = 1  # settings, where several do about equally well
    keeps_order = False  # its scores are shown, so calibration must not put another class first

    @property
    def settings(self) -> list[Setting]:
        axes = dict(self.grid)
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    @property
    def parts(self) -> Sequence["Method"]:
        """Methods that can be tried apart, and whose settings in turn are this one's."""
        return [self]

    def build(self, setting: Setting, task: Task) -> Any:
        """The classifier, not yet fitted."""
        raise NotImplementedError

    def fit(self, setting: Setting, task: Task) -> Any:
        return self.build(setting, task).fit(task.X, task.labels)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        """Class scores of the `held` rows: settings × rows × classes."""
        return np.array([class_scores(self.fit(each, task), held) for each in self.settings])


def class_scores(classifier: Any, X: FloatArray) -> FloatArray:
    """Rows × classes from any fitted classifier, by the most telling output that it has."""
    if isinstance(classifier, Classifier):
        return classifier.class_scores(X)
    if hasattr(classifier, "predict_proba"):
        return log_shares(classifier.predict_proba(X))
    if getattr(classifier, "decision_function_shape", "ovr") == "ovr" and hasattr(
        classifier, "decision_function"
    ):
        values: FloatArray = classifier.decision_function(X)
        return values if values.ndim == 2 else np.outer(values, [-0.5, 0.5])
    return log_shares(classifier.predict(X)[:, None] == classifier.classes_)
