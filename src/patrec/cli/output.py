"""Results to standard output or a file; notes and errors to standard error."""

import json
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

from patrec.cli.interrupt import tidying_up
from patrec.errors import DataNote, InputError

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def tell(text: str) -> None:
    try:
        print(_printable(text), file=sys.stderr, flush=True)
    except OSError:  # nobody is listening, but the work is still wanted
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Python flushes once more on exit, and must not meet the same fault again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def note(notes: Iterable[str]) -> None:
    for text in notes:
        tell(f"Note: {text}")


@contextmanager
def noting() -> Iterator[list[str]]:
    """Show warnings as notes, each once. Gives the list to which they are added."""
    said: list[str] = []

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.append(str(message))
            note(said[-1:])

    with warnings.catch_warnings(action="always", category=DataNote):
        warnings.showwarning = show
        yield said


def print_result(text: str, facts: dict[str, Any], as_json: bool) -> None:
    with _printing():
        print(json.dumps(facts, indent=2, default=str) if as_json else _printable(text))


def check_target(out: Path, inputs: Iterable[Path | None], option: str = "--out") -> None:
    """Refuse an output path before any work is done."""
    if out.is_dir():
        raise InputError(f"{option} {out} is a folder. Name a file.")
    if out.exists() and not out.is_file():  # a device or a pipe
        return
    if out.exists() and any(path and _is_read(out, path) for path in inputs):
        raise InputError(
            f"{option} {out} is also an input, and would be lost. Choose another name."
        )
    folder = Path(os.path.realpath(out)).parent  # where the draft is written
    if not folder.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {folder}. Create it first.")
    if not all(os.access(path, os.W_OK) for path in (folder, out) if path.exists()):
        raise InputError(f"Cannot write {out}: permission denied. Choose another {option}.")


def _is_read(file: Path, source: Path) -> bool:
    if source.is_dir():  # any file in it but a model may be a sample
        return file.suffix != ".patrec" and file.resolve().is_relative_to(source.resolve())
    return source.exists() and file.samefile(source)


def write_table(table: "pd.DataFrame", out: Path | None, digits: int = 6) -> None:
    """CSV in UTF-8, in which a spreadsheet finds nothing to run."""
    from patrec.bulk.writing import csv_bytes

    with _destination(out) as file:
        file.write(csv_bytes(table, digits=digits))


def write_text(text: str, out: Path | None) -> None:
    with _destination(out) as file:
        file.write(text.encode(errors="backslashreplace"))


@contextmanager
def long_destination(out: Path | None) -> Iterator[BinaryIO]:
    """For a result that is written while it is worked out. A signal still ends the work at once."""
    from patrec.atomic import replacing

    with _printing():
        if out is None:
            yield sys.stdout.buffer
        else:
            with replacing(out) as file, _removed_on_signal(file, out):
                yield file


@contextmanager
def _removed_on_signal(file: BinaryIO, out: Path) -> Iterator[None]:
    def remove(number: int, _: object) -> None:
        if file.name != str(out):  # as it is for a device
            Path(file.name).unlink(missing_ok=True)
        signal.signal(number, before[number])
        signal.raise_signal(number)

    numbers = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {int(each): signal.getsignal(each) for each in numbers}
    before = {number: handler for number, handler in before.items() if handler != signal.SIG_IGN}
    for number in before:
        signal.signal(number, remove)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def write_json(facts: dict[str, Any], out: Path | None) -> None:
    with _destination(out) as file:
        file.write(f"{json.dumps(facts, indent=2, default=str)}\n".encode())


@contextmanager
def _destination(out: Path | None) -> Iterator[BinaryIO]:
    from patrec.atomic import replacing

    with _printing():
        if out is None:
            yield sys.stdout.buffer
        else:
            with tidying_up(), replacing(out) as file:
                yield file


@contextmanager
def _printing() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        silence(sys.stdout)
        if not isinstance(error, BrokenPipeError):  # as from `head`, which has all that it wants
            raise InputError(
                f"Cannot write the result: {error.strerror or error}. Send it somewhere else."
            ) from error


def _printable(text: str) -> str:
    """Names from a file must not steer the terminal."""
    return _CONTROL.sub("?", text)
