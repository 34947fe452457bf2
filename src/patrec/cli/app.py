"""The application that the commands belong to, and what several of them do."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import patrec
from patrec.cli.interrupt import tidying_up
from patrec.cli.output import note, print_result, tell
from patrec.errors import InputError

if TYPE_CHECKING:
    from patrec.bulk import Sampled
    from patrec.data import Dataset
    from patrec.recognizer import Recognizer

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def announcing_compilation() -> AbstractContextManager[None]:
    from patrec.kernels.compiling import notice, when_compiling

    return when_compiling(lambda: tell(notice()))


def load_model(path: Path, priors: Path | None = None, encoding: str | None = None) -> "Recognizer":
    from patrec.recognizer import Recognizer

    model = patrec.load(path)
    if not isinstance(model, Recognizer):
        raise InputError(
            f"{path} holds a bare {type(model).__name__}, and commands need a Recognizer. "
            "Open it in Python with patrec.load, or make a model with `patrec train`."
        )
    return model.with_priors(patrec.decide.read_priors(priors, encoding)) if priors else model


def save_model(model: "Recognizer", out: Path, as_json: bool) -> None:
    from patrec.store import save

    with tidying_up():
        save(model.set_params(verbose=False), out)
    print_result(f"{model.summary()}\n{'Saved':<13}{out}", model.facts(), as_json)


def read_sample(data: list[Path], ignore: list[str] | None, **options: Any) -> "Sampled":
    """For commands that learn or describe, to which a sample of a large input is enough."""
    found: Sampled = patrec.bulk.read_sample(*data, ignore=ignore or (), **options)
    note(found.data.notes)
    return found


def read_data(data: list[Path], ignore: list[str] | None, **options: Any) -> "Dataset":
    samples = patrec.read(*data, ignore=ignore or (), **options)
    note(samples.notes)
    return samples
