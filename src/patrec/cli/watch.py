"""`patrec watch`."""

import gc
import io
import sys
from typing import Annotated

from typer import Option

from patrec.cli.app import announcing_compilation, load_model
from patrec.cli.options import Encoding, Model, Priors, Recording
from patrec.cli.output import note, silence, tell
from patrec.errors import InputError


def watch(
    model: Model,
    smooth: Annotated[
        int | None, Option(metavar="N", help="Answer from the last N samples together.")
    ] = None,
    window: Annotated[
        int | None, Option(metavar="N", help="For a model of recordings: judge the last N lines.")
    ] = None,
    step: Annotated[
        int | None, Option(metavar="N", help="Judge such a window every N lines.")
    ] = None,
    recording: Recording = None,
    line_numbers: Annotated[
        bool, Option("--line-numbers", help="Start each answer with the number of its line.")
    ] = False,
    priors: Priors = None,
    encoding: Encoding = None,
) -> None:
    """Decide on lines of CSV as they arrive on standard input, and raise the drift alarm."""
    from patrec.bulk.writing import csv_bytes
    from patrec.data.source import STANDARD_INPUT
    from patrec.serve import watch as follow

    with announcing_compilation():
        recognizer = load_model(model, priors, encoding)
        if sys.stdin and sys.stdin.isatty():
            note(["Type lines of CSV, or pipe them in. Ctrl-C ends."])
        updates = follow(
            recognizer,
            sys.stdin.buffer if sys.stdin else io.BytesIO(),
            smooth=smooth,
            window=window,
            step=step,
            recording=recording,
            encoding=encoding,
            name=STANDARD_INPUT,
        )
        is_first = True
        for count, update in enumerate(updates):
            if not count:
                gc.freeze()  # or the collector would keep going through the libraries' objects
            note(update.notes)
            for alarm in update.alarms:
                tell(alarm)
            if len(table := update.decisions) or (is_first and len(table.columns)):
                table = table.reset_index(allow_duplicates=True) if line_numbers else table
                if not _write(csv_bytes(table, header=is_first)):
                    return
                is_first = False


def _write(text: bytes) -> bool:
    """False once nobody reads any more, as after `head`."""
    try:
        sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()
    except OSError as error:
        silence(sys.stdout)
        if isinstance(error, BrokenPipeError):
            return False
        raise InputError(
            f"Cannot write the decisions: {error.strerror or error}. Send them somewhere else."
        ) from error
    return True
