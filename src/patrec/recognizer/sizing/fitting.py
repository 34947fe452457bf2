"""Learning within a limit of bytes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from patrec.arrays import BoolArray, FloatArray
from patrec.columns.coding import Columns
from patrec.decide import DecisionRule
from patrec.errors import InputError
from patrec.recognizer.demands import Demands
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.learning import Job, Learned
from patrec.recognizer.parts import Parts
from patrec.recognizer.recordings.chain import Chain
from patrec.recognizer.recordings.fitness import Fitness
from patrec.recognizer.sizing.limit import size_text
from patrec.recognizer.sizing.planning import Planner
from patrec.recognizer.sizing.search import SmallSearch
from patrec.recognizer.sizing.stating import flash_of
from patrec.signals import AmbientCompensator

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

_MARGIN = 400  # bytes, for what only the finished model shows


@dataclass(frozen=True)
class Limit:
    """The bytes, and the parts of the model that are known before it learns."""

    most: int
    blank: Callable[[], "Recognizer"]
    columns: Columns
    fitness: Fitness | None
    demands: Demands

    def learn(self, job: Job, values: FloatArray, ambient: BoolArray) -> tuple[Job, Learned]:
        """The usual model if that fits, and else a small one; and the job that gives its like."""
        if _least_as_usual(job, values) <= self.most:
            learned = job.learn(values, ambient)
            if self._size_of(learned) <= self.most:
                return job, learned
        room = self.most - _MARGIN * (1 + len(self.demands.max_miss or ()))
        while True:
            planner = Planner(room, self._size, job.is_automatic)
            learned = replace(job, sizing=planner).learn(values, ambient)
            assert isinstance(learned.search, SmallSearch)
            plan, size = learned.search.plan, self._size_of(learned)
            if size <= self.most:
                return replace(job, sizing=plan), learned
            if room <= 0:
                raise InputError(self._refusal(size, job))
            # At least doubling the margin ends this soon.
            room = 0 if plan.is_bare else room - max(size - self.most + _MARGIN, self.most - room)

    def _size(
        self,
        chain: Chain | None,
        compensator: AmbientCompensator | None,
        ensemble: Ensemble,
        rule: DecisionRule | None = None,
    ) -> int:
        model, rule = self.blank(), rule or self.demands.rule
        model.classes_, model.rule_, model.columns_ = rule.classes, rule, self.columns
        model.ensemble_, model.parts_ = ensemble, Parts(None, chain, self.fitness, compensator)
        return flash_of(model)

    def _size_of(self, learned: Learned) -> int:
        rule = self.demands.met(learned)
        return self._size(learned.chain, learned.compensator, learned.ensemble, rule)

    def _refusal(self, least: int, job: Job) -> str:
        other = "" if job.is_automatic else ", leave out --method"
        return (
            f"No model fits into {self.most:,} bytes: the smallest for this data takes "
            f"{size_text(least)}, code included. Raise --max-size{other}, or use fewer columns "
            "(patrec select)."
        )


def _least_as_usual(job: Job, values: FloatArray) -> int:
    """A low guess, which spares training a model that is bound to be too large."""
    in_time = job.lengths is not None or job.cutting is not None
    n_rows, width = min(len(job.labels), 20_000), int(values.shape[1]) * (5 if in_time else 1)
    if job.cutting:
        n_rows = min(len(values) // max(job.cutting.step, job.cutting.length), 20_000)
    rows = 4 * width * (2 * n_rows + min(n_rows, 2000)) + 8 * n_rows
    blends = job.is_automatic and job.n_classes > 1
    return 12_000 + rows + blends * (200 * n_rows + 100_000 * in_time)
