"""The report on which sensors to keep."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from patrec.data.source import counted, listed
from patrec.recognizer.selecting.result import Selection
from patrec.report import plots
from patrec.report.commands import READING, Commands, File, unused
from patrec.report.evidence.samples import dataset_of
from patrec.report.page import Page
from patrec.report.sections.adding import add_facts, add_figures, add_notes, add_table, plotted
from patrec.report.sections.samples import add_samples
from patrec.report.verdict import Verdict, named, percent

_NEGLIGIBLE = 0.02  # in accuracy
_MOST_TYPED = 60  # columns in a command


def selection_report(
    selection: Selection,
    data: Any = None,
    y: Any = None,
    *,
    columns_file: File | None = None,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """Which sensors to keep, and what each one more or less would bring.

    Parameters
    ----------
    selection, data, y
        The result of `select_features`, and what it was given.
    columns_file, data_files, options
        For the title and the suggested commands. `columns_file` is where ``selection.table()``
        was written.
    """
    commands, choice, every = (
        Commands.of(None, data_files, options),
        selection.choice,
        selection.curve[-1],
    )
    samples = None if data is None else dataset_of(data, y)
    verdict = _verdict(selection, None if samples is None else samples.y)
    _advise(verdict, selection, commands, columns_file)
    size = f"Among {counted(len(every.sensors), selection.noun)}"
    page = verdict.open(Page(commands.title("Selection report"), size))
    low, high = choice.accuracy.interval
    figures = {
        "Keep": (f"{len(choice.sensors):,}", f"of {counted(len(every.sensors), selection.noun)}"),
        "Accuracy": (percent(choice.accuracy.value), f"95% interval {low:.1%} to {high:.1%}"),
        "With all": (percent(every.accuracy.value), "by the same classifiers"),
    }
    if choice.cost is not None:
        figures["Cost"] = f"{choice.cost:,.6g}", f"of {every.cost:,.6g}"
    if choice.mean_loss is not None:
        figures["Mean loss"] = f"{choice.mean_loss:.3g}", f"with all, {every.mean_loss:.3g}"
    page.key_figures(figures)
    add_notes(page, "What the audit found", [*(samples.notes if samples else ()), *selection.notes])
    page.section(f"Accuracy against the number of {selection.noun}s")
    caption = "The choice is made anew in each fold, so these figures do not flatter it."
    add_figures(page, [(plotted(plots.selection_curve, selection), caption)])
    add_table(
        page, _curve(selection), formats={"accuracy": ".1%", "cost": ",.6g", "mean loss": ".3g"}
    )
    if samples is not None:
        add_samples(page, samples, selection.selected, title="The samples, by what is kept")
    lines = [("Columns", ", ".join(selection.selected)), ("Validation", selection.validation)]
    add_facts(page, "The selection", lines)
    return page


def _verdict(selection: Selection, y: "pd.Series[Any] | None") -> Verdict:
    choice, every = selection.choice, selection.curve[-1]
    verdict = Verdict(
        f"Keep {len(choice.sensors):,} of the {counted(len(every.sensors), selection.noun)}: "
        f"{named(choice.sensors)}."
    )
    lost = every.accuracy.value - choice.accuracy.value
    verdict.say(
        f"With those, quick classifiers are right for {percent(choice.accuracy.value)} of held-out "
        f"samples; with all, for {percent(every.accuracy.value)}.",
        "good" if lost <= _NEGLIGIBLE else "caution",
    )
    aim = "best accuracy"
    if choice.mean_loss is not None:
        aim = "least loss"
        verdict.say(f"The mean loss is {choice.mean_loss:.3g}; with all, {every.mean_loss:.3g}.")
    if selection.is_suggested:
        verdict.say(f"They are the fewest that come close to the {aim} of those tried.")
    if y is not None and choice.mean_loss is None:  # costs give up accuracy on purpose
        chance = y.value_counts(normalize=True).max()
        verdict.is_chance = bool(choice.accuracy.interval[0] <= chance)
        doubt = " The choice is not clearly better than that, so it may mean nothing."
        verdict.say(
            f"Always answering the largest class gets {percent(chance)}."
            + doubt * verdict.is_chance,
            "bad" if verdict.is_chance else "neutral",
        )
        if verdict.is_chance and all(
            each.accuracy.interval[0] <= chance for each in selection.curve
        ):
            verdict.details.insert(0, verdict.headline.replace("Keep", "It would keep", 1))
            verdict.headline = f"No choice of {selection.noun}s is clearly better than guessing."
    if without := selection.without:
        verdict.say(
            f"{named(selection.suspects)} may give the label away. Without, keep "
            f"{named(without.choice.sensors)}, for {percent(without.choice.accuracy.value)}.",
            "caution",
        )
    return verdict


def _advise(
    verdict: Verdict, selection: Selection, commands: Commands, columns_file: File | None
) -> None:
    def again(**more: Any) -> str:
        return commands.line("select", *commands.data, repeat=None, **more)

    if verdict.is_chance:
        verdict.advise(
            f"Drop no {selection.noun} on this evidence. Keep more, collect more samples, or, if "
            "a rare class is what matters, select with --loss."
        )
    if selection.without:
        text = f"If new samples will lack {named(selection.suspects)}, select without:"
        verdict.advise(text, again(ignore=[*selection.suspects]))
    if columns_file is None and len(selection.selected) > _MOST_TYPED:
        verdict.advise(
            "Write the columns to a file:", again(out=(columns_file := unused("columns.csv")))
        )
    kept = {name.casefold() for name in selection.selected}
    use = [name for name in commands.options.get("use", ()) if name.casefold() in kept]
    chosen = {"columns": columns_file} if columns_file else {"only": [*selection.selected]}
    more: dict[str, Any] = {"use": use, **chosen, "out": unused("model.patrec")}
    if not verdict.is_chance:
        command = commands.line("train", *commands.data, repeat=(*READING, "loss"), **more)
        verdict.advise("Train on these:", command)
    best = max(each.accuracy.value for each in selection.curve) - _NEGLIGIBLE
    is_free = "budget" not in commands.options and selection.choice.mean_loss is None
    if selection.choice.accuracy.value < best and is_free:
        enough = next(each for each in selection.curve if each.accuracy.value >= best)
        count = len(enough.sensors)
        verdict.advise(f"For {percent(enough.accuracy.value)}, keep {count:,}:", again(keep=count))


def _curve(selection: Selection) -> pd.DataFrame:
    rows, before = [], list[str]()
    for each in selection.curve:
        low, high = each.accuracy.interval
        is_chosen = len(each.sensors) == len(selection.choice.sensors)
        row = {"": "chosen" * is_chosen, "keep": len(each.sensors), "accuracy": each.accuracy.value}
        row["95% interval"] = f"{low:.1%} to {high:.1%}"
        row |= {} if each.cost is None else {"cost": each.cost}
        row |= {} if each.mean_loss is None else {"mean loss": each.mean_loss}
        now, earlier = set(each.sensors), set(before)
        added = listed((name for name in each.sensors if name not in earlier), quote="")
        row["added"] = "all the rest" if each is selection.curve[-1] and before else added
        row["dropped"] = listed((name for name in before if name not in now), quote="")
        rows.append(row)
        before = each.sensors
    table = pd.DataFrame(rows)
    return table if table["dropped"].any() else table.drop(columns="dropped")
