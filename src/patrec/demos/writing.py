"""Simulated recordings as a folder that `patrec.read` takes."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from patrec.stats.validation import require


def write_recordings(
    folder: str | os.PathLike[str], recordings: Iterable[pd.DataFrame], listing: pd.DataFrame
) -> None:
    """Each recording goes to its `file` of the listing, and that to labels.csv."""
    folder = Path(folder)
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    require(is_free, f"{folder} exists already. Give a new or empty folder.")
    for file, steps in zip(listing["file"], recordings, strict=True):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        steps.to_csv(folder / file, index=False, float_format="%.7g")
    listing.to_csv(folder / "labels.csv", index=False)
