"""Results to standard output or a file; notes and errors to standard error."""

import json
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patrec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"[=+\-@\t\r].*", re.DOTALL)
_HARMLESS = re.compile(r"[+-]((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?)?|[=@]")


def tell(text: str) -> None:
    print(_printable(text), file=sys.stderr)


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

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield said


def print_result(text: str, facts: dict[str, Any], as_json: bool) -> None:
    print(json.dumps(facts, indent=2, default=str) if as_json else _printable(text))


def check_target(out: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output path before any work is done."""
    if out.is_dir():
        raise InputError(f"--out {out} is a folder. Name a file.")
    if not out.exists() and not out.resolve().parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}. Create it first.")
    if not os.access(out if out.exists() else out.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {out}: permission denied. Choose another --out.")
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"--out {out} is also an input, and would be lost. Choose another name.")


def write_table(table: "pd.DataFrame", out: Path | None) -> None:
    """CSV in UTF-8, in which a spreadsheet finds nothing to run."""
    from patrec.store.atomic import replacing

    table = table.rename(columns=_inert)
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].map(
            {cell: _inert(cell) for cell in table[name].dropna().unique()}
        )
    options: dict[str, Any] = {"index": False, "float_format": "%.6g", "lineterminator": "\n"}
    if out is None:
        sys.stdout.flush()
        table.to_csv(sys.stdout.buffer, **options)
        return
    with replacing(out) as file:
        table.to_csv(file, **options)


def _inert(cell: object) -> str:
    """
    >>> [_inert(cell) for cell in ("=1+1", "-1.5", "+", "-x")]
    ["'=1+1", '-1.5', '+', "'-x"]
    """
    text = str(cell)
    return f"'{text}" if _FORMULA.fullmatch(text) and not _HARMLESS.fullmatch(text) else text


def _printable(text: str) -> str:
    """Names from a file must not steer the terminal."""
    return _CONTROL.sub("?", text)
