"""The command line: parse, call, print.

Commands import what they need when they run, so that `--help` waits for nothing heavy.
"""

from patrec.cli.commands import main

__all__ = ["main"]
