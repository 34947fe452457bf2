"""`Recognizer`."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray
from patrec.columns.given import group_numbers, time_numbers, unpacked
from patrec.columns.labels import as_trained, label_array, name_of, training_labels
from patrec.columns.screening import GROUP, LABEL, TIME
from patrec.columns.table import as_table, has_names, named_table
from patrec.data import Dataset, Layout
from patrec.data.source import counted, listed
from patrec.decide import DecisionRule
from patrec.errors import DataNote, InputError, closest_hint
from patrec.evaluate import Scores, score_decisions
from patrec.evaluate.auditing import audit, examine
from patrec.evaluate.splits import choose_split, dependent_units
from patrec.kernels.pool import single_blas_thread
from patrec.recognizer import summary
from patrec.recognizer.ensemble import most_rows
from patrec.recognizer.methods import Method, methods_for
from patrec.recognizer.origin import Origin
from patrec.recognizer.progress import progress_bar
from patrec.recognizer.search import Search
from patrec.recognizer.validation import Validation, trial_notes
from patrec.stats.validation import require, seed_from

_FOLDS = 5


class Recognizer(ClassifierMixin, BaseEstimator):
    """From a table of measurements to decisions: a class, "uncertain" or "unknown".

    X may be an array, a DataFrame with text columns and gaps, or a `Dataset`. Whatever is left out
    or guessed is said in a `DataNote` warning.

    Parameters
    ----------
    method
        "auto" to tune and blend several classifiers, a name from `patrec methods`, or any
        scikit-learn classifier, which is given standardised numbers without gaps.
    loss
        `loss[true, decision]`: an array in the order of `classes_`, a labelled DataFrame, or the
        path of a CSV file. One more column, named "reject" in a table, prices rejection.
    reject_cost
        What a rejection costs. A sample is uncertain when every decision risks more.
    unknown_rate
        The share of known samples that may be called unknown.
    use
        Columns to keep although they look like identifiers, counters, timestamps or the weather.
    random_state
        Seeds the folds, the samples and the trees.
    n_jobs
        Threads; all cores by default. The result does not depend on it.
    verbose
        Show a progress bar on standard error.

    Attributes
    ----------
    classes_
        The sorted labels.
    method_
        The methods that were kept, such as "svm + hull + trees".
    validation_
        The split that was used, why, and the `scores` that it gave.
    notes_
        What was left out or guessed in training.
    rule_
        The `DecisionRule`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris()
    >>> model = Recognizer().fit(iris.data, iris.target_names[iris.target])
    >>> model.decide([[5.0, 3.4, 1.5, 0.2], [9.0, 0.5, 1.0, 4.0]])[["decision", "status"]]
      decision    status
    0   setosa  accepted
    1     None   unknown
    """

    def __init__(
        self,
        method: Any = "auto",
        *,
        loss: Any = None,
        reject_cost: float | None = None,
        unknown_rate: float = 0.02,
        use: Sequence[str] = (),
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.loss = loss
        self.reject_cost = reject_cost
        self.unknown_rate = unknown_rate
        self.use = use
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, groups: Any = None, times: Any = None) -> Self:
        """Rows of one group stay on one side of every split; with times, only earlier rows train.

        A `Dataset` brings its own y, groups and times.
        """
        data = X if isinstance(X, Dataset) else None
        X, y, groups, times = unpacked(X, y, groups, times)
        if data and data.kind != "table":
            _warn(map(str, audit(data)))
            raise InputError(f"The data holds {data.kind}, but the Recognizer takes tables only.")
        named = has_names(table := as_table(X))
        table = table if named else named_table(table)
        n_rows = len(table)
        classes, labels = training_labels(label_array(y, n_rows), name_of(y))
        require(n_rows > 1, "There is only 1 sample. Training needs two or more.")
        rule = DecisionRule.of(classes, self.loss, self.reject_cost, self.unknown_rate)
        methods = methods_for(self.method, len(classes))
        units, moments = group_numbers(groups, n_rows), time_numbers(times, n_rows)
        roles = _roles(table, {GROUP: groups, TIME: times, LABEL: y})
        found = examine(table, labels, classes, units, self.use, roles)
        columns, features, notes = found.columns, found.features, [*map(str, found.findings)]
        require(bool(columns.used), f"No column is left to learn from. {' '.join(notes)}")
        if len(classes) == 1:
            notes.append(
                f'All rows are of one class, "{classes[0]}", so the model is a novelty detector: '
                "it accepts what is like them and calls the rest unknown."
            )
        if groups is not None and units is None:
            notes.append("All rows are in one group, so the groups play no part in validation.")
        notes += _sampling_notes(features.shape, methods)
        _warn(notes)  # before the search, which may not be worth waiting for

        seed = seed_from(self.random_state)
        with progress_bar(self.verbose) as report, single_blas_thread():
            split = choose_split(features, labels, units, _FOLDS, seed, moments)
            search = Search(
                features, labels, len(classes), split, methods, seed, self.n_jobs, report
            )
            ensemble, trial = search.run()
            validation = Validation.of(search, trial, rule, found)
        _warn(later_notes := [*trial_notes(search, trial, rule, validation.scores)])

        # Set only now, so that an interrupted fit leaves the estimator as it was.
        self.classes_, self.rule_, self.columns_, self.ensemble_ = classes, rule, columns, ensemble
        self.validation_ = validation
        self.notes_ = [*(data.notes if data else ()), *notes, *later_notes]
        self.origin_ = Origin.of(columns, name_of(y), groups, data)
        self.n_features_in_ = table.shape[1]
        if named:
            self.feature_names_in_ = np.array(columns.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Calibrated posteriors, in the order of `classes_`."""
        features = self._features(X)
        return self.ensemble_.estimate(features, self.n_jobs, typicality=False)[0]

    def predict(self, X: Any) -> Array:
        """The forced choice: the class of least risk, however uncertain or unknown the sample."""
        posteriors = self.predict_proba(X)
        return np.take(self.classes_, self.rule_.best(posteriors))

    def decide(self, X: Any) -> pd.DataFrame:
        """A row for each sample: decision, status, best, confidence, risk and typicality.

        The table has the index of X. For a `Dataset`, its identifier columns come first.
        """
        features = self._features(X)
        decisions = self.rule_.decide(*self.ensemble_.estimate(features, self.n_jobs))
        if isinstance(X, pd.DataFrame):
            decisions.index = X.index
        return self.origin_.with_identifiers(decisions, X) if isinstance(X, Dataset) else decisions

    def evaluate(self, X: Any, y: Any = None, groups: Any = None, times: Any = None) -> Scores:
        """Score the decisions on labelled data, which may hold classes that were never trained.

        The interval allows for rows that fail together: those of a group, neighbours in time, and
        copies.
        """
        _, y, groups, times = unpacked(X, y, groups, times)
        require(y is not None, "The data has no labels. Name their column with --label.")
        features = self._features(X)
        truth = as_trained(label_array(y, len(features)), self.classes_)
        units, moments = group_numbers(groups, len(truth)), time_numbers(times, len(truth))
        labelled = ~pd.isna(truth)
        require(bool(labelled.any()), "No row has a label to score against.")
        notes, known = [], set(self.classes_)
        if not labelled.all():
            notes.append(f"Not scored for want of a label: {counted(int(sum(~labelled)), 'row')}.")
            features, truth = features[labelled], truth[labelled]
            units = None if units is None else units[labelled]
            moments = None if moments is None else moments[labelled]
        if new := [str(each) for each in pd.unique(truth) if each not in known]:
            notes.append(
                f"Never trained, so correct only when unknown: {listed(new)}."
                + closest_hint(new[0], self.classes_)
            )
        if units is None:
            units, reason = dependent_units(features, pd.factorize(truth)[0], moments)
            notes += filter(None, [reason])
        _warn(notes)
        posteriors, typicalities = self.ensemble_.estimate(features, self.n_jobs)
        decisions = self.rule_.decide(posteriors, typicalities)
        return score_decisions(decisions, truth, self.rule_, units, posteriors)

    @property
    def method_(self) -> str:
        return " + ".join({each.name: 0 for each in self.ensemble_.members}) or "novelty"

    @property
    def layout_(self) -> Layout:
        """What `patrec.read` needs to know to read a file for this model."""
        return self.origin_.layout(self.columns_)

    def summary(self) -> str:
        """What was learned and how well it does, in plain words."""
        check_is_fitted(self)
        validation, names = self.validation_, [str(each) for each in self.classes_]
        size = f"{counted(validation.training_rows, 'row')}, "
        size += f"{counted(len(self.columns_.used), 'feature')}, {len(names)} "
        lines = [
            ("Data", f"{size}{'classes' if len(names) > 1 else 'class'}: {listed(names)}"),
            ("Method", self.method_),
            ("Validation", str(validation)),
        ]
        if validation.scores:
            scored = summary.score_lines(validation.scores, self.rule_)
            lines += [scored[0], *validation.lines_without(), *scored[1:]]
        else:
            lines.append(("Accuracy", "not measured: no class has enough samples"))
        return summary.as_text([*lines, ("Rule", summary.rule_text(self.rule_))])

    def facts(self) -> dict[str, Any]:
        """The summary as plain data, ready for JSON."""
        check_is_fitted(self)
        return {
            **summary.score_facts(self.validation_.scores),
            "method": self.method_,
            "members": [{"method": each.name, **each.setting} for each in self.ensemble_.members],
            "validation": str(self.validation_),
            "without": self.validation_.facts_without(),
            "training_rows": self.validation_.training_rows,
            "classes": self.classes_.tolist(),
            "features": self.columns_.used,
            "warnings": self.notes_,
        }

    def _features(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        if isinstance(X, Dataset) and X.kind != "table":
            raise InputError(f"The data holds {X.kind}, but the model was trained on a table.")
        table = as_table(X.X if isinstance(X, Dataset) else X)
        by_name = has_names(table) and (
            hasattr(self, "feature_names_in_") or set(self.columns_.used) <= set(table.columns)
        )
        if not by_name:
            require(
                table.shape[1] == self.n_features_in_,
                f"X has {table.shape[1]} features, but Recognizer is expecting "
                f"{self.n_features_in_} features as input.",
            )
            table = table.set_axis([*self.columns_.names], axis=1)
        features, findings = self.columns_.encode(table)
        _warn(map(str, findings))
        return features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _roles(table: pd.DataFrame, given: dict[str, Any]) -> dict[str, str]:
    """The columns that were left in X although they are also passed as y, groups or times."""
    return {
        str(values.name): role
        for role, values in given.items()
        if isinstance(values, pd.Series)
        and values.name in table.columns
        and values.tolist() == table[values.name].tolist()
    }


def _sampling_notes(shape: tuple[int, ...], methods: Sequence[Method]) -> list[str]:
    most = most_rows(shape[1])
    sizes = {method.name: min(most, method.most_rows or most) for method in methods}
    sampled = [f"{name} {size:,}" for name, size in sizes.items() if size < shape[0]]
    if not sampled:
        return []
    return [f"Of the {shape[0]:,} rows, methods train on a sample: {', '.join(sampled)}."]


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=3)
