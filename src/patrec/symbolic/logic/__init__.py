"""Logical reasoning: a language of if-then rules, and chaining with certainty factors."""
