"""The parts of `Quantifier`."""
