"""Where a model goes wrong, and how far its confidence can be trusted."""

from typing import Any

import numpy as np
import pandas as pd

from patrec.data import Dataset
from patrec.evaluate import Scores
from patrec.report import plots
from patrec.report.evidence.trends import Trends
from patrec.report.page import Page
from patrec.report.sections.adding import add_figures, add_table, plotted

_DATES = 3e8, 4e9  # the seconds of 1979 and 2096; the reader gives dates so
_FEWEST_CLASSES, _MOST_CLASSES = 3, 15  # in the table; of more, it has the worst


def add_mistakes(page: Page, scores: Scores, noun: str) -> None:
    if scores.breakdown is None or len(scores.breakdown.classes) == 1:
        return
    has_choice = len(scores.breakdown.trained) > 1
    page.section("Which classes are confused" if has_choice else "Which classes are caught")
    caption = "What each true class is taken for when the model must choose."
    roc = "ROC: how many of a class are found, against how many others are taken for it."
    if has_choice:
        figures = (plotted(plots.confusion, scores), caption), (plotted(plots.roc, scores), roc)
        add_figures(page, figures)
    classes = scores.breakdown.per_class()
    classes = classes[classes["rows"] > 0]
    caption = (
        "Recall is the share of a class that is found; precision, how often its name is right."
    )
    if len(classes) > _MOST_CLASSES:  # a new class does well by being unknown
        success = classes["recall"].where(classes["trained"], classes["unknown"] / classes["rows"])
        count = int(np.clip((success < 1).sum(), _FEWEST_CLASSES, _MOST_CLASSES))
        caption = f"The worst {count} of {len(classes):,} classes. {caption}"
        classes = classes.iloc[success.argsort(kind="stable")[:count]]
    taken_for: dict[Any, str] = dict.fromkeys(classes.index[~classes["trained"]], "(never trained)")
    for true, best, count in scores.breakdown.mistakes():
        taken_for.setdefault(true, f"{best} ({count:,})")
    intervals = zip(classes["recall_low"], classes["recall_high"], strict=True)
    columns = {
        "class": classes.index.map(str),
        f"{noun}s": classes["rows"].to_numpy(),
        "recall": classes["recall"].to_numpy(),
        "95% interval": [
            "" if pd.isna(low) else f"{low:.0%} to {high:.0%}" for low, high in intervals
        ],
        "precision": classes["precision"].to_numpy(),
        "declined": classes["rejected"].to_numpy(),
        "most taken for": [taken_for.get(name, "") for name in classes.index],
    }
    formats = dict.fromkeys(("recall", "precision", "declined"), ".1%") | {f"{noun}s": ","}
    if not has_choice:
        columns = {name: columns[name] for name in ("class", f"{noun}s", "declined")}
        caption = "Samples of any class but the trained one should be declined."
    elif not taken_for:
        del columns["most taken for"]
    add_table(page, pd.DataFrame(columns), caption, formats)


def add_confidence(page: Page, scores: Scores) -> None:
    if scores.curves is None:
        return
    figures = [
        (
            plotted(plots.error_reject, scores),
            "Error against rejection: the error that is left once the least sure samples are "
            "declined. --max-error or --reject-cost picks a point on this curve.",
        ),
        (
            plotted(plots.calibration, scores),
            "Calibration: on the diagonal, a confidence of 80% is right 80% of the time. Below "
            "it, the model is too sure.",
        ),
    ]
    add_figures(page, figures, "How far to trust the confidence")


def add_trends(page: Page, trends: Trends, data: Dataset, has_choice: bool) -> None:
    """Without a choice of classes, the forced answer is always right."""
    figures, has_groups = [], has_choice and trends.groups is not None
    if has_groups:
        ax = plotted(plots.accuracy_by_group, trends.hits, trends.groups)
        caption = "Accuracy by group. Large differences mean that a new group is hard to foretell."
        figures.append((ax, caption))
    if trends.moments is not None:
        shares = ({"right": trends.hits} if has_choice else {}) | {"unknown": trends.unknown}
        moments: pd.Series[Any] = pd.Series(trends.moments, name="row")
        order = "in the order of the rows"
        if data.times is not None:
            moments, order = moments.rename(str(data.times.name or "time")), "over time"
            if moments.between(*_DATES).all():
                moments = pd.to_datetime(moments, unit="s")
        ax = plotted(plots.drift, moments, shares)
        signs = "fewer right answers and " * has_choice + "more unknown samples"
        figures.append((ax, f"Drift {order}: it shows as {signs}."))
    titles = {(True, True): "Groups and drift", (True, False): "Groups"}
    title = titles.get((has_groups, trends.moments is not None), "Drift")
    add_figures(page, figures, title)
