"""Recognition by if-then rules with certainty factors."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Literal, Self, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray
from patrec.classify.base import Classifier, log_shares
from patrec.classify.fuzzy.classifier import typed_like
from patrec.columns.table import Column, as_table, has_names
from patrec.data.roles import find_columns, numbered
from patrec.data.source import listed
from patrec.errors import InputError, closest_hint
from patrec.kernels.pool import blocks, parallel_map
from patrec.stats.settings import is_auto, require_number
from patrec.stats.validation import require
from patrec.symbolic.logic.acquiring import acquired
from patrec.symbolic.logic.chaining import Chaining
from patrec.symbolic.logic.facts import answered, asked_of, check_facts, columns_for
from patrec.symbolic.logic.inputs import check_kind
from patrec.symbolic.logic.knowledge import Knowledge, knowledge_of
from patrec.symbolic.logic.planning import Plan, planned
from patrec.symbolic.logic.proofs import Proofs
from patrec.symbolic.logic.rules import MOST_CHARACTERS, SETTINGS, TRUE, UNNAMED, Fact
from patrec.symbolic.logic.verdicts import Verdicts, judged
from patrec.symbolic.logic.writing import fact_text
from patrec.symbolic.text import file_text

Result = TypeVar("Result")
_BLOCK_ROWS, _BLOCK_BYTES = 2**15, 2**26
NO_COLUMN = (
    'no rule tests a column, so every sample would get the same answer. An "otherwise" alone '
    'makes no model. Add a rule such as "if x > 3 then class is big".'
)


class RuleClassifier(Classifier):
    """Every rule that holds adds to the certainty of its conclusion. The most certain class wins.

    X may have text columns and gaps. The columns of an array are called x1, x2, …

    Parameters
    ----------
    rules
        Rules written by hand: their text, or the path of a file. Nothing is then learned, and `fit`
        needs no samples. By default the rules are acquired from a `RoughClassifier`.
    facts
        Fitted models by name, whose answers the rules may test: `nose` is the decision of the model
        "nose", and there are also `nose.status`, `nose.best` and `nose.confidence`.
    cutoff
        A rule fires if its condition holds to more than this degree. Here and below, "auto" takes
        what the rules say, and else the default: 0.2.
    threshold
        A sample is uncertain if no class is this certain: 0.5.
    margin
        It is also uncertain if a second class comes nearer than this to the first: 0.2.
    encoding
        That of the file, where it is not to be detected.
    random_state
        Seeds the acquisition of rules.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    classes_
        Those that the rules list, or else those that they conclude, sorted.
    rules_
        The text of the rules.
    cutoff_, threshold_, margin_
        The values used.

    Examples
    --------
    >>> import pandas as pd
    >>> rules = '''if T > 38 then fever cf 0.9
    ... if fever and cough is dry then class is flu cf 0.8
    ... if not fever then class is well'''
    >>> model = RuleClassifier(rules).fit()
    >>> new = pd.DataFrame({"T": [39.5, 36.6, 39], "cough": ["dry", "none", "wet"]})
    >>> model.status(new).tolist()
    ['accepted', 'accepted', 'unknown']
    >>> print(model.explain(new)[0])
    accepted: flu
    class is flu: certainty 0.72
      0.9 × 0.8 = 0.72 by line 2: if fever and cough is dry then class is flu cf 0.8
        as fever (0.9), cough = dry
    fever: certainty 0.9
      0.9 by line 1: if T > 38 then fever cf 0.9
        as T = 39.5
    """

    def __init__(
        self,
        rules: str | os.PathLike[str] | None = None,
        *,
        facts: Mapping[str, Any] | None = None,
        cutoff: float | Literal["auto"] = "auto",
        threshold: float | Literal["auto"] = "auto",
        margin: float | Literal["auto"] = "auto",
        encoding: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.rules = rules
        self.facts = facts
        self.cutoff = cutoff
        self.threshold = threshold
        self.margin = margin
        self.encoding = encoding
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """With written rules, X only shows the columns, and y the labels' type."""
        for name in SETTINGS:
            require_number(name, getattr(self, name), zero=True, most=1, auto=True)
        given, classes = self.rules, None
        if given is None:
            require(not self.facts, "facts are for written rules. Give those too.")
            given, classes = acquired(X, y, self.random_state, self.n_jobs)
        with _opened(given, self.encoding) as (text, source), _naming(source):
            knowledge = knowledge_of(text)
            check_facts(self.facts or {}, knowledge)
            planned(knowledge, tuple(knowledge.classes.values()))
            needed = columns_for(knowledge.inputs, self.facts or {})
            require(bool(needed) or X is not None, f"{source}: {NO_COLUMN}")
            table = None if X is None else as_table(X)
            if table is not None:
                names = [*table.columns] if has_names(table) else numbered(table.shape[1])
                for name, column in _found(knowledge, needed, table, names).items():
                    if self.rules is not None and name in knowledge.inputs:
                        check_kind(knowledge.inputs[name], column, knowledge.rule_set)
        self.rules_, self.has_order_ = text, table is not None
        self.classes_ = typed_like([*knowledge.classes], y) if classes is None else classes
        self.n_features_in_ = len(needed) if table is None else table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if table is None or has_names(table):
            self.feature_names_in_ = np.array([*(needed if table is None else table)], object)
        self.cutoff_, self.threshold_, self.margin_ = (
            knowledge.rule_set.settings.get(name, default) if is_auto(given) else float(given)
            for name, default in SETTINGS.items()
            for given in [getattr(self, name)]
        )
        return self

    @property
    def knowledge(self) -> Knowledge:
        check_is_fitted(self)
        return knowledge_of(self.rules_)

    def certainties(self, X: Any) -> FloatArray:
        """Rows × classes, from −1 (certainly not) through 0 (nothing is known) to 1."""
        return self.verdicts(self.encoded(X)).certainties

    def class_scores(self, X: Any) -> FloatArray:
        """The certainties' logarithms. Where they tie, the forced choice is a little ahead."""
        certainties, best, _ = self.verdicts(self.encoded(X))
        scores = log_shares(np.maximum(certainties, 0)) + np.minimum(certainties, 0)
        scores[np.arange(len(best)), best] += 1e-9
        return scores

    def predict(self, X: Any) -> Array:
        """Where no rule fires: the default class, or else that whose rule is most nearly met."""
        best = self.verdicts(self.encoded(X)).best
        return np.asarray(self.classes_[best])

    def status(self, X: Any) -> Array:
        """For each row "accepted", "uncertain" or "unknown".

        It is unknown if no rule speaks for any class. It is uncertain if the certainty is weak, the
        rules conflict, or a gap could change the answer.
        """
        return self.verdicts(self.encoded(X)).statuses

    def forward(self, X: Any) -> pd.DataFrame:
        """All that follows from the data: a column of certainties for each conclusion."""
        goals = tuple(self.knowledge.rules)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(self._proven(X, goals), index, [*map(fact_text, goals)])

    def backward(self, X: Any, goal: Any) -> FloatArray:
        """The certainty of one goal, such as "fever". X needs only the columns that it rests on."""
        return self._proven(X, (self.knowledge.goal(str(goal)),))[:, 0]

    def explain(self, X: Any, goal: Any = None) -> list[str]:
        """For each row, the proof of its answer, or of a `goal` as for `backward`."""
        plan = self._plan(None if goal is None else (self.knowledge.goal(str(goal)),))
        cells, count = self._cells(X, plan)
        given = {name: column.to_numpy() for name, column in cells.items()}

        def prove(run: Chaining, rows: slice) -> list[str]:
            proofs = Proofs(run, {name: each[rows] for name, each in given.items()})
            if goal is not None:
                return [*map(proofs.of_goal, range(run.count))]
            verdicts = self._judged(run)
            return [proofs.of_verdict(verdicts, row) for row in range(run.count)]

        parts = self._by_blocks(self._encoded(cells, count), plan, prove, 1, trace=True)
        return [proof for part in parts for proof in part]

    def encoded(self, X: Any) -> FloatArray:
        """Rows × the rules' inputs, with a number for each category and NaN for gaps."""
        return self._encoded(*self._cells(X, self._plan()))

    def verdicts(self, encoded: FloatArray, n_jobs: int | None = None) -> Verdicts:
        """All that is said of the classes, for rows as `encoded` gives them."""
        threads = self.n_jobs if n_jobs is None else n_jobs
        parts = self._by_blocks(encoded, self._plan(), lambda run, _: self._judged(run), threads)
        return Verdicts(*map(np.concatenate, zip(*parts, strict=True)))

    def _names(self, table: pd.DataFrame) -> list[str]:
        trained = getattr(self, "feature_names_in_", None)
        if has_names(table) and (trained is not None or table.shape[1] != self.n_features_in_):
            return list(table.columns)
        if trained is not None and not self.has_order_:
            return (
                list(trained) if len(trained) == 1 == table.shape[1] else numbered(table.shape[1])
            )
        require(
            table.shape[1] == self.n_features_in_,
            f"X has {table.shape[1]} features, but RuleClassifier is expecting "
            f"{self.n_features_in_} features as input.",
        )
        names = numbered(table.shape[1]) if trained is None else list(trained)
        return list(table.columns) if set(table.columns) == set(names) else names

    def _plan(self, goals: tuple[Fact, ...] | None = None) -> Plan:
        return planned(self.knowledge, goals or tuple(self.knowledge.classes.values()))

    def _cells(self, X: Any, plan: Plan) -> tuple[dict[str, Column], int]:
        """What the plan reads, from X and from the other models; and the number of rows."""
        table, facts = as_table(X), self.facts or {}
        columns = _found(self.knowledge, columns_for(plan.inputs, facts), table, self._names(table))
        return answered(plan.inputs, facts, columns), len(table)

    def _encoded(self, cells: Mapping[str, Column], count: int) -> FloatArray:
        inputs = self.knowledge.inputs
        encoded = np.zeros((count, len(inputs)), order="F")
        for at, (name, each) in enumerate(inputs.items()):
            if name in cells:
                if self.rules is not None:
                    check_kind(each, cells[name], self.knowledge.rule_set)
                encoded[:, at] = each.encode(cells[name])
        return encoded

    def _proven(self, X: Any, goals: tuple[Fact, ...]) -> FloatArray:
        def proven(run: Chaining, _: slice) -> FloatArray:
            return np.column_stack([run.certainties[at].proven for at in plan.goals])

        plan = self._plan(goals)
        encoded = self._encoded(*self._cells(X, plan))
        return np.concatenate(self._by_blocks(encoded, plan, proven, self.n_jobs))

    def _judged(self, run: Chaining) -> Verdicts:
        """Rules that ask for a gap, or for a model's status, have said what it means."""
        inputs, facts = run.knowledge.inputs, self.facts or {}
        watched = {name: not each.expects_gaps for name, each in inputs.items()}
        for name in inputs:
            if (asked := asked_of(name, facts)) and asked[1] == "status":
                watched[asked[0]] = watched[f"{asked[0]}.decision"] = False
        return judged(run, self.threshold_, self.margin_, watched)

    def _by_blocks(
        self,
        encoded: FloatArray,
        plan: Plan,
        work: Callable[[Chaining, slice], Result],
        n_jobs: int | None,
        trace: bool = False,
    ) -> list[Result]:
        knowledge = self.knowledge
        places = {name: at for at, name in enumerate(knowledge.inputs)}

        def task(rows: slice) -> Result:
            columns = {
                name: np.ascontiguousarray(encoded[rows, places[name]]) for name in plan.inputs
            }
            count = rows.stop - rows.start
            return work(Chaining(knowledge, plan, columns, count, self.cutoff_, trace), rows)

        per_row = 40 * len(plan.steps) + 50 * trace * len(knowledge.rule_set.rules)
        size = min(_BLOCK_ROWS, max(_BLOCK_BYTES // per_row, 64))
        return parallel_map(task, blocks(len(encoded), size), n_jobs)

    def __sklearn_clone__(self) -> "RuleClassifier":
        """The other models stay fitted."""
        settings = self.get_params(deep=False)
        facts = settings.pop("facts")
        return type(self)(**clone(settings, safe=False), facts=facts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _opened(rules: Any, encoding: str | None) -> AbstractContextManager[tuple[str, str]]:
    """The text, and the name of its source."""
    if not isinstance(rules, str | os.PathLike):
        raise InputError("rules must be the text of some rules, or the path of their file.")
    is_text = isinstance(rules, str) and re.search(
        r"(?i)\n|(^|\s)(if|then|otherwise|else)\s", rules
    )
    if is_text and not os.path.isfile(rules):  # noqa: PTH113, as Path fails on long text
        return nullcontext((str(rules), UNNAMED))
    return file_text(rules, encoding, MOST_CHARACTERS)


def _found(
    knowledge: Knowledge, needed: Mapping[str, str], table: pd.DataFrame, names: list[str]
) -> dict[str, Column]:
    """The `needed` columns, each given with the input that it is for."""
    found, places = find_columns(names, needed), {name: at for at, name in enumerate(names)}
    for column, name in needed.items():
        if column not in found:
            hint = closest_hint(column, [*names, *knowledge.values]) or f" It has {listed(names)}."
            hint += "" if has_names(table) else " Give a DataFrame, whose columns have names."
            if list(knowledge.inputs[name].values) == [TRUE]:
                hint += ' For one of several values, write "colour in {red, blue}".'
            more = "and no rule concludes it" if column == name else f'which "{name}" needs'
            sentence = f'the data has no column "{column}", {more}.{hint}'
            raise knowledge.error(knowledge.inputs[name].place, sentence)
    return {name: table.iloc[:, places[found[name]]].rename(name) for name in needed}


@contextmanager
def _naming(source: str) -> Iterator[None]:
    """Rules are cached by their text alone, so their mistakes get the file's name here."""
    try:
        yield
    except InputError as error:
        if not str(error).startswith(UNNAMED):
            raise
        raise InputError(source + str(error).removeprefix(UNNAMED)) from None
