"""Tables whose rows are images, for the methods that need every pixel in its place."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from patrec.classify.covers.space import square_image_shape
from patrec.columns.identifiers import numeric_identifier
from patrec.columns.table import as_numbers, is_text
from patrec.recognizer.methods import methods_named

_ROWS_TO_JUDGE = 200


def takes_images(method: Any) -> bool:
    return any(each.space == "pixels" for each in methods_named(method, n_classes=2))


def pixel_columns(table: pd.DataFrame, but: Collection[str]) -> list[str]:
    """Columns to keep even if they are constant or copies, as a background is. Or none at all."""
    pixels = {}
    for name, cells in table.items():
        if name not in but and not is_text(cells):
            values = as_numbers(cells)
            if not (
                np.fmin.reduce(values) < np.fmax.reduce(values)
                and numeric_identifier(str(name), values)
            ):
                pixels[str(name)] = values[:: 1 + len(values) // _ROWS_TO_JUDGE]
    rows = np.nan_to_num(np.transpose([*pixels.values()]), posinf=0, neginf=0)
    return [*pixels] if pixels and square_image_shape(rows) else []
