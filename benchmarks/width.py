"""Every estimator on four simulated shapes, beside the fastest peer that does the same job.

Times are CPU times on one thread, so they show the work done and not the number of cores.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.rivals import ALONE, RACES, Data, Entry, Race
from benchmarks.sets import Sets, Table
from patrec.kernels.compiling import when_compiling

# Rows, features and classes.
SHAPES = {
    "tiny": (150, 4, 3),
    "wide": (300, 2000, 3),
    "tall": (20_000, 16, 4),
    "many classes": (3000, 30, 100),
}
_TENTH_OF_TALL = (2000, 16, 4)
_MOST_NEW_ROWS = 2000
_ENOUGH_SECONDS, _SLOW = 0.05, 1.0


@cache
def simulated(shape: tuple[int, int, int], dtype: str = "float64") -> Data:
    """Two overlapping clouds a class, in up to 12 hidden dimensions that all features mix."""
    rows, features, classes = shape
    random = np.random.default_rng(0)
    count, hidden = rows + min(rows, _MOST_NEW_ROWS), min(features, 12)
    clouds = random.permutation(count) % (2 * classes)
    centres = random.normal(size=(classes, hidden)).repeat(2, axis=0)
    centres += 0.5 * random.normal(size=centres.shape)
    X = (centres[clouds] + random.normal(size=(count, hidden))) @ random.normal(
        size=(hidden, features)
    )
    X += 0.3 * X.std(axis=0) * random.normal(size=X.shape)
    X, y = ((X - X.mean(axis=0)) / X.std(axis=0)).astype(dtype), clouds // 2
    return Data(X[:rows], y[:rows], X[rows:], y[rows:])


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The least of a few runs, not counting one that compiles. A slow job runs once."""
    times: list[float] = []
    while sum(times) < (_ENOUGH_SECONDS if len(times) > 2 else _SLOW) and len(times) < 30:
        compiled: list[bool] = []
        with when_compiling(partial(compiled.append, True)):
            start = time.process_time()
            answer = work()
            times += [] if compiled else [time.process_time() - start]
    return min(times), answer


def _run(entry: Entry, data: Data) -> tuple[list[float], Any]:
    """The seconds of fitting and, if it is a stage of its own, of answering; and the answer."""
    fitting, model = _timed(partial(entry.fit, data))
    answering, answer = _timed(partial(entry.answer, model, data))
    return [fitting, answering][: 1 + entry.answers_new_rows], answer


def race_cells(race: Race, shape: tuple[int, int, int]) -> list[str]:
    """The ratios of fitting and answering, each to the fastest peer at it; and the answers."""
    if not race.suits(*shape):
        return ["", ""]
    times, ours = _run(race.ours, simulated(shape))
    runs = [
        _run(entry, simulated(shape, dtype))
        for entry in race.peers
        if entry.suits(*shape)
        for dtype in entry.dtypes
    ]
    ratios = np.min([each[0] for each in runs], axis=0) / times
    cell = " / ".join(f"{each:.1f}" if each >= 1 else f"**{each:.2f}**" for each in ratios)
    return [cell, race.compare(ours, runs[0][1], simulated(shape))]


def _race_row(name: str) -> list[str]:
    cells, answers = zip(*(race_cells(RACES[name], each) for each in SHAPES.values()), strict=True)
    peers = ", ".join(dict.fromkeys(each.name for each in RACES[name].peers))
    return [name, peers, *cells, "; ".join(filter(None, answers))]


def _alone_row(name: str) -> list[str]:
    entry = ALONE[name]
    times = {
        shape: _run(entry, simulated(shape))[0] if entry.suits(*shape) else []
        for shape in (*SHAPES.values(), _TENTH_OF_TALL)
    }
    cells = [" / ".join(f"{1000 * each:,.4g} ms" for each in times[s]) for s in SHAPES.values()]
    growth = times[SHAPES["tall"]][0] / times[_TENTH_OF_TALL][0]
    return [name, "", *cells, f"tall takes {growth:.0f}× as long to fit as a tenth of its rows"]


def _one_thread() -> None:
    warnings.simplefilter("ignore")
    if find_spec("faiss"):
        import_module("faiss")  # only what is loaded can be limited
    threadpool_limits(1)


def rows(names: list[str]) -> Iterator[list[str]]:
    """In a process of its own, since the limits on threads cannot all be lifted again."""
    with ProcessPoolExecutor(1, get_context("spawn"), _one_thread) as pool:
        for name in names:
            yield pool.submit(_race_row if name in RACES else _alone_row, name).result()


def width_table(_: Sets) -> Table:
    """Peer's time over patrec's, for fit / answering up to 2,000 new rows. Losses are bold."""
    titles = ("{}, {:,} × {:,}, {} classes".format(name, *shape) for name, shape in SHAPES.items())
    yield ["simulated", "peers", *titles, "answers: patrec's and the first peer's"]
    yield from rows([*RACES, *ALONE])
