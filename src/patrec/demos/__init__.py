"""Simulators of the worked applications."""

from patrec.demos.nose import Failure, NoseSimulator
from patrec.demos.sensors import SensorArray

__all__ = ["Failure", "NoseSimulator", "SensorArray"]
