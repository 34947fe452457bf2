"""Splits that do not flatter, and scores with intervals."""

from patrec.evaluate.scores import Scores, score_decisions, share_interval

__all__ = ["Scores", "score_decisions", "share_interval"]
