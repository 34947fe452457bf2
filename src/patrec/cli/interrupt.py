"""Ctrl-C ends the process at once.

A KeyboardInterrupt is not enough. An import may turn it into an ImportError, the compiler's
callbacks print it and carry on, and Python waits for every thread before it exits.
"""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_INTERRUPTED = 130  # as shells report it
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it
_scratch_folders: set[str] = set()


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


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that goes even if Ctrl-C ends the process."""
    with TemporaryDirectory(prefix="patrec-") as folder:
        _scratch_folders.add(folder)
        yield Path(folder)
    _scratch_folders.remove(folder)


def _exit(*_: object) -> None:
    for folder in _scratch_folders:
        shutil.rmtree(folder, ignore_errors=True)
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR)
    os._exit(_INTERRUPTED)
