"""Decision rules, and the scores that validation gave them."""

import math

from patrec.decide import DecisionRule
from patrec.evaluate import Scores
from patrec.evaluate.breakdown import Breakdown, Curves
from patrec.limits import MOST_CLASSES
from patrec.store.parts.claims import Claims, Contents, Rules, within

CONTENTS: Contents = {
    Breakdown: {
        "classes": "labels classes",
        "cells": "int cells 3",
        "rejections": "int classes 2",
        "recall_intervals": "float trained 2",
    },
    Curves: {
        "error_reject": "finite points 3",
        "roc": "float corners? 4",
        "areas": "float classes",
        "reliability": "finite bins 5",
    },
    DecisionRule: {
        "classes": "labels classes",
        "loss": "finite classes classes",
        "reject_loss": "finite classes",
        "trained_priors": "positive classes",
        "priors": "finite classes",
        "minimax_weights": "positive classes",
    },
}


def _breakdown(breakdown: Breakdown) -> Claims:
    count, trained = len(breakdown.classes), len(breakdown.recall_intervals)
    yield "classes", trained <= MOST_CLASSES and 0 <= count - trained <= MOST_CLASSES + 1
    truth, best, rows = breakdown.cells.T
    yield "cells", within(truth, count) and within(best, trained) and within(rows, 2**40)


def _rule(rule: DecisionRule) -> Claims:
    yield "classes", len(rule.classes) <= MOST_CLASSES
    yield "unknown_rate", 0 <= rule.unknown_rate < 1
    for shares in rule.trained_priors, rule.priors:
        yield "priors", shares is None or (shares.min() >= 0 and abs(shares.sum() - 1) < 1e-6)
    for cap in rule.miss_caps:
        yield "miss_caps", 0 <= cap.place < len(rule.classes) > 1 and 0 < cap.rate < 1
        yield "miss_caps", abs(cap.price) < math.inf
    yield "error_cap", rule.error_cap is None or 0 < rule.error_cap.rate < 1


def _scores(scores: Scores) -> Claims:
    if scores.curves and scores.breakdown:
        count, curves = len(scores.breakdown.recall_intervals), scores.curves
        yield "areas", curves.areas is None or len(curves.areas) == count
        yield "roc", curves.roc is None or within(curves.roc[:, 0], count)
        yield (
            "reliability",
            curves.reliability is None or within(curves.reliability[:, 2] - 1, 2**40),
        )


RULES: Rules = {
    Breakdown: _breakdown,
    DecisionRule: _rule,
    Scores: _scores,
}
