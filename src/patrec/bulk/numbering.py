"""Numbers for labels or groups that come in pieces."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, IntArray


class Numbering:
    """A number for each value, in order of appearance. Past `most`, new ones get −1, as gaps do.

    >>> number = Numbering(3, ["b"])
    >>> number(np.array(list("abac"))), number(np.array(list("dc")))
    (array([1, 0, 1, 2]), array([-1,  2]))
    """

    def __init__(self, most: int, first: Iterable[Any] = ()) -> None:
        self.most, self.known = most, {value: number for number, value in enumerate(first)}

    def __call__(self, values: Array) -> IntArray:
        codes, distinct = pd.factorize(values)
        known = self.known
        for value in [each for each in distinct if each not in known][: self.most - len(known)]:
            known[value] = len(known)
        return np.array([*(known.get(value, -1) for value in distinct), -1], np.int64)[codes]
