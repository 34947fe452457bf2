"""What a model needs to run as C."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from patrec.program import Program
from patrec.program.cost import cost_of, work_size
from patrec.recognizer.lowering.front import Front
from patrec.recognizer.lowering.programs import programs_of
from patrec.recognizer.sizing.limit import size_text

if TYPE_CHECKING:
    from patrec.recognizer import Recognizer


@dataclass(frozen=True)
class Footprint:
    """Upper bounds in bytes, and the operations for one usual sample.

    The bounds are for gcc at -O1, -O2 or -Os, and leave out the C library.

    For recordings and windows, RAM and operations are those for so many `steps`, and each further
    step adds at most `ram_per_step`.
    """

    flash: int
    ram: int
    operations: int
    steps: int | None = None
    ram_per_step: int | None = None

    @classmethod
    def of(cls, model: "Recognizer", programs: Sequence[Program] | None = None) -> Self:
        programs = programs or programs_of(model)
        cost = cost_of(*programs, names=model.columns_.used)
        if model.parts.chain is None:
            return cls(**asdict(cost))
        front = Front(model, work_size(*programs))
        return cls(
            **asdict(cost + front.cost), steps=front.usual_steps, ram_per_step=front.ram_per_step
        )

    def facts(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def summary(self) -> str:
        ram, operations = f"at most {size_text(self.ram)}", f"about {self.operations:,} a sample"
        if self.steps:
            ram += (
                f" for {self.steps:,} steps, and {self.ram_per_step:,} bytes for each further one"
            )
            operations += f" of {self.steps:,} steps"
        flash = f"at most {size_text(self.flash)}, compiled with -O1, -O2 or -Os"
        lines = {"Flash": flash, "RAM": ram, "Operations": operations}
        return "\n".join(f"{title:<13}{text}" for title, text in lines.items())
