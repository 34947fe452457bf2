"""One thread pool for all kernels.

Numba's own `parallel=True` aborts the process under a threaded server or after a fork, so kernels
are serial and this pool runs them side by side. The calling thread works too: a small job costs no
hand-off, and a pool that other callers keep busy can delay no one.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _AbandonedError(Exception):
    """Unwinds a task whose job has been interrupted or has failed elsewhere."""


class _Shared:
    """What belongs to this process. A forked child has none of its threads, so starts afresh."""

    def reset(self) -> None:
        self.executor = ThreadPoolExecutor(thread_name_prefix="patrec")
        self.this_thread = threading.local()
        self.blas_lock = threading.Lock()
        self.blas_holders = 0
        self.blas_limit: Any = None


_shared = _Shared()
_shared.reset()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.reset)

_cores = cache(cpu_count)
_blas = cache(lambda: ThreadpoolController().select(user_api="blas"))


def thread_count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` asks for: None and -1 mean every core, -2 all but one."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, int(_cores()) + 1 + (n_jobs or -1))


@contextmanager
def single_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, whose idle helpers would otherwise spin on the pool's cores."""
    with _shared.blas_lock:  # the limit is process-wide: first in sets it, last out lifts it
        if _shared.blas_holders == 0:
            _shared.blas_limit = _blas().limit(limits=1)
        _shared.blas_holders += 1
    try:
        yield
    finally:
        with _shared.blas_lock:
            _shared.blas_holders -= 1
            if _shared.blas_holders == 0:
                _shared.blas_limit.restore_original_limits()


def checkpoint() -> None:
    """Leave a long task if its job has been given up. Only the main thread sees Ctrl-C itself."""
    given_up = getattr(_shared.this_thread, "given_up", None)
    if given_up is not None and given_up.is_set():
        raise _AbandonedError


def parallel_map(
    task: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> list[Result]:
    """`[task(item) for item in items]`, on several threads. Inside a task it runs serially."""
    threads = min(thread_count(n_jobs), len(items))
    results: list[Any] = [None] * len(items)
    pending = iter(range(len(items)))  # next() on it is atomic, so each item is taken once

    def drain() -> None:
        for position in pending:
            checkpoint()
            results[position] = task(items[position])

    if threads <= 1 or getattr(_shared.this_thread, "given_up", None) is not None:
        drain()
        return results

    given_up = threading.Event()

    def work() -> None:
        _shared.this_thread.given_up = given_up
        try:
            drain()
        except _AbandonedError:
            pass
        except BaseException:
            given_up.set()
            raise
        finally:
            _shared.this_thread.given_up = None

    with single_blas_thread():
        try:
            helpers = []
            with suppress(RuntimeError):  # no thread can start, as once the main one has ended
                for _ in range(threads - 1):
                    helpers.append(_shared.executor.submit(work))
            work()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            given_up.set()
    return results


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices that cover `count` items.

    >>> blocks(5, 2)
    [slice(0, 2, None), slice(2, 4, None), slice(4, 5, None)]
    """
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
