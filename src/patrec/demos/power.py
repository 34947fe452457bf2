"""A simulated generator that must ride through a short circuit on one of its two lines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data import Dataset
from patrec.data.source import Source
from patrec.demos.sensors import generator
from patrec.stats.settings import require_number
from patrec.stats.validation import require, require_count

RANGES = {
    "power": (0.5, 1.0),  # from the turbine, per unit
    "voltage": (1.1, 1.3),  # the generator's inner one, per unit
    "inertia": (3.0, 6.0),  # H, in seconds
    "damping": (0.0, 2.0),  # per unit of power, for one per unit of speed
    "line": (0.4, 0.6),  # each line's reactance, per unit
    "distance": (0.0, 0.5),  # of the fault from the generator, as a share of the line
    "clearing": (0.1, 0.5),  # seconds until the breakers open
}
_SYNCHRONOUS = 2 * np.pi * 50  # rad/s
_OWN_REACTANCE = 0.3  # of the generator and its transformer
_SECONDS = 2.0
_STEPS_IN_FAULT, _STEPS_AFTER = 40, 160


@dataclass(frozen=True)
class GridSimulator:
    """One generator feeds a large grid over two lines. One is short-circuited, and then opened.

    The rotor angle follows the swing equation, (2H/ω₀)·δ″ = P − Pmax·sin δ − D·δ′/ω₀, whose Pmax
    falls during the fault and partly recovers after it. A case is unstable if δ passes 180°.

    Parameters
    ----------
    noise
        The deviation of each logged value, as a share of its deviation between cases.
    seed
        Picks the cases.

    Examples
    --------
    >>> data = GridSimulator().table(200)
    >>> data.X.shape, sorted(set(data.y))
    ((200, 9), ['stable', 'unstable'])
    """

    noise: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        require_number("noise", self.noise, zero=True, most=10)
        require_count("seed", self.seed, least=0)

    def table(self, count: int = 2000, batch: int = 0) -> Dataset:
        """Random cases as a logger saw them: the settings, and the rotor as the breakers opened.

        `angle` is in degrees and `speed` in degrees a second. `extras` has the true settings.
        """
        require_count("count", count, least=2)
        require_count("batch", batch, least=0)
        Source("The simulation").check_size(cells=count * 3 * (_STEPS_IN_FAULT + _STEPS_AFTER))
        random = generator(self.seed, "faults", batch)
        cases = pd.DataFrame({name: random.uniform(*ends, count) for name, ends in RANGES.items()})
        _, angles, speeds = self.swings(cases)
        X = cases.assign(angle=angles[:, _STEPS_IN_FAULT], speed=speeds[:, _STEPS_IN_FAULT])
        X += self.noise * X.std().to_numpy() * random.normal(size=X.shape)
        labels = np.where(abs(angles).max(axis=1) > 180, "unstable", "stable")
        y = pd.Series(labels, name="label", dtype=object)
        extras = cases.add_prefix("true_")
        return Dataset(X, y, None, None, extras, notes=(), order=(*X, "label", *extras))

    def limits(self, cases: Any) -> FloatArray:
        """Pmax before, during and after the fault: 3 × cases."""
        case = _checked(cases)
        line, distance, own = case["line"], case["distance"], _OWN_REACTANCE
        # The star of the generator, the sound line and the faulted stretch, turned into a triangle.
        during = distance / (distance * (own + line) + own)
        admittances = [1 / (own + line / 2), during, 1 / (own + line)]
        return np.asarray(case["voltage"] * np.array(admittances))

    def swings(self, cases: Any) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Seconds since the fault, δ in degrees, and δ′ in degrees a second: each cases × steps.

        `cases` is a table with the columns power, voltage, inertia, damping, line, distance and
        clearing.
        """
        case = _checked(cases)
        before, during, after = self.limits(cases)
        require(
            bool(np.all(case["power"] < before)),
            "The lines cannot carry this power even before the fault. Lower it.",
        )

        def rates(state: FloatArray, limit: FloatArray) -> FloatArray:
            _, angle, speed = state
            surplus = case["power"] - limit * np.sin(angle) - case["damping"] * speed / _SYNCHRONOUS
            push = surplus * _SYNCHRONOUS / (2 * case["inertia"])
            return np.array([np.ones_like(speed), speed, push])

        zeros = np.zeros_like(before)
        states = [np.array([zeros, np.arcsin(case["power"] / before), zeros])]
        phases = (during, case["clearing"], _STEPS_IN_FAULT), (after, _SECONDS, _STEPS_AFTER)
        for limit, seconds, steps in phases:
            step = seconds / steps  # each case's own, so that the breakers open on a step
            for _ in range(steps):  # Runge-Kutta
                first = rates(states[-1], limit)
                second = rates(states[-1] + step / 2 * first, limit)
                third = rates(states[-1] + step / 2 * second, limit)
                fourth = rates(states[-1] + step * third, limit)
                states.append(states[-1] + step / 6 * (first + 2 * second + 2 * third + fourth))
        times, angles, speeds = np.transpose(states, (1, 2, 0))
        return times, np.degrees(angles), np.degrees(speeds)


def _checked(cases: Any) -> dict[str, FloatArray]:
    table = pd.DataFrame(cases)
    require(set(RANGES) <= set(table), f"Give the cases the columns {', '.join(RANGES)}.")
    values = table[list(RANGES)].apply(pd.to_numeric, errors="coerce").astype(float)
    require(
        bool(((values >= 0) & (values < np.inf)).all(axis=None) and (values["inertia"] > 0).all()),
        "Every setting of a case must be a number of at least 0, and inertia above 0.",
    )
    return {name: values[name].to_numpy() for name in RANGES}
