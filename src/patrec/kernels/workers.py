"""The connection to a Dask cluster. Dask is imported only once a cluster is asked for."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from queue import Empty, SimpleQueue
from typing import Any

from joblib import parallel_config
from joblib.parallel import get_active_backend

from patrec import __version__
from patrec.errors import InputError
from patrec.extras import require_extra
from patrec.kernels.local_workers import local_cluster

__all__ = [
    "active_client",
    "computed",
    "computing_client",
    "connected",
    "finished",
    "local_cluster",
]

LOCAL = "local"
_PATIENCE = 4  # seconds, for the scheduler to answer and for a first worker to join
_WITHOUT_WORKERS = 30  # seconds, for one to come back after all have gone
_VERSION = "patrec:__version__"


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Give the `Client` of the scheduler at `address`, with Dask's joblib backend active.

    "local" starts a cluster on this machine, and stops it afterwards. None gives None.
    """
    if address is None:
        yield None
        return
    require_extra("dask", "A scheduler")
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError
    from distributed.utils import silence_logging_cmgr

    with ExitStack() as stack:
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        is_local = address.casefold() == LOCAL
        scheduler = stack.enter_context(local_cluster()) if is_local else _answering(address)
        client = Client(scheduler, timeout=_PATIENCE)
        stack.callback(client.close)
        try:
            _check_workers(client, address)
            with parallel_config(backend="dask", client=client):
                yield client
        except KilledWorker as error:
            raise InputError(
                f"{error.allowed_failures + 1} workers of the scheduler {address} died on the same "
                "task, most likely for lack of memory. Give each worker more."
            ) from error
        except Exception as error:
            is_lost = isinstance(error, CancelledError | CommClosedError)
            if isinstance(error, InputError) or (client.status == "running" and not is_lost):
                raise
            raise InputError(
                f"The connection to the scheduler {address} was lost. "
                "Start the scheduler and its workers again, and repeat the command."
            ) from error


def active_client() -> Any:
    """The `Client` of Dask's joblib backend, if that is active, and else None.

    Also None inside a worker's task, which would block its thread by waiting for further tasks.
    """
    return _outside_tasks(getattr(get_active_backend()[0], "client", None))


def computing_client(collection: Any) -> Any:
    """The `Client` that would compute a Dask collection, if any; and None inside a task."""
    from dask.base import get_scheduler

    get = get_scheduler(collections=[collection])
    return _outside_tasks(getattr(get, "__self__", None))


def computed(collection: Any) -> Any:
    """`collection.compute()`, which gives up as `finished` does."""
    if (client := computing_client(collection)) is None:
        return collection.compute()
    future = client.compute(collection)
    try:
        return next(finished(client, [future])).result()
    finally:
        future.release()


def _outside_tasks(client: Any) -> Any:
    if not hasattr(client, "nthreads"):
        return None
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return client
    return None


def finished(client: Any, futures: Sequence[Any]) -> Iterator[Any]:
    """The futures, as they end. Unlike Dask, it gives up once all workers have gone for good."""
    ended: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(ended.put)
    remaining, last_seen = len(futures), time.monotonic()
    while remaining:
        try:
            future = ended.get(timeout=1)
        except Empty:
            if client.nthreads() or getattr(client.cluster, "plan", None):  # or some are on order
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _WITHOUT_WORKERS:
                raise _no_workers(client.scheduler.address) from None
        else:
            remaining, last_seen = remaining - 1, time.monotonic()
            yield future


def _no_workers(address: str) -> InputError:
    return InputError(
        f"The scheduler {address} has no workers. Start some with: dask worker {address}"
    )


def _answering(address: str) -> str:
    """`address`, once a scheduler answers there. A `Client` waits for ever on a silent port."""
    from distributed import Security, rpc

    _check_address(address)

    async def identity() -> Any:
        arguments = Security().get_connection_args("client")
        async with rpc(address, connection_args=arguments) as there:
            return await asyncio.wait_for(there.identity(), _PATIENCE)

    try:
        with ThreadPoolExecutor(1) as thread:  # in a notebook this one runs an event loop already
            kind = thread.submit(asyncio.run, identity()).result()["type"]
        cause = f"it is a {kind.lower()}"
    except Exception as error:  # another kind of server may answer with anything
        kind, cause = None, str(error) or f"nothing within {_PATIENCE} s"
    if kind != "Scheduler":
        raise InputError(
            f"No Dask scheduler answers at {address} ({cause}). Give the address that "
            f'`dask scheduler` prints, or "{LOCAL}" to use this machine.'
        )
    return address


def _check_address(address: str) -> None:
    from distributed.comm import get_address_host_port

    try:
        host, port = get_address_host_port(address)
    except (ValueError, NotImplementedError, ImportError):
        host, port = "", 0
    if not host or not 0 < port < 2**16:
        raise InputError(
            f'"{address}" is not the address of a scheduler. Give one like tcp://HOST:8786, as '
            f'`dask scheduler` prints it, or "{LOCAL}" to use this machine.'
        )


def _check_workers(client: Any, address: str) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not client.nthreads():
        if time.monotonic() > deadline:
            raise _no_workers(address)
        time.sleep(0.1)
    # A function of the standard library, since one of ours would not load where patrec is missing.
    found = client.run(resolve_name, _VERSION, on_error="return")
    found = {f"The worker {worker}": version for worker, version in found.items()}
    try:  # it loads the tasks too
        found[f"The scheduler {address}"] = client.run_on_scheduler(resolve_name, _VERSION)
    except ImportError as error:
        found[f"The scheduler {address}"] = error
    for who, version in found.items():
        if version != __version__ and not isinstance(version, OSError):  # or it has just left
            has = f"patrec {version}" if isinstance(version, str) else "no patrec"
            raise InputError(
                f"{who} has {has}, and this machine has patrec {__version__}. Install the same "
                f"there, and start it again: pip install 'patrec[dask]=={__version__}'"
            )
