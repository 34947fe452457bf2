"""The opening of a report: what the scores mean, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from patrec.data.source import counted, listed
from patrec.decide import DecisionRule
from patrec.evaluate import Scores
from patrec.recognizer.drift.alarm import ADVICE, Fault, faults_in
from patrec.report.evidence.trends import Trends
from patrec.report.page import Page, Step, Tone
from patrec.report.page.cells import clipped

_GRAVITY: tuple[Tone, ...] = ("neutral", "good", "caution", "bad")
_GOOD, _POOR = 0.9, 0.5  # accuracies
_WIDE = 0.2  # an interval
_TELLING = 0.7  # a ROC area
_MOST_STEPS, _LONGEST = 5, 600


@dataclass
class Verdict:
    """Gathered remark by remark. Its tone is that of the gravest."""

    headline: str = ""
    details: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    tone: Tone = "neutral"
    is_chance: bool = False  # the samples tell nothing of their class
    is_one_sided: bool = False  # they do, but the answers are no better than always the same one
    is_unsure: bool = False  # the interval is wide
    rider: str = ""  # ends the headline

    def say(self, detail: str, tone: Tone = "neutral") -> None:
        self.details += [clipped(detail, _LONGEST)] if detail else []
        self.tone = max(self.tone, tone, key=_GRAVITY.index)

    def advise(self, text: str, command: str = "") -> None:
        self.steps.append((text, command))

    def open(self, page: Page) -> Page:
        return page.verdict(
            self.headline + self.rider, self.details, self.steps[:_MOST_STEPS], self.tone
        )


def percent(share: float) -> str:
    """Never 100% or 0% unless it is.

    >>> percent(0.99999), percent(1.0), percent(0.0001), percent(0.5)
    ('over 99.9%', '100%', 'under 0.1%', '50.0%')
    """
    if share in (0, 1):
        return f"{share:.0%}"
    return "over 99.9%" if share > 0.9995 else "under 0.1%" if share < 0.0005 else f"{share:.1%}"


def quoted(name: object) -> str:
    return f'"{clipped(str(name), 60)}"'


def named(names: Iterable[object]) -> str:
    return listed(map(quoted, names), quote="")


def judged(scores: Scores, rule: DecisionRule, noun: str, which: str) -> Verdict:
    """`which` says what was scored, such as "these 300 rows"."""
    verdict = Verdict()
    is_detector = len(rule.classes) == 1
    if scores.accuracy is None or scores.accuracy_interval is None:
        verdict.headline = f"None of {which} is of a class that the model was trained on."
        if scores.new_found is not None:
            verdict.headline += f" It rightly calls {percent(scores.new_found)} of them unknown."
    elif is_detector:
        normal = 1 - scores.unknown * scores.rows / (scores.rows - scores.new_rows)
        verdict.headline = f"The detector accepts {percent(normal)} of {which}"
        if scores.new_found is not None:
            verdict.headline += f", and catches {percent(scores.new_found)} of the others"
        verdict.headline += "."
        verdict.say("", "good" if normal >= 1 - 2 * rule.unknown_rate - 0.03 else "caution")
    else:
        _judge_accuracy(verdict, scores, rule, noun, which)
        _judge_classes(verdict, scores)
    if scores.new_found is not None:
        classes = scores.per_class
        names = "" if classes is None else f" ({named(classes.index[~classes['trained']])})"
        verdict.say(
            f"Of {counted(scores.new_rows, noun)} of classes that were never trained{names}, "
            f"{percent(scores.new_found)} are rightly called unknown."
            + " The accuracy omits them."
            * (scores.accuracy is not None and not is_detector),
            "good" if scores.new_found >= _GOOD else "caution",
        )
        if is_detector and scores.new_found < _POOR:
            verdict.say("", "bad")
    return verdict


def _judge_accuracy(
    verdict: Verdict, scores: Scores, rule: DecisionRule, noun: str, which: str
) -> None:
    assert scores.accuracy is not None
    assert scores.accuracy_interval is not None
    low, high = scores.accuracy_interval
    verdict.headline = f"The model names the right class for {percent(scores.accuracy)} of {which}."
    likely = f"On more like them, expect {low:.1%} to {high:.1%}."
    if high - low > _WIDE:
        likely += " That is wide, because there are few independent samples or groups."
    classes = scores.per_class
    if classes is not None and len(met := classes[classes["trained"] & (classes["rows"] > 0)]) > 1:
        chance, commonest = met["rows"].max() / met["rows"].sum(), met["rows"].idxmax()
        likely += f" Always answering {quoted(commonest)} would get {percent(chance)}."
        # Costs and caps give up accuracy on purpose, so then each class counts alike.
        verdict.is_chance = bool(
            low <= chance
            if rule.is_plain and rule.priors is None
            else met["recall_low"].mean() <= 1 / len(met)
        )
        if verdict.is_chance and high - low > _WIDE and scores.accuracy > (1 + chance) / 2:
            likely += " So little evidence cannot rule out that new samples do no better."
            verdict.is_chance = False
        elif verdict.is_chance and (cause := _why_one_sided(scores, rule, met["rows"])):
            verdict.is_chance, verdict.is_one_sided = False, True
            likely += (
                f" The model does tell the classes apart (ROC area {scores.auc:.2f}), but leans "
                f"to one answer because {cause}."
            )
    verdict.is_unsure = high - low > _WIDE and not verdict.is_chance
    if verdict.is_one_sided:
        verdict.headline += " Always giving one answer would be right about as often."
    if verdict.is_chance:
        verdict.headline = (
            f"The model is not clearly better than guessing: it is right for "
            f"{percent(scores.accuracy)} of {which}."
        )
    is_good = scores.accuracy >= _GOOD and high - low <= _WIDE and not verdict.is_one_sided
    is_bad = verdict.is_chance or (high < _POOR and not verdict.is_one_sided)
    verdict.say(likely, "bad" if is_bad else "good" if is_good else "caution")
    if scores.rejected:
        verdict.say(
            f"In use it may decline to answer. It then calls {percent(scores.rejected)} of the "
            f"{noun}s uncertain or unknown, and gives a wrong answer for "
            f"{percent(scores.wrong) if scores.wrong else 'none'}.",
            "caution" if _declined(scores) > 0.2 else "neutral",
        )
    if _declined(scores) > 0.5:
        verdict.rider = f" In use, it declines {percent(_declined(scores))} of them."


def _declined(scores: Scores) -> float:
    """Of the samples of trained classes, since those of new ones ought to be."""
    if (classes := scores.per_class) is None:
        return scores.rejected
    known = classes[classes["trained"] & (classes["rows"] > 0)]
    return float(np.average(known["rejected"], weights=known["rows"]))


def _why_one_sided(scores: Scores, rule: DecisionRule, sizes: "pd.Series[int]") -> str:
    """Empty if the cause may as well be the data, or drift."""
    if scores.unknown > 0.2 or not _tells_classes_apart(scores, sizes):
        return ""
    if not rule.is_plain or rule.priors is not None:
        return "of the costs, caps or priors"
    return "one class is far commoner" if sizes.max() >= 3 * sizes.min() else ""


def _tells_classes_apart(scores: Scores, sizes: "pd.Series[int]") -> bool:
    """By the ROC area, which neither costs nor the mix of classes move."""
    assert scores.accuracy is not None
    assert scores.accuracy_interval is not None
    # Dependent samples widen the area's interval as they widen the accuracy's.
    low, high = scores.accuracy_interval
    spread = np.sqrt(max(scores.accuracy * (1 - scores.accuracy), 4 / sizes.sum()) / sizes.sum())
    error = np.sqrt(np.sum(1 / sizes) / 12) * max(1, (high - low) / (4 * spread))
    return (scores.auc or 0) >= max(_TELLING, 0.5 + 3 * error)


def _judge_classes(verdict: Verdict, scores: Scores) -> None:
    if verdict.is_chance or scores.breakdown is None or scores.accuracy is None:
        return
    classes = scores.breakdown.per_class()
    is_weak = (classes["rows"] >= 5) & (classes["recall"] < min(0.7, scores.accuracy - 0.15))
    if is_weak.any():
        name = classes["recall"][is_weak].idxmin()
        other = next(best for true, best, _ in scores.breakdown.mistakes() if true == name)
        recall, more = classes["recall"][is_weak].min(), int(is_weak.sum()) - 1
        found = f"found only {percent(recall)} of the time" if recall else "never found"
        others = f" {more:,} more {'is' if more == 1 else 'are'} weak too." * bool(more)
        verdict.say(
            f"Class {quoted(name)} is {found}, and most often taken for {quoted(other)}.{others}",
            "caution",
        )


def judge_alarms(verdict: Verdict, notes: Iterable[str]) -> bool:
    """Repeats what the drift alarm found, and returns whether it found anything."""
    alarms = [each for each in dict.fromkeys(notes) if faults_in(each)]
    for alarm in alarms:
        verdict.say(alarm.removesuffix(ADVICE).rstrip(), "caution")
    if Fault.STUCK in faults_in(" ".join(alarms)):
        verdict.steps.insert(0, "Check the stuck sensor first. Once it is mended, measure again.")
    return bool(alarms)


def judge_trends(verdict: Verdict, trends: Trends, has_times: bool) -> None:
    if weakest := trends.weakest_group():
        name, own, others = weakest
        verdict.say(
            f"Group {quoted(name)} does worse than the others: {percent(own)} against "
            f"{percent(others)}.",
            "caution",
        )
    if decline := trends.decline():
        verdict.say(
            f"The accuracy falls {'over time' if has_times else 'through the data'}, as under "
            f"drift: {percent(decline[0])} in the first third, {percent(decline[1])} in the last.",
            "caution",
        )


def score_figures(scores: Scores, rule: DecisionRule) -> dict[str, tuple[str, str]]:
    """For `Page.key_figures`."""
    figures = {}
    if scores.accuracy is not None and scores.accuracy_interval and len(rule.classes) > 1:
        low, high = scores.accuracy_interval
        figures["Accuracy"] = percent(scores.accuracy), f"95% interval {low:.1%} to {high:.1%}"
    has_new = scores.new_rows > 0
    figures["Correct"] = (
        percent(scores.correct),
        "answered, and right" + ", or new and unknown" * has_new,
    )
    figures["Wrong"] = percent(scores.wrong), "answered, and wrong"
    if len(rule.classes) > 1:
        figures["Uncertain"] = percent(scores.uncertain), "between known classes"
    figures["Unknown"] = (
        percent(scores.unknown),
        "though of a trained class" if has_new else "like no known class",
    )
    if rule.loss is not None or rule.reject_loss is not None:
        figures["Mean loss"] = f"{scores.mean_loss:.3g}", "by your costs, a sample"
    return figures
