"""Ctrl-C ends the process at once.

A KeyboardInterrupt is not enough. An import may turn it into an ImportError, the compiler's
callbacks print it and carry on, and Python waits for every thread before it exits.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

_INTERRUPTED = 130  # as shells report it
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it


def exit_on_interrupt() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, _exit)


@contextmanager
def tidying_up() -> Iterator[None]:
    """While a file is written, Ctrl-C must unwind after all, so that the draft is removed."""
    if signal.getsignal(signal.SIGINT) is not _exit:
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, _exit)


def _exit(*_: object) -> None:
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR)
    os._exit(_INTERRUPTED)
