"""One self-contained HTML page."""

from patrec.report.page.page import Page, Step, Tone

__all__ = ["Page", "Step", "Tone"]
