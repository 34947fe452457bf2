"""A fitted model as a few operations on vectors."""
