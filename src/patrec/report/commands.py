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
        files = [data_files] if isinstance(data_files, str | PathLike) else data_files
        return cls(model_file, files, kept)

    @property
    def model(self) -> str:
        return _argument(self.model_file or "MODEL")

    @property
    def data(self) -> list[str]:
        if not 0 < len(self.data_files) <= _MOST_FILES:
            return ["DATA"]
        return ["DATA" if _was_stream(each) else _argument(each) for each in self.data_files]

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
        if "report" in options:
            options["report"] = unused(options["report"])
        ignored = {name.casefold() for name in more.get("ignore", ())}
        for name in {"use", "only"} & options.keys():
            options[name] = [each for each in options[name] if each.casefold() not in ignored]
        typed = ["patrec", *words]
        for name, value in options.items():
            for each in value if isinstance(value, list | tuple) else [value]:
                if each is not None and each is not False:
                    typed += [f"--{name}"] if each is True else [f"--{name}", str(each)]
        return shlex.join(typed)

    def testing(self, model: File, kind: str) -> str:
        return self._on_new_samples("evaluate", model, kind, report="evaluation.html")

    def using(self, model: File, kind: str) -> str:
        return self._on_new_samples("predict", model, kind, out=unused("answers.csv"))

    def _on_new_samples(self, command: str, model: File, kind: str, **more: Any) -> str:
        new = "NEW" if kind == "recordings" else "NEW.csv"
        return self.line(command, _argument(model), new, repeat=reading_for(kind), **more)

    def train_again(self, **more: Any) -> str:
        unknown = ["SAME-OPTIONS"] * (not self.data_files and not self.options)
        out = self.model_named("2")
        return self.line("train", *self.data, *unknown, repeat=None, **more, out=out)


def reading_for(kind: str) -> tuple[str, ...]:
    """The options that a model does not remember, and that a file like its first needs again."""
    return "sheet", "encoding", *(("recording", "time") if kind == "recordings" else ())


def _argument(file: File) -> str:
    """A path drops the ./ that kept it from being read as an option."""
    return os.path.join(os.curdir, file) if str(file).startswith("-") else str(file)  # noqa: PTH118


def _was_stream(file: File) -> bool:
    return str(file) == "-" or Path(file).is_fifo()


def unused(name: File) -> str:
    """This name, or the first like it that no file has: following advice must replace nothing."""
    path = Path(name)
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return str(next(each for each in names if not os.path.lexists(each)))
