"""The whole chain as one estimator.

A table becomes numbers, and these are seen in a few `spaces`. In them the `methods`
give class scores, and `strangeness` says how far a row is from all classes; an `ensemble` holds
one fitted set of these. The `search` picks settings and calibrates on held-out rows.
"""

from patrec.recognizer.estimator import Recognizer
from patrec.recognizer.methods import METHODS
from patrec.recognizer.rule_finding import FoundRules, find_rules
from patrec.recognizer.selecting import Selection, select_features

__all__ = ["METHODS", "FoundRules", "Recognizer", "Selection", "find_rules", "select_features"]
