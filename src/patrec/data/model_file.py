"""Telling a model file from data, which needs nothing of what the model is made of."""

from pathlib import Path

MANIFEST = "manifest.json"  # the first entry of a model's zip file


def is_meant_as_model(path: Path) -> bool:
    """Whether a file is a model, whole or damaged, rather than data."""
    if path.suffix == ".patrec" or not path.is_file():
        return path.suffix == ".patrec"
    with path.open("rb") as file:
        return MANIFEST.encode() in file.read(64)
