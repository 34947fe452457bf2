"""Recordings in a MATLAB or NumPy file: a 3-D array, or a cell array of matrices."""

import numpy as np
import pandas as pd

from patrec.arrays import Array
from patrec.data.channels import recordings_of
from patrec.data.dataset import Dataset, Layout
from patrec.data.roles import Request
from patrec.data.source import listed
from patrec.data.typed import as_text
from patrec.data.variables import Variables, times


def read_recordings(
    variables: Variables,
    samples: str,
    axis: int,
    details: pd.DataFrame,
    request: Request,
    label: str | None,
) -> Dataset:
    """They lie along `axis` of the variable `samples`; `details` has a row for each."""
    source, array = variables.source, variables.arrays[samples]
    if request.drops_unlabelled and not (label or request.label is False):
        raise source.error(
            f"has recordings, but no variable with a label for each: only {variables.described()}. "
            "Add one, or check --label."
        )
    matrices: list[Array] = array if isinstance(array, list) else list(np.moveaxis(array, axis, 0))
    across = _channel_axis(variables, samples, matrices, request.layout)
    if isinstance(array, list):
        how = "rows are steps, columns channels" if across else "columns are steps, rows channels"
        source.note(f'each matrix in "{samples}" is a recording: {how}.')
    else:
        others = [other + 1 for other in range(3) if other != axis]
        source.note(
            f'"{samples}" has the recordings along axis {axis + 1}, the steps along axis '
            f"{others[1 - across]} and the channels along axis {others[across]}."
        )
    source.check_size(columns=matrices[0].shape[across])
    channels, _ = variables.take_names(matrices[0].shape[across])
    variables.note_unused()
    recordings: list[Array] = [
        np.asarray(matrix if across else matrix.T, np.float64) for matrix in matrices
    ]
    text = pd.DataFrame({name: as_text(details[name]) for name in details}, details.index)
    text.index = pd.RangeIndex(1, len(text) + 1, name="recording")
    return recordings_of(source, recordings, channels, text, request, label)


def _channel_axis(
    variables: Variables, samples: str, matrices: list[Array], layout: Layout | None
) -> int:
    """The one whose length is fixed; else that which fits the model or names; else the shorter."""
    axes = [axis for axis in (1, 0) if len({matrix.shape[axis] for matrix in matrices}) == 1]
    if not axes:
        shapes = listed(dict.fromkeys(times(matrix.shape) for matrix in matrices), quote="")
        raise variables.source.error(
            f'has matrices of {shapes} in "{samples}". Give each recording the same channels.'
        )

    def doubt(axis: int) -> tuple[bool, bool, int]:
        count = matrices[0].shape[axis]
        fits = layout and count in (len(layout.columns), len(layout.columns) + len(layout.unused))
        return not fits, not variables.names_of(count), count

    return min(axes, key=doubt)
