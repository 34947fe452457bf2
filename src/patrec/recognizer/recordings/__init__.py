"""Recognising recordings.

Long runs are cut into windows (`cutting`). Each recording or window gets a row of features under
several `descriptions`. The `search` gives the best of these to the methods for tables, and blends
their answer with `linear` votes on other descriptions and on random convolutions. A `chain` holds
the result.
"""
