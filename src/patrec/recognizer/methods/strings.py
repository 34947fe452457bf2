"""Methods for strings of symbols."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from patrec.arrays import Array, FloatArray
from patrec.classify import Logistic
from patrec.classify.base import log_shares
from patrec.classify.knn import vote
from patrec.data.source import listed
from patrec.kernels.pool import parallel_map
from patrec.recognizer.methods.base import Method, Setting, Task
from patrec.stats.validation import require
from patrec.symbolic import MotifClassifier, StringKNN, StringSVM, SyntacticClassifier
from patrec.symbolic.syntactic.margins import Margins
from patrec.symbolic.syntactic.motifs import best_motifs, presence
from patrec.symbolic.syntactic.string_measures import distance_table


@dataclass(frozen=True)
class StringTask(Task):
    names: Array  # of its classes, as the user has them


def with_numbered_grammars(classifier: Any, task: Task) -> Any:
    """Written grammars are filed under the classes' names, but a task's labels are numbers."""
    grammars = classifier.grammars if isinstance(classifier, SyntacticClassifier) else None
    if not (isinstance(task, StringTask) and isinstance(grammars, Mapping)):
        return classifier
    by_name = {str(name): each for name, each in grammars.items()}
    missing = [name for name in task.names if str(name) not in by_name]
    require(not missing, f"grammars has none for the class {listed(missing)}. Add one.")
    numbered = {label: by_name[str(name)] for label, name in enumerate(task.names)}
    return classifier.set_params(grammars=numbered)


class StringMethod(Method):
    """Its task's X, and the rows that it scores, are arrays of strings."""

    inputs = ("strings",)
    space = "strings"
    most_symbols = 2_000_000  # to train on
    longest_blended = np.inf  # the mean length up to which "auto" tries it

    @property
    def blended(self) -> Method:
        """As "auto" runs it."""
        return self


class _KernelMethod(StringMethod):
    kernel: Any
    gammas = (0.3, 1.2)  # the grid's last axis
    most_rows = 4000

    def build(self, setting: Setting, task: Task) -> StringSVM:
        return StringSVM(kernel=self.kernel, **setting, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: Any) -> FloatArray:
        strings = task.X.tolist()

        def try_gammas(setting: Setting) -> list[FloatArray]:
            model = self.build(setting, task)
            measure = model.measure_for(strings)
            distances = distance_table(measure, [*strings, *held], task.n_jobs)
            own, others = np.split(distances, [len(strings)])
            fits = (Margins.fit(own, task.labels, model.C, gamma) for gamma in self.gammas)
            return [margins.scores(others[:, support]) for margins, support in fits]

        measures = self.settings[:: len(self.gammas)]
        return np.concatenate(parallel_map(try_gammas, measures, task.n_jobs))


class _Substrings(_KernelMethod):
    name = "substrings"
    description = "strings: support vector machine on the counts of substrings, zone by zone"
    kernel = "substrings"
    most_averaged = 3

    @property
    def settings(self) -> list[Setting]:
        """The more exact the place, the shorter the substrings that recur in it."""
        return [
            {"length": length, "zones": zones, "gamma": gamma}
            for length, zones in ((3, 1), (6, 1), (4, 16), (3, 48))
            for gamma in self.gammas
        ]


class _EditSvm(_KernelMethod):
    name = "editsvm"
    description = "strings: support vector machine on edit distances"
    kernel = "edit"
    grid = (("gamma", _KernelMethod.gammas),)
    most_symbols, longest_blended = 400_000, 200


class _Edit(StringMethod):
    name = "edit"
    description = "strings: vote of the k nearest by edit distance"
    ks = (1, 3, 5, 9, 15, 25)
    grid = (("n_neighbors", ks),)
    most_rows, most_symbols, longest_blended = 10_000, 400_000, 200

    def build(self, setting: Setting, task: Task) -> StringKNN:
        return StringKNN(**setting, relative=True, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: Any) -> FloatArray:
        distances, found = self.fit(self.settings[-1], task).kneighbors(held)
        labels = task.labels[found]
        shares = [
            vote(distances[:, :k], labels[:, :k], task.n_classes, "distance") for k in self.ks
        ]
        return log_shares(np.array(shares))


class _Motifs(StringMethod):
    name = "motifs"
    description = "strings: logistic classifier on the most telling substrings"
    counts = (5, 40, 300)
    grid = (("n_motifs", counts),)
    most_rows = 20_000
    most_averaged = 2

    def build(self, setting: Setting, task: Task) -> MotifClassifier:
        return MotifClassifier(max(setting["n_motifs"], task.n_classes))

    def try_all(self, task: Task, held: Any) -> FloatArray:
        models, strings = [self.build(each, task) for each in self.settings], task.X.tolist()
        motifs = best_motifs(strings, task.labels, models[-1].length, models[-1].n_motifs)
        own, others = presence(motifs, strings), presence(motifs, held.tolist())

        def scores(model: MotifClassifier) -> FloatArray:
            logistic = Logistic(model.penalty).fit(own[:, : model.n_motifs], task.labels)
            return logistic.class_scores(others[:, : model.n_motifs])

        return np.array([*map(scores, models)])


class _Grammar(StringMethod):
    name = "grammar"
    description = "strings: a stochastic grammar inferred for each class"
    most_rows, most_symbols, longest_blended = 5000, 300_000, 120

    def build(self, setting: Setting, task: Task) -> SyntacticClassifier:
        return SyntacticClassifier(**setting, random_state=task.seed, n_jobs=task.n_jobs)

    @property
    def blended(self) -> Method:
        return _Profiles()


class _Profiles(_Grammar):
    """The other inferences add little to counts of substrings, and can take long."""

    grid = (("inference", ("profile",)),)


ROWS = (_Substrings(), _Motifs(), _Edit(), _EditSvm(), _Grammar())
