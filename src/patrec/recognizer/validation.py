"""How a model was validated."""

from dataclasses import dataclass

from patrec.evaluate import Scores


@dataclass(frozen=True)
class Validation:
    """How a model was validated. `scores` is None if no class had enough samples."""

    kind: str  # "stratified", "groups" or "blocks"
    folds: int
    reason: str
    training_rows: int
    scores: Scores | None

    def __str__(self) -> str:
        return f"{self.folds}-fold cross-validation ({self.kind}): {self.reason}"
