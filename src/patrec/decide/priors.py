"""The mix of the classes, as users give it, and posteriors under another mix."""

import os
from collections.abc import Mapping
from itertools import dropwhile
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray
from patrec.data import read_cells
from patrec.data.cells import is_number
from patrec.decide.class_names import place_of, places_of
from patrec.errors import InputError
from patrec.stats.validation import require


def read_priors(path: str | os.PathLike[str], encoding: str | None = None) -> "pd.Series[float]":
    """A CSV file with a row `class,prior` for each class. The header may be left out."""
    rows = list(dropwhile(lambda row: not any(row[1:]), read_cells(path, encoding)))  # titles
    if rows and not is_number(_plain(rows[0][-1])):
        header = [cell.casefold() for cell in rows.pop(0)]
        if {"class", "prior"} <= set(header) and all(len(row) == len(header) for row in rows):
            rows = [[row[header.index("class")], row[header.index("prior")]] for row in rows]
    layout = "Give a header class,prior and a row for each class."
    require(bool(rows), f"{path} has no priors. {layout}")
    for row in rows:
        require(
            len(row) == 2 and bool(row[0]) and is_number(_plain(row[1])),
            f'{path}: the row "{",".join(row)[:60]}" is not a class and one number. {layout}',
        )
    priors = pd.Series([float(_plain(row[1])) for row in rows], [row[0] for row in rows])
    priors.attrs["source"] = str(path)
    return priors


def align_priors(priors: Any, classes: Array) -> FloatArray:
    """Shares in the order of `classes`, from shares, counts or percentages."""
    if isinstance(priors, str | os.PathLike):
        priors = read_priors(priors)
    source = getattr(priors, "attrs", {}).get("source", "priors")
    if isinstance(priors, Mapping | pd.Series):
        names, values = zip(*priors.items(), strict=True) if len(priors) else ((), ())
        places = places_of(classes, names, source, "prior")
        for name in (name for at, name in enumerate(names) if at not in places):
            place_of(name, classes, source)
            raise InputError(f'{source} has more than one prior for "{name}". Keep one.')
        priors = [values[place] for place in places]
    try:
        shares = np.array(priors, np.float64)
    except (TypeError, ValueError):
        raise InputError("priors must be numbers, a mapping from classes, or a file.") from None
    require(shares.shape == classes.shape, f"Give a prior for each of the {len(classes)} classes.")
    require(
        bool((shares >= 0).all() and 0 < shares.sum() < np.inf),
        f"{source}: each prior must be a number, 0 or more, and not all can be 0.",
    )
    return np.asarray(shares / shares.sum())


def reweighted(posteriors: FloatArray, factors: FloatArray) -> FloatArray:
    """Bayes' rule again, with each class's prior times its factor.

    >>> reweighted(np.array([[0.5, 0.5]]), np.array([1.8, 0.2]))
    array([[0.9, 0.1]])
    """
    joint = (posteriors + 1e-200) * factors  # a class that was certain may now be ruled out
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def _plain(cell: str) -> str:
    return cell.removesuffix("%").strip().replace(",", ".")
