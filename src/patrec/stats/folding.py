"""One value from all blocks of Dask arrays, in few tasks and in a fixed order."""

import pickle
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any
from uuid import uuid4

import numpy as np

from patrec.arrays import Array
from patrec.kernels.pool import blocks
from patrec.kernels.workers import computed, computing_client

_AT_ONCE = 16  # blocks in a task, and values in a merge; a power of 2
_TASKS_FOR_A_THREAD = 16  # at least, so that all threads end together
_LARGEST_BUNDLE = 2**16  # bytes, as pickled; a larger one holds data

Merge = Callable[[Any, Any], Any]


class Folding:
    """The blocks of an array of whole rows, and of any with one value a row, chunked alike.

    A task costs a cluster about as much as summing 8 MiB. So one task makes several blocks in turn,
    if they need nothing from others. The pairs that are merged stay the same, and so does rounding.
    """

    def __init__(self, first: Any, *others: Any) -> None:
        import dask.array as da
        from dask.layers import ArraySliceDep

        axes = "ij"[: first.ndim]
        self._blocks = da.blockwise(
            _placed,
            axes,
            *(ArraySliceDep(first.chunks), axes, first, axes),
            *chain.from_iterable((each, "i") for each in others),
            adjust_chunks=dict.fromkeys(axes, 1),
            align_arrays=False,
            meta=np.empty((0,) * first.ndim, object),
            name=f"blocks-{uuid4().hex}",
        )
        if bundles := _bundles(self._blocks):
            name = f"bundles-{uuid4().hex}"
            graph = {(name, place): each for place, each in enumerate(bundles)}
            self._blocks = da.Array(graph, name, ((1,) * len(graph),), meta=np.empty(0, object))

    def fold(self, of_block: Callable[..., Any], merge: Merge) -> Any:
        """Merge `of_block(its first row's place, *blocks)`, of all blocks that have rows."""
        import dask.array as da

        meta, merged = self._blocks._meta, partial(_merged, merge)
        # Blockwise, so that Dask makes each block and its value in one task, and frees it.
        values = self._blocks.map_blocks(
            partial(_of_task, of_block, merge, meta.ndim), meta=meta, name=f"fold-{uuid4().hex}"
        )
        total = da.reduction(
            values,
            merged,
            merged,
            keepdims=True,
            dtype=object,
            split_every={0: _AT_ONCE},
            name="merge",
            meta=meta,
        )
        return computed(total).item()


def _placed(place: tuple[slice, ...], *arrays: Array) -> tuple[Any, ...]:
    return int(place[0].start), *arrays


def _bundles(array: Any) -> list[bytes]:
    """The tasks that make its blocks, several pickled together; or none, if that would not do."""
    import cloudpickle
    import dask
    from dask.core import flatten
    from dask.task_spec import Task

    client, count = computing_client(array), array.numblocks[0]
    if client is None or any(layer.annotations for layer in array.dask.layers.values()):
        return []
    most = min(_AT_ONCE, count // (_TASKS_FOR_A_THREAD * max(1, sum(client.nthreads().values()))))
    if most < 2:
        return []
    graph = dict(dask.optimize(array)[0].dask)
    tasks = [graph[key] for key in flatten(array.__dask_keys__())]
    tasks = [graph.get(getattr(task, "target", None), task) for task in tasks]  # behind an alias
    if not all(isinstance(task, Task) and not task.dependencies for task in tasks):
        return []
    bundles = []
    for some in blocks(count, 2 ** int(np.log2(most))):
        bundles.append(cloudpickle.dumps(tasks[some]))
        if len(bundles[-1]) > _LARGEST_BUNDLE:
            return []
    return bundles


def _of_task(of_block: Callable[..., Any], merge: Merge, ndim: int, given: Any) -> Array:
    def value(start: int, *arrays: Array) -> Any:
        return of_block(start, *arrays) if len(arrays[0]) else None

    if isinstance(given, bytes):
        return _cell(_paired(merge, [value(*task()) for task in pickle.loads(given)]), ndim)
    return _cell(value(*given), ndim)


def _merged(merge: Merge, cells: Array, **_: Any) -> Array:
    return _cell(_paired(merge, list(cells.flat)), cells.ndim)


def _paired(merge: Merge, values: list[Any]) -> Any:
    """Merged as a binary tree. None stands for no rows."""
    if len(values) < 2:
        return values[0] if values else None
    half = 1 << (len(values) - 1).bit_length() - 1
    one, other = _paired(merge, values[:half]), _paired(merge, values[half:])
    return other if one is None else one if other is None else merge(one, other)


def _cell(value: Any, ndim: int) -> Array:
    cell = np.empty((1,) * ndim, object)
    cell[(0,) * ndim] = value
    return cell
