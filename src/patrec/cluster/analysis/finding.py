"""Clustering a raw table, from start to end."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.analysis.clustering import Clustering
from patrec.cluster.analysis.describing import descriptions
from patrec.cluster.analysis.measurements import Measurements
from patrec.cluster.analysis.methods import METHODS, method_name, some_rows
from patrec.cluster.analysis.weighing import SCALES, Weighing, best_weighing, fixed_weighing
from patrec.cluster.base import count_distinct, require_distinct
from patrec.cluster.criteria import error_rate, silhouette
from patrec.cluster.cutting import fewest_rows
from patrec.cluster.settings import wanted_count
from patrec.columns.samples import Samples
from patrec.data import Dataset
from patrec.data.roles import LABEL_NAMES, find_columns
from patrec.data.source import counted, listed
from patrec.errors import DataNote
from patrec.kernels.neighbours import NeighbourIndex
from patrec.limits import MOST_CLASSES
from patrec.stats.validation import require, seed_from

_COMPARED_ROWS, _COMPARED_CELLS = 10_000, 500_000  # on which scalings are compared
_SURELY_A_CLUSTER = 10  # rows


def find_clusters(
    X: Any,
    y: Any = None,
    *,
    method: str = "cmeans",
    n_clusters: int | Literal["auto"] = "auto",
    scale: Literal["auto", "standard", "none"] = "auto",
    use: Sequence[str] = (),
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Clustering:
    """Screen and scale the columns, cluster the samples, and describe the clusters.

    Parameters
    ----------
    X
        A `Dataset`, a DataFrame (text and gaps allowed), an array or a list of recordings.
    y
        Known classes, to score against; by default a `Dataset`'s labels, or a column named label
        or class. They play no part in the clustering.
    method
        A name that `patrec cluster --method` takes.
    n_clusters
        A number, or "auto", which may give 1.
    scale
        "standard" gives each column a variance of 1, and "none" keeps the units. "auto" leaves out
        columns of pure noise, and takes the scaling whose clusters fit the data best.
    use
        Columns to keep although they would be left out.
    random_state
        Seeds all chance.
    n_jobs
        Threads; all cores by default.

    Examples
    --------
    >>> table = pd.DataFrame({"volts": [1.0, 1.1, 0.9, 5.0, 5.2], "ohms": [900, 800, 700, 90, 110]})
    >>> found = find_clusters(table, n_clusters=2)
    >>> found.labels, found.clusters[1]["centre"]
    (array([0, 0, 0, 1, 1]), {'volts': 5.1, 'ohms': 100.0})
    """
    name, count, seed = method_name(method), checked_count(n_clusters), seed_from(random_state)
    require(scale in SCALES, f'There is no scaling "{scale}". Choose one of {", ".join(SCALES)}.')
    samples, known, notes = _samples_and_labels(X, y)
    measured = Measurements.of(samples, use, n_jobs)
    notes += measured.notes
    labels: IntArray = np.zeros(len(samples), np.int64)
    weighing, width = Weighing("none", np.empty(0)), None
    if measured.columns.used:
        weighing = _weighing(measured, scale, count, seed, n_jobs)
        Z = weighing.transform(measured.standard)
        labels = _labels(Z, measured, name, count, seed, n_jobs, notes)
        rows = np.flatnonzero(measured.is_ordinary)
        rows = rows[some_rows(len(rows), min(3000, 100 + _COMPARED_CELLS // Z.shape[1]), seed)]
        width = silhouette(Z[rows], labels[rows], n_jobs=n_jobs) if labels.max() > 0 else None
    else:
        require_distinct(np.zeros((len(samples), 1)), count or 1)
    noise = [*dict.fromkeys(np.array(measured.sources, object)[weighing.weights == 0])]
    if noise:
        notes.append(
            f"Left out as noise, with one hump and no tie to any other column: {listed(noise)}. "
            "Keep a column with --use."
        )
    clusters = descriptions(measured, labels)
    if count not in (None, len(clusters)):
        notes.append(f"For {name} the number is only an aim: it made {len(clusters)}, not {count}.")
    error = None if known is None else _scored(known, labels, clusters, notes)
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=2)
    return Clustering(
        labels=labels,
        clusters=clusters,
        method=name,
        was_chosen=count is None,
        scaling=weighing.kind,
        features=[each for each in measured.columns.used if each not in noise],
        left_out={**measured.columns.left_out, **dict.fromkeys(noise, "noise")},
        silhouette=width,
        label=None if known is None else str(known.name),
        error_rate=error,
        noun="row" if samples.lengths is None else "recording",
        notes=notes,
    )


def checked_count(n_clusters: Any) -> int | None:
    count = wanted_count(n_clusters)
    require((count or 1) <= MOST_CLASSES, f"The limit is {MOST_CLASSES:,} clusters. Ask for fewer.")
    return count


def _samples_and_labels(X: Any, y: Any) -> tuple[Samples, "pd.Series[Any] | None", list[str]]:
    if isinstance(X, Dataset):
        require(
            X.kind != "strings",
            f'The samples are strings of symbols, from column "{X.columns[0]}", but clustering '
            "takes tables, recordings and images. Make a table of features from them.",
        )
        y = X.y if y is None else y
    elif isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string":
        names = [str(getattr(y, "name", None))] if y is not None else []
        if name := next(iter(find_columns(X.columns, [*names, *LABEL_NAMES]).values()), None):
            X, y = X.drop(columns=name), X[name] if y is None else y
    samples, notes = Samples.of(X), []
    require(len(samples) > 1, "There is only 1 sample. Clustering needs two or more.")
    if y is not None:
        require(np.shape(y) == (len(samples),), f"y must have {len(samples):,} labels, one each.")
        return samples, pd.Series(np.asarray(y, object), name=getattr(y, "name", None) or "y"), []
    last = samples.table.iloc[:, -1]
    if isinstance(X, Dataset) and 1 < last.nunique() <= min(30, len(last) / 5):
        others = samples.table.iloc[:1000, :-1].iloc[:, -50:].nunique()
        if len(others) and others.min() > 2 * last.nunique():
            notes.append(
                f'The last column, "{last.name}", is used as a feature. If it holds known classes, '
                f'give --label "{last.name}".'
            )
    return samples, None, notes


def _weighing(
    measured: Measurements, scale: str, count: int | None, seed: int, n_jobs: int | None
) -> Weighing:
    if scale != "auto" or measured.columns.width == 1:
        return fixed_weighing(measured, scale)

    def partition(rows: FloatArray, count: int | None) -> IntArray:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = METHODS["cmeans"].fit(rows, count and count_distinct(rows, count), seed, n_jobs)
        return np.unique(model.labels_, return_inverse=True)[1]

    rows = np.flatnonzero(measured.is_ordinary)
    most = min(_COMPARED_ROWS, max(200, _COMPARED_CELLS // measured.columns.width))
    some = measured.standard[rows[some_rows(len(rows), most, seed)]]
    return best_weighing(measured, some, count, partition)


def _labels(
    Z: FloatArray,
    measured: Measurements,
    name: str,
    count: int | None,
    seed: int,
    n_jobs: int | None,
    notes: list[str],
) -> IntArray:
    """Numbered from the largest cluster down; −1 for a sample without readings."""
    rows, method = np.flatnonzero(measured.is_ordinary), METHODS[name]
    if method.most_rows and len(rows) > method.most_rows:
        rows = rows[some_rows(len(rows), method.most_rows, seed)]
        notes.append(f"{name} is fitted to {len(rows):,} random samples, and assigns the rest.")
    model = method.fit(Z if len(rows) == len(Z) else Z[rows], count, seed, n_jobs)
    labels = np.full(len(Z), -1)
    labels[rows] = model.labels_
    if (is_left := measured.is_usable & (labels < 0)).any():
        labels[is_left] = model.predict(Z[is_left])
    if method.leaves_strays and count is None:
        _join_strays(Z, labels, rows, n_jobs, notes)
    places = pd.factorize(labels[measured.is_usable])[0]
    labels[measured.is_usable] = np.argsort(-np.bincount(places), kind="stable").argsort()[places]
    return labels


def _join_strays(
    Z: FloatArray, labels: IntArray, fitted: IntArray, n_jobs: int | None, notes: list[str]
) -> None:
    """Give the rows of tiny clusters the label of the nearest fitted row in a large one."""
    is_large = np.bincount(labels[fitted]) >= min(fewest_rows(len(fitted)), _SURELY_A_CLUSTER)
    strays = np.flatnonzero((labels >= 0) & ~is_large[labels])
    if len(strays) and is_large.any():
        others = fitted[is_large[labels[fitted]]]
        nearest = NeighbourIndex(Z[others]).search(Z[strays], 1, n_jobs)[1][:, 0]
        labels[strays] = labels[others[nearest]]
        notes.append(
            f"Joined to the nearest cluster, as the tree left them apart: "
            f"{counted(len(strays), 'stray sample')}."
        )


def _scored(
    known: "pd.Series[Any]", labels: IntArray, clusters: list[dict[str, Any]], notes: list[str]
) -> float | None:
    """The error rate. Each cluster's description gets its commonest class."""
    if unlabelled := int(known.isna().sum()):
        notes.append(f"Not scored for want of a label: {counted(unlabelled, 'sample')}.")
    is_scored = known.notna().to_numpy() & (labels >= 0)
    classes, labels = known[is_scored].astype(str), labels[is_scored]
    if (distinct := classes.nunique()) > min(MOST_CLASSES, max(50, 0.9 * len(classes))):
        notes.append(
            f'"{known.name}" has {distinct:,} different values, too many for classes, so there is '
            "no error rate. It is left out all the same."
        )
        return None
    for cluster, members in classes.groupby(labels):
        shares = members.value_counts(normalize=True)
        clusters[int(str(cluster))] |= {
            "label": shares.index[0],
            "label_share": float(shares.max()),
        }
    return error_rate(classes, labels) if len(labels) else None
