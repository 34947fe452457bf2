"""The types that a model file may hold. Their names here, and those of their fields, are frozen."""

from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator

from patrec.classify.covers.cover import Cover
from patrec.classify.fuzzy.sets import FuzzySets
from patrec.columns.coding import Columns, TextColumn
from patrec.decide import Calibration, DecisionRule, Typicality
from patrec.decide.error_cap import ErrorCap
from patrec.decide.miss_caps import MissCap
from patrec.evaluate import Scores
from patrec.evaluate.breakdown import Breakdown, Curves
from patrec.features.amounts.blend import Blend, Term
from patrec.features.amounts.curve import Curve
from patrec.features.amounts.factors import Factors
from patrec.features.amounts.regressions import HiddenLayer, Kernel, Levels, Regression
from patrec.features.amounts.spread import Spread
from patrec.features.amounts.views import AmountScale, View
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.svm import KernelFunction, Machines
from patrec.kernels.trees import Forest
from patrec.recognizer.amounts import Amounts
from patrec.recognizer.drift.recalibrated import Correction, Recalibrated
from patrec.recognizer.ensemble import Ensemble, Member
from patrec.recognizer.fuzzy import WrittenSets
from patrec.recognizer.logic import WrittenRules
from patrec.recognizer.metric import Metric
from patrec.recognizer.middle import Middle
from patrec.recognizer.origin import Origin
from patrec.recognizer.parts import Parts, StringParts
from patrec.recognizer.recordings.chain import Chain, Voter
from patrec.recognizer.recordings.cutting import Cutting
from patrec.recognizer.recordings.descriptions import Description
from patrec.recognizer.recordings.fitness import Fitness
from patrec.recognizer.recordings.linear import Discriminant
from patrec.recognizer.reference import Reference
from patrec.recognizer.spaces import Spaces
from patrec.recognizer.strangeness import Remoteness, Strangeness
from patrec.recognizer.strings.ensemble import StringEnsemble
from patrec.recognizer.strings.strangeness import StringStrangeness
from patrec.recognizer.validation import Validation
from patrec.stats.gaps import GapFilling
from patrec.stats.measures import Measure
from patrec.stats.power import PowerTransform
from patrec.stats.scaling import GuardedScaling, Scaling
from patrec.stats.span import Span
from patrec.symbolic.rough.attributes import Attribute
from patrec.symbolic.rough.rules import RoughRule
from patrec.symbolic.syntactic.grammar import Grammar
from patrec.symbolic.syntactic.graphs import Graphs
from patrec.symbolic.syntactic.margins import Margins
from patrec.symbolic.syntactic.profile import Profile
from patrec.symbolic.syntactic.string_measures import EditDistances, SubstringDistances

# Every estimator that one of these exports can be saved.
_PACKAGES = (
    "classify",
    "cluster",
    "density",
    "features",
    "neural",
    "recognizer",
    "signals",
    "stats",
    "symbolic",
)
ESTIMATORS: dict[str, type[Any]] = {
    name: value
    for package in (import_module(f"patrec.{name}") for name in _PACKAGES)
    for name in package.__all__
    if isinstance(value := getattr(package, name), type) and issubclass(value, BaseEstimator)
}
_PARTS: tuple[type[Any], ...] = (
    *(Calibration, DecisionRule, ErrorCap, MissCap, Typicality),
    *(Breakdown, Curves, Scores, Validation),
    *(Forest, KernelFunction, Machines, NeighbourIndex),
    *(GapFilling, GuardedScaling, Measure, PowerTransform, Scaling),
    *(Columns, Origin, TextColumn),
    *(FuzzySets, WrittenRules, WrittenSets),
    *(EditDistances, StringEnsemble, StringParts, StringStrangeness, SubstringDistances),
    *(Ensemble, Member, Metric, Remoteness, Spaces, Strangeness),
)
# A file has one namespace, in which these classes' own names would say too little.
_QUALIFIED: dict[str, type[Any]] = {
    "AmountBlend": Blend,
    "AmountCurve": Curve,
    "AmountFactors": Factors,
    "AmountHiddenLayer": HiddenLayer,
    "AmountKernel": Kernel,
    "AmountLevels": Levels,
    "AmountRegression": Regression,
    "AmountScale": AmountScale,
    "AmountSpread": Spread,
    "AmountTerm": Term,
    "AmountView": View,
    "ClassCover": Cover,
    "DriftCorrection": Correction,
    "GaussianSpan": Span,
    "Grammar": Grammar,
    "GrammarProfile": Profile,
    "KernelMargins": Margins,
    "LabelledGraphs": Graphs,
    "RecalibratedEnsemble": Recalibrated,
    "RecognizerAmounts": Amounts,
    "RecognizerParts": Parts,
    "RecordingChain": Chain,
    "RecordingCutting": Cutting,
    "RecordingDescription": Description,
    "RecordingDiscriminant": Discriminant,
    "RecordingFitness": Fitness,
    "RecordingVoter": Voter,
    "ReferenceRows": Reference,
    "RoughAttribute": Attribute,
    "RoughRule": RoughRule,
    "TypicalityMiddle": Middle,
}
TYPES = ESTIMATORS | {part.__name__: part for part in _PARTS} | _QUALIFIED
NAMES = {kind: name for name, kind in TYPES.items()}
