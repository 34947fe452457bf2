"""From recordings to posteriors and typicalities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.decide import Calibration, Typicality
from patrec.kernels.pool import blocks
from patrec.recognizer.recordings.cutting import Cutting, pooled
from patrec.recognizer.recordings.descriptions import CONVOLUTIONS, Description
from patrec.recognizer.recordings.linear import Discriminant
from patrec.signals import Recordings

_AT_ONCE = 2000  # recordings, whose convolutions take 80 MB


@dataclass(frozen=True)
class Voter:
    description: Description
    discriminant: Discriminant

    def scores(self, recordings: Recordings, n_jobs: int | None) -> FloatArray:
        parts = (recordings[block] for block in blocks(len(recordings), _AT_ONCE))
        features = (self.description.features(part, n_jobs) for part in parts)
        return np.concatenate([*map(self.discriminant.scores, features)])


@dataclass(frozen=True)
class Chain:
    """What stands around the ensemble in a model of recordings, or of windows of a table's rows.

    `blend` weighs the ensemble's log-posteriors and then each voter's scores. Where windows are
    fused, `typicality` is that of their mean surprise.
    """

    cutting: Cutting | None
    by_row: bool  # whether the samples are a table's rows, each answered by a window
    description: Description  # which the ensemble sees
    voters: Sequence[Voter]
    blend: Calibration | None
    typicality: Typicality | None

    def __str__(self) -> str:
        text = str(self.description)
        if others := [*dict.fromkeys(str(each.description) for each in self.voters)]:
            text += f"; linear votes on {'; '.join(others)}"
        if self.cutting:
            text = f"in windows of {self.cutting.length} steps, {self.cutting.step} apart: {text}"
        return text

    @property
    def voter_names(self) -> list[str]:
        kinds = (each.description.kind for each in self.voters)
        return ["convolutions" if kind == CONVOLUTIONS else "linear" for kind in kinds]

    def pieces(self, recordings: Recordings) -> tuple[Recordings, IntArray]:
        """What is classified, and its `places`."""
        pieces = recordings if self.cutting is None else self.cutting.cut(recordings)[0]
        return pieces, self.places(recordings)

    def places(self, recordings: Recordings) -> IntArray:
        """For each piece its sample or, by row, its last row."""
        if self.cutting is None:
            return np.arange(len(recordings))
        owners, lasts = self.cutting.places(recordings)
        return lasts if self.by_row else owners

    def estimate(
        self, pieces: Recordings, places: IntArray, ensemble: Any, n_jobs: int | None
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each sample's features, posteriors and typicality."""
        features = self.description.features(pieces, n_jobs)
        posteriors, typicalities = ensemble.estimate(features, n_jobs)
        scores = [log_of(posteriors), *(voter.scores(pieces, n_jobs) for voter in self.voters)]
        if self.by_row:  # the first window that reaches the row
            rows = np.searchsorted(places, np.arange(places[-1] + 1))
            features, typicalities = features[rows], typicalities[rows]
            scores = [each[rows] for each in scores]
        elif self.cutting:
            features, scores = pooled(features, places), [pooled(each, places) for each in scores]
            surprise = -pooled(log_of(typicalities), places)
            typicalities = self.typicality.of(surprise) if self.typicality else np.exp(-surprise)
        blend = self.blend or Calibration(np.ones(1), np.zeros(posteriors.shape[1]))
        return features, blend.posteriors(np.array(scores)), typicalities


def log_of(shares: FloatArray) -> FloatArray:
    """Bounded, so that one certain mistake cannot outvote everything else."""
    return np.asarray(np.log(shares + 1e-9))
