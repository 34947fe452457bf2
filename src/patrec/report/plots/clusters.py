"""How many clusters there are, and what they are like."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from patrec.drawing.canvas import (
    axes,
    colour_bar,
    finished,
    in_whole_numbers,
    legend,
    lines_in,
    name_ticks,
    room,
    titles,
)
from patrec.drawing.palette import BLUE, RED
from patrec.report.plots.bars import counts_plot, height_for, name_rows
from patrec.report.plots.classes import Labels, per_sample
from patrec.report.plots.given import fitted, mean_of, numbers
from patrec.stats.validation import require

_MOST_COLUMNS, _MOST_CLUSTERS = 20, 50


def cluster_sizes(clustering: Any, *, ax: Axes | None = None) -> Axes:
    """The size of each cluster, from `find_clusters`, a fitted clusterer or its labels."""
    if hasattr(clustering, "fit"):
        fitted(clustering, ["labels_"], "a fitted clusterer")
    found = getattr(clustering, "labels_", getattr(clustering, "labels", clustering))
    found = numbers(per_sample(found, "The clusters' labels"), "The clusters' labels")
    labels = Labels.of(np.where(found < 0, np.nan, found), len(found))
    names = [f"cluster {name:g}" for name in labels.names]
    return counts_plot(Labels(names, labels.places), "clusters", ax)


def cluster_profiles(clustering: Any, *, ax: Axes | None = None) -> Axes:
    """How far each cluster of `find_clusters` lies above or below the mean, column by column."""
    fitted(clustering, ["clusters"], "the result of find_clusters")
    clusters = clustering.clusters
    names = list(clusters[0]["spread"])
    require(len(names) > 0, "These clusters have no columns of numbers. Use cluster_sizes.")
    centres, spreads = (
        np.array([[each[part][name] for name in names] for each in clusters], float)
        for part in ("centre", "spread")
    )
    shares = np.array([[each["share"]] for each in clusters]) * ~np.isnan(centres)
    shares /= shares.sum(axis=0).clip(1e-300)
    gaps = centres - np.nansum(shares * centres, axis=0)
    spread = np.sqrt(np.nansum(shares * (gaps**2 + spreads**2), axis=0))
    gaps = (gaps / np.where(spread > 0, spread, 1))[:_MOST_CLUSTERS]
    ax = axes(ax)
    kept = np.sort(np.argsort(-mean_of(gaps**2), kind="stable")[: lines_in(ax, _MOST_COLUMNS)])
    look: dict[str, Any] = {"aspect": "auto", "interpolation": "none", "origin": "upper"}
    shades = ax.imshow(gaps[:, kept].T, cmap="RdBu_r", vmin=-2.5, vmax=2.5, **look)
    name_rows(ax, [names[at] for at in kept], 0.33)
    ticks = np.arange(0, len(gaps), 1 if len(gaps) <= 12 else 5)
    name_ticks(ax.xaxis, ticks, list(map(str, ticks)))
    colour_bar(ax, shades, "deviations from the mean", ticks=[-2, 0, 2])
    notes = [
        f"The {len(kept)} most telling of {len(names):,} columns." * (len(kept) < len(names)),
        f"The {len(gaps)} largest of {len(clusters):,} clusters." * (len(gaps) < len(clusters)),
    ]
    titles(ax, "cluster", notes=notes)
    return finished(ax, max(height_for(len(kept)), 1.8))


def dendrogram(
    model: Any,
    labels: Sequence[Any] | None = None,
    *,
    max_leaves: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The tree of a fitted `Hierarchical`, with as many leaves as fit across by default."""
    fitted(model, ["dendrogram"], "a fitted Hierarchical")
    if max_leaves is None:
        max_leaves = 60 if not isinstance(ax, Axes) else int(np.clip(6.4 * room(ax), 2, 60))
    drawn: Axes = model.dendrogram(labels, max_leaves=max_leaves, ax=ax)
    return drawn


def cj_curve(model: Any, *, chosen: int | None = None, ax: Axes | None = None) -> Axes:
    """J against the number of clusters, from `CMeans("auto")` or from J for c = 1, 2, 3 …"""
    curve = model
    if hasattr(model, "fit"):
        fitted(model, ["inertia_curve_"], 'a CMeans fitted with n_clusters="auto", or values of J')
        curve, chosen = model.inertia_curve_, chosen or model.n_clusters_
    curve = numbers(curve, "The curve")
    require(curve.ndim == 1 and np.isfinite(curve).any(), "Give J for c = 1, 2, 3 …, in a list.")
    counts = np.arange(1, len(curve) + 1)
    require(chosen is None or chosen in counts, f"chosen must be from 1 to {len(curve)}.")
    ax = axes(ax)
    ax.plot(counts, curve, color=BLUE, marker="o" if len(curve) <= 60 else "", ms=4)
    in_whole_numbers(ax.xaxis)
    scale_for(ax, curve)
    titles(ax, "clusters c", "sum of squares J")
    if chosen is not None:
        ring = ax.plot(chosen, curve[int(chosen) - 1], "o", ms=12, mfc="none", mec=RED, mew=2)[0]
        legend(ax, [(ring, f"chosen: c = {chosen}")])
    return finished(ax, 2.5)


def scale_for(ax: Axes, values: Any) -> None:
    """A logarithmic y axis where a linear one would flatten most of the curve."""
    if np.nanmin(values) > 0 and np.nanmax(values) > 100 * np.nanmin(values):
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
