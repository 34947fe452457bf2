"""The decorators that turn a Python function into machine code, cached on disk."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, ParamSpec, TypeVar, cast

from numba import njit
from numba.core import event

Params = ParamSpec("Params")
Result = TypeVar("Result")

_uncached: set[str] = set()  # kernels that have no folder to be kept in

# _nrt=False: no allocation, and so no reference counts for the threads to fight over.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": False,
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


@cache
def _digest(module: str) -> str:
    """Of a module's source and that of the kernels it imports, to go into cache files' names.

    Numba's cache notices an edit to a function's own file, but not to a helper that it imports.
    """
    source = inspect.getsource(sys.modules[module])
    lines = re.findall(r"^from patrec\.kernels(?:\.| import )(\w+(?:, \w+)*)", source, re.MULTILINE)
    imported = [f"patrec.kernels.{name}" for line in lines for name in line.split(", ")]
    return hashlib.sha256("".join([source, *map(_digest, imported)]).encode()).hexdigest()[:8]


def _compile(function: Callable[Params, Result], **options: Any) -> Callable[Params, Result]:
    return cast("Callable[Params, Result]", njit(**_OPTIONS | options)(function))


def kernel(function: Callable[Params, Result]) -> Callable[Params, Result]:
    """Compile a function that Python calls."""
    function.__qualname__ += f"_{_digest(function.__module__)}"
    try:
        compiled = _compile(function, cache=True)
    except RuntimeError:  # neither the install nor the home folder can be written to
        _uncached.add(function.__qualname__)
        return _compile(function)
    if on_disk := getattr(compiled, "_cache", None):
        save = on_disk.save_overload

        def save_if_there_is_room(*arguments: Any) -> None:
            with suppress(OSError):
                save(*arguments)

        on_disk.save_overload = save_if_there_is_room
    return compiled


def routine(function: Callable[Params, Result]) -> Callable[Params, Result]:
    """Compile a function that only kernels call."""
    return _compile(function, no_cpython_wrapper=True)


def inlined(function: Callable[Params, Result]) -> Callable[Params, Result]:
    """Compile a routine into each caller: for inner loops, where a call would spill vectors."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def summing(function: Callable[Params, Result]) -> Callable[Params, Result]:
    """Like `inlined`, and free to add in any order, which lets LLVM vectorise a sum."""
    fastmath = {"reassoc", "contract"}
    return _compile(function, no_cpython_wrapper=True, forceinline=True, fastmath=fastmath)


def notice() -> str:
    """What to tell someone who waits for the compiler."""
    remedy = "on every run, unless NUMBA_CACHE_DIR names a folder that can be written to"
    how_often = remedy if _uncached else "only the first time for each kind of work"
    return f"Compiling for this CPU. It takes some seconds, and happens {how_often}."


@contextmanager
def when_compiling(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if anything has to be compiled, rather than read from the cache."""

    class FirstCompilation(event.Listener):
        announced = False

        def on_start(self, _: Any) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompilation()):
        yield
