"""How new samples lie to those of training."""

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.data import Dataset
from patrec.recognizer import Recognizer
from patrec.recognizer.drift.displacement import displacement
from patrec.recognizer.drift.stuck import stuck_features
from patrec.recognizer.strings.intake import intake_of
from patrec.report import plots
from patrec.report.evidence.answers import answerable
from patrec.report.evidence.grouping import Grouping
from patrec.report.evidence.sensors import MOST_SENSORS
from patrec.report.page import Page
from patrec.report.sections.adding import add_figures, plotted
from patrec.stats.sampling import sample_rows

_MOST_TRAINING = 1000
_SIDES = ["training", "new"]


def add_shift(page: Page, model: Recognizer, data: Dataset, picked: IntArray | None = None) -> None:
    if (reference := model.parts.reference) is None or model.parts.kind == "strings":
        return
    places, some = answerable(model, data, 0.25, always=picked)
    features, rows = intake_of(model, some).pieces(model)
    new, is_picked = features[rows], np.isin(places, () if picked is None else picked)
    has_readings = ~np.isnan(new).all(axis=1)
    new, is_picked = new[has_readings], is_picked[has_readings]
    if not len(new):
        return
    old = reference.X[sample_rows(reference.labels, _MOST_TRAINING, seed=0)]
    ax = plotted(
        plots.sample_map,
        pd.DataFrame(np.vstack([old, new])).rank().to_numpy(),  # or the largest readings rule
        np.repeat(_SIDES, [len(old), len(new)]),
        method="pca",
        marked=len(old) + np.flatnonzero(is_picked),
        classes=_SIDES,
    )
    caption = f"{len(old):,} training samples and {len(new):,} new ones on one map, by ranks."
    figures = [(ax, caption + " Rings mark those to label." * bool(is_picked.any()))]
    if len(new) >= 3:
        grouping = Grouping.of(model, reference)
        shifts = np.abs(displacement(reference, new, stuck_features(reference, new)).overall)
        moved = pd.Series(shifts).groupby(np.array(grouping.sensors, object)).max()
        caption = (
            f"How far each {grouping.noun} reads from the most similar training samples. Under 1 "
            "is within their usual scatter. New classes move this too."
        )
        caption += f" These {MOST_SENSORS} moved most." * (len(moved) > MOST_SENSORS)
        ax = plotted(plots.importance, moved.nlargest(MOST_SENSORS), label="shift ÷ usual scatter")
        figures.append((ax, caption))
    add_figures(page, figures, "How the sensors have moved")
