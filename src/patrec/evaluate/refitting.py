"""Training copies of any classifier on some rows of whatever table it takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from patrec.arrays import Array, FloatArray, IntArray
from patrec.columns.given import group_numbers, time_numbers, unpacked
from patrec.columns.labels import label_array, name_of, training_labels
from patrec.columns.table import Column, as_numbers, as_table, as_text, is_text
from patrec.data import Dataset
from patrec.evaluate.splits import Split, choose_split
from patrec.stats.validation import require


@dataclass(frozen=True)
class Refitter:
    """The classifier gets its rows of X, y, groups and times in the form in which they came."""

    classifier: Any
    X: Any
    y: Any
    groups: Any
    times: Any
    classes: Array
    labels: IntArray

    @classmethod
    def of(cls, classifier: Any, X: Any, y: Any, groups: Any, times: Any) -> Self:
        require(
            not isinstance(classifier, type)
            and all(hasattr(classifier, name) for name in ("get_params", "fit", "predict")),
            "The first argument must be a scikit-learn classifier, such as KNN().",
        )
        if isinstance(X, Dataset):
            require(X.kind == "table", f"The data holds {X.kind}. Make a table of features first.")
        X, y, groups, times = unpacked(X, y, groups, times)
        require(y is not None, "The data has no labels. Pass them as y.")
        array = label_array(y, len(as_table(X)))
        classes, labels = training_labels(array, name_of(y))
        require(len(classes) > 1, "Accuracy needs two classes or more, but the data has 1 class.")
        y = y if isinstance(y, pd.Series) else array
        return cls(classifier, X, y, groups, times, classes, labels)

    def split(self, n_folds: int, seed: int) -> Split:
        numbers = np.column_stack([_numbers(cells) for _, cells in as_table(self.X).items()])
        groups = group_numbers(self.groups, len(numbers))
        times = time_numbers(self.times, len(numbers))
        return choose_split(numbers, self.labels, groups, n_folds, seed, times)

    def predict(
        self, training: IntArray, test: IntArray, units: IntArray | None = None
    ) -> IntArray:
        """Places in `classes`. Without groups, `units` keep repeated training rows together."""
        if not np.ptp(self.labels[training]):  # many classifiers refuse to learn one class
            return np.full(len(test), self.labels[training[0]])
        has_repeats = len(np.unique(training)) < len(training)
        groups = units if has_repeats and self.groups is None else self.groups
        extras = {}
        for name, values in ("groups", groups), ("times", self.times):
            if values is not None and (key := _fit_parameter(self.classifier, name)):
                part = _safe_indexing(values, training)
                if pd.Series(part).nunique() > 1:  # or there is nothing to split by
                    extras[key] = part
        X, y = _safe_indexing(self.X, training), _safe_indexing(self.y, training)
        model = clone(self.classifier).fit(X, y, **extras)
        predicted = np.ravel(model.predict(_safe_indexing(self.X, test)))
        places = pd.Index(self.classes).get_indexer(pd.Index(predicted))
        require(
            bool((places >= 0).all()),
            f'{type(model).__name__} predicts "{predicted[places.argmin()]}", which is no class. '
            "Pass a classifier.",
        )
        return places


def _numbers(column: Column) -> FloatArray:
    """Enough to tell copies and successive rows."""
    numbers = pd.factorize(as_text(column))[0] + 0.0 if is_text(column) else as_numbers(column)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _fit_parameter(classifier: Any, name: str) -> str | None:
    """The keyword under which `fit` takes `name`, if it does."""
    from sklearn.pipeline import Pipeline  # here, or every command would wait

    if isinstance(classifier, Pipeline):
        step, last = classifier.steps[-1]
        return (key := _fit_parameter(last, name)) and f"{step}__{key}"
    splitter = get_routing_for_object(getattr(classifier, "cv", None))  # as GridSearchCV's
    takes = has_fit_parameter(classifier, name) or splitter.consumes("split", [name])
    return name if takes else None
