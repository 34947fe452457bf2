"""Neural networks, from Hebb's rule to Hopfield's memory."""

from patrec.neural.bp_classifier import BPClassifier
from patrec.neural.bp_regressor import BPRegressor
from patrec.neural.competitive_layer import CompetitiveLayer
from patrec.neural.hamming import HammingNetwork
from patrec.neural.hopfield import Hopfield
from patrec.neural.rbf_network import RBFNetwork
from patrec.neural.single_layer import SingleLayer
from patrec.neural.som import SOM

__all__ = [
    "SOM",
    "BPClassifier",
    "BPRegressor",
    "CompetitiveLayer",
    "HammingNetwork",
    "Hopfield",
    "RBFNetwork",
    "SingleLayer",
]
