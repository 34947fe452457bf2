"""Preprocessing of recordings, and features from them."""

from patrec.signals.array_normaliser import ArrayNormaliser
from patrec.signals.random_convolutions import RandomConvolutions
from patrec.signals.recordings import Recordings, windows
from patrec.signals.response_features import ResponseFeatures
from patrec.signals.sensor_response import SensorResponse
from patrec.signals.spectrum_features import SpectrumFeatures

__all__ = [
    "ArrayNormaliser",
    "RandomConvolutions",
    "Recordings",
    "ResponseFeatures",
    "SensorResponse",
    "SpectrumFeatures",
    "windows",
]
