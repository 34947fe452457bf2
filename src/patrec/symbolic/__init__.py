"""Recognition by symbols, whose answers a person can read: rough sets, grammars and rules."""

from patrec.symbolic.logic.classifier import RuleClassifier
from patrec.symbolic.rough.classifier import RoughClassifier
from patrec.symbolic.rough.discretiser import Discretiser
from patrec.symbolic.rough.front import rule_front
from patrec.symbolic.rough.integral import rank_sensors, rough_integral
from patrec.symbolic.rough.network import RoughBPClassifier
from patrec.symbolic.rough.table import DecisionTable
from patrec.symbolic.syntactic.grammar import Grammar, Parse
from patrec.symbolic.syntactic.graph_knn import GraphKNN
from patrec.symbolic.syntactic.graph_svm import GraphSVM
from patrec.symbolic.syntactic.inference import infer_by_merging, infer_k_testable
from patrec.symbolic.syntactic.motifs import MotifClassifier
from patrec.symbolic.syntactic.primitives import (
    chain_code,
    outline_code,
    shape_number,
    slope_symbols,
)
from patrec.symbolic.syntactic.productions import Tree
from patrec.symbolic.syntactic.profile import infer_profile
from patrec.symbolic.syntactic.string_knn import StringKNN
from patrec.symbolic.syntactic.string_svm import StringSVM
from patrec.symbolic.syntactic.syntactic_classifier import SyntacticClassifier

__all__ = [
    "DecisionTable",
    "Discretiser",
    "Grammar",
    "GraphKNN",
    "GraphSVM",
    "MotifClassifier",
    "Parse",
    "RoughBPClassifier",
    "RoughClassifier",
    "RuleClassifier",
    "StringKNN",
    "StringSVM",
    "SyntacticClassifier",
    "Tree",
    "chain_code",
    "infer_by_merging",
    "infer_k_testable",
    "infer_profile",
    "outline_code",
    "rank_sensors",
    "rough_integral",
    "rule_front",
    "shape_number",
    "slope_symbols",
]
