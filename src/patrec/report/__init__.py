"""Plots, and pages that hold them."""

from patrec.report.page import Page

__all__ = ["Page"]
