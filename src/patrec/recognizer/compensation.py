"""Taking the weather out of rows or recordings, learned anew for each fold."""

import warnings
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.evaluate.splits import Split
from patrec.recognizer.search import ALL_FOLDS
from patrec.signals import AmbientCompensator, Recordings

Pieces = TypeVar("Pieces", FloatArray, Recordings)


@dataclass(frozen=True)
class Compensation(Generic[Pieces]):
    """Without any `ambient` column, the pieces stay as they are."""

    pieces: Pieces
    ambient: BoolArray
    labels: IntArray
    split: Split
    n_jobs: int | None
    _done: dict[int, tuple[AmbientCompensator, Pieces]] = field(default_factory=dict)

    def without(self, fold: int) -> Pieces:
        return self._learned(fold)[1] if self.ambient.any() else self.pieces

    @property
    def compensator(self) -> AmbientCompensator | None:
        return self._learned(ALL_FOLDS)[0] if self.ambient.any() else None

    def _learned(self, fold: int) -> tuple[AmbientCompensator, Pieces]:
        if fold not in self._done:
            rows = (
                np.ones(len(self.labels), bool) if fold == ALL_FOLDS else self.split.training(fold)
            )
            model = AmbientCompensator(np.flatnonzero(self.ambient).tolist(), n_jobs=self.n_jobs)
            with warnings.catch_warnings(action=None if fold == ALL_FOLDS else "ignore"):
                model.fit(_as_recordings(self.pieces[rows]), self.labels[rows])
            self._done[fold] = model, compensated(model, self.pieces)
        return self._done[fold]


def compensated(compensator: AmbientCompensator | None, pieces: Pieces) -> Pieces:
    if compensator is None:
        return pieces
    result = compensator.transform(_as_recordings(pieces))
    return result if isinstance(pieces, Recordings) else np.array(result.values)


def _as_recordings(pieces: FloatArray | Recordings) -> Recordings:
    """A row is a recording of one step."""
    if isinstance(pieces, Recordings):
        return pieces
    return Recordings(pieces, np.ones(len(pieces), np.int64))
