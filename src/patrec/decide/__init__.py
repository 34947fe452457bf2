"""Posteriors and scores in, decisions out. Everything here works on any classifier's output."""

from patrec.decide.calibration import Calibration
from patrec.decide.fusion import fuse
from patrec.decide.loss import read_loss
from patrec.decide.priors import read_priors
from patrec.decide.rule import DecisionRule, expected_losses
from patrec.decide.typicality import Typicality

__all__ = [
    "Calibration",
    "DecisionRule",
    "Typicality",
    "expected_losses",
    "fuse",
    "read_loss",
    "read_priors",
]
