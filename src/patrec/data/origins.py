"""Where a reader finds a sample in the files that it came from."""

from itertools import takewhile
from pathlib import PurePath

import numpy as np

from patrec.arrays import Array, IntArray
from patrec.data.dataset import Dataset


def origins(data: Dataset, places: IntArray) -> tuple[Array | None, IntArray]:
    """Each sample's file, if there are several, and its number from 0 among that file's data rows.

    Rows that were left out for want of a label count. Recordings are numbered through all files.
    """
    index = data.extras.index  # `data` may be a sample of its input
    if index.dtype.kind != "i":
        return None, places
    rows = index.to_numpy(np.int64)[places]
    sizes = [each.samples for each in data.portions]
    if data.kind == "recordings" or sum(sizes) <= index.max():
        return None, rows
    owners = np.searchsorted(np.cumsum(sizes), rows, side="right")
    rows = rows - (np.cumsum(sizes) - sizes)[owners]
    for owner in np.unique(owners):
        skipped, own = np.array(data.portions[owner].skipped), owners == owner
        rows[own] += np.searchsorted(skipped - np.arange(len(skipped)), rows[own], side="right")
    files = np.array(without_shared_folder([each.file for each in data.portions]), object)
    return files[owners] if len(files) > 1 else None, rows


def without_shared_folder(files: list[str]) -> list[str]:
    paths = [PurePath(each) for each in files]
    levels = zip(*(each.parent.parts for each in paths), strict=False)
    shared = len([*takewhile(lambda names: len(set(names)) == 1, levels)])
    return [str(PurePath(*each.parts[shared:])) for each in paths]
