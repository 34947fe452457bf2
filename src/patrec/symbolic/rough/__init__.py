"""Rough sets: what a table of decisions can and cannot tell apart."""
