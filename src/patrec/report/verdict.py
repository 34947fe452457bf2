"""The opening of a report: what the scores mean, and what to do about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from patrec.data.source import counted, listed
from patrec.decide import DecisionRule
from patrec.evaluate import Scores
from patrec.report.evidence.trends import Trends
from patrec.report.page import Page, Step, Tone
from patrec.report.page.cells import clipped

_GRAVITY: tuple[Tone, ...] = ("neutral", "good", "caution", "bad")
_ALARMS = ("The sensors have moved", "Dead or stuck")  # how its notes begin
_GOOD, _POOR = 0.9, 0.5  # accuracies
_WIDE = 0.2  # an interval
_MOST_STEPS, _LONGEST = 5, 600


@dataclass
class Verdict:
    """Gathered remark by remark. Its tone is that of the gravest."""

    headline: str = ""
    details: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    tone: Tone = "neutral"
    is_chance: bool = False

    def say(self, detail: str, tone: Tone = "neutral") -> None:
        self.details += [clipped(detail, _LONGEST)] if detail else []
        self.tone = max(self.tone, tone, key=_GRAVITY.index)

    def advise(self, text: str, command: str = "") -> None:
        self.steps.append((text, command))

    def open(self, page: Page) -> Page:
        return page.verdict(self.headline, self.details, self.steps[:_MOST_STEPS], self.tone)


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


def judged(scores: Scores, rule: DecisionRule, noun: str, which: str) -> Verdict:
    """`which` says what was scored, such as "these 300 rows"."""
    verdict = Verdict()
    if scores.accuracy is None or scores.accuracy_interval is None:
        verdict.headline = f"None of {which} is of a class that the model was trained on."
    elif len(rule.classes) == 1:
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
        names = "" if classes is None else f" ({listed(classes.index[~classes['trained']])})"
        verdict.say(
            f"Of {counted(scores.new_rows, noun)} of classes that were never trained{names}, "
            f"{percent(scores.new_found)} are rightly called unknown. The accuracy omits them.",
            "good" if scores.new_found >= _GOOD else "caution",
        )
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
            verdict.advise("Collect more samples, on more days or runs, to narrow the interval.")
    if verdict.is_chance:
        verdict.headline = (
            f"The model is not clearly better than guessing: it is right for "
            f"{percent(scores.accuracy)} of {which}."
        )
    is_good = scores.accuracy >= _GOOD and high - low <= _WIDE
    is_bad = verdict.is_chance or high < _POOR
    verdict.say(likely, "bad" if is_bad else "good" if is_good else "caution")
    if scores.rejected:
        verdict.say(
            f"In use it may decline to answer. It then calls {percent(scores.rejected)} of the "
            f"{noun}s uncertain or unknown, and gives a wrong answer for "
            f"{percent(scores.wrong) if scores.wrong else 'none'}.",
            "caution" if scores.rejected > 0.2 else "neutral",
        )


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
    alarms = [each for each in dict.fromkeys(notes) if each.startswith(_ALARMS)]
    for alarm in alarms:
        verdict.say(alarm.partition(" Bring the model back")[0], "caution")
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
    figures["Correct"] = percent(scores.correct), "answered, and right"
    figures["Wrong"] = percent(scores.wrong), "answered, and wrong"
    if len(rule.classes) > 1:
        figures["Uncertain"] = percent(scores.uncertain), "between known classes"
    figures["Unknown"] = percent(scores.unknown), "like no known class"
    if rule.loss is not None or rule.reject_loss is not None:
        figures["Mean loss"] = f"{scores.mean_loss:.3g}", "by your costs, a sample"
    return figures
