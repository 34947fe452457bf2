"""Methods whose knowledge is a list of rules."""

from patrec.recognizer.methods.base import Method, Setting, Task
from patrec.symbolic import RoughBPClassifier, RoughClassifier, RuleClassifier


class _Rough(Method):
    name, description = "rough", "rough-set rules that a person can read"
    space = "unfilled"
    most_rows = 5000
    keeps_order = True  # the rules are shown

    def build(self, setting: Setting, task: Task) -> RoughClassifier:
        # A cut that is short in standard units would be none in the column's own.
        return RoughClassifier(round_cuts=False, random_state=task.seed, n_jobs=task.n_jobs)


class _RoughBP(Method):
    name, description = "roughbp", "BP network on a rough-set reduct; uncertain in the boundary"
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> RoughBPClassifier:
        return RoughBPClassifier(random_state=task.seed, n_jobs=task.n_jobs)


class _Rules(Method):
    name, description = "rules", "if-then rules with certainty factors, acquired or written by hand"
    space, most_rows, keeps_order = _Rough.space, _Rough.most_rows, True

    def build(self, setting: Setting, task: Task) -> RuleClassifier:
        return RuleClassifier(random_state=task.seed, n_jobs=task.n_jobs)


ROWS: tuple[Method, ...] = (_Rough(), _RoughBP(), _Rules())
