"""Classifiers. Each only estimates; `patrec.decide` turns estimates into decisions."""

from patrec.classify.biomimetic_cover import BiomimeticCover
from patrec.classify.density_bayes import DensityBayes
from patrec.classify.extra_trees import ExtraTrees
from patrec.classify.fisher_discriminant import FisherDiscriminant
from patrec.classify.fuzzy.classifier import FuzzyClassifier
from patrec.classify.fuzzy.closeness import fuzzy_closeness
from patrec.classify.gaussian_bayes import GaussianBayes
from patrec.classify.ho_kashyap import HoKashyap
from patrec.classify.knn import KNN
from patrec.classify.least_squares import LeastSquares
from patrec.classify.local_hull import LocalHull
from patrec.classify.logistic import Logistic
from patrec.classify.perceptron import Perceptron
from patrec.classify.piecewise_linear import PiecewiseLinear
from patrec.classify.polynomial_discriminant import PolynomialDiscriminant
from patrec.classify.potential_function import PotentialFunction
from patrec.classify.shared_kernel import SharedKernelClassifier
from patrec.classify.subspace_classifier import SubspaceClassifier
from patrec.classify.svm import SVM
from patrec.classify.template_matcher import TemplateMatcher
from patrec.classify.tuned_svm import TunedSVM

__all__ = [
    "KNN",
    "SVM",
    "BiomimeticCover",
    "DensityBayes",
    "ExtraTrees",
    "FisherDiscriminant",
    "FuzzyClassifier",
    "GaussianBayes",
    "HoKashyap",
    "LeastSquares",
    "LocalHull",
    "Logistic",
    "Perceptron",
    "PiecewiseLinear",
    "PolynomialDiscriminant",
    "PotentialFunction",
    "SharedKernelClassifier",
    "SubspaceClassifier",
    "TemplateMatcher",
    "TunedSVM",
    "fuzzy_closeness",
]
