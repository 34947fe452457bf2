"""Classifiers. Each only estimates; `patrec.decide` turns estimates into decisions."""

from patrec.classify.density_bayes import DensityBayes
from patrec.classify.extra_trees import ExtraTrees
from patrec.classify.gaussian_bayes import GaussianBayes
from patrec.classify.knn import KNN
from patrec.classify.local_hull import LocalHull
from patrec.classify.logistic import Logistic
from patrec.classify.svm import SVM
from patrec.classify.template_matcher import TemplateMatcher
from patrec.classify.tuned_svm import TunedSVM

__all__ = [
    "KNN",
    "SVM",
    "DensityBayes",
    "ExtraTrees",
    "GaussianBayes",
    "LocalHull",
    "Logistic",
    "TemplateMatcher",
    "TunedSVM",
]
