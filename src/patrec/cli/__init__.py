"""The command line: parse, call, print.

Commands import what they need when they run, so that `--help` waits for nothing heavy.
"""

import atexit
import gc

from patrec.cli.interrupt import exit_on_interrupt

__all__ = ["main"]


def main() -> None:
    exit_on_interrupt()  # first, since imports take long enough to be interrupted
    _spare_the_collector()
    from patrec.cli.commands import run

    run()


def _spare_the_collector() -> None:
    """Going through the libraries' objects, which all stay, would take a third of a short command.

    Young objects are collected as often as ever, so that cycles do not hold on to large arrays.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 200)
    atexit.register(gc.freeze)
