"""Dask: rows that no worker could hold, beside dask-ml; and two workers against one."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.array as da
import numpy as np

import patrec
from benchmarks.sets import Sets, Table, simulated
from patrec.classify import GaussianBayes
from patrec.cluster import CMeans
from patrec.kernels.workers import connected, local_cluster

# Bytes, of each worker. At work it needs 400 MiB, and Dask holds it back from 70% of its limit.
_LIMIT = 640 * 2**20
_ROWS, _FEATURES, _CLASSES = 2**17, 16, 16  # of a block: 16 MiB
_BLOCKS = 5 * 2 * _LIMIT // (8 * _ROWS * _FEATURES)  # five times what two workers may hold
_STEPS = 2


@contextmanager
def _workers(count: int, **options: Any) -> Iterator[Any]:
    with (
        local_cluster(n_workers=count, threads_per_worker=1, **options) as cluster,
        connected(cluster.scheduler_address) as client,
    ):
        yield client


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = work(*arguments)
    return time.perf_counter() - start, answer


def _read(folder: str, name: str, block_id: tuple[int, ...] = ()) -> np.ndarray:
    return np.load(f"{folder}/{name}{block_id[0]}.npy")


def _stored(folder: str) -> tuple[da.Array, da.Array, np.ndarray]:
    """Simulated blobs, a file for each block: X, y, and the classes' exact means."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(_CLASSES, _FEATURES))
    sums, counts = np.zeros_like(centres), np.zeros(_CLASSES)
    for block in range(_BLOCKS):
        y = random.integers(_CLASSES, size=_ROWS, dtype=np.int8)
        X = centres[y] + random.standard_normal((_ROWS, _FEATURES), np.float32)
        np.save(f"{folder}/X{block}.npy", X)
        np.save(f"{folder}/y{block}.npy", y)
        sums += np.eye(_CLASSES)[y].T @ X
        counts += np.bincount(y, minlength=_CLASSES)
    os.sync()  # or the system would write them during a timed fit
    rows = (_ROWS,) * _BLOCKS
    X = da.map_blocks(_read, folder, "X", chunks=(rows, _FEATURES), meta=X[:0])
    y = da.map_blocks(_read, folder, "y", chunks=(rows,), meta=y[:0])
    return X, y, sums / counts[:, None]


def blocks_table(_: Sets) -> Table:
    from dask_ml.cluster import KMeans

    yield [
        "fit",
        "1 worker, s",
        "2 workers, s",
        "gain",
        "dask-ml, 2 workers, s",
        "ratio",
        "answers",
    ]
    with TemporaryDirectory() as folder:
        X, y, means = _stored(folder)
        first = _read(folder, "X", (0,))[:_CLASSES].copy()
        settings = {"n_clusters": _CLASSES, "init": first, "max_iter": _STEPS, "tol": 0}
        fits = {
            "cmeans": lambda X, _: CMeans(**settings).fit(X).cluster_centers_,
            "gaussian": lambda X, y: GaussianBayes().fit(X, y).means_,
            "peer": lambda X, _: KMeans(**settings).fit(X).cluster_centers_,
        }
        times, answers = {}, {}
        ours = ["cmeans", "gaussian"]
        for count, names in (1, ours), (2, ours), (2, ["peer"]):
            with _workers(count, memory_limit=_LIMIT):
                for name in names:
                    fits[name](X[: 8 * _ROWS], y[: 8 * _ROWS])  # imports and compiles
                    times[name, count], answers[name] = _timed(fits[name], X, y)

    def row(title: str, name: str) -> list[str]:
        one, two = times[name, 1], times[name, 2]
        data = f"{X.shape[0]:,} × {_FEATURES} simulated ({X.nbytes / 2**30:g} GiB)"
        return [f"{title}, {data}", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}×"]

    peer, gap = times["peer", 2], abs(answers["cmeans"] - answers["peer"]).max()
    against = [f"{peer:.1f}", f"{peer / times['cmeans', 2]:.1f}×", f"centres within {gap:.0e}"]
    yield row(f"`CMeans`, {_STEPS} steps of {_CLASSES} centres", "cmeans") + against
    gap = abs(answers["gaussian"] - means).max()
    yield [
        *row(f"`GaussianBayes`, {_CLASSES} classes", "gaussian"),
        "",
        "",
        f"means within {gap:.0e}",
    ]


def search_table(_: Sets) -> Table:
    """The caller has one thread, as has each worker."""
    yield ["`Recognizer.fit`", "no Dask, s", "1 worker, s", "2 workers, s", "gain", "model files"]
    X, y = simulated(8000, 40, 8)
    with TemporaryDirectory() as folder:

        def fitted(rows: int) -> str:
            model = patrec.Recognizer(random_state=0, n_jobs=1).fit(X[:rows], y[:rows])
            patrec.save(model, path := Path(folder, "model.patrec"))
            return hashlib.sha256(path.read_bytes()).hexdigest()

        def measured() -> tuple[float, str]:
            fitted(300)  # imports and compiles
            return _timed(fitted, len(X))

        runs = [measured()]
        for count in 1, 2:
            with _workers(count):
                runs.append(measured())
    times, files = zip(*runs, strict=True)
    yield [
        f"{len(X):,} × {X.shape[1]} simulated, 8 classes",
        *(f"{each:.1f}" for each in times),
        f"{times[1] / times[2]:.2f}×",
        "identical" if len(set(files)) == 1 else "DIFFERENT",
    ]
