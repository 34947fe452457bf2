"""`patrec serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from patrec.cli.app import announcing_compilation
from patrec.cli.options import Model, Priors
from patrec.cli.output import tell
from patrec.errors import InputError


def serve(
    model: Model,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            envvar="PATREC_TOKEN",
            help="Clients send it as `Authorization: Bearer TEXT`. Other users can see a command "
            "line, but not the environment.",
        ),
    ] = None,
    token_file: Annotated[
        Path | None, Option(metavar="FILE", help="Read the token from this file instead.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A name by which a proxy calls this server. Repeatable."),
    ] = None,
    max_body: Annotated[
        int, Option(metavar="MIB", min=1, max=1024, help="The largest request, in MiB.")
    ] = 16,
    priors: Priors = None,
) -> None:
    """Decide over HTTP, with a live page. Replacing the model file swaps the model."""
    from patrec.serve import serve as run_server

    with announcing_compilation():
        run_server(
            model,
            host=host,
            port=port,
            token=_read_token(token_file) if token_file else token,
            allowed_hosts=allow_host or (),
            max_body=max_body * 2**20,
            priors=priors,
            tell=tell,
        )


def _read_token(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        if not (token := file.read(4096).strip()):
            raise InputError(f"{path} is empty. Write the token into it.")
    return token
