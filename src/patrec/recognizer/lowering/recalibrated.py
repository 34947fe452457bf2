"""The estimates of a recalibrated model, as `Recalibrated.estimate` makes them."""

import numpy as np

from patrec.program.building import join, vector, where
from patrec.recognizer.drift import recalibrated as drift
from patrec.recognizer.drift.recalibrated import Correction, Recalibrated
from patrec.recognizer.lowering.ensemble import Blend, Estimate
from patrec.recognizer.lowering.formulas import shares
from patrec.recognizer.lowering.samples import Row


def recalibrated(model: Recalibrated, row: Row, judges: bool) -> Estimate:
    if model.fresh is None:
        return _by_former(model, row, judges)
    if model.relearned.all():
        posteriors, typicality, _ = Blend(model.fresh, judges).estimate(row)
        return Estimate(posteriors.times(model.doubt.T), typicality)
    former, was_typical, status = _by_former(model, row, True)
    fresh, is_typical, _ = Blend(model.fresh, True).estimate(row)
    rival = was_typical * 2 * (former * ~model.relearned).reduce("sum") + drift.NEAR
    square = is_typical * is_typical
    claimed = fresh * model.relearned * (square / (square + rival * rival)).at_least(model.reach)
    share = claimed.reduce("sum")
    posteriors = claimed.times(model.doubt.T) + (1 - share).at_least(0) * former
    is_claimed = (fresh * model.relearned).reduce("sum") > 0.5
    typicality = (is_typical * is_claimed).at_least(was_typical * (share < 0.5))
    is_relearned = vector(model.relearned)[posteriors.reduce("argmax")]
    status = where(is_relearned, 0, status) if model.rejecting else status
    return Estimate(shares(posteriors), typicality, status)


def _by_former(model: Recalibrated, row: Row, judges: bool) -> Estimate:
    former = Blend(model.former, judges or len(model.corrections) > 1)
    answers = [former.estimate(_corrected(each, row)) for each in model.corrections]
    typicalities, parts = join(each.typicality for each in answers), vector(1)
    if len(answers) > 1:
        is_first = np.arange(len(answers)) == 0
        weights = typicalities * np.array([each.trust for each in model.corrections])
        parts = shares(
            where(is_first, weights * drift.FALLBACK_ODDS + drift.FALLBACK_FLOOR, weights)
        )
    votes = sum((parts[at] * each.posteriors for at, each in enumerate(answers)), vector(0))
    classes = np.arange(len(model.relearned))
    posteriors = votes
    if not np.array_equal(classes, model.columns):
        posteriors = votes.times(np.eye(len(classes))[:, model.columns])
    is_unchecked = vector(np.isin(classes, model.unchecked))[posteriors.reduce("argmax")]
    as_answered = (parts * typicalities).reduce("sum")
    status = join(each.status for each in answers).reduce("min") if model.rejecting else vector(0)
    return Estimate(
        posteriors, where(is_unchecked, as_answered, typicalities.reduce("max")), status
    )


def _corrected(correction: Correction, row: Row) -> Row:
    is_stuck = np.isnan(correction.offset)
    values = row.values * correction.gain + np.where(is_stuck, 0, correction.offset)
    return Row(values, row.gaps.at_least(is_stuck))
