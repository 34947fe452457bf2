"""What a model may have besides its ensemble."""

from dataclasses import dataclass

from patrec.data.dataset import Kind
from patrec.recognizer.amounts import Amounts
from patrec.recognizer.recordings.chain import Chain
from patrec.recognizer.recordings.fitness import Fitness
from patrec.recognizer.reference import Reference
from patrec.signals import AmbientCompensator


@dataclass(frozen=True)
class Parts:
    reference: Reference | None = None  # the first model files have none
    chain: Chain | None = None  # for recordings and windows
    fitness: Fitness | None = None  # for recordings
    compensator: AmbientCompensator | None = None
    amounts: Amounts | None = None

    @property
    def kind(self) -> Kind:
        return "recordings" if self.fitness else "table"

    @property
    def sample(self) -> str:
        """What one answer is for."""
        return "recording" if self.fitness else "row"

    @property
    def ambient(self) -> list[int]:
        """The places of the encoded columns by which the others are compensated."""
        return [*self.compensator.ambient_] if self.compensator else []


@dataclass(frozen=True)
class StringParts(Parts):
    """A model of strings has none of them."""

    @property
    def kind(self) -> Kind:
        return "strings"

    @property
    def sample(self) -> str:
        return "string"
