"""A folder that the demos share with a student, whose files are never replaced."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path

from patrec.atomic import replacing
from patrec.errors import InputError
from patrec.stats.validation import require

_LEDGER = ".patrec-demo"  # a line with the SHA-256 and the name of every file written here


@dataclass(frozen=True)
class Shelf:
    folder: Path

    def __post_init__(self) -> None:
        require(not self.folder.is_file(), f"{self.folder} is a file. Give a folder.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / _LEDGER).touch()
        except OSError as error:
            raise InputError(
                f"Cannot write in {self.folder}: {error.strerror}. Give another folder."
            ) from error

    def free_stem(self, name: str, endings: Iterable[str]) -> str:
        """The first of name, name-2, name-3 … under which nobody's file would be lost."""
        stems = (name if number == 1 else f"{name}-{number}" for number in count(1))
        return next(stem for stem in stems if all(self.is_free(stem + end) for end in endings))

    def is_free(self, name: str) -> bool:
        """Whether there is no such file, or it is just as a demo wrote it."""
        path = self.folder / name
        if path.is_symlink() or not path.is_file():
            return not (path.is_symlink() or path.exists())
        with path.open("rb") as file:
            return self._has(_entry(file_digest(file, "sha256").hexdigest(), name))

    def put(self, drafts: list[Path]) -> list[Path]:
        for draft in drafts:
            require(
                self.is_free(draft.name),
                f"{self.folder / draft.name} changed while the demo ran, and is kept. "
                "Run it again.",
            )
        for draft in drafts:
            content = draft.read_bytes()
            if not self._has(entry := _entry(sha256(content).hexdigest(), draft.name)):
                with (self.folder / _LEDGER).open("ab") as ledger:
                    ledger.write(entry + b"\n")
            with replacing(self.folder / draft.name) as file:
                file.write(content)
        return [self.folder / draft.name for draft in drafts]

    def _has(self, entry: bytes) -> bool:
        return entry in (self.folder / _LEDGER).read_bytes().splitlines()


def _entry(digest: str, name: str) -> bytes:
    return f"{digest}  {name}".encode()
