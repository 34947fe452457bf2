"""What a user should know about the amounts that were learned."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from patrec.arrays import Array
from patrec.data.source import listed
from patrec.features.amounts.training import FEWEST_ROWS, Table


def notes_on(
    table: Table, classes: Array, names: list[str], n_rows: int, confidence: float
) -> Iterator[str]:
    def naming(chosen: Any) -> str:
        return listed([str(label) for label in classes[chosen]])

    needed = int(np.ceil(confidence / (1 - confidence) - 1e-9))
    for output, name in enumerate(names):
        counts, routes = table.counts[:-1, output], table.routes[:-1, output]
        total, constants = table.counts[-1, output], table.constants[:-1, output]
        borrows = (routes >= 0) & (routes == table.routes[-1, output]) & (counts < total)
        if total < n_rows:
            yield f"{n_rows - total:,} of the {n_rows:,} samples lack {name}, and do not teach it."
        if (counts == 0).any():
            yield f"Class {naming(counts == 0)} has no {name}, so none is predicted for it."
        if borrows.any():
            yield (
                f"Class {naming(borrows)} has {name} in under {FEWEST_ROWS} samples, "
                "so the curve of all classes together is used."
            )
        if table.routes[-1, output] < 0:
            yield f"All samples have the same {name}, which is then always predicted."
        elif (fixed := np.abs(constants) > 0).any():
            yield (
                f"Class {naming(fixed)} has the same {name} in all its samples, which is then "
                "always predicted. Measure it at other amounts too."
            )
        few = (routes >= 0) & ~borrows & (counts < needed)
        if few.any() or (table.routes[-1, output] >= 0 and total < needed):
            whose = f" for class {naming(few)}" if few.any() else ""
            yield (
                f"The interval of {name}{whose} assumes Gaussian errors: "
                f"it takes {needed:,} samples to do without."
            )
    if table.samples:
        fewest = min(table.samples)
        yield f"Amounts are learned from a sample of the rows, at least {fewest:,} for each curve."
    if table.resplit:
        own = [label for label in table.resplit if label < len(classes)]
        yield (
            f"The amounts{f' of class {naming(own)}' if own else ''} are too unevenly spread over "
            "groups or times to be tested like the rest, so their intervals may be too narrow."
        )
