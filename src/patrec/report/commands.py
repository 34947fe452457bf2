"""The commands that a report suggests, with the user's own files and options."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

from patrec.data.source import listed

File: TypeAlias = str | PathLike[str]

READING = ("label", "group", "time", "ignore", "sheet", "recording", "encoding")
_OUTPUTS = ("out", "report", "json")
_MOST_FILES = 40  # a shell's * may have stood for thousands


@dataclass(frozen=True)
class Commands:
    model_file: File | None
    data_files: Sequence[File]
    options: Mapping[str, Any]  # by their names on the command line, without dashes

    @classmethod
    def of(
        cls, model_file: File | None, data_files: Sequence[File], options: Mapping[str, Any] | None
    ) -> Self:
        kept = {name: value for name, value in (options or {}).items() if name not in _OUTPUTS}
        return cls(model_file, [data_files] if isinstance(data_files, str) else data_files, kept)

    @property
    def model(self) -> str:
        return str(self.model_file or "MODEL")

    @property
    def data(self) -> list[str]:
        return [*map(str, self.data_files)] if 0 < len(self.data_files) <= _MOST_FILES else ["DATA"]

    def title(self, kind: str, of_model: bool = False) -> str:
        files = [self.model_file] if of_model and self.model_file else self.data_files
        names = [Path(each).name for each in files if str(each) != "-"]
        if not names:
            return kind
        return f"{kind}: {names[0]}" + (f" and {len(names) - 1:,} more" if names[1:] else "")

    def sources(self) -> str:
        return listed((Path(each).name for each in self.data_files), quote="")

    def model_named(self, ending: str) -> str:
        """A new name beside the model."""
        model = Path(self.model_file or "model.patrec")
        return unused(model.with_name(f"{model.stem}-{ending}.patrec"))

    def line(self, *words: str, repeat: Collection[str] | None = (), **more: Any) -> str:
        """A command with the options to `repeat`, or all for None, and `more`. Lists add up."""
        options = {
            name: self.options[name] for name in self.options if repeat is None or name in repeat
        }
        for key, value in more.items():
            name = key.replace("_", "-")
            options[name] = [*options.get(name, ()), *value] if isinstance(value, list) else value
        typed = ["patrec", *words]
        for name, value in options.items():
            for each in value if isinstance(value, list | tuple) else [value]:
                if each is not None and each is not False:
                    typed += [f"--{name}"] if each is True else [f"--{name}", str(each)]
        return shlex.join(typed)

    def train_again(self, **more: Any) -> str:
        return self.line("train", *self.data, repeat=None, **more, out=self.model_named("2"))


def unused(name: File) -> str:
    """This name, or the first like it that no file has: following advice must replace nothing."""
    path = Path(name)
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return str(next(each for each in names if not os.path.lexists(each)))
