"""`Recognizer`."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray
from patrec.columns.screening import screen
from patrec.columns.table import as_table, has_names
from patrec.data import Dataset, Layout
from patrec.data.roles import numbered
from patrec.data.source import counted, listed
from patrec.decide import DecisionRule
from patrec.errors import DataNote, closest_hint
from patrec.evaluate import Scores, score_decisions
from patrec.evaluate.splits import choose_split
from patrec.kernels.pool import single_blas_thread
from patrec.recognizer import summary
from patrec.recognizer.ensemble import most_rows
from patrec.recognizer.labels import as_trained, label_array, overlooked_notes, training_labels
from patrec.recognizer.methods import Method, methods_for
from patrec.recognizer.origin import Origin
from patrec.recognizer.progress import progress_bar
from patrec.recognizer.search import Search
from patrec.recognizer.validation import Validation
from patrec.stats.validation import encode_groups, require, seed_from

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
        Columns to keep although they look like identifiers, counters or timestamps.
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

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Rows of one group stay on one side of every split. A `Dataset` has y and groups."""
        data = X if isinstance(X, Dataset) else None
        y, groups = _labels_and_groups(X, y, groups)
        X = data.X if data else X
        table = as_table(X)
        n_rows, named = len(table), has_names(table)
        table = table if named else table.set_axis(numbered(table.shape[1]), axis=1)
        label = name if isinstance(name := getattr(y, "name", None), str) else None
        classes, labels, notes = training_labels(label_array(y, n_rows), label)
        require(n_rows > 1, "There is only 1 sample. Training needs two or more.")
        rule = DecisionRule.of(classes, self.loss, self.reject_cost, self.unknown_rate)
        methods = methods_for(self.method, len(classes))
        use = [self.use] if isinstance(self.use, str) else () if self.use is None else self.use
        roles = _roles(table, {"the group": groups, "the label": y})
        columns, column_notes = screen(table, list(map(str, use)), roles, len(classes) == 1)
        features, cell_notes = columns.encode(table)
        notes += column_notes + cell_notes + _sampling_notes(features.shape, methods)
        units = None if groups is None else encode_groups(groups, n_rows)
        require(
            groups is None or not pd.isna(np.asarray(groups)).any(),
            "Some rows have no group. Give each row one.",
        )
        if units is not None and not units.any():
            notes.append("All rows are in one group, so the groups play no part in validation.")

        seed = seed_from(self.random_state)
        with progress_bar(self.verbose) as report, single_blas_thread():
            split = choose_split(features, labels, units, _FOLDS, seed)
            search = Search(
                features, labels, len(classes), split, methods, seed, self.n_jobs, report
            )
            ensemble, trial = search.run()
        scores = None
        if len(trial.rows):
            decisions = rule.decide(trial.posteriors, trial.typicalities)
            truth = classes[labels[trial.rows]]
            scores = score_decisions(decisions, truth, rule, split.units[trial.rows])
            notes += overlooked_notes(classes, labels[trial.rows], rule.best(trial.posteriors))
            if split.kind != "stratified" and scores.unknown > 0.03 + 2 * rule.unknown_rate:
                notes.append(
                    f"Some {split.kind} differ much more than others, as under drift: "
                    f"{scores.unknown:.0%} of the held-out rows were unknown."
                )

        # Set only now, so that an interrupted fit leaves the estimator as it was.
        self.classes_, self.rule_, self.columns_, self.ensemble_ = classes, rule, columns, ensemble
        self.validation_ = Validation(
            split.kind, int(split.folds.max()) + 1, split.reason, n_rows, scores
        )
        self.notes_ = [*(data.notes if data else ()), *notes]
        self.origin_, self.n_features_in_ = Origin.of(columns, label, groups, data), table.shape[1]
        if named:
            self.feature_names_in_ = np.array(columns.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        _warn(notes)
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

    def evaluate(self, X: Any, y: Any = None, groups: Any = None) -> Scores:
        """Score the decisions on labelled data, which may hold classes that were never trained.

        The interval allows for the rows of one group failing together.
        """
        y, groups = _labels_and_groups(X, y, groups)
        require(y is not None, "The data has no labels. Name their column with --label.")
        decisions = self.decide(X)
        truth = as_trained(label_array(y, len(decisions)), self.classes_)
        labelled = ~pd.isna(truth)
        require(bool(labelled.any()), "No row has a label to score against.")
        notes, known = [], set(self.classes_)
        if not labelled.all():
            notes.append(f"Not scored for want of a label: {counted(int(sum(~labelled)), 'row')}.")
        if new := [str(each) for each in pd.unique(truth[labelled]) if each not in known]:
            notes.append(
                f"Never trained, so correct only when unknown: {listed(new)}."
                + closest_hint(new[0], self.classes_)
            )
        _warn(notes)
        units = None if groups is None else encode_groups(groups, len(truth))[labelled]
        return score_decisions(decisions[labelled], truth[labelled], self.rule_, units)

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
            lines += summary.score_lines(validation.scores, self.rule_)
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
            "training_rows": self.validation_.training_rows,
            "classes": self.classes_.tolist(),
            "features": self.columns_.used,
            "warnings": self.notes_,
        }

    def _features(self, X: Any) -> FloatArray:
        check_is_fitted(self)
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
        features, notes = self.columns_.encode(table)
        _warn(notes)
        return features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _labels_and_groups(X: Any, y: Any, groups: Any) -> tuple[Any, Any]:
    if isinstance(X, Dataset):
        return X.y if y is None else y, X.groups if groups is None else groups
    return y, groups


def _roles(table: pd.DataFrame, given: dict[str, Any]) -> dict[str, str]:
    """The columns that were left in X although they are also passed as y or groups."""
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
