"""The `Recognizer` on strings of symbols.

`given` checks them, `search` runs the tables' search on the string methods, `ensemble` is what it
learns, and `strangeness` tells how far a string lies from all that are known.
"""
