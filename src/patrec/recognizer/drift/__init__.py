"""Noticing that the sensors have moved, and bringing a model back.

The `alarm` words what `displacement` measures. `recalibration` sets a `batch` beside the model's
reference rows and guesses its classes, by a `correction` of each feature or by `self_training`.
It gives a `recalibrated` model. `picking` says which rows are worth a label.
"""

from patrec.recognizer.drift.alarm import drift_notes
from patrec.recognizer.drift.picking import pick
from patrec.recognizer.drift.recalibrated import Recalibrated
from patrec.recognizer.drift.recalibration import Recalibration, recalibrate

__all__ = ["Recalibrated", "Recalibration", "drift_notes", "pick", "recalibrate"]
