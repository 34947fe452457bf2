"""A fitted model's decisions on new samples, and their scores."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from patrec.arrays import FloatArray
from patrec.columns.given import group_numbers, time_numbers
from patrec.columns.labels import as_trained, label_array
from patrec.data import Dataset
from patrec.data.source import counted, listed
from patrec.errors import closest_hint
from patrec.evaluate import Scores, score_decisions
from patrec.evaluate.splits import dependent_units
from patrec.recognizer.fusing import Estimates, Objects
from patrec.recognizer.fuzzy import degrees_of
from patrec.recognizer.intake import Intake
from patrec.recognizer.summary import reworded
from patrec.stats.validation import require

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


def decisions_of(
    model: "Recognizer", intake: Intake, X: Any, fuse: Any
) -> tuple[pd.DataFrame, list[str]]:
    """The table of `Recognizer.decide`, and the notes on it."""
    features, estimates, objects, notes = _estimated(model, intake, fuse)
    decisions = model.rule_.decide(*estimates)
    best = decisions["best"].to_numpy()
    amounts = intake.amounts(model, best[objects.numbers] if objects else best)
    for more in amounts, degrees_of(model, features):
        if more is not None:
            decisions = pd.concat([decisions, objects.medians(more) if objects else more], axis=1)
    if objects:
        return objects.named(decisions), notes
    if isinstance(X, pd.DataFrame) and len(X) == len(decisions):
        decisions.index = X.index
    if isinstance(X, Dataset):
        decisions = model.origin_.with_identifiers(decisions, X)
    return decisions, notes


def scores_of(
    model: "Recognizer", intake: Intake, y: Any, groups: Any, times: Any, fuse: Any
) -> tuple[Scores, list[str]]:
    """The result of `Recognizer.evaluate`, and the notes on it."""
    features, estimates, objects, notes = _estimated(model, intake, fuse)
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
    rule, known = model.rule_, set(model.classes_)
    decisions, posteriors = rule.decide(*estimates), rule.adjusted(estimates.posteriors)
    if not labelled.all():
        notes.append(f"Not scored for want of a label: {counted(int(sum(~labelled)), noun)}.")
        features, truth = features[labelled], truth[labelled]
        decisions, posteriors = decisions[labelled], posteriors[labelled]
        units = None if units is None else units[labelled]
        moments = None if moments is None else moments[labelled]
    if new := [str(each) for each in pd.unique(truth) if each not in known]:
        notes.append(
            f"Never trained, so correct only when unknown: {listed(new)}."
            + closest_hint(new[0], model.classes_)
        )
    if units is None:
        units, reason = dependent_units(features, pd.factorize(truth)[0], moments)
        notes += [reworded(reason, noun)] if reason else []
    return score_decisions(decisions, truth, rule, units, posteriors), notes


def _estimated(
    model: "Recognizer", intake: Intake, fuse: Any
) -> tuple[FloatArray, Estimates, Objects | None, list[str]]:
    """The samples' features; estimates for them or their objects; and the drift alarm."""
    features, posteriors, typicalities = intake.estimate(model)
    notes = intake.alarm(model, features, typicalities)
    estimates = Estimates(posteriors, typicalities, intake.statuses(model, features))
    if fuse is None:
        return features, estimates, None, notes
    objects = Objects.of(fuse, len(features))
    return features, objects.fused(estimates, model.mixed_rule), objects, notes
