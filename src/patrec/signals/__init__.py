"""Preprocessing of recordings, and features from them."""

from patrec.signals.aligner import Aligner
from patrec.signals.ambient_compensator import AmbientCompensator
from patrec.signals.array_normaliser import ArrayNormaliser
from patrec.signals.deblurrer import Deblurrer
from patrec.signals.denoiser import Denoiser
from patrec.signals.quantiser import Quantiser
from patrec.signals.random_convolutions import RandomConvolutions
from patrec.signals.recordings import Recordings, windows
from patrec.signals.resampler import Resampler
from patrec.signals.response_features import ResponseFeatures
from patrec.signals.sensor_response import SensorResponse
from patrec.signals.spectrum_features import SpectrumFeatures
from patrec.stats.alignment import BatchAlignment
from patrec.stats.component_correction import ComponentCorrection

__all__ = [
    "Aligner",
    "AmbientCompensator",
    "ArrayNormaliser",
    "BatchAlignment",
    "ComponentCorrection",
    "Deblurrer",
    "Denoiser",
    "Quantiser",
    "RandomConvolutions",
    "Recordings",
    "Resampler",
    "ResponseFeatures",
    "SensorResponse",
    "SpectrumFeatures",
    "windows",
]
