"""Writing a folder's files all together or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from patrec.errors import InputError


def _seal(text: bytes) -> bytes:
    """A last line, by which a later export knows that nobody has worked on the file."""
    return f"/* patrec export {hashlib.sha256(text).hexdigest()[:16]} */\n".encode()


def write_folder(folder: Path, texts: Mapping[str, str]) -> None:
    """Other files in the folder stay. A file of the same name must be an export's, unedited."""
    try:
        check_folder(folder, [*texts])
        home = folder if folder.is_dir() else folder.parent
        with tempfile.TemporaryDirectory(prefix=".patrec-", dir=home) as scratch:
            (draft := Path(scratch, "new")).mkdir()
            for name, text in texts.items():
                with (draft / name).open("wb") as file:
                    file.writelines([data := text.encode(), _seal(data)])
                    file.flush()
                    os.fsync(file.fileno())
            if folder.is_dir():
                _swap(folder, draft, Path(scratch))
            else:
                draft.rename(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write {folder}: {error.strerror or error}. Any earlier export is unchanged."
        ) from error


def check_folder(folder: Path, names: list[str]) -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is a file, and C takes a folder. Choose another name.")
    if not folder.absolute().parent.is_dir():
        raise InputError(
            f"Cannot write {folder}: there is no folder {folder.parent}. Create it first."
        )
    for path in (folder / name for name in names):
        if os.path.lexists(path) and not _is_exported(path):
            raise InputError(
                f"{path} is not as an earlier export left it, and would be lost. "
                "Move it, or choose another folder."
            )


def _is_exported(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    data, size = (
        path.read_bytes().replace(b"\r\n", b"\n"),
        len(_seal(b"")),
    )  # as Git may check it out
    return data[-size:] == _seal(data[:-size])


def _swap(folder: Path, draft: Path, aside: Path) -> None:
    """After a failure or Ctrl-C the old files come back: a header must fit its source."""
    names = sorted(each.name for each in draft.iterdir())
    try:
        for name in names:
            if (folder / name).exists():
                (folder / name).replace(aside / name)
            (draft / name).replace(folder / name)
    except BaseException:
        for name in names:
            if (aside / name).exists():
                (aside / name).replace(folder / name)
            elif not (draft / name).exists():
                (folder / name).unlink()
        raise
