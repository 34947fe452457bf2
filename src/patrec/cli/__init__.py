"""The command line: parse, call, print.

Commands import what they need when they run, so that `--help` waits for nothing heavy.
"""

from patrec.cli.interrupt import exit_on_interrupt

__all__ = ["main"]


def main() -> None:
    exit_on_interrupt()  # first, since imports take long enough to be interrupted
    from patrec.cli.commands import run

    run()
