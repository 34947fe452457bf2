"""A `Recognizer` for today's sensors, from the result of `drift.recalibrate`."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from patrec.arrays import Array, FloatArray, IntArray
from patrec.columns.labels import as_trained
from patrec.data.source import counted, listed
from patrec.decide import DecisionRule
from patrec.errors import InputError, closest_hint
from patrec.evaluate import score_decisions
from patrec.evaluate.splits import dependent_units
from patrec.limits import MOST_CLASSES
from patrec.recognizer.drift import recalibrate
from patrec.recognizer.intake import Intake
from patrec.recognizer.reference import Reference
from patrec.recognizer.strings.intake import NO_RECALIBRATION
from patrec.recognizer.validation import Validation
from patrec.recognizer.written import Written
from patrec.stats.validation import require, seed_from

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer


def reference_of(model: "Recognizer") -> Reference:
    if isinstance(model.ensemble_, Written):
        raise InputError(
            f"This model's {model.ensemble_.noun} were written by hand, and are not recalibrated. "
            "Edit their file."
        )
    require(model.parts.kind != "strings", NO_RECALIBRATION)
    if model.parts.reference is None:
        raise InputError("This model keeps no reference rows to recalibrate by. Train it again.")
    return model.parts.reference


def recalibrated(model: "Recognizer", intake: Intake, y: Any) -> tuple["Recognizer", list[str]]:
    """The new model, and the notes on it."""
    reference = reference_of(model)
    assert not isinstance(model.ensemble_, Written)
    features, rows = intake.pieces(model)
    classes, labels, notes = _labels(model.classes_, y, len(rows))
    labels[intake.unfit] = -1
    labelled, of_pieces = labels >= 0, np.full(len(features), -1)
    lasts = pd.Series(labels[labelled]).groupby(rows[labelled]).last()  # of a window's rows
    of_pieces[lasts.index] = lasts
    chain, is_fused = model.parts.chain, len(features) > len(rows)
    if is_fused and chain and intake.recordings is not None:
        of_pieces = labels[chain.places(intake.recordings)]
    places = pd.Index(classes).get_indexer(pd.Index(model.classes_))
    result = recalibrate(
        model.ensemble_,
        reference,
        features,
        of_pieces if labelled.any() else None,
        [*map(str, classes)],
        places,
        seed_from(model.random_state),
        model.n_jobs,
    )
    notes += result.notes
    new, parts = copy.copy(model), replace(model.parts, reference=result.reference)
    if result.ensemble is not model.ensemble_:
        if chain:  # its votes were fitted to the sensors as they were
            parts = replace(parts, chain=replace(chain, voters=[], blend=None))
        if parts.amounts:
            notes.append("The amounts are not recalibrated. To renew them, train on new samples.")
        new.rule_ = _widened(model.rule_, classes, places, notes)
        new.classes_, new.ensemble_, scores = classes, result.ensemble, None
        reason = f"on {counted(len(rows), 'new sample')} without labels"
        if labelled.any():
            reason = f"on {counted(len(rows), 'new sample')}, {labelled.sum():,} of them labelled"
        if len(result.rows) and not is_fused:  # else the other windows give the label away
            decisions = new.rule_.decide(result.posteriors, result.typicalities)
            truth = classes[of_pieces[result.rows]]
            units = None
            reason += "; each of those is tested without its own label"
            if chain and chain.by_row:
                tested = features[result.rows], of_pieces[result.rows]
                units = dependent_units(*tested, result.rows.astype(np.float64))[0]
                reason += ", but with its neighbours', which may flatter"
            scores = score_decisions(decisions, truth, new.rule_, units, result.posteriors)
        new.validation_ = Validation(
            "recalibration", 0, reason, model.validation_.training_rows, scores
        )
    new.__dict__.pop("_held_out", None)
    new.parts_, new.notes_ = parts, [*intake.notes, *notes]
    return new, notes


def _labels(known: Array, y: Any, count: int) -> tuple[Array, IntArray, list[str]]:
    """All classes, sorted; each sample's place among them, or −1; and notes on new ones."""
    given = np.full(count, None) if y is None else np.array(y, object)
    require(
        given.shape == (count,), f"There must be a label, or None, for each of {count:,} samples."
    )
    given[pd.Series(given).map(lambda each: isinstance(each, str) and not each.strip())] = None
    labelled = ~pd.isna(given)
    if labelled.any():
        given[labelled] = as_trained(given[labelled], known)
    new = [each for each in pd.unique(given[labelled]) if each not in set(known)]
    if not new:
        return known, pd.Index(known).get_indexer(pd.Index(given)), []
    if pd.api.types.infer_dtype(known) == "integer":  # gaps have made fractions of whole numbers
        new = [int(each) if isinstance(each, float) and each.is_integer() else each for each in new]
    require(
        {isinstance(each, str) for each in new} == {isinstance(known[0], str)}
        and pd.api.types.infer_dtype(known) != "boolean",
        f"The labels {listed(new)} are not of the same type as the model's, {listed(known)}.",
    )
    require(len(known) + len(new) <= MOST_CLASSES, f"That is over {MOST_CLASSES:,} classes.")
    classes = np.array(sorted([*known.tolist(), *new]), object if known.dtype == object else None)
    hints = {each: closest_hint(str(each), known) for each in new}
    notes = [f'If "{each}" is a slip, correct it.{hint}' for each, hint in hints.items() if hint]
    return classes, pd.Index(classes).get_indexer(pd.Index(given)), notes


def _widened(
    rule: DecisionRule, classes: Array, places: IntArray, notes: list[str]
) -> DecisionRule:
    loss, reject_loss = rule.loss, rule.reject_loss
    if loss is not None and len(classes) > len(places):
        notes.append(
            f"A mistake that involves a new class costs {loss.max():g}, the most that any does."
        )
        loss = loss.max() * (1 - np.eye(len(classes)))
        loss[np.ix_(places, places)] = rule.loss
    if reject_loss is not None:
        reject_loss = np.full(len(classes), reject_loss.max())
        reject_loss[places] = rule.reject_loss
    if rule.caps or rule.minimax_weights is not None:
        notes.append(
            "Minimax and caps keep the thresholds that were set for the sensors as they were, and "
            "are no longer assured. To renew them, train on new samples."
        )

    def shares(old: FloatArray | None) -> FloatArray | None:
        """A new class gets the mean of the others."""
        if old is None:
            return None
        new = np.full(len(classes), old.mean())
        new[places] = old
        return np.asarray(new / new.sum())

    return DecisionRule(
        classes,
        loss,
        reject_loss,
        rule.unknown_rate,
        shares(rule.trained_priors),
        shares(rule.priors),
        shares(rule.minimax_weights),
        [replace(cap, place=int(places[cap.place]), assured=False) for cap in rule.miss_caps],
        rule.error_cap and replace(rule.error_cap, assured=False),
    )
