"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from patrec.errors import InputError

_DATA = "Tables, workbooks, series files or folders; - is standard input."

Data = Annotated[list[Path], Argument(metavar="DATA", help=_DATA)]
DataUnlessSets = Annotated[
    list[Path] | None, Argument(metavar="DATA", help=f"{_DATA} Optional with --sets or --rules.")
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file that `patrec train` wrote.")]
Label = Annotated[
    str | None,
    Option(metavar="COL", help="The column of classes. Default: label, class, or else the last."),
]
Group = Annotated[
    str | None,
    Option(metavar="COL", help="Rows that share it, such as a day, are validated together."),
]
Time = Annotated[
    str | None,
    Option(metavar="COL", help="When each sample was taken. Earlier ones train, later ones test."),
]
StepTime = Annotated[
    str | None, Option("--time", metavar="COL", help="Orders the steps of a long table.")
]
Ignore = Annotated[list[str] | None, Option(metavar="COL", help="Not a feature. Repeatable.")]
Use = Annotated[
    list[str] | None,
    Option(metavar="COL", help="Keep a column that would be left out. Repeatable."),
]
Sheet = Annotated[
    str | None,
    Option(metavar="NAME", help="The sheet of a workbook, or the variable of a .mat or .npz file."),
]
Recording = Annotated[
    str | None, Option(metavar="COL", help="Rows that share it are the steps of one recording.")
]
Strings = Annotated[
    str | None, Option(metavar="COL", help="Its cells are the samples, each a string of symbols.")
]
Priors = Annotated[
    Path | None,
    Option(metavar="FILE", help="CSV of class,prior: the mix in use, if not that of training."),
]
Fuse = Annotated[
    str | None,
    Option(metavar="COL", help="Samples that share it are of one object, and get one answer."),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The files' text encoding, if it is misjudged.")
]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="Seeds all chance.")]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write a page with the verdict and plots.")
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help='A Dask scheduler to spread the work over, or "local".'),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]


def rate(text: str) -> float:
    """A share, typed as 0.01 or 1%."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(f'"{text}" is not a rate. Write one such as 0.01 or 1%.') from None


def paths_by_name(
    given: list[str] | None, option: str = "--fact", form: str = "NAME=MODEL"
) -> dict[str, Path]:
    paths = {}
    for text in given or ():
        name, _, path = text.partition("=")
        if not name or not path or name in paths:
            raise InputError(f"{option} {text}: give {form}, once for each name.")
        paths[name] = Path(path).expanduser() if path.startswith("~/") else Path(path)
    return paths


def rates_by_class(given: list[str] | None) -> dict[str, float] | None:
    rates = {}
    for text in given or ():
        name, _, share = text.rpartition("=")
        if not name or name in rates:
            raise InputError(f"--max-miss {text}: give CLASS=RATE, once for each class.")
        rates[name] = rate(share)
    return rates or None
