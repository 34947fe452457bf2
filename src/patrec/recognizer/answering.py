"""A fitted model's decisions on new samples, and their scores."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.given import group_numbers, time_numbers
from patrec.columns.labels import as_trained, label_array
from patrec.data import Dataset
from patrec.data.source import counted, listed
from patrec.errors import closest_hint
from patrec.evaluate import Scores, score_decisions
from patrec.evaluate.splits import dependent_units
from patrec.recognizer.explaining import reasons_of
from patrec.recognizer.fusing import Estimates, Objects
from patrec.recognizer.fuzzy import degrees_of
from patrec.recognizer.intake import Intake
from patrec.recognizer.short_path import MOST_WITHOUT_ALARM, quick_table
from patrec.recognizer.summary import reworded
from patrec.stats.validation import require

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


class Judgement(NamedTuple):
    """The samples' features and typicalities, and estimates for them or for their objects."""

    features: FloatArray
    typicalities: FloatArray
    estimates: Estimates
    objects: Objects | None


def judgement_of(model: "Recognizer", intake: Intake, fuse: Any) -> Judgement:
    features, posteriors, typicalities = intake.estimate(model)
    estimates = Estimates(posteriors, typicalities, intake.statuses(model, features))
    return fused(model, Judgement(features, typicalities, estimates, None), fuse)


def fused(model: "Recognizer", judgement: Judgement, fuse: Any) -> Judgement:
    """A judgement of samples, as one of the objects that `fuse` names, if it does."""
    if fuse is None:
        return judgement
    objects = Objects.of(fuse, len(judgement.features))
    estimates = objects.fused(judgement.estimates, model.mixed_rule)
    return judgement._replace(estimates=estimates, objects=objects)


def decisions_of(
    model: "Recognizer", intake: Intake, X: Any, fuse: Any
) -> tuple[pd.DataFrame, list[str]]:
    """The table of `Recognizer.decide`, and the notes on it."""
    is_untried = fuse is None and len(intake.values) > MOST_WITHOUT_ALARM
    if is_untried and (decisions := quick_table(model, X)) is not None:
        typicalities = decisions["typicality"].to_numpy()
        return decisions, intake.alarm(model, intake.pieces(model)[0], typicalities)
    judgement = judgement_of(model, intake, fuse)
    notes = intake.alarm(model, judgement.features, judgement.typicalities)
    return table_of(model, intake, judgement, X), notes


def table_of(model: "Recognizer", intake: Intake, judgement: Judgement, X: Any) -> pd.DataFrame:
    features, _, estimates, objects = judgement
    decisions = model.rule_.decide(*estimates)
    best = decisions["best"].to_numpy()
    amounts = intake.amounts(model, best[objects.numbers] if objects else best)
    for more in amounts, degrees_of(model, features):
        if more is not None:
            decisions = pd.concat([decisions, objects.medians(more) if objects else more], axis=1)
    if objects:
        return objects.named(decisions)
    if isinstance(X, pd.DataFrame) and len(X) == len(decisions):
        decisions.index = X.index
    if isinstance(X, Dataset):
        decisions = model.origin_.with_identifiers(decisions, X)
    return decisions


def with_reasons(model: "Recognizer", intake: Intake, decisions: pd.DataFrame) -> pd.DataFrame:
    reasons = reasons_of(model, intake, decisions).set_axis(decisions.index)
    decisions = decisions.rename(columns={name: f"{name} (input)" for name in reasons})
    return pd.concat([decisions, reasons], axis=1)


def scores_of(
    model: "Recognizer", intake: Intake, y: Any, groups: Any, times: Any, fuse: Any
) -> tuple[Scores, list[str]]:
    """The result of `Recognizer.evaluate`, and the notes on it."""
    return judged_scores(model, intake, judgement_of(model, intake, fuse), y, groups, times)


def judged_scores(
    model: "Recognizer", intake: Intake, judgement: Judgement, y: Any, groups: Any, times: Any
) -> tuple[Scores, list[str]]:
    features, typicalities, estimates, objects = judgement
    notes = intake.alarm(model, features, typicalities)
    truth = as_trained(label_array(y, len(features)), model.classes_)
    units, moments = group_numbers(groups, len(truth)), time_numbers(times, len(truth))
    noun = "object" if objects else model.parts.sample
    if objects:
        truth, firsts = objects.common(truth, "label"), objects.names.index.to_numpy()
        features = features[firsts]
        units = None if units is None else units[firsts]
        moments = None if moments is None else moments[firsts]
    labelled = ~pd.isna(truth)
    require(bool(labelled.any()), "No row has a label to score against.")
    rule = model.rule_
    decisions, posteriors = rule.decide(*estimates), rule.adjusted(estimates.posteriors)
    if not labelled.all():
        features, truth = features[labelled], truth[labelled]
        decisions, posteriors = decisions[labelled], posteriors[labelled]
        units = None if units is None else units[labelled]
        moments = None if moments is None else moments[labelled]
    notes += truth_notes(model, pd.unique(truth), int((~labelled).sum()), noun)
    if units is None:
        units, reason = dependent_units(features, pd.factorize(truth)[0], moments)
        notes += [reworded(reason, noun)] if reason else []
    return score_decisions(decisions, truth, rule, units, posteriors), notes


def truth_notes(
    model: "Recognizer", labels: Iterable[Any], unlabelled: int, noun: str
) -> list[str]:
    """On the samples that have no label, and on those of the distinct `labels` that are new."""
    notes = [f"Not scored for want of a label: {counted(unlabelled, noun)}."] if unlabelled else []
    known = set(model.classes_)
    if new := [str(each) for each in labels if each not in known]:
        notes.append(
            f"Never trained, so correct only when unknown: {listed(new)}."
            + closest_hint(new[0], model.classes_)
        )
    return notes
