"""Linkages and fuzzy C-means, beside fastcluster and scikit-fuzzy."""

from importlib import import_module

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.sets import Sets, Table, simulated
from benchmarks.speed import _cost
from benchmarks.timing import measure
from benchmarks.work import Work, _data

_SIMULATED = (10_000, 16), (10_000, 2), (4000, 128), (4000, 784), (100_000, 16)
_MOST_ROWS_FOR_A_TABLE = 20_000
_CENTRES, _STEPS = 26, 50


def _rows(sets: Sets, shape: tuple[int, int] | None) -> np.ndarray:
    if shape is None:
        return _data(sets, "letter", "float64")[0][:10_000]
    return np.ascontiguousarray(simulated(shape[0], max(shape[1], 20), 10)[0][:, : shape[1]])


def linkage(route: str, method: str, sets: Sets, shape: tuple[int, int] | None) -> Work:
    """Gives the linkage matrix."""
    X = _rows(sets, shape)
    if route == "patrec":
        model = import_module("patrec.cluster").Hierarchical(10, linkage=method)
        return lambda: model.fit(X).linkage_matrix_
    build = getattr(import_module("fastcluster"), route)
    return lambda: build(X, method)


def linkage_table(sets: Sets) -> Table:
    yield ["data", "linkage", "fastcluster", "s", "MiB", "patrec, s", "MiB", "ratio", "heights"]
    for shape in None, *_SIMULATED:
        title = "simulated {:,} × {}".format(*shape) if shape else "letter, 10,000 × 16, with ties"
        large = bool(shape) and shape[0] > _MOST_ROWS_FOR_A_TABLE
        for method in "single", "ward":
            peers = {
                route: measure(linkage, route, method, sets, shape, once=large)
                for route in ("linkage_vector", "linkage")[: 1 if large else 2]
            }
            route = min(peers, key=lambda each: peers[each].seconds)
            theirs, ours = peers[route], measure(linkage, "patrec", method, sets, shape, once=large)
            error = np.abs(ours.answer[:, 2] - theirs.answer[:, 2]).max() / ours.answer[-1, 2]
            ratio = f"**{theirs.seconds / ours.seconds:.1f}×**"
            agreement = f"within {error:.0e} of the highest"
            yield [title, method, f"`{route}`", *_cost(theirs), *_cost(ours), ratio, agreement]


def fuzzy(library: str, m: float, sets: Sets) -> Work:
    """Gives the memberships, from the same start."""
    X = _data(sets, "letter", "float64")[0]
    start = X[:_CENTRES] + 0.01
    if library == "patrec":
        model = import_module("patrec.cluster").FuzzyCMeans(m=m, init=start, max_iter=_STEPS, tol=0)
        return lambda: model.fit(X).memberships_
    weights = cdist(start, X) ** (-2 / (m - 1))
    cmeans, memberships = import_module("skfuzzy").cmeans, weights / weights.sum(axis=0)
    return lambda: cmeans(X.T, _CENTRES, m, 0, _STEPS, init=memberships)[1].T


def fuzzy_table(sets: Sets) -> Table:
    yield [
        "letter, 26 clusters, 50 steps",
        "scikit-fuzzy, s",
        "MiB",
        "patrec, s",
        "MiB",
        "ratio",
        "memberships",
    ]
    for m in 2, 1.3:
        theirs, ours = (measure(fuzzy, library, m, sets) for library in ("skfuzzy", "patrec"))
        ratio = f"**{theirs.seconds / ours.seconds:.1f}×**"
        error = np.abs(ours.answer - theirs.answer).max()
        yield [f"m = {m}", *_cost(theirs), *_cost(ours), ratio, f"within {error:.0e}"]
