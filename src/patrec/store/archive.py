"""The zip file: `manifest.json`, and an .npy file for each array."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import patrec
from patrec.arrays import Array
from patrec.atomic import replacing
from patrec.data.model_file import MANIFEST
from patrec.errors import InputError
from patrec.recognizer import Recognizer
from patrec.stats.lazy import without_lazy
from patrec.store.checking import check_parts
from patrec.store.encoding import decode, encode
from patrec.store.trying import try_out
from patrec.store.unpacking import check_extent, read_array, read_manifest, unzipped

FORMAT_VERSION = 1


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted patrec estimator. If that fails, an earlier file at `path` stays whole."""
    if not isinstance(model, BaseEstimator):
        raise InputError(f"save(model, path) takes an estimator first, not {type(model).__name__}.")
    arrays: dict[str, Array] = {}

    def keep(array: Array) -> str:
        arrays[name := f"arrays/{len(arrays)}.npy"] = array
        return name

    encoded = encode(model := without_lazy(model), keep)
    check_is_fitted(model)
    try:
        check_extent(encoded)
        check_parts(model)
    except ValueError as error:
        raise InputError(f"Cannot save a model that would not load again: {error}.") from error
    manifest = {
        "format": "patrec",
        "format_version": FORMAT_VERSION,
        "patrec_version": patrec.__version__,
        "about": model.facts() if isinstance(model, Recognizer) else {},
        "model": encoded,
    }
    # Entries carry no date, so that the same model gives the same bytes. Nor are they compressed:
    # that would take longer than most fits, and measurements hardly shrink.
    with replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, indent=1, default=str))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file. No code in it is run, and only patrec's own types are built."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    try:
        with file, unzipped(file) as archive, np.errstate(all="ignore"):
            manifest = read_manifest(archive)
            if is_readable := manifest["format_version"] <= FORMAT_VERSION:
                check_extent(manifest["model"])
                model = decode(manifest["model"], lambda name: read_array(archive, name))
                check_is_fitted(model)
    except Exception as error:  # whatever goes wrong here, the file is the cause
        raise _damaged(path, str(error)) from error
    if not is_readable:
        raise InputError(
            f"{path} has format {manifest['format_version']}, from a newer patrec; this one reads "
            f"up to format {FORMAT_VERSION}. Upgrade patrec."
        )
    try:
        with np.errstate(all="ignore"):
            check_parts(model)
            try_out(model)
    except Exception as error:
        raise _damaged(path, f"its parts do not fit together: {error}") from error
    return model


def _damaged(path: str | os.PathLike[str], reason: str) -> InputError:
    return InputError(
        f"{path} is damaged or is no patrec model ({reason[:300]}). Restore it, or train again."
    )
