"""Quantitative analysis."""

from patrec.features.quantifier import Quantifier

__all__ = ["Quantifier"]
