"""The worked applications and exercises, and their simulators."""

from patrec.demos.banknotes import BanknoteSimulator
from patrec.demos.catalogue import DEMOS
from patrec.demos.nose import Failure, NoseSimulator
from patrec.demos.power import GridSimulator
from patrec.demos.running import DemoRun, run_demo, write_index
from patrec.demos.sensors import SensorArray
from patrec.demos.turntable import TurntableSimulator
from patrec.demos.validator import BanknoteValidator, face_value_loss, sensor_densities
from patrec.demos.vehicles import VehicleExercise, vehicle_exercise, vehicle_table

__all__ = [
    "DEMOS",
    "BanknoteSimulator",
    "BanknoteValidator",
    "DemoRun",
    "Failure",
    "GridSimulator",
    "NoseSimulator",
    "SensorArray",
    "TurntableSimulator",
    "VehicleExercise",
    "face_value_loss",
    "run_demo",
    "sensor_densities",
    "vehicle_exercise",
    "vehicle_table",
    "write_index",
]
