"""New strings as a fitted model sees them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from patrec.arrays import Array, FloatArray, IntArray
from patrec.errors import InputError
from patrec.recognizer.intake import Intake, require_trained_kind
from patrec.recognizer.strings.ensemble import StringEnsemble
from patrec.recognizer.strings.given import are_strings, profiles_of, strings_of
from patrec.stats.validation import require

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

NO_RECALIBRATION = "A model of strings is not recalibrated. Train it again with the new strings."


@dataclass(frozen=True)
class StringIntake(Intake):
    """`values` has the strings' profiles."""

    strings: Array
    ensemble: StringEnsemble

    def estimate(
        self, model: "Recognizer", typicality: bool = True
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        return self.values, *self.ensemble.estimate(self.strings, model.n_jobs, typicality)

    def statuses(self, model: "Recognizer", features: FloatArray) -> Array | None:
        return self.ensemble.statuses(self.strings, model.n_jobs)

    def pieces(self, model: "Recognizer") -> tuple[FloatArray, IntArray]:
        raise InputError(NO_RECALIBRATION)


def intake_of(model: "Recognizer", X: Any) -> Intake:
    """Of whichever kind of samples the model takes."""
    require_trained_kind(model, X)
    ensemble: Any = model.ensemble_
    if not isinstance(ensemble, StringEnsemble):
        require(not are_strings(X), "X holds strings, but the model was not trained on strings.")
        return Intake.of(model, X)
    strings = strings_of(X, model.columns_.names[0])
    notes = ensemble.notes_on(strings)
    return StringIntake(profiles_of(strings), None, [], notes, strings, ensemble)
