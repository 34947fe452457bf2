"""`--scheduler`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from patrec.cli.interrupt import tidying_up


@contextmanager
def spreading(scheduler: str | None) -> Iterator[Any]:
    """Gives the Dask client, or None. Ctrl-C then unwinds, so that a local cluster is stopped."""
    if scheduler is None:
        yield None
        return
    from patrec.kernels.workers import connected

    with tidying_up(), connected(scheduler) as client:
        yield client
