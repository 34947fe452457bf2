"""The report on the clusters of a table or of recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.cluster.analysis.clustering import Clustering
from patrec.data.source import counted
from patrec.report import plots
from patrec.report.commands import Commands, File, unused
from patrec.report.evidence.samples import dataset_of
from patrec.report.page import Page
from patrec.report.sections.adding import add_figures, add_notes, add_table, plotted
from patrec.report.sections.samples import add_samples
from patrec.report.verdict import Verdict, percent
from patrec.stats.validation import require

_APART, _OVERLAPPING = 0.5, 0.25  # silhouettes


def cluster_report(
    clustering: Clustering,
    data: Any = None,
    *,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """What clusters were found, how clearly, and what sets each apart.

    Parameters
    ----------
    clustering, data
        The result of `patrec.cluster.find_clusters`, and what it was given.
    data_files, options
        For the title and the suggested commands, as for `training_report`.
    """
    commands, noun = Commands.of(None, data_files, options), clustering.noun
    size = (
        f"{counted(len(clustering.labels), noun)}, {counted(len(clustering.features), 'feature')}"
    )
    page = Page(commands.title("Cluster report"), f"{size}, by {clustering.method}")
    how = "chosen from the data" if clustering.was_chosen else "asked for"
    figures = {"Clusters": (f"{clustering.n_clusters:,}", how)}
    if clustering.silhouette is not None:
        figures["Silhouette"] = f"{clustering.silhouette:.2f}", "over 0.5 is well apart"
        figures["Largest"] = percent(clustering.clusters[0]["share"]), f"of the {noun}s"
    if clustering.error_rate is not None:
        figures["Error rate"] = percent(clustering.error_rate), f'against "{clustering.label}"'
    _verdict(clustering, commands).open(page).key_figures(figures)
    samples = None if data is None else dataset_of(data)
    add_notes(page, "Notes on the data", [*(samples.notes if samples else ()), *clustering.notes])
    page.section("The clusters")
    if clustering.n_clusters > 1:
        caption = "How far each cluster lies above or below the mean of all samples."
        add_figures(page, [(plotted(plots.cluster_profiles, clustering), caption)])
    add_table(page, _described(clustering), formats={"share": ".1%", f"{noun}s": ","})
    if samples is not None:
        require(
            len(samples.X) == len(clustering.labels),
            "These are not the samples that were clustered. Give those, or none.",
        )
        names = [f"cluster {number}" for number in range(clustering.n_clusters)]
        y = pd.Series(np.array([*names, None], object)[clustering.labels], name="cluster")
        columns = clustering.features if samples.kind == "table" else None
        add_samples(page, replace(samples, y=y), columns, classes=names, kind="cluster")
    return page


def _verdict(clustering: Clustering, commands: Commands) -> Verdict:
    count, width, samples = clustering.n_clusters, clustering.silhouette, f"{clustering.noun}s"
    verdict = Verdict()
    if width is None:
        verdict.headline = f"No groups stand apart among the {samples}."
        if not clustering.was_chosen:
            verdict.headline = f"All {samples} are in one cluster."
    elif width > _APART:
        verdict.headline = f"The {samples} fall into {count:,} clusters that lie well apart."
        verdict.say("", "good")
    else:
        how = "overlap" if width > _OVERLAPPING else "are hardly apart"
        verdict.headline = f"The {samples} were divided into {count:,} clusters, which {how}."
        verdict.say(
            "They may be slices of one cloud. The measure assumes round clusters, so check the "
            "map for rings and chains.",
            "caution",
        )
    if not clustering.was_chosen and count > 1:
        verdict.say("The number was asked for, and any data can be cut into that many parts.")
    if clustering.error_rate is not None:
        verdict.say(
            f'They agree with "{clustering.label}" on {percent(1 - clustering.error_rate)} of the '
            f"{samples}, under the best matching. The labels played no part in finding them."
        )

    def again(**more: Any) -> str:
        return commands.line(
            "cluster", *commands.data, repeat=None, **more, out=unused("clusters.csv")
        )

    if count > 1:
        verdict.advise("Look at a few samples of each cluster, and find out what they share.")
    if clustering.was_chosen:
        text = "See whether it holds with one more:" if count > 1 else "To divide it all the same:"
        verdict.advise(text, again(clusters=count + 1))
    else:
        verdict.advise("Let the data choose the number:", again(clusters="auto"))
    if width is not None and width <= _APART and clustering.method != "gaussian":
        verdict.advise("Allow clusters that are not round:", again(method="gaussian"))
    return verdict


def _described(clustering: Clustering) -> pd.DataFrame:
    rows = []
    for each in clustering.clusters:
        traits = (
            f"{name} {how}" if how[0] == '"' else f"{how} {name}"
            for name, how in each["apart"].items()
        )
        row = {"cluster": each["cluster"], f"{clustering.noun}s": each["size"]}
        row |= {"share": each["share"], "set apart by": ", ".join(traits)}
        if each.get("label") is not None:
            row["commonest label"] = f"{each['label']} ({each['label_share']:.0%})"
        rows.append(row)
    return pd.DataFrame(rows)
