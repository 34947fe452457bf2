"""What a model needs to run as C."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from patrec.export.front import Front
from patrec.export.programs import programs_of
from patrec.program import Program
from patrec.program.cost import cost_of, work_size

if TYPE_CHECKING:
    from patrec.recognizer import Recognizer


@dataclass(frozen=True)
class Footprint:
    """Upper bounds in bytes, without the C library; and the operations for one usual sample.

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
        first, *others = programs = programs or programs_of(model)
        cost = sum((cost_of(each, ()) for each in others), cost_of(first, model.columns_.used))
        if model.parts.chain is None:
            return cls(**asdict(cost))
        front = Front(model, work_size(*programs))
        return cls(
            **asdict(cost + front.cost), steps=front.usual_steps, ram_per_step=front.ram_per_step
        )

    def facts(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def summary(self) -> str:
        ram, operations = f"at most {_size(self.ram)}", f"about {self.operations:,} a sample"
        if self.steps:
            ram += (
                f" for {self.steps:,} steps, and {self.ram_per_step:,} bytes for each further one"
            )
            operations += f" of {self.steps:,} steps"
        lines = {"Flash": f"at most {_size(self.flash)}", "RAM": ram, "Operations": operations}
        return "\n".join(f"{title:<13}{text}" for title, text in lines.items())


def _size(count: int) -> str:
    """
    >>> _size(1025), _size(3 * 2**20)
    ('1.1 KB (1,025 bytes)', '3.0 MB (3,145,728 bytes)')
    """
    unit, name = (2**20, "MB") if count >= 2**20 else (2**10, "KB")
    return f"{-(-10 * count // unit) / 10:.1f} {name} ({count:,} bytes)"
