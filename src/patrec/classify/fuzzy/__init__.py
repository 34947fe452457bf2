"""Fuzzy recognition. Read `sets`, `closeness`, `learning` and `table`, and then `classifier`."""
