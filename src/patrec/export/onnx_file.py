"""`to_onnx`."""

import os
import warnings
from pathlib import Path

from patrec.atomic import replacing
from patrec.data.source import listed
from patrec.errors import DataNote
from patrec.export.onnx_input import for_float32, layouts_of, too_fine_for_float32
from patrec.extras import require_extra
from patrec.recognizer import Recognizer
from patrec.recognizer.lowering.formulas import refuse
from patrec.recognizer.lowering.programs import note_left_out, programs_of


def to_onnx(model: Recognizer, path: str | os.PathLike[str], *, double: bool = False) -> str:
    """Write a model of a table as one ONNX file, and give its input's type: float32 or float64.

    The input `X` has a row for each sample and the columns in the order of training, with or
    without those that training left out. NaN is a gap. The outputs are `decision`, `status`,
    `best`, `confidence`, `risk`, `typicality` and `posteriors`. The metadata has the used
    `columns`, the `categories` of text columns, and the `classes`, each as JSON.

    Parameters
    ----------
    model
        A fitted `Recognizer`.
    path
        It is replaced only once the new file is complete.
    double
        Take and give float64. That is done anyway, with a note, if float32 would blur the readings.
    """
    require_extra("onnx", "Exporting to ONNX")
    from patrec.export.onnx_graph.model import model_of

    program = programs_of(model)[0]
    if model.parts.chain:
        kind = "recordings" if model.parts.kind == "recordings" else "windows"
        refuse(f"To ONNX, a model of {kind}", "Use --to c, or patrec watch or serve.")
    note_left_out(model)
    if not double and (columns := too_fine_for_float32(model)):
        double = True
        warnings.warn(
            f"The input is float64, since float32 has too few digits for {listed(columns)}. Keep "
            "the readings in double precision all the way to the model.",
            DataNote,
            stacklevel=2,
        )
    program = program if double else for_float32(program)
    written = model_of(program, layouts_of(model.columns_), double, model.method_)
    with replacing(Path(path)) as file:
        file.write(written.SerializeToString())
    return "float64" if double else "float32"
