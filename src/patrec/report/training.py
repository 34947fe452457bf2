"""The report on a model that has just been trained, or was loaded."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.utils.validation import check_is_fitted

from patrec.data import Dataset
from patrec.data.source import counted
from patrec.recognizer import Recognizer
from patrec.recognizer.describing import scored_noun, summary_lines
from patrec.recognizer.sizing.stating import size_lines
from patrec.report.commands import READING, Commands, File, unused
from patrec.report.evidence.answers import held_out_answers
from patrec.report.evidence.samples import dataset_of
from patrec.report.evidence.trends import Trends
from patrec.report.page import Page
from patrec.report.sections.adding import add_facts, add_notes
from patrec.report.sections.hardest import Hardest
from patrec.report.sections.model import add_candidates, add_sensors
from patrec.report.sections.samples import add_samples
from patrec.report.sections.scores import add_confidence, add_mistakes, add_trends
from patrec.report.verdict import Verdict, judge_trends, judged, named, percent, score_figures

_SCORED = {
    "groups": "the {noun}s of groups that it had not seen",
    "time": "the {noun}s that came after those it learned from",
    "blocks": "the {noun}s in stretches that it had not seen",
    "stratified": "the {noun}s that it had not seen",
    "recalibration": "the newly labelled {noun}s, each tested without its own label",
    "written": "the {noun}s that it was tested on",
}
_CAPS = (0.1, 0.05, 0.02, 0.01)


def training_report(
    model: Recognizer,
    data: Any = None,
    y: Any = None,
    *,
    model_file: File | None = None,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """How well a model did in validation, why, and what to do next.

    Parameters
    ----------
    model
        A fitted `Recognizer`. One that was loaded no longer knows its hardest samples.
    data, y
        What it was trained on, as given to `fit`. Without, the page is `model_report`'s.
    model_file, data_files, options
        For the title and the suggested commands. `options` are those of `patrec train`, such as
        ``{"label": "gas", "ignore": ["run"]}``.
    """
    check_is_fitted(model)
    commands = Commands.of(model_file, data_files, options)
    page = Page(commands.title("Training report", of_model=True), _subtitle(model, commands))
    return _filled(page, model, None if data is None else dataset_of(data, y, model), commands)


def model_report(model: Recognizer, *, model_file: File | None = None) -> Page:
    """What a model is and how it was validated, from nothing but the model."""
    check_is_fitted(model)
    commands = Commands.of(model_file, (), None)
    page = Page(commands.title("Model report", of_model=True), _subtitle(model, commands))
    return _filled(page, model, None, commands)


def model_verdict(model: Recognizer) -> Verdict:
    """What its validation says, without commands."""
    validation, noun = model.validation_, scored_noun(model)
    if (scores := validation.scores) is None:
        verdict = Verdict("The accuracy of this model has not been measured.", tone="caution")
        is_small = validation.kind not in ("recalibration", "written")
        if is_small:
            verdict.say("No class has enough samples to hold some out.")
            verdict.advise("Collect more samples of each class, and train again.")
        return verdict
    verdict = judged(scores, model.rule_, noun, _SCORED[validation.kind].format(noun=noun))
    if verdict.is_unsure:
        verdict.advise("Collect more samples, on more days or runs, to narrow the interval.")
    if (without := validation.scores_without) and without.accuracy is not None:
        names = named(validation.suspects)
        if without.accuracy < (scores.accuracy or 0) - 0.02:
            verdict.headline += (
                f" Without {names}, which may give the label away, that is only "
                f"{percent(without.accuracy)}."
            )
            verdict.say("", "caution")
        else:
            verdict.say(
                f"{names} may give the label away, but the model does about as well without: "
                f"{percent(without.accuracy)}."
            )
    if validation.shuffled_accuracy is not None:
        verdict.say(
            f"Tools that shuffle the {noun}s would claim about {validation.shuffled_accuracy:.0%}. "
            "New data would not reach that."
        )
    if validation.kind == "stratified" and not verdict.is_chance:
        verdict.say("All samples were pooled, so this says nothing yet of another day or device.")
    if len(model.classes_) == 1:
        verdict.say("It has seen one class only, so how many faults it finds is not yet known.")
    for caveat in model.rule_.caveats:
        verdict.say(caveat, "caution")
    return verdict


def _subtitle(model: Recognizer, commands: Commands) -> str:
    classes = f"{len(model.classes_):,} class{'es' * (len(model.classes_) > 1)}"
    count = model.validation_.training_rows
    size = f"{counted(count, model.parts.sample)}, " * bool(count)
    return f"{size}{classes}" + f", from {commands.sources()}" * bool(commands.data_files)


def _filled(page: Page, model: Recognizer, data: Dataset | None, commands: Commands) -> Page:
    scores, verdict = model.validation_.scores, model_verdict(model)
    answers = None if data is None or data.y is None else held_out_answers(model, data)
    trends = hardest = None
    if data is not None and answers is not None and scores is not None:
        trends = Trends.of(data, answers, in_order=model.validation_.kind != "stratified")
        hardest = Hardest.of(model, data, answers, scores.accuracy or 0)
        judge_trends(verdict, trends, data.times is not None)
    for _, size in size_lines(model):
        verdict.say(f"It takes {size}.")
    _advise(verdict, model, hardest, commands)
    verdict.open(page)
    if scores is not None:
        page.key_figures(score_figures(scores, model.rule_))
    add_notes(page, "What the audit found", model.notes_, "Nothing looked wrong with the data.")
    if data is not None:
        marked = None if hardest is None else hardest.marked
        add_samples(
            page,
            data,
            model.columns_,
            classes=[*model.classes_],
            mislabelled=marked,
            window=model.window,
        )
    if scores is not None:
        add_mistakes(page, scores, scored_noun(model))
        add_confidence(page, scores)
    if data is not None and trends is not None:
        add_trends(page, trends, data, len(model.classes_) > 1)
    add_sensors(page, model)
    add_candidates(page, model)
    if data is not None and hardest is not None and answers is not None:
        source = "Each answer is from a model that had not seen the sample."
        if hardest.stretches is None and (count := answers.index.nunique()) < len(data.X):
            source += f" Validation gave one for {count:,} of the {len(data.X):,} samples."
        hardest.add_to(page, source)
    add_facts(page, "The model", summary_lines(model))
    return page


def _advise(
    verdict: Verdict, model: Recognizer, hardest: Hardest | None, commands: Commands
) -> None:
    validation, scores = model.validation_, model.validation_.scores
    is_trained = validation.kind not in ("recalibration", "written")
    if validation.suspects:
        verdict.advise(
            f"If new samples will lack {named(validation.suspects)}, or the label was derived "
            "from it, train without it:",
            commands.train_again(ignore=[*validation.suspects]),
        )
    if verdict.is_chance and is_trained:
        verdict.advise(
            f"Do not use this model yet. Collect more "
            f"{'groups' if validation.kind == 'groups' else 'samples'} or measure something more, "
            "and check that the right column is the label:",
            commands.line("inspect", *commands.data, repeat=(*READING, "strings", "use")),
        )
        return
    if verdict.is_one_sided and is_trained:
        _advise_balance(verdict, model, commands)
    if hardest is not None:
        hardest.advise(verdict)
    if scores is not None and is_trained and (cap := _cap_worth_trying(model)):
        verdict.advise(
            f"If {percent(scores.wrong)} wrong answers are too many, have it decline more:",
            commands.train_again(max_error=f"{cap:.0%}"),
        )
    which = "that include faults" if len(model.classes_) == 1 else "from another day"
    verdict.advise(
        f"Test it on labelled samples {which}:",
        commands.testing(commands.model, model.parts.kind),
    )
    if scores is None and is_trained:
        return
    if model.max_size is not None:
        command = commands.line("export", commands.model, to="c", out=unused("model-c"))
        verdict.advise("Write it as C:", command)
    use = "If these figures meet your need, use it:" if verdict.tone != "good" else "Use it:"
    verdict.advise(use, commands.using(commands.model, model.parts.kind))
    can_select = model.parts.kind != "strings" and len(model.classes_) > 1 and is_trained
    if can_select and len(model.columns_.used) > 3 and commands.data_files:
        verdict.advise(
            "See whether fewer sensors would do:",
            commands.line(
                "select", *commands.data, repeat=(*READING, "use"), report="sensors.html"
            ),
        )


def _advise_balance(verdict: Verdict, model: Recognizer, commands: Commands) -> None:
    if (rule := model.rule_).loss is not None:
        verdict.advise(
            "Check the costs. If they are right, --reject-cost lets it decline what is too risky."
        )
    elif not rule.is_plain or rule.priors is not None:
        verdict.advise("Check the caps and priors, and train again with milder ones.")
    else:
        verdict.advise(
            "To find the rare classes too, at the price of false alarms, treat all alike:",
            commands.train_again(minimax=True),
        )


def _cap_worth_trying(model: Recognizer) -> float | None:
    """One that would at least halve the error, at the price of under half of the answers."""
    scores, rule = model.validation_.scores, model.rule_
    if scores is None or (curve := scores.error_reject) is None or scores.wrong < 0.02:
        return None
    if rule.caps or rule.reject_loss is not None or rule.loss is not None:
        return None
    reached = curve["error"][curve["rejected"] <= 0.5].min()
    error = scores.wrong / (scores.wrong + scores.correct)
    # To hold with 95% confidence, a cap must lie above what was reached.
    margin = 3 / (scores.rows / 2) + 2 * (reached / (scores.rows / 2)) ** 0.5
    return next((cap for cap in _CAPS if reached + margin <= cap <= error / 2), None)
