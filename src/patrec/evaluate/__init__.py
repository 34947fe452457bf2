"""Splits that do not flatter, and scores with intervals."""

from patrec.evaluate.intervals import share_interval
from patrec.evaluate.scores import Scores, score_decisions

__all__ = ["Scores", "score_decisions", "share_interval"]
