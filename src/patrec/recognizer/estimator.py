"""`Recognizer`."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray, IntArray
from patrec.columns.coding import Columns
from patrec.columns.given import unpacked
from patrec.columns.samples import Samples
from patrec.data import Layout
from patrec.decide import DecisionRule
from patrec.errors import InputError, give_note
from patrec.evaluate import Scores
from patrec.kernels.pool import single_blas_thread
from patrec.recognizer.adopting import adopted, written_kind
from patrec.recognizer.answering import decisions_of, scores_of, with_reasons
from patrec.recognizer.describing import facts_of, summary_of
from patrec.recognizer.drift import Recalibrated, pick
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.explaining import sentences_of
from patrec.recognizer.fuzzy import sets_table_of
from patrec.recognizer.held_out import HeldOutAnswers
from patrec.recognizer.intake import Intake, named_as_trained, require_trained_kind
from patrec.recognizer.logic import rules_of
from patrec.recognizer.origin import Origin
from patrec.recognizer.parts import Parts
from patrec.recognizer.recalibrating import recalibrated, reference_of
from patrec.recognizer.rough import rough_rules_of
from patrec.recognizer.short_path import (
    MOST_WITHOUT_ALARM,
    quick_classes,
    quick_posteriors,
    quick_table,
)
from patrec.recognizer.sizing.stating import outgrown_notes
from patrec.recognizer.strings.intake import intake_of
from patrec.recognizer.training import Course
from patrec.recognizer.validation import Validation
from patrec.recognizer.written import Written
from patrec.stats.validation import require, seed_from


class Recognizer(ClassifierMixin, BaseEstimator):
    """From measurements to decisions: a class, "uncertain" or "unknown".

    X may be an array, a DataFrame with text columns and gaps, a list of recordings (each steps ×
    channels), a list of symbol strings, or a `Dataset`. Whatever is left out or guessed is said in
    a `DataNote` warning.

    Parameters
    ----------
    method
        "auto" to tune and blend several classifiers, a name from `patrec methods`, or any
        scikit-learn classifier, which is given standardised numbers without gaps. A
        `FuzzyClassifier` with written `sets` decides as it is; X, which may be None, only tests it.
        So does a `RuleClassifier` with written `rules`.
    loss
        `loss[true, decision]`: an array in the order of `classes_`, a labelled DataFrame, or the
        path of a CSV file. One more column, named "reject" in a table, prices rejection.
    reject_cost
        What a rejection costs. A sample is uncertain when every decision risks more.
    max_error
        The share of the accepted samples that may be wrong. The least confident become uncertain.
    max_miss
        Maps classes to the share of each that may be taken for another. Like `max_error`, it holds
        on new data with 95% confidence.
    minimax
        Make the worst class's risk least, for a mix of classes that is not known.
    priors
        The mix of classes in use, if it is not that of training: numbers in the order of
        `classes_`, a mapping, or the path of a CSV file.
    unknown_rate
        The share of known samples that may be called unknown.
    use
        Columns to keep although they look like identifiers, counters, timestamps or the weather.
    compensate
        Ambient columns, such as humidity. Their effect on the others is learned and taken out.
    window, step
        Cut recordings, or a table's runs of rows, into windows of this many steps, which start
        `step` apart: half a window by default. A recording's windows give one answer.
    max_size
        The flash that the exported C may take: bytes, or text such as "64KB", where a KB is 1,024
        bytes. The model is the best that fits, and the validation is of that small model.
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

    classes_: Array
    rule_: DecisionRule
    columns_: Columns
    ensemble_: Ensemble | Recalibrated | Written
    validation_: Validation
    parts_: Parts
    origin_: Origin
    notes_: list[str]

    def __init__(
        self,
        method: Any = "auto",
        *,
        loss: Any = None,
        reject_cost: float | None = None,
        max_error: float | None = None,
        max_miss: Mapping[Any, float] | None = None,
        minimax: bool = False,
        priors: Any = None,
        unknown_rate: float = 0.02,
        use: Sequence[str] = (),
        compensate: Sequence[str] = (),
        window: int | None = None,
        step: int | None = None,
        max_size: int | str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.loss = loss
        self.reject_cost = reject_cost
        self.max_error = max_error
        self.max_miss = max_miss
        self.minimax = minimax
        self.priors = priors
        self.unknown_rate = unknown_rate
        self.use = use
        self.compensate = compensate
        self.window = window
        self.step = step
        self.max_size = max_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, times: Any = None, amounts: Any = None
    ) -> Self:
        """Rows of one group stay on one side of every split; with times, only earlier rows train.

        A `Dataset` brings its own y, groups and times. With `amounts`, a column or a table of them,
        `decide` also says how much there is.
        """
        if written_kind(self.method):
            model, notes = adopted(self, X, y, groups, times, amounts)
        else:
            course = Course.of(self, X, y, groups, times, amounts)
            _warn(course.notes)
            model, notes = course.run()
        _warn(notes)
        # Set only now, so that an interrupted fit leaves the estimator as it was.
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update({"_held_out": None} | vars(model))
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Calibrated posteriors, in the order of `classes_`."""
        if (posteriors := quick_posteriors(self, X)) is not None:
            return posteriors
        posteriors = self._intake(X).estimate(self, typicality=False)[1]
        return self.rule_.adjusted(posteriors)

    def predict(self, X: Any) -> Array:
        """The forced choice: the class of least risk, however uncertain or unknown the sample."""
        if (classes := quick_classes(self, X)) is not None:
            return classes
        posteriors = self._intake(X).estimate(self, typicality=False)[1]
        return np.take(self.classes_, self.rule_.best(posteriors))

    def decide(self, X: Any, *, fuse: Any = None, explain: bool = False) -> pd.DataFrame:
        """A row for each sample: decision, status, best, confidence, risk and typicality.

        The table has the index of X. For a `Dataset`, its identifier columns come first. Amounts
        and their intervals come last, and so do a fuzzy model's memberships.
        A note says if the sensors seem to have moved.

        `fuse` names the object that each sample is an observation of. There is then a row for each
        object, in order of first appearance.

        `explain` adds two columns of text: the `nearest` training samples, and the `channels` that
        decided the class or made the sample unknown.
        """
        require(fuse is None or not explain, "An explanation is for one sample. Do not fuse.")
        is_plain = fuse is None and not explain
        if is_plain and (decisions := quick_table(self, X, MOST_WITHOUT_ALARM)) is not None:
            return decisions
        decisions, notes = decisions_of(self, intake := self._intake(X), X, fuse)
        _warn(notes)
        return with_reasons(self, intake, decisions) if explain else decisions

    def evaluate(
        self, X: Any, y: Any = None, groups: Any = None, times: Any = None, *, fuse: Any = None
    ) -> Scores:
        """Score the decisions on labelled data, which may hold classes that were never trained.

        The interval allows for rows that fail together: those of a group, neighbours in time, and
        copies.
        """
        _, y, groups, times = unpacked(X, y, groups, times)
        require(y is not None, "The data has no labels. Name their column with --label.")
        scores, notes = scores_of(self, self._intake(X), y, groups, times, fuse)
        _warn(notes)
        return scores

    def with_priors(self, priors: Any) -> "Recognizer":
        """A model for another mix of the classes, without training. This one stays as it is."""
        check_is_fitted(self)
        model = copy.copy(self)
        model.priors, model.rule_ = priors, self.mixed_rule.with_priors(priors)
        return model

    def pick(self, X: Any, n: int) -> IntArray:
        """The places, from 0, of the `n` new samples that are most worth labelling."""
        features, rows = self._intake(X).pieces(self)
        usable = np.flatnonzero(~np.isnan(features[rows]).all(axis=1))
        usable = usable[np.diff(rows[usable], append=-1) != 0]  # a window's class is its last row's
        require(len(usable) > 0, "No sample has readings. Export the data again.")
        seed = seed_from(self.random_state)
        return np.take(usable, pick(reference_of(self), features[rows[usable]], n, seed))

    def recalibrated(self, X: Any, y: Any = None) -> "Recognizer":
        """A new model for the sensors as they are in X. This one stays as it is.

        `y` has a label or None for each sample; a `Dataset`'s own labels are not used unasked. The
        labels may be a few, all of one reference class, or of new classes.
        """
        with single_blas_thread():
            model, notes = recalibrated(self, self._intake(X), y)
        _warn([*notes, *outgrown_notes(model)])
        return model

    @property
    def parts(self) -> Parts:
        return getattr(self, "parts_", Parts())

    @property
    def held_out(self) -> HeldOutAnswers | None:
        """What validation made of each training sample. A model file does not keep it."""
        return getattr(self, "_held_out", None)

    @property
    def mixed_rule(self) -> DecisionRule:
        """`rule_`, with the training mix of the classes even if its file did not keep that."""
        if self.rule_.trained_priors is not None:
            return self.rule_
        classes = scores.per_class if (scores := self.validation_.scores) else None
        if classes is None or self.validation_.kind == "recalibration" or not classes["rows"].all():
            raise InputError("This model does not know the mix of its classes. Train it again.")
        counts = classes["rows"].to_numpy()
        return replace(self.rule_, trained_priors=counts / counts.sum())

    @property
    def method_(self) -> str:
        names = [each.name for each in self.ensemble_.members]
        names += self.parts.chain.voter_names if self.parts.chain else []
        return " + ".join(dict.fromkeys(names)) or "novelty"

    @property
    def layout_(self) -> Layout:
        """What `patrec.read` needs to know to read a file for this model."""
        return self.origin_.layout(self.columns_, self.parts.kind)

    def sets_table(self) -> pd.DataFrame:
        """A fuzzy model's sets in the columns' own units, to edit and give to `FuzzyClassifier`."""
        check_is_fitted(self)
        return sets_table_of(self)

    def explain(self, X: Any) -> list[str]:
        """Why each sample gets its answer: `decide`'s explanation, or a proof by written rules."""
        check_is_fitted(self)
        if not isinstance(self.ensemble_, Written):
            return sentences_of(self.decide(X, explain=True))
        rules = rules_of(self.ensemble_)
        require_trained_kind(self, X)
        return rules.proofs(self.columns_, named_as_trained(self, Samples.of(X)))

    def rules_text(self) -> str:
        """For a model of written rules, those rules as they were given.

        For the method "rough", the rules that it has learned, in the columns' own names and units.
        """
        check_is_fitted(self)
        if isinstance(self.ensemble_, Ensemble):
            return rough_rules_of(self)
        return rules_of(self.ensemble_).classifier.rules_

    def summary(self) -> str:
        """What was learned and how well it does, in plain words."""
        check_is_fitted(self)
        return summary_of(self)

    def facts(self) -> dict[str, Any]:
        """The summary as plain data, ready for JSON."""
        check_is_fitted(self)
        return facts_of(self)

    def _intake(self, X: Any) -> Intake:
        check_is_fitted(self)
        intake = intake_of(self, X)
        _warn(intake.notes)
        return intake

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "classes_"):
            return dict(super()._repr_mimebundle_(**options))
        return {"text/plain": self.summary(), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """In a notebook, a fitted model shows its summary."""
        if not hasattr(self, "classes_"):
            return cast(Callable[[], str], super()._repr_html_)
        from patrec.report import notebook_summary

        return partial(notebook_summary, self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        give_note(note, stacklevel=3)
