"""The steps of `Recognizer.fit`: check and audit the samples, learn, validate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from patrec.columns.given import unpacked
from patrec.columns.labels import name_of
from patrec.columns.table import has_names
from patrec.data import Dataset
from patrec.decide import DecisionRule
from patrec.kernels.pool import single_blas_thread
from patrec.recognizer.amounts import Amounts
from patrec.recognizer.demands import Demands
from patrec.recognizer.ensemble import most_rows
from patrec.recognizer.held_out import HeldOutAnswers
from patrec.recognizer.images import takes_images
from patrec.recognizer.learning import Job, Learned
from patrec.recognizer.material import Material
from patrec.recognizer.methods import methods_for
from patrec.recognizer.origin import Origin
from patrec.recognizer.parts import Parts, StringParts
from patrec.recognizer.patterns import takes_patterns
from patrec.recognizer.progress import progress_bar
from patrec.recognizer.recordings.cutting import Cutting
from patrec.recognizer.recordings.fitness import Fitness
from patrec.recognizer.reference import Reference
from patrec.recognizer.rough import gap_notes
from patrec.recognizer.sizing.fitting import Limit
from patrec.recognizer.sizing.limit import limit_in_bytes
from patrec.recognizer.strings.given import are_strings, is_symbol_column
from patrec.recognizer.strings.material import string_material
from patrec.recognizer.strings.search import sample_sizes, string_methods
from patrec.recognizer.validation import Validation, trial_notes
from patrec.stats.validation import require, seed_from

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


@dataclass(frozen=True)
class Course:
    """A training that is ready to run. Its `notes` may show that it is not worth waiting for."""

    settings: "Recognizer"
    data: Dataset | None
    material: Material
    origin: Origin
    demands: Demands
    cutting: Cutting | None
    most_bytes: int | None
    notes: list[str]

    @classmethod
    def of(
        cls, settings: "Recognizer", X: Any, y: Any, groups: Any, times: Any, amounts: Any
    ) -> Self:
        most_bytes = None if settings.max_size is None else limit_in_bytes(settings.max_size)
        data = X if isinstance(X, Dataset) else None
        _, y, groups, times = unpacked(X, y, groups, times)
        material = _material(settings, X, y, groups, times, amounts)
        costs = settings.loss, settings.reject_cost, settings.unknown_rate
        rule = DecisionRule.of(
            material.classes, *costs, trained_priors=np.bincount(material.labels)
        )
        demands = Demands.of(settings, rule, material.labels)
        cutting = Cutting.of(settings.window, settings.step)
        notes = _notes(settings.method, material, cutting)
        of_recordings = material.samples.lengths is not None
        origin = Origin.of(material.found.columns, name_of(y), groups, data, of_recordings)
        return cls(settings, data, material, origin, demands, cutting, most_bytes, notes)

    def run(self) -> tuple["Recognizer", list[str]]:
        """A fitted copy of the settings, and what is still to be said."""
        settings, material, columns = self.settings, self.material, self.material.found.columns
        lengths, values = material.samples.lengths, material.found.features
        with progress_bar(settings.verbose) as report, single_blas_thread():
            fitness = None if lengths is None else Fitness.of(values, lengths, settings.window)
            job, learned = self._learn(self._job(report), fitness)
            rule = self.demands.met(learned)
            answers = HeldOutAnswers.of(learned, rule, material.places)
            validation = Validation.of(job, learned, rule, material, answers)
            parts = self._parts(job, learned, rule, fitness)
        notes = [*trial_notes(learned.search, learned.trial, rule, validation.scores)]
        said = [*rule.caveats, *(parts.amounts.quantifier.notes_ if parts.amounts else [])]

        model = type(settings)(**settings.get_params(deep=False))
        model.classes_, model.rule_, model.columns_ = material.classes, rule, columns
        model.ensemble_ = learned.ensemble
        model.validation_, model.parts_, model._held_out = validation, parts, answers
        model.notes_ = [*(self.data.notes if self.data else ()), *self.notes, *notes, *said]
        model.origin_, model.n_features_in_ = self.origin, len(columns.names)
        if has_names(material.samples.table):
            model.feature_names_in_ = np.array(columns.names, object)
        return model, notes

    def _job(self, report: Any) -> Job:
        settings, material = self.settings, self.material
        return Job(
            material.labels,
            len(material.classes),
            material.groups,
            material.times,
            material.samples.lengths,
            self.cutting,
            settings.method,
            seed_from(settings.random_state),
            settings.n_jobs,
            report,
            self.demands.tested,
            stretches=self.data.stretches if self.data else None,
        )

    def _learn(self, job: Job, fitness: Fitness | None) -> tuple[Job, Learned]:
        """Under a limit of size, the job is that which gives the small model."""
        material, found = self.material, self.material.found
        if material.strings is not None:
            return job, job.learn_strings(material.strings, found.features, material.classes)
        if not self.most_bytes:
            return job, job.learn(found.features, material.ambient)
        limit = Limit(self.most_bytes, type(self.settings), found.columns, fitness, self.demands)
        return limit.learn(job, found.features, material.ambient)

    def _parts(
        self, job: Job, learned: Learned, rule: DecisionRule, fitness: Fitness | None
    ) -> Parts:
        material, search = self.material, learned.search
        if material.strings is not None:
            return StringParts()
        places, amounts = material.places[learned.samples], None
        reference = Reference.of(search.X, search.labels, search.split.units, job.seed, places)
        if material.amounts is not None:
            amounts = Amounts.fit(material.amounts, material.found.features, job, learned, rule)
        return Parts(
            reference.traced_to(self.data), learned.chain, fitness, learned.compensator, amounts
        )


def _material(
    settings: "Recognizer", X: Any, y: Any, groups: Any, times: Any, amounts: Any
) -> Material:
    method = settings.method
    if are_strings(X, method) or (is_symbol_column(X) and not np.size(settings.use)):
        names = "use", "compensate", "window", "step", "max_size"
        others = {name.replace("_", "-"): getattr(settings, name) for name in names}
        return string_material(X, y, groups, times, others | {"amount": amounts})
    methods_for(method, 2)  # a method for strings is refused before the audit
    options = settings.use, settings.compensate, takes_patterns(method), takes_images(method)
    return Material.of(X, y, groups, times, amounts, *options)


def _notes(method: Any, material: Material, cutting: Cutting | None) -> list[str]:
    """Those of the audit, and on the methods that train on a sample."""
    notes, count, n_classes = material.notes, len(material.labels), len(material.classes)
    if (strings := material.strings) is not None:
        noun, sizes = "strings", sample_sizes(string_methods(method, n_classes, strings), strings)
    elif material.samples.lengths is None and cutting is None:
        most, methods = most_rows(material.found.features.shape[1]), methods_for(method, n_classes)
        noun, sizes = "rows", {each.name: min(most, each.most_rows or most) for each in methods}
        notes = gap_notes(notes, methods)
    else:
        require(
            not takes_patterns(method),
            "This method takes rows of ±1 or 0/1, and no recordings or windows.",
        )
        return notes
    if sampled := ", ".join(f"{name} {size:,}" for name, size in sizes.items() if size < count):
        return [*notes, f"Of the {count:,} {noun}, methods train on a sample: {sampled}."]
    return notes
