"""Patterns as strings or graphs of primitives."""
