"""Splits that do not flatter, and scores with intervals."""
