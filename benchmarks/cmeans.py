"""C-means: its speed from given centres, the clusters that it finds, and how many it counts."""

import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import StandardScaler

from benchmarks.sets import Sets, Table
from benchmarks.timing import measure
from benchmarks.work import Work
from patrec.cluster import CMeans

_MOST_STEPS = 100
_SEEDS = range(10)
_KNOWN = ("s1", "s2", "s3", "s4", "a3", "unbalance", "birch1", "birch2")
_TABLES = ("wine", "breast cancer", "digits", "vehicle", "satimage", "pendigits", "letter")
# Rows, features, blobs and their spread; then c.
_SIMULATED = {
    "simulated blobs, 200,000 × 32": (200_000, 32, 64, 1, 64),
    "one simulated cloud, 200,000 × 32": (200_000, 32, 1, 1, 64),
    "one simulated cloud, 300,000 × 8": (300_000, 8, 1, 1, 3),
    "simulated blobs, 10,000 × 784": (10_000, 784, 20, 40, 10),
    "simulated blobs, 150 × 4": (150, 4, 3, 4, 3),
}
_PEERS = [
    ("faiss", "float32"),
    *((library, dtype) for library in ("sklearn", "sklearnex") for dtype in ("float32", "float64")),
]


def _known(sets: Sets, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows, and the means of their true clusters."""
    table = pd.read_csv(next((sets.folder / "clustering").glob(f"{name}.csv*")))
    means = table.groupby("label").mean().to_numpy()
    return np.ascontiguousarray(table.drop(columns="label"), float), means


def _standardised(X: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(StandardScaler().fit_transform(X))


def from_centres(library: str, dtype: str, sets: Sets, name: str, steps: int) -> Work:
    """Starts from random rows. Gives the labels and the number of steps."""
    if name in _SIMULATED:
        rows, features, blobs, spread, count = _SIMULATED[name]
        X = make_blobs(rows, features, centers=blobs, cluster_std=spread, random_state=0)[0]
    else:
        X, means = _known(sets, name)
        count = len(means)
    X = _standardised(X).astype(dtype)
    first = X[np.random.default_rng(0).choice(len(X), count, replace=False)]
    if library == "faiss":
        kind = import_module("faiss").Kmeans

        def fit_faiss() -> tuple[np.ndarray, int]:
            options = {"min_points_per_centroid": 1, "max_points_per_centroid": len(X)}
            model = kind(X.shape[1], count, niter=steps, **options)
            model.train(X, init_centroids=first)
            return model.assign(X)[1], steps

        return fit_faiss
    kind = CMeans if library == "patrec" else import_module(f"{library}.cluster").KMeans

    def fit() -> tuple[np.ndarray, int]:
        model = kind(count, init=first, n_init=1, max_iter=steps, tol=0).fit(X)
        return model.labels_, model.n_iter_

    return fit


def speed_table(sets: Sets) -> Table:
    """No peer takes more steps than patrec."""
    yield ["data", "c", "steps", "fastest peer", "s", "patrec, s", "ratio", "scikit-learn's labels"]
    for name in "birch1", *_SIMULATED:
        ours = measure(from_centres, "patrec", "float64", sets, name, _MOST_STEPS)
        labels, steps = ours.answer
        results = {
            f"{library}, {dtype}": measure(from_centres, library, dtype, sets, name, steps)
            for library, dtype in _PEERS
            if find_spec(library)
        }
        peer = min(results, key=lambda each: results[each].seconds)
        yield [
            *(name, str(labels.max() + 1), str(steps), peer),
            *(f"{result.seconds:.3g}" for result in (results[peer], ours)),
            f"**{results[peer].seconds / ours.seconds:.1f}×**",
            f"{np.mean(labels == results['sklearn, float64'].answer[0]):.2%}",
        ]


def _fits(X: np.ndarray, kind: type, *arguments: object, **options: object) -> tuple[list, str]:
    """A model for each seed, and their median time."""
    models, times = [], []
    for seed in _SEEDS:
        start = time.perf_counter()
        models.append(kind(*arguments, random_state=seed, **options).fit(X))
        times.append(time.perf_counter() - start)
    return models, f"{np.median(times):.3g}"


def _finds_all(centres: np.ndarray, means: np.ndarray) -> bool:
    """Each true mean is the nearest to some centre, and each centre to some mean."""
    distances = cdist(centres, means)
    return len(set(distances.argmin(axis=0))) == len(set(distances.argmin(axis=1))) == len(means)


def optima_table(sets: Sets) -> Table:
    """The defaults beside scikit-learn's n_init=10, over ten seeds."""
    yield ["data", "c", "scikit-learn finds all", "s", "patrec finds all", "s", "J, to theirs"]
    for name in *_KNOWN, *_TABLES:
        if name in _KNOWN:
            X, means = _known(sets, name)
            count = len(means)
        else:
            X, y = sets.whole(name)
            X, means, count = _standardised(X), None, int(y.max()) + 1
        row, inertias = [name, str(count)], []
        for models, seconds in _fits(X, KMeans, count, n_init=10), _fits(X, CMeans, count):
            found = [_finds_all(m.cluster_centers_, means) for m in models if means is not None]
            row += [f"{sum(found)} of {len(found)}" if found else "", seconds]
            inertias.append(np.mean([model.inertia_ for model in models]))
        yield [*row, f"{inertias[1] / inertias[0]:.4f}"]


def count_table(sets: Sets) -> Table:
    yield ["data", "classes", '"auto", over ten seeds', "s"]
    for name in *_KNOWN, "aggregation", "spiral", *_TABLES:
        if name in _TABLES:
            X, y = sets.whole(name)
            X, count = _standardised(X), y.max() + 1
        else:
            X, means = _known(sets, name)
            count = len(means)
        models, seconds = _fits(X, CMeans, "auto")
        counts = sorted({model.n_clusters_ for model in models})
        yield [name, str(count), ", ".join(map(str, counts)), seconds]
