"""The zip file: `manifest.json`, and an .npy file for each array."""

import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import patrec
from patrec.arrays import Array
from patrec.classify.base import Classifier
from patrec.errors import InputError
from patrec.recognizer import Recognizer
from patrec.store.atomic import replacing
from patrec.store.encoding import decode, encode

FORMAT_VERSION = 1
_ZIP_START = b"PK\x03\x04"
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
        with file, _unzipped(file) as archive:
            manifest = _manifest(archive)
            if is_readable := manifest["format_version"] <= FORMAT_VERSION:
                model = decode(manifest["model"], lambda name: _array(archive, name))
                check_is_fitted(model)
    except Exception as error:  # whatever goes wrong here, the file is the cause
        raise _damaged(path, str(error)) from error
    if not is_readable:
        raise InputError(
            f"{path} has format {manifest['format_version']}, from a newer patrec; this one reads "
            f"up to format {FORMAT_VERSION}. Upgrade patrec."
        )
    try:
        _try_out(model)
    except Exception as error:
        raise _damaged(path, f"its parts do not fit together: {error}") from error
    return model


def is_meant_as_model(path: Path) -> bool:
    """Whether a file is a model, whole or damaged, rather than data."""
    if path.suffix == ".patrec" or not path.is_file():
        return path.suffix == ".patrec"
    with path.open("rb") as file:
        return _MANIFEST.encode() in file.read(64)  # the name of the first entry


def _damaged(path: str | os.PathLike[str], reason: str) -> InputError:
    return InputError(
        f"{path} is damaged or is no patrec model ({reason}). Restore it, or train again."
    )


def _unzipped(file: BinaryIO) -> zipfile.ZipFile:
    start = file.read(len(_ZIP_START))
    if start != _ZIP_START:
        raise ValueError("it is not a zip archive" if start else "it is empty")
    if not zipfile.is_zipfile(file):
        raise ValueError("its end is cut off")
    return zipfile.ZipFile(file)


def _manifest(archive: zipfile.ZipFile) -> Any:
    if _MANIFEST not in archive.namelist():
        raise ValueError(f"it has no {_MANIFEST}")
    if (
        sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES
        or archive.getinfo(_MANIFEST).file_size > _MOST_MANIFEST_BYTES
    ):
        raise ValueError("it would unpack to more than any model needs")
    match manifest := json.loads(archive.read(_MANIFEST)):
        case {"format": "patrec", "format_version": int()}:
            return manifest
    raise ValueError(f"its {_MANIFEST} is another program's")


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    content = archive.read(name)  # checks the CRC
    array: Array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    return array


def _try_out(model: Any) -> None:
    """Parts that do not fit together should fail now, not at some later sample."""
    if isinstance(model, Recognizer):
        rows = np.zeros((2, model.columns_.width))
        rows[1, 0] = np.nan
        model.rule_.decide(*model.ensemble_.estimate(rows, 1))
        _ = model.summary(), model.facts(), model.layout_
        if list(model.classes_) != list(model.rule_.classes):
            raise ValueError("it has two lists of classes")
    else:
        names = getattr(model, "feature_names_in_", None)
        row = pd.DataFrame(np.zeros((1, model.n_features_in_)), columns=names)
        if not isinstance(model, Classifier):
            model.transform(row)
        elif model.class_scores(row).shape[1] != len(model.classes_):
            raise ValueError("its scores are not one for each class")
