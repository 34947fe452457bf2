"""Choosing and mapping features, and quantitative analysis."""

from patrec.features.pattern_map import PatternMap
from patrec.features.quantifier import Quantifier
from patrec.features.selector import FeatureSelector
from patrec.features.separation import separability

__all__ = ["FeatureSelector", "PatternMap", "Quantifier", "separability"]
