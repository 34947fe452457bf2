"""Data that does not fit in memory: files read, decided and scored in pieces."""
