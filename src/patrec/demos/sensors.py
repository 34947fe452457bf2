"""The equations of an array of cross-sensitive gas sensors."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from patrec.arrays import FloatArray

REFERENCE_PPM = 100
USUAL_AIR = np.array([22.0, 45.0])  # °C, % relative humidity
AIR_SPREAD = np.array([3.0, 10.0])
DAYS_A_YEAR = 365


def generator(seed: int, *names: object) -> np.random.Generator:
    """Random numbers that belong to these names, whatever else is drawn before or after."""
    return np.random.default_rng([seed, *(zlib.crc32(str(name).encode()) for name in names)])


@dataclass(frozen=True)
class SensorArray:
    """reading = baseline · (1 + gain · response), like the conductance of a metal-oxide sensor.

    Attributes
    ----------
    baselines : for each sensor, its reading in usual clean air on day 0.
    exponents : for each sensor, the power of the concentration that its response follows.
    sensitivities : gases × sensors, the settled response to 100 ppm.
    rise_times, recovery_times : gases × sensors, time constants in steps.
    air_effects : 2 × 2 × sensors, the change in ln baseline and ln gain (first axis) for 3 °C and
        for 10 points of humidity (second axis).
    ageing : 2 × sensors, the change in ln baseline and ln gain in a year.
    """

    baselines: FloatArray
    exponents: FloatArray
    sensitivities: FloatArray
    rise_times: FloatArray
    recovery_times: FloatArray
    air_effects: FloatArray
    ageing: FloatArray

    @classmethod
    def drawn(
        cls,
        gases: Sequence[str],
        sensors: Sequence[str],
        seed: int,
        selectivity: float,
        air_effect: float,
        drift: float,
    ) -> Self:
        """Each sensor and gas is drawn by its name, so that adding one changes no other."""
        own = np.array([generator(seed, "sensor", name).normal(size=10) for name in sensors]).T
        pairs = np.array(
            [[generator(seed, "pair", g, s).normal(size=3) for s in sensors] for g in gases]
        )
        rise_times = 6 * np.exp(0.3 * own[3] + 0.25 * pairs[..., 1])
        return cls(
            baselines=100 * np.exp(0.7 * own[0]),
            exponents=0.6 + 0.2 * np.tanh(own[1]),
            sensitivities=np.exp(0.4 * own[2] + selectivity * pairs[..., 0]),
            rise_times=rise_times,
            recovery_times=2 * rise_times * np.exp(0.25 * pairs[..., 2]),
            # Warm, damp air moves all sensors the same way, and most lose gain with age.
            air_effects=air_effect * (1 + 0.5 * own[4:8].reshape(2, 2, -1)) * [[[1]], [[-1]]],
            ageing=drift * (own[8:] - [[0], [0.5]]),
        )

    def parts(self, ppm: FloatArray) -> FloatArray:
        """Gases × sensors: what each gas adds to the settled response.

        Gases compete for one surface. With the load wᵍ = sensitivityᵍ^(1/β) · ppmᵍ/100, the
        response is (Σ w)^β, of which each gas has the share wᵍ / Σ w.
        """
        loads = self.sensitivities ** (1 / self.exponents) * ppm[:, None] / REFERENCE_PPM
        total = loads.sum(axis=0)
        return np.asarray(loads * np.where(total > 0, total, 1) ** (self.exponents - 1))

    def response(self, ppm: FloatArray, before: int, exposure: int, after: int) -> FloatArray:
        """Steps × sensors. Gas flows from step `before`, whose reading it has not yet moved."""
        since = np.arange(-before, exposure + after)[:, None, None]
        risen = -np.expm1(-since.clip(0, exposure) / self.rise_times)
        left = np.exp(-(since - exposure).clip(0) / self.recovery_times)
        return np.asarray((self.parts(ppm) * risen * left).sum(axis=1))

    def readings(self, response: FloatArray, day: float, air: FloatArray) -> FloatArray:
        """Without noise. `air` is the temperature and the humidity."""
        shifts = ((air - USUAL_AIR) / AIR_SPREAD) @ self.air_effects
        baseline, gain = np.exp(shifts + self.ageing * day / DAYS_A_YEAR)
        return np.asarray(self.baselines * baseline * (1 + gain * response))
