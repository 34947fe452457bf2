"""Probability densities estimated from samples."""

__all__: list[str] = []
