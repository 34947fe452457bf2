"""Which sensors a model can lean on, and which methods it was chosen from."""

import pandas as pd

from patrec.data.source import counted
from patrec.recognizer import Recognizer
from patrec.report import plots
from patrec.report.evidence.sensors import Worth
from patrec.report.page import Page
from patrec.report.sections.adding import add_figures, plotted
from patrec.report.verdict import percent


def add_sensors(page: Page, model: Recognizer) -> None:
    if (worth := Worth.of(model)) is None:
        return
    table, noun, count = worth.table, worth.grouping.noun, len(set(worth.grouping.sensors))
    how = (
        f"Measured on {worth.rows:,} training samples with a quick forest, not the model, and "
        "always on samples that it had not seen. All classes count alike. With all "
        f"{counted(count, noun)} it gets {percent(worth.accuracy)} right; guessing gets "
        f"{percent(worth.chance)}."
    )
    page.section("Which sensors matter")
    if not worth.is_telling:
        page.text(f"{how} That is no clear gain, so it cannot say which {noun}s matter.")
        return
    fewer = f"The plots have the {len(table)} that matter most." * (len(table) < count)
    page.text(" ".join(filter(None, [how, worth.grouping.remark, fewer])))
    lost, alone = pd.Series(100 * table["lost"].clip(lower=0)), pd.Series(100 * table["alone"])
    figures = [
        (
            plotted(plots.importance, lost, label="votes lost by the right class, %"),
            f"What is lost when one {noun}'s readings are shuffled. Those that say the same "
            "share their credit, so not all with a short bar can go at once.",
        ),
        (
            plotted(plots.importance, alone, label="accuracy by itself, %"),
            f"What each tells with no other. Near {worth.chance:.0%} it tells nothing by itself.",
        ),
    ]
    add_figures(page, figures)


def add_candidates(page: Page, model: Recognizer) -> None:
    if len(model.validation_.candidates) > 1:
        caption = (
            "Each method's held-out accuracy by itself. The model blends those that were kept. "
            "The accuracy in the verdict allows for this choice."
        )
        add_figures(page, [(plotted(plots.candidates, model), caption)], "The candidates")
