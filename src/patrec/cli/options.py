"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_DATA = "Tables, workbooks, series files or folders; - is standard input."

Data = Annotated[list[Path], Argument(metavar="DATA", help=_DATA)]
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
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The files' text encoding, if it is misjudged.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of text.")]
