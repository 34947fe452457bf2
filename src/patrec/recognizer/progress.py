"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from patrec.kernels.compiling import notice, when_compiling


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[str, float], None]]:
    """Gives a function that takes a stage's name and the share of it that is done."""
    if not shown:
        yield lambda stage, share: None
        return
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    hidden = not (console.is_terminal or console.is_jupyter)
    with (
        Progress(*columns, console=console, transient=True, disable=hidden) as bar,
        when_compiling(lambda: console.print(notice(), soft_wrap=True)),
    ):
        task = bar.add_task("Preparing", total=1)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)
