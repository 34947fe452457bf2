"""What each cluster is like, in the units of the data."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.cluster.analysis.measurements import Measurements
from patrec.data.source import counted

_MOST_APART, _MOST_SHOWN = 3, 8
_LEAST_EFFECT = 0.8  # standard deviations between a cluster's mean and that of the rest


def descriptions(measured: Measurements, labels: IntArray) -> list[dict[str, Any]]:
    """For each cluster, plain data. A text column's centre is its commonest value."""
    columns, is_member = measured.columns, labels >= 0
    table = pd.DataFrame(measured.values, copy=False)
    groups = (table if is_member.all() else table[is_member]).groupby(labels[is_member])
    means, counts = groups.mean().to_numpy(), groups.count().to_numpy()
    spreads, sizes = groups.std(ddof=0).to_numpy(), np.bincount(labels[is_member])
    effects, count = _effects(means, spreads, counts), len(columns.numbers)
    described = []
    for cluster, size in enumerate(sizes.tolist()):
        centre = dict(zip(columns.numbers, _plain(means[cluster, :count]), strict=True))
        spread = dict(zip(columns.numbers, _plain(spreads[cluster, :count]), strict=True))
        traits = {
            name: (abs(effect), "high" if effect > 0 else "low")
            for name, effect in zip(columns.numbers, effects[cluster].tolist(), strict=False)
        }
        start = count
        for text in columns.texts:
            shares = np.nan_to_num(means[cluster, start : start + text.width])
            gains = effects[cluster, start : start + text.width]
            if text.width < len(text.categories):  # one mark stands for both values
                shares, gains = np.r_[shares, 1 - shares], np.r_[gains, -gains]
            centre[text.name] = text.categories[shares.argmax()] if shares.any() else None
            traits[text.name] = gains[shares.argmax()], f'"{centre[text.name]}"'
            start += text.width
        telling = sorted(traits, key=lambda name: -traits[name][0])[:_MOST_APART]
        apart = {name: traits[name][1] for name in telling if traits[name][0] >= _LEAST_EFFECT}
        facts = {"cluster": cluster, "size": size, "share": size / int(sizes.sum())}
        described.append(facts | {"centre": centre, "spread": spread, "apart": apart})
    return described


def _effects(means: FloatArray, spreads: FloatArray, counts: IntArray) -> FloatArray:
    """Each mean less that of all other samples, over the root of their mean variance."""
    with np.errstate(invalid="ignore", divide="ignore"):
        offsets = np.nan_to_num(means - np.nansum(counts * means, axis=0) / counts.sum(axis=0))
        squares = counts * (np.nan_to_num(spreads) ** 2 + offsets**2)
        others = counts.sum(axis=0) - counts
        other_offsets = -counts * offsets / others
        other_variances = ((squares.sum(axis=0) - squares) / others - other_offsets**2).clip(0)
        effects = (offsets - other_offsets) / np.sqrt((spreads**2 + other_variances) / 2)
    return np.asarray(np.nan_to_num(np.where(others > 0, effects, 0)))


def _plain(values: FloatArray) -> list[Any]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def cluster_lines(cluster: dict[str, Any], noun: str) -> Iterator[tuple[str, str]]:
    """A title and a text for each line. Of many columns, it shows those that set it apart."""
    size = f"{counted(cluster['size'], noun)} ({cluster['share']:.1%})"
    if cluster.get("label") is not None:
        size += f', {cluster["label_share"]:.0%} of them labelled "{cluster["label"]}"'
    yield f"Cluster {cluster['cluster']}", size
    centre, apart = cluster["centre"], cluster["apart"]
    shown = [*centre] if len(centre) <= _MOST_SHOWN else [*apart] or [*centre][:_MOST_APART]
    values = [f"{name} {with_spread(centre[name], cluster['spread'].get(name))}" for name in shown]
    if values:
        yield "  centre", ", ".join(values) + ", …" * (len(shown) < len(centre))
    if apart:
        traits = (
            f"{name} {how}" if how[0] == '"' else f"{how} {name}" for name, how in apart.items()
        )
        yield "  apart by", ", ".join(traits)


def with_spread(centre: Any, spread: float | None) -> str:
    """To three digits of the spread, however large the centre.

    >>> with_spread(100000001.2341, 0.5), with_spread(2.5e-7, 1.25e-8), with_spread("red", None)
    ('100000001.234 ± 0.5', '2.5e-07 ± 1.25e-08', '"red"')
    """
    if spread is None:
        return "missing" if centre is None else f'"{centre}"'
    if spread <= 1e-13 * abs(centre):
        return f"{centre:.12g}"
    places = 2 - math.floor(math.log10(spread))
    return f"{round(centre, places) + 0:.15g} ± {round(spread, places):.15g}"
