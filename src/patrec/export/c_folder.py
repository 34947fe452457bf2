"""A model as a folder of C99."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from patrec.export.encoding import Code
from patrec.export.folder import write_folder
from patrec.export.inputs import inputs_of, reading_of
from patrec.export.linking import linked, rendered
from patrec.program.cost import work_size
from patrec.recognizer.lowering.footprint import Footprint
from patrec.recognizer.lowering.front import Front
from patrec.recognizer.lowering.programs import note_left_out, programs_of

if TYPE_CHECKING:
    from patrec.recognizer import Recognizer


def to_c(model: "Recognizer", folder: str | os.PathLike[str]) -> Footprint:
    """Write `patrec_model.h`, `patrec_model.c` and `main.c`, and say what the model needs.

    The first two are for firmware. `main.c` reads CSV, and prints what `patrec predict` would.
    All are written or none. Other files in the folder stay as they are.

    Raises
    ------
    InputError
        For a method that has no C, and for a file of one of these names that is not an earlier
        export's, or has been edited since.
    """
    programs = programs_of(model)
    work = work_size(*programs)
    front = Front(model, work) if model.parts.chain else None
    values = {"model": model, "inputs": inputs_of(model), "front": front, "work": work}
    texts = {
        "patrec_model.h": rendered("model.h", **values),
        "patrec_model.c": linked(rendered("model.c", **values, code=Code(*programs))),
        "main.c": linked(rendered("main.c", **values, **reading_of(model))),
    }
    write_folder(Path(folder), texts)
    note_left_out(model)
    return Footprint.of(model, programs)
