"""Tasks for the workers of Dask's joblib backend, if that is active; or else for this machine.

joblib's own `Parallel` scatters large arguments, and those are lost with the worker that holds
them. Here the data is itself a task, so the scheduler can hand it out again.
"""

import pickle
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain, count
from operator import call
from typing import Any, Generic, TypeVar
from uuid import uuid4

from patrec.errors import InputError
from patrec.kernels.pool import Item, Result, parallel_map, single_blas_thread
from patrec.kernels.workers import active_client, finished

Common = TypeVar("Common")


class Crew(Generic[Common]):
    """`common` is what all tasks need. It travels to each worker once.

    >>> Crew(10).map(pow, [1, 2, 3], n_jobs=1)
    [10, 100, 1000]
    """

    def __init__(self, common: Common) -> None:
        self._client = active_client()
        self._common: Any = common if self._client is None else sent(self._client, common)

    @property
    def size(self) -> int:
        """The workers there are now, but at least 1; and 0 without the backend."""
        return 0 if self._client is None else max(1, len(self._client.nthreads()))

    def map(
        self,
        task: Callable[[Common, Item], Result],
        items: Sequence[Item],
        n_jobs: int | None,
        report: Callable[[float], None] = lambda share: None,
    ) -> list[Result]:
        """`[task(common, item) for item in items]`. `n_jobs` is for this machine's threads.

        `report` is told the share of the items that is done. The tasks' warnings are given here.
        """
        report(0)
        done = count(1)
        if self._client is None:

            def reported(item: Item) -> Result:
                result = task(self._common, item)
                report(next(done) / len(items))
                return result

            return parallel_map(reported, items, n_jobs)

        job, name = sent(self._client, (task, items)), f"patrec-{uuid4().hex}"
        futures = [
            self._client.submit(_work, self._common, job, place, key=(name, place), priority=-place)
            for place in range(len(items))
        ]
        results, said = {}, {}
        try:
            for future in finished(self._client, futures):
                results[future.key], said[future.key] = pickle.loads(future.result())
                report(next(done) / len(items))
        finally:
            for future in futures:  # or after an error, the others would run on
                future.release()
        for warning in dict.fromkeys(chain(*(said[future.key] for future in futures))):
            warnings.warn_explicit(*warning)
        return [results[future.key] for future in futures]


def sent(client: Any, value: Any) -> Any:
    """The future of a `Parcel` that holds the value."""
    import cloudpickle
    import dask

    try:
        data = cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"The classifier cannot be sent to the workers ({error}). Give one that can be "
            "pickled, or do without Dask's joblib backend."
        ) from error
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}):
        return client.submit(Parcel, data, key=f"data-{uuid4().hex}")


def spread(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    report: Callable[[float], None] = lambda share: None,
) -> list[Result]:
    """As `parallel_map`, on the workers if there are any. So `task` must return all its results."""
    return Crew(task).map(call, items, n_jobs, report)


class Parcel:
    """A pickled value that a worker opens once.

    Dask would look into the value, and would rebuild its arrays at any address in a network buffer.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.data,)

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self.data)


class _Recorder:
    """Of a worker's warnings. Filters are process-wide: first in sets them, last out lifts."""

    def __init__(self) -> None:
        self._lock, self._stack, self._holders = threading.Lock(), ExitStack(), 0
        self._caught: list[warnings.WarningMessage] = []

    @contextmanager
    def recording(self) -> Iterator[list[tuple[Any, ...]]]:
        """Gives a list, which afterwards holds the arguments for `warn_explicit`."""
        said: list[tuple[Any, ...]] = []
        with self._lock:
            if not self._holders:
                catching = warnings.catch_warnings(record=True, action="always")
                self._caught = self._stack.enter_context(catching)
            self._holders += 1
        try:
            yield said
        finally:
            with self._lock:
                while self._caught:
                    each = self._caught.pop(0)
                    said.append((str(each.message), each.category, each.filename, each.lineno))
                self._holders -= 1
                if not self._holders:
                    self._stack.close()


_recorder = _Recorder()


def _work(common: Parcel, job: Parcel, place: int) -> bytes:
    import cloudpickle
    from distributed import get_worker

    task, items = job.value
    runs: list[Any] = [partial(task, common.value, items[place])]
    with single_blas_thread(), _recorder.recording() as said:
        # Inside a task of the pool, all else is serial: beside an idle task, a worker of one
        # thread keeps to one core.
        runs += [int] * (get_worker().state.nthreads == 1)
        result = parallel_map(lambda run: run(), runs, len(runs))[0]
    return bytes(cloudpickle.dumps((result, said)))
