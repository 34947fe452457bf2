"""Syntactic pattern recognition (King-Sun Fu, 1974)."""

import os
from collections.abc import Mapping
from typing import Any, Literal, Self, cast

import numpy as np

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.bayes import BayesClassifier
from patrec.data.source import listed
from patrec.decide.rule import STATUSES
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require, require_count, seed_from
from patrec.symbolic.syntactic.grammar import Grammar, Parse, checked_strings
from patrec.symbolic.syntactic.inference import require_k
from patrec.symbolic.syntactic.languages import (
    INFERENCES,
    PROFILES,
    Kind,
    Languages,
    Sample,
    best_trial,
    costs_by,
    edits_and_costs,
    held_out_folds,
)
from patrec.symbolic.syntactic.notation import ARROW, read
from patrec.symbolic.syntactic.profile import Profile
from patrec.symbolic.syntactic.strings import StringClassifier
from patrec.symbolic.syntactic.tolerance import (
    Folds,
    edit_tolerances,
    surprise_tolerances,
    surprises,
)

GIVEN = "given"
_EACH_EDIT = 20.0  # in ln P, where edits decide: more than any ratio of priors
_MOST_FOR_AUTOMATIC_MERGING = 20_000  # symbols


class SyntacticClassifier(StringClassifier, BayesClassifier):
    """A grammar for each class. A string goes to the language that explains it best.

    `predict` gives the nearest class, whatever the string; `status` says if it is near enough.

    Parameters
    ----------
    grammars
        For each class a `Grammar`, its text or its file. The fewest edits then decide, and among
        equals the probability. By default the grammars are inferred.
    inference
        "profile" knows the position along strings that stretch and shrink, and "rigid-profile"
        along aligned ones. "k-testable" knows runs of k symbols, and "state-merging" finds loops.
        "auto" tries them on held-out training strings, but for grammars too large to try quickly.
    k
        For "k-testable". "auto" tries 2, 3 and 4.
    max_errors
        The edits that an accepted string may need: 0 is the textbook's strict rule. With a number
        the fewest edits decide, and no profile is used, as its language holds every string.
        "auto" takes a tolerance from the training strings.
    coverage
        The share of a class's new strings that an automatic tolerance is meant to accept.
    random_state
        Seeds which strings are held out.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    grammars_
        A dictionary of each class's `Grammar`.
    inference_, k_
        The inference used, or "given"; and k, or 0 if it has none.
    tolerances_
        For each class, the most edits that are accepted; for a profile, the most −ln P per symbol.
    priors_
        The classes' shares of the training strings.

    Examples
    --------
    >>> grammars = {"nested": "S -> a S b | a b", "in turn": "S -> a b S | a b a b"}
    >>> model = SyntacticClassifier(grammars).fit(["aabb", "abab"], ["nested", "in turn"])
    >>> model.predict(["aaabbb", "ababb"]).tolist(), model.status(["aaabbb", "ababb"]).tolist()
    (['nested', 'in turn'], ['accepted', 'unknown'])
    >>> model.parse(["aabbb"])[0].errors
    1
    """

    languages_: Languages
    tolerances_: FloatArray

    def __init__(
        self,
        grammars: Mapping[Any, Grammar | str | os.PathLike[str]] | None = None,
        *,
        inference: Literal[
            "auto", "profile", "rigid-profile", "k-testable", "state-merging"
        ] = "auto",
        k: int | Literal["auto"] = "auto",
        max_errors: int | Literal["auto"] = "auto",
        coverage: float = 0.99,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.grammars = grammars
        self.inference = inference
        self.k = k
        self.max_errors = max_errors
        self.coverage = coverage
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        strings, labels = self._training(X, y)
        sample = Sample(checked_strings(strings), labels, len(self.classes_), self.n_jobs)
        self.priors_ = sample.priors()
        self.by_edits_ = self.grammars is not None or not is_auto(self.max_errors)
        if self.grammars is not None:
            self.inference_, self.k_ = GIVEN, 0
            self.languages_ = self._given(self.grammars, sample)
            folds: Folds = [(self.languages_, sample)]
        else:
            kinds, folds, seed = self._kinds(sample), [], seed_from(self.random_state)
            if len(kinds) > 1:
                trial = best_trial(sample, kinds, seed)
                kinds, folds = [trial.kind], trial.folds
            elif is_auto(self.max_errors):
                folds = held_out_folds(sample, kinds[0], seed)
            self.inference_, self.k_ = kinds[0]
            self.languages_ = sample.infer(kinds[0])
        if not is_auto(self.max_errors):
            self.tolerances_ = np.full(sample.n_classes, self.max_errors, np.float64)
        elif self.inference_ in PROFILES:
            self.tolerances_ = surprise_tolerances(folds, self.coverage)
        else:
            self.tolerances_ = edit_tolerances(folds, self.coverage)
        return self

    @property
    def grammars_(self) -> dict[Any, Grammar]:
        grammars = [each.grammar if isinstance(each, Profile) else each for each in self.languages_]
        return dict(zip(self.classes_.tolist(), grammars, strict=True))

    def log_likelihoods(self, X: Any) -> FloatArray:
        """ln P(string | class), errors included: strings × classes."""
        return self._measure(checked_strings(self._new(X)))[0]

    def distances(self, X: Any) -> IntArray:
        """The fewest edits to each class's language: strings × classes."""
        strings, grammars = self._new(X), self.grammars_.values()
        return np.array([[each.distance(string) for each in grammars] for string in strings])

    def parse(self, X: Any) -> list[Parse]:
        """Each string under its predicted class's grammar, corrected if need be."""
        strings, grammars = self._new(X), self.grammars_
        labels = self.predict(strings).tolist()
        return [grammars[label].correct(each) for label, each in zip(labels, strings, strict=True)]

    def status(self, X: Any) -> Array:
        """Within the predicted class's tolerance "accepted", and within none "unknown".

        "uncertain" if it is only within another's, or if nothing parts two plain grammars.
        """
        strings = checked_strings(self._new(X))
        logs, edits = self._measure(strings)
        if self.inference_ in PROFILES:
            within = surprises(-logs, strings) <= self.tolerances_
        else:
            edits = (
                edits_and_costs(self._grammars, strings, self.n_jobs)[0] if edits is None else edits
            )
            within = edits <= self.tolerances_
        best = np.arange(len(logs)), (logs + self._log_priors()).argmax(axis=1)
        accepted = within[best]
        if self.inference_ == GIVEN and not self._grammars[0].is_stochastic:
            accepted &= (logs == logs[best][:, None]).sum(axis=1) == 1
        return np.asarray(np.array(STATUSES, object)[2 - within.any(axis=1) - accepted])

    @property
    def _grammars(self) -> list[Grammar]:
        return cast("list[Grammar]", self.languages_)

    def _measure(self, strings: list[str]) -> tuple[FloatArray, IntArray | None]:
        """Log-likelihoods, and the edits if they were needed for those."""
        if not self.by_edits_:
            return -costs_by(self.languages_, strings, self.n_jobs), None
        edits, costs = edits_and_costs(self._grammars, strings, self.n_jobs)
        if self.inference_ == GIVEN and self._grammars[0].is_stochastic:
            shared = (edits == 0) & ((edits == 0).sum(axis=1, keepdims=True) > 1)
            for row, label in np.argwhere(shared):  # all trees count, not only the best
                costs[row, label] = -self._grammars[label].log_probability(strings[row])
        nearest = edits == edits.min(axis=1, keepdims=True)
        floor = np.where(nearest, costs, np.inf).min(axis=1, keepdims=True)
        return -np.maximum(costs, floor) - _EACH_EDIT * edits, edits

    def _check_settings(self) -> None:
        require(
            isinstance(self.inference, str) and self.inference in ("auto", *INFERENCES),
            f"inference must be one of {listed(['auto', *INFERENCES])}.",
        )
        if not is_auto(self.k):
            require_k(self.k)
        if not is_auto(self.max_errors):
            require_count('max_errors, if not "auto",', self.max_errors, least=0)
            require(
                self.inference not in PROFILES or self.grammars is not None,
                'A profile\'s language holds every string. Leave max_errors at "auto", or use '
                'inference="k-testable".',
            )
        require_number("coverage", self.coverage, most=1)

    def _kinds(self, sample: Sample) -> list[Kind]:
        ks = (2, 3, 4) if is_auto(self.k) else (int(self.k),)
        kinds = [Kind(name) for name in PROFILES if is_auto(self.max_errors)]
        kinds += [*(Kind("k-testable", k) for k in ks), Kind("state-merging")]
        if not is_auto(self.inference):
            return [kind for kind in kinds if kind.inference == self.inference]
        is_small = sample.n_symbols <= _MOST_FOR_AUTOMATIC_MERGING
        return kinds if is_small else kinds[:-1]

    def _given(self, given: Any, sample: Sample) -> list[Grammar]:
        require(isinstance(given, Mapping), "grammars must be a dictionary: {class: grammar}.")
        by_name = {str(label): each for label, each in given.items()}
        labels = self.classes_.tolist()
        sources = [given.get(label, by_name.get(str(label))) for label in labels]
        missing = [label for label, each in zip(labels, sources, strict=True) if each is None]
        require(not missing, f"grammars has none for the class {listed(missing)}. Add one.")
        spare = [key for key in given if key not in labels and str(key) not in map(str, labels)]
        require(not spare, f"y has no class {listed(spare)}. Give a string of it, or no grammar.")
        grammars = [_as_grammar(*pair) for pair in zip(sources, labels, strict=True)]
        if not any(each.is_stochastic for each in grammars):
            return grammars
        # Beside a stochastic grammar, a plain one would win every tie.
        return [
            each if each.is_stochastic else each.with_probabilities(strings)
            for each, strings in zip(grammars, sample.by_class(), strict=True)
        ]


def _as_grammar(source: Any, label: Any) -> Grammar:
    if isinstance(source, Grammar):
        return source
    name = f'The grammar of "{label}"'
    require(isinstance(source, str | os.PathLike), f"{name} must be a Grammar, its text or a path.")
    is_text = isinstance(source, str) and ("\n" in source or "|" in source or ARROW.search(source))
    return Grammar.of(read(source, name)) if is_text else Grammar.read(source)
