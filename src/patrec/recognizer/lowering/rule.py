"""From posteriors and a typicality to decisions, as `DecisionRule.decide` goes."""

import numpy as np

from patrec.decide import DecisionRule, miss_caps
from patrec.decide.rule import STATUSES, UNKNOWN
from patrec.program.building import Vector, vector, where
from patrec.recognizer.lowering.ensemble import Estimate
from patrec.recognizer.lowering.formulas import shares


def decisions(rule: DecisionRule, estimate: Estimate) -> dict[str, Vector]:
    posteriors, typicality, status = estimate
    factors = rule._prior_factors
    adjusted = posteriors if factors is None else shares((posteriors + 1e-200) * factors)
    best = _claimed(rule, posteriors, _best(rule, adjusted))
    confidence = adjusted[best]
    if rule.loss is None:  # 1 − confidence would lose a small risk's digits
        risk = where(best.equals(np.arange(len(adjusted))), 0, adjusted).reduce("sum")
    else:
        risk = adjusted.times(rule.loss.T)[best]
    is_uncertain = confidence < rule.least_confidence
    if rule.reject_loss is not None:
        is_uncertain = is_uncertain.at_least(adjusted.times(rule.reject_loss[None]) < risk)
    own = where(typicality < rule.unknown_rate, STATUSES.index(UNKNOWN), is_uncertain)
    return {
        "best": best,
        "status": own.at_least(status),
        "confidence": confidence,
        "risk": risk,
        "typicality": typicality,
        "posteriors": adjusted,
    }


def _best(rule: DecisionRule, adjusted: Vector) -> Vector:
    if rule.loss is None and rule.minimax_weights is None:
        return adjusted.reduce("argmax")
    risks = _risks(rule, adjusted)
    least = risks.reduce("min")
    return where(risks > least + least.apply("abs") * 1e-12, -1, adjusted).reduce("argmax")


def _claimed(rule: DecisionRule, posteriors: Vector, best: Vector) -> Vector:
    risks, stakes = _risks(rule, posteriors), posteriors + miss_caps.FLOOR
    bids = np.zeros(len(posteriors))
    for cap in rule.miss_caps:
        bids[cap.place] = max(cap.price, 0)
    for cap in rule.miss_caps:
        rival = (risks - stakes * bids)[np.arange(len(bids)) != cap.place].reduce("min")
        price = (risks[cap.place] - rival) / stakes[cap.place]
        best = where(price < cap.price, vector(cap.place), best)
    return best


def _risks(rule: DecisionRule, posteriors: Vector) -> Vector:
    weighted = posteriors if rule.minimax_weights is None else posteriors * rule.minimax_weights
    return weighted * -1 if rule.loss is None else weighted.times(rule.loss.T)
