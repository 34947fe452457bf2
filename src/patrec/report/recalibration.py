"""The reports on the two steps of recalibrating: what to label, and what that brought."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.data import Dataset
from patrec.data.source import counted
from patrec.decide.rule import STATUSES, UNKNOWN
from patrec.recognizer import Recognizer
from patrec.recognizer.describing import scored_noun, summary_lines
from patrec.report.commands import Commands, File, unused
from patrec.report.evidence.answers import answerable, decided, labelled
from patrec.report.evidence.samples import dataset_of, whereabouts, with_readings
from patrec.report.page import Page
from patrec.report.sections.adding import add_facts, add_notes, add_table
from patrec.report.sections.scores import add_mistakes
from patrec.report.sections.shift import add_shift
from patrec.report.training import model_verdict
from patrec.report.verdict import Verdict, judge_alarms, percent
from patrec.stats.validation import require

_READING = ("ignore", "sheet", "recording", "time", "encoding")
_MANY_UNKNOWN = 0.1
_FEW_LABELS = 30
_SHARE = 0.4  # of the samples that a report may decide, since there are two models


def picking_report(
    model: Recognizer,
    data: Any,
    picked: Any,
    *,
    picks_file: File | None = None,
    model_file: File | None = None,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """Which new samples to label, and how far the sensors have moved.

    Parameters
    ----------
    model, data, picked
        `picked` is what ``model.pick(data, n)`` gave.
    picks_file, model_file, data_files, options
        For the title and the suggested commands, as for `training_report`.
    """
    data = replace(dataset_of(data, None, model), y=None)
    commands, noun = Commands.of(model_file, data_files, options), model.parts.sample
    picked = np.asarray(picked, np.int64)
    require(
        picked.ndim == 1 and bool(np.all((picked >= 0) & (picked < len(data.X)))),
        "picked must hold places in the data, from 0, as model.pick gives them.",
    )
    decisions, notes = decided(model, *answerable(model, data, _SHARE, always=picked))
    unknown = float(np.mean(decisions["status"] == UNKNOWN))
    verdict = Verdict(f"Label {len(picked):,} of the {counted(len(data.X), f'new {noun}')}.")
    verdict.say("Each stands for many like it, so their labels teach the most.")
    verdict.say(
        f"As it is, the model calls {percent(unknown)} of the new {noun}s unknown; on samples like "
        f"those of training that is about {model.rule_.unknown_rate:.0%}.",
        "caution" if unknown > _MANY_UNKNOWN else "neutral",
    )
    judge_alarms(verdict, notes)
    picks, given = (
        str(picks_file or unused("picks.csv")),
        ("recalibrate", commands.model, *commands.data),
    )
    if picks_file is None:
        command = commands.line(*given, repeat=_READING, pick=len(picked), out=picks)
        verdict.advise("Write the list to a file:", command)
    verdict.advise(f'Find out what each listed {noun} is, and fill in "label" in {picks}.')
    out = commands.model_named("recalibrated")
    command = commands.line(
        *given, repeat=_READING, labels=picks, out=out, report="recalibrated.html"
    )
    verdict.advise("Make a model for today's sensors:", command)

    page = verdict.open(Page(commands.title("Samples to label"), _subtitle(data, model, commands)))
    page.key_figures(
        {
            name.capitalize(): (percent(share), f"of the new {noun}s")
            for name, share in _shares(decisions).items()
        }
    )
    add_notes(page, "Notes on the data", [*data.notes, *notes])
    table = whereabouts(data, picked, model.origin_.identifiers)
    table = table.rename(columns={"row": "row in its file"}) if "file" in table else table
    table = table.drop(columns=["row", "recording"], errors="ignore")
    table.insert(0, "row", picked + 1)
    table = with_readings(table, data, picked, model.columns_.used)
    caption = '"row" is as in the list. The model\'s guesses are left out, so as not to sway yours.'
    add_table(page.section("The samples to label"), table, caption)
    add_shift(page, model, data, picked)
    return page


def recalibration_report(
    old: Recognizer,
    new: Recognizer,
    data: Any,
    y: Any = None,
    *,
    new_file: File | None = None,
    model_file: File | None = None,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """What recalibration changed, and how far the new model can be trusted.

    Parameters
    ----------
    old, new, data, y
        `new` is what ``old.recalibrated(data, y)`` gave.
    new_file, model_file, data_files, options
        For the title and the suggested commands. `model_file` is that of the old model.
    """
    data, commands = dataset_of(data, None, old), Commands.of(model_file, data_files, options)
    labels = pd.Series([None] * len(data.X) if y is None else [*y], dtype=object, name="label")
    require(len(labels) == len(data.X), "There must be a label, or None, for each sample.")
    data = replace(data, y=(labels := labels.mask(labels.eq(""))))
    part = answerable(old, replace(data, y=None), _SHARE, always=np.flatnonzero(labels.notna()))
    (before, notes), (after, _) = decided(old, *part), decided(new, *part)
    scores, is_changed = new.validation_.scores, new.ensemble_ is not old.ensemble_
    verdict, figures = _verdict(old, new, data, before)
    count = int(labels.notna().sum())
    if is_changed and count < _FEW_LABELS:
        command = commands.line(
            "recalibrate",
            commands.model,
            *commands.data,
            repeat=_READING,
            pick=_FEW_LABELS,
            out=unused("picks.csv"),
        )
        verdict.advise(f"Label {'more' if count else 'some'} samples, for a safer model:", command)
    model = new_file or "MODEL2"
    verdict.advise(
        "Test it on labelled samples that it was not recalibrated on:",
        commands.testing(model, old.parts.kind),
    )
    verdict.advise("Use it:", commands.using(model, old.parts.kind))

    page = Page(commands.title("Recalibration report"), _subtitle(data, old, commands))
    figures["Labels given"] = f"{count:,}", f"of {counted(len(data.X), old.parts.sample)}"
    figures["Unknown before"] = percent(_shares(before)[UNKNOWN]), "of the new samples"
    changed = np.mean(before["best"].to_numpy(object) != after["best"].to_numpy(object))
    figures["Answers changed"] = percent(float(changed)), "now of another class"
    verdict.open(page).key_figures(figures)
    add_notes(page, "What was done", new.notes_)
    add_notes(page, "What the old model saw", [*data.notes, *notes])
    add_shift(page, old, replace(data, y=None))
    _add_answers(page, before, after, len(data.X))
    if scores is not None and is_changed:
        add_mistakes(page, scores, scored_noun(new))
    add_facts(page, "The new model", summary_lines(new))
    return page


def _verdict(
    old: Recognizer, new: Recognizer, data: Dataset, before: pd.DataFrame
) -> tuple[Verdict, dict[str, tuple[str, str]]]:
    """With the key figures of accuracy."""
    if new.ensemble_ is old.ensemble_:
        verdict = Verdict("The model was left as it was.")
        verdict.say(" ".join(new.notes_[-1:]))
        return verdict, {}
    scores, figures = new.validation_.scores, dict[str, tuple[str, str]]()
    if scores is None or scores.accuracy is None or scores.accuracy_interval is None:
        verdict = Verdict("The model has been recalibrated, but its accuracy is not measured.")
        verdict.say("Fewer unknown samples do not prove that the classes are right.", "caution")
        return verdict, figures
    verdict, tested = model_verdict(new), counted(scores.rows, f"labelled {scored_noun(new)}")
    if len(new.classes_) > 1 and not verdict.is_chance:
        verdict.headline = f"The new model is right for {percent(scores.accuracy)} of {tested}."
    verdict.details.insert(0, "Each was tested without its own label.")
    if len(answers := labelled(old, data, before)):
        accuracy = float(answers["is_right"].mean())
        verdict.headline += f" The old model gets {percent(accuracy)}."
        figures["Accuracy before"] = percent(accuracy), "on the labelled samples"
    low, high = scores.accuracy_interval
    figures["Accuracy after"] = percent(scores.accuracy), f"95% interval {low:.1%} to {high:.1%}"
    if data.y is not None and data.y.hasnans:
        verdict.say(
            "Samples that were picked for labelling are no random ones, so this is a guide."
        )
    return verdict, figures


def _add_answers(page: Page, before: pd.DataFrame, after: pd.DataFrame, total: int) -> None:
    page.section("The answers before and after")
    some = f"On {len(before):,} of the {total:,} new samples. " * (len(before) < total)
    page.text(f"{some}The new model has seen these, so it calls fewer unknown than it will later.")
    shares = pd.DataFrame({"before": _shares(before), "after": _shares(after)})
    formats = {"before": ".1%", "after": ".1%"}
    add_table(page, shares.rename_axis("status").reset_index(), "", formats)
    sides = {"before": before, "after": after}
    best = {
        side: each["best"].astype(str).value_counts(normalize=True) for side, each in sides.items()
    }
    shares = pd.DataFrame(best).fillna(0.0).sort_values("after", ascending=False, kind="stable")
    caption = "The share of each forced choice. Does the new mix look like what was measured?"
    add_table(page, shares.rename_axis("class").reset_index(), caption, formats)


def _shares(decisions: pd.DataFrame) -> dict[str, float]:
    return {status: float(np.mean(decisions["status"] == status)) for status in STATUSES}


def _subtitle(data: Dataset, model: Recognizer, commands: Commands) -> str:
    size = counted(len(data.X), f"new {model.parts.sample}")
    return size + f", for {commands.model}" * bool(commands.model_file)
