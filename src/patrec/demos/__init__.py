"""Simulators of the worked applications."""

from patrec.demos.banknotes import BanknoteSimulator
from patrec.demos.nose import Failure, NoseSimulator
from patrec.demos.sensors import SensorArray
from patrec.demos.validator import BanknoteValidator, face_value_loss, sensor_densities
from patrec.demos.vehicles import VehicleExercise, vehicle_exercise, vehicle_table

__all__ = [
    "BanknoteSimulator",
    "BanknoteValidator",
    "Failure",
    "NoseSimulator",
    "SensorArray",
    "VehicleExercise",
    "face_value_loss",
    "sensor_densities",
    "vehicle_exercise",
    "vehicle_table",
]
