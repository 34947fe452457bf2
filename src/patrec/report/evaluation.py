"""The report on a model's answers for labelled samples that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn.utils.validation import check_is_fitted

from patrec.data import Dataset
from patrec.data.source import counted
from patrec.evaluate import Scores
from patrec.recognizer import Recognizer
from patrec.recognizer.answering import scores_of
from patrec.recognizer.describing import summary_lines
from patrec.recognizer.strings.intake import intake_of
from patrec.report.commands import Commands, File, reading_for
from patrec.report.evidence.answers import answerable, decided, labelled, was_trained_on
from patrec.report.evidence.samples import dataset_of
from patrec.report.evidence.trends import Trends
from patrec.report.page import Page
from patrec.report.sections.adding import add_facts, add_notes
from patrec.report.sections.hardest import Hardest
from patrec.report.sections.model import add_sensors
from patrec.report.sections.samples import add_samples
from patrec.report.sections.scores import add_confidence, add_mistakes, add_trends
from patrec.report.sections.shift import add_shift
from patrec.report.training import model_verdict
from patrec.report.verdict import (
    Verdict,
    judge_alarms,
    judge_trends,
    judged,
    percent,
    score_figures,
)
from patrec.stats.validation import require

_FAR = 0.15  # below validation's accuracy, however wide its interval was


def evaluation_report(
    model: Recognizer,
    data: Any,
    y: Any = None,
    *,
    scores: Scores | None = None,
    notes: Sequence[str] | None = None,
    fused: bool = False,
    model_file: File | None = None,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """How well a model does on labelled samples, beside what its validation promised.

    Parameters
    ----------
    model
        A fitted `Recognizer`.
    data, y
        As for `Recognizer.evaluate`.
    scores, notes
        Those of the whole input, if they are known. `data` may then be a sample of it, in order,
        whose `extras.index` holds each sample's place in the whole.
    fused
        Whether each group is one object, which the scores count once.
    model_file, data_files, options
        For the title and the suggested commands, as for `training_report`.
    """
    check_is_fitted(model)
    data, commands = dataset_of(data, y, model), Commands.of(model_file, data_files, options)
    require(data.y is not None, "The data has no labels. Name their column with --label.")
    decisions, said = decided(model, *answerable(model, data))
    if scores is None:
        intake, fuse = intake_of(model, data), data.groups if fused else None
        scores, said = scores_of(model, intake, data.y, data.groups, data.times, fuse)
        notes = [*(notes or ()), *intake.notes, *said]
    notes = [*data.notes, *(said if notes is None else notes)]
    answers = labelled(model, data, decisions)
    trends = Trends.of(data, answers, in_order=False)
    trends = replace(trends, groups=None) if fused else trends
    hardest = Hardest.of(model, data, answers, scores.accuracy or 0)

    noun = "object" if fused else model.parts.sample
    trained = scores.rows - scores.new_rows
    count = trained or scores.rows
    which = f"these {counted(count, noun)}" if count > 1 else f"this one {noun}"
    if 0 < trained < scores.rows:
        which += f" of its class{'es' * (len(model.classes_) > 1)}"
    verdict = judged(scores, model.rule_, noun, which)
    if was_trained_on(model, data):
        verdict.say(
            "Many of these samples equal training samples, so the figures flatter. Test on others.",
            "caution",
        )
    has_fallen = _compare(verdict, model, scores)
    has_moved = judge_alarms(verdict, notes)
    judge_trends(verdict, trends, data.times is not None)
    is_stale = has_fallen or has_moved or bool(trends.decline())
    never_worked = verdict.is_chance and model_verdict(model).is_chance
    is_stale |= verdict.is_chance and not never_worked
    hardest.advise(verdict)  # first, since wrong labels look like a stale model and would spoil it
    if never_worked:
        verdict.advise(
            "Do not use this model. It did no better in validation, so recalibrating will not "
            "help: collect more samples or measure something more, and train again."
        )
    else:
        _advise(verdict, model, data, scores, is_stale, commands)

    subtitle = counted(scores.rows, noun) + f", answered by {commands.model}" * bool(model_file)
    page = verdict.open(Page(commands.title("Evaluation report"), subtitle))
    page.key_figures(score_figures(scores, model.rule_))
    add_notes(page, "Notes on the data", notes)
    add_mistakes(page, scores, noun)
    add_confidence(page, scores)
    add_trends(page, trends, data, len(model.classes_) > 1)
    add_samples(
        page,
        data,
        model.columns_,
        mislabelled=hardest.marked,
        window=model.window,
        total=scores.rows,
    )
    if is_stale:
        add_shift(page, model, data)
    add_sensors(page, model)
    source = "Each sample is answered by itself here, not fused." * fused
    if not fused and len(answers) < scores.rows:
        source = f"These are from a sample: {len(answers):,} of the {counted(scores.rows, noun)}."
    hardest.add_to(page, source)
    add_facts(page, "The model, as it was validated", summary_lines(model))
    return page


def _compare(verdict: Verdict, model: Recognizer, scores: Scores) -> bool:
    """Says how this stands to validation, and returns whether it is clearly worse."""
    promised = model.validation_.scores
    if not promised or not promised.accuracy_interval or not scores.accuracy_interval:
        return False
    assert promised.accuracy is not None
    assert scores.accuracy is not None
    has_fallen = False
    if len(model.classes_) > 1:
        (low, high), own = promised.accuracy_interval, scores.accuracy_interval
        gap = promised.accuracy - own[1]  # the least that has been lost
        is_outside = scores.accuracy < min(low, promised.accuracy - 0.02)
        has_fallen = gap > _FAR or (gap > 0 and is_outside)
        gave = f"Validation gave {percent(promised.accuracy)} ({low:.1%} to {high:.1%})"
        if has_fallen:
            verdict.headline += (
                f" That is well below the {percent(promised.accuracy)} of validation."
            )
            verdict.say("", "bad" if gap > _FAR else "caution")
        else:
            verdict.say(f"{gave}.")
    is_many = scores.unknown > 0.05 + 2 * promised.unknown and scores.unknown * scores.rows >= 3
    if is_many:
        verdict.say(
            f"{percent(scores.unknown).capitalize()} of the samples are of a trained class and yet "
            f"unknown, against {percent(promised.unknown)} in validation.",
            "bad" if scores.unknown > 0.5 else "caution",
        )
    return has_fallen or is_many


def _advise(
    verdict: Verdict,
    model: Recognizer,
    data: Dataset,
    scores: Scores,
    is_stale: bool,
    commands: Commands,
) -> None:
    assert data.y is not None
    can_recalibrate = model.parts.reference is not None and model.parts.kind != "strings"
    # What a detector has never seen are the faults that it is there to find.
    if is_stale or (scores.new_rows and len(model.classes_) > 1):
        aim = "to bring it up to date" if is_stale else "if it should know the new classes"
        if can_recalibrate:
            keep = ("ignore", *reading_for(model.parts.kind))
            label, out = str(data.y.name), commands.model_named("recalibrated")
            command = commands.line(
                "recalibrate", commands.model, *commands.data, repeat=keep, label=label, out=out
            )
            verdict.advise(f"Recalibrate the model on these samples, {aim}:", command)
        elif model.validation_.kind == "written":
            verdict.advise(f"Edit the file that the model was made from, {aim}.")
        else:
            command = commands.line("train", "OLD", *commands.data, out=commands.model_named("2"))
            verdict.advise(f"Train again on the old samples and these, {aim}:", command)
    if not is_stale:
        command = commands.using(commands.model, model.parts.kind)
        verdict.advise("If these figures meet your need, use it:", command)
    verdict.advise(
        "See which training samples and channels are behind each answer:"
        if can_recalibrate
        else "See each answer:",
        commands.line(
            "predict",
            commands.model,
            *commands.data,
            repeat=("priors", "ignore", *reading_for(model.parts.kind)),
            explain=can_recalibrate,
        ),
    )
