"""Quantitative analysis."""
