"""The zip file: `manifest.json`, and an .npy file for each array."""

import io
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
from patrec.errors import InputError
from patrec.recognizer import Recognizer
from patrec.store.atomic import replacing
from patrec.store.encoding import decode, encode

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_MOST_BYTES = 2**33  # unpacked
_MOST_MANIFEST_BYTES = 2**28


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted patrec estimator. If that fails, an earlier file at `path` stays whole."""
    if not isinstance(model, BaseEstimator):
        raise InputError(f"save(model, path) takes an estimator first, not {type(model).__name__}.")
    arrays: dict[str, Array] = {}

    def keep(array: Array) -> str:
        arrays[name := f"arrays/{len(arrays)}.npy"] = array
        return name

    encoded = encode(model, keep)
    check_is_fitted(model)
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
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1, default=str))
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
        with file, zipfile.ZipFile(file) as archive:
            manifest = _manifest(archive)
            if manifest["format_version"] <= FORMAT_VERSION:
                model = decode(manifest["model"], lambda name: _array(archive, name))
                check_is_fitted(model)
                _try_out(model)
                return model
    except Exception as error:  # whatever goes wrong here, the file is the cause
        raise InputError(
            f"{path} is damaged or is no patrec model ({error}). Restore it, or train again."
        ) from error
    raise InputError(
        f"{path} has format {manifest['format_version']}, from a newer patrec; this one reads "
        f"up to format {FORMAT_VERSION}. Upgrade patrec."
    )


def _manifest(archive: zipfile.ZipFile) -> Any:
    if (
        sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES
        or archive.getinfo(_MANIFEST).file_size > _MOST_MANIFEST_BYTES
    ):
        raise ValueError("it would unpack to more than any model needs")
    return json.loads(archive.read(_MANIFEST))


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    array: Array = np.load(
        io.BytesIO(archive.read(name)), allow_pickle=False
    )  # read checks the CRC
    return array


def _try_out(model: Any) -> None:
    """Parts that do not fit together should fail now, not at some later sample."""
    if isinstance(model, Recognizer):
        row = np.zeros((1, sum(column.width for column in model.columns_.used)))
        model.rule_.decide(*model.ensemble_.estimate(row, 1))
        model.summary()
