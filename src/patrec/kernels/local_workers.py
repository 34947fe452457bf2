"""A Dask cluster on this machine."""

import asyncio
import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    "distributed.worker.profile.enabled": False,  # only a dashboard would show it
    "distributed.deploy.lost-worker-timeout": "10m",  # a busy machine restarts one slowly
    # By default workers give each freed array back to the system, and fault the next one in anew.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}
_GRACE = 0.5  # seconds for a worker to stop by itself; it has nothing to save


@contextmanager
def local_cluster(**options: Any) -> Iterator[Any]:
    """A quiet cluster of processes that only this machine can reach. It leaves no files."""
    import dask
    from distributed import LocalCluster

    with ExitStack() as stack:
        scratch = stack.enter_context(
            TemporaryDirectory(prefix="patrec-", ignore_cleanup_errors=True)
        )
        stack.enter_context(dask.config.set(_SETTINGS, temporary_directory=scratch))
        with _interrupt_held():
            cluster = LocalCluster(
                host=_LOOPBACK,
                # A scheduler serves HTTP even without a dashboard, by default on a fixed port.
                dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
                **options,
            )
            stack.enter_context(cluster)
            stack.callback(cluster.sync, _stop_workers, cluster)
        yield cluster


async def _stop_workers(cluster: Any) -> None:
    stops = [nanny.close(timeout=_GRACE) for nanny in cluster.workers.values()]
    await asyncio.gather(*stops, return_exceptions=True)


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """Ctrl-C waits, as half a cluster cannot be closed. Processes started here never see it."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # now, since starting it lifts the mask
    caught = []
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if caught:
        signal.raise_signal(signal.SIGINT)
