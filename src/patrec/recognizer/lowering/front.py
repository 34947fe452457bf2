"""For a model of recordings or windows: the C from the steps to the features, and what it costs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from patrec.arrays import Array
from patrec.kernels.convolutions import BIASES, FILTERS, TAPS
from patrec.program.cost import Cost
from patrec.recognizer.lowering import descriptions_of
from patrec.recognizer.lowering.formulas import refuse
from patrec.recognizer.lowering.samples import OVERFLOW_CODES, channels_of
from patrec.recognizer.recordings.descriptions import Description
from patrec.signals import RandomConvolutions, ResponseFeatures, SpectrumFeatures

if TYPE_CHECKING:
    from patrec.recognizer import Recognizer

_BASELINES = {
    "standard": "standardise(x, n)",
    "change": "take_changes(x, n)",
    "difference": "take_responses(x, n, DIFFERENCE, scratch)",
    "fractional": "take_responses(x, n, FRACTIONAL, scratch)",
    "log": "take_responses(x, n, LOG_RATIO, scratch)",
}
# For each routine: bytes of machine code at most, and operations for each reading.
_ROUTINES = {
    "take_steps": (1700, 4),
    "find_exposure": (4500, 35),
    "compensate": (800, 10),
    "take_logarithms": (200, 2),
    "standardise": (950, 4),
    "take_changes": (130, 1),
    "take_responses": (700, 5),
    "normalise": (260, 2),
    "response_shapes": (4000, 65),
    "zero_baselines": (100, 0),
    "waveforms": (950, 2),
    "levels": (1000, 25),
    "spectra": (2100, 100),
    "convolve": (2200, 2),
}
_FIND_EXPOSURES = {"compensate", "take_responses", "response_shapes"}
_CALL_BYTES, _ALIGNMENT, _STACK = 120, 32, 2560


@dataclass(frozen=True)
class _Banks:
    number: int
    fields: dict[str, Any]


class Front:
    """What c/front.c.jinja is filled with."""

    def __init__(self, model: "Recognizer", program_work: int) -> None:
        self.program_work = program_work
        parts, columns = model.parts, model.columns_
        assert parts.chain is not None
        if columns.texts:
            name = columns.texts[0].name
            refuse(
                f'A model of windows over the text column "{name}"',
                f'Train with --ignore "{name}".',
            )
        self.cutting, self.by_row, self.fitness = (
            parts.chain.cutting,
            parts.chain.by_row,
            parts.fitness,
        )
        self.pools_windows = self.cutting is not None and not self.by_row
        self.noun = "window" if self.by_row else "recording"
        channels = channels_of(model)
        self.n_inputs, self.n_sensors = len(columns.numbers), len(channels)
        self.n_classes = len(model.classes_)
        self.arrays: dict[str, Array] = {"bounds": columns.bounds, "overflow_codes": OVERFLOW_CODES}
        if self.fitness:
            self.arrays["is_needed"] = self.fitness.needed.astype(np.int8)
        self.is_compensated = parts.compensator is not None
        if weather := parts.compensator:
            self.arrays |= {
                "ambient_places": weather.ambient_.astype(np.int32),
                "sensor_places": np.delete(
                    np.arange(self.n_inputs, dtype=np.int32), weather.ambient_
                ),
                "ambient_means": weather.means_,
                "ambient_scales": weather.scales_,
                "ambient_levels": weather.levels_,
                "ambient_gains": weather.gains_,
            }
        self.banks: list[_Banks] = []
        self.descriptions: list[tuple[str, list[str]]] = []
        self.n_features = 0
        for each in descriptions_of(model):
            title = str(each).replace("−", "-")
            calls = [*self._preparing(each), self._measuring(each)]
            count = len(each.names(channels))
            if each.zeroes_baseline:
                calls.append(f"zero_baselines(features + {self.n_features}, {count})")
            self.descriptions.append((title, calls))
            self.n_features += count
        self.n_traces = 6 if "spectra" in self._routines else 5

    @property
    def usual_steps(self) -> int:
        """A window, or about the shortest recording of training."""
        return 2 * self.fitness.fewest_steps if self.fitness and not self.cutting else self._window

    @property
    def _window(self) -> int:
        return self.cutting.length if self.cutting else 0

    @property
    def per_step(self) -> int:
        """The doubles that describing a piece needs for each of its steps."""
        return self.n_sensors + self.n_traces + self.n_inputs * self.is_compensated

    def work(self, n_steps: int) -> int:
        """The doubles for the features of a piece, and for describing it or running a program."""
        return self.fixed_work + max(self.program_work, self.per_step * n_steps)

    @property
    def fixed_work(self) -> int:
        return self.n_features + 2 * self.n_traces

    @property
    def ram_per_step(self) -> int:
        """The most that a further step adds, the caller's readings included."""
        return 8 * (self.n_inputs + (self.n_inputs if self.pools_windows else self.per_step))

    @property
    def cost(self) -> Cost:
        """On top of the programs', for the `usual_steps`."""
        n_steps, routines = self.usual_steps, self._routines
        flash = sum(_ROUTINES[name][0] for name in {*routines}) + _CALL_BYTES * len(routines)
        flash += sum(each.nbytes + _ALIGNMENT for each in self.arrays.values())
        numbers = self.work(n_steps) - self.program_work - self.n_features
        numbers += n_steps * self.n_inputs * (1 + self.pools_windows)
        operations = n_steps * self.n_sensors * sum(_ROUTINES[name][1] for name in routines)
        n_banks = sum(each.fields["n_banks"] for each in self.banks)
        operations += n_banks * n_steps * FILTERS * (TAPS + BIASES)
        return Cost(flash, 8 * numbers + _STACK, operations)

    @property
    def _routines(self) -> list[str]:
        """Each as often as it is called."""
        first = ["take_steps", *["compensate"] * self.is_compensated]
        called = [call.split("(")[0] for _, calls in self.descriptions for call in (*first, *calls)]
        return called + ["find_exposure" for name in called if name in _FIND_EXPOSURES]

    def _preparing(self, description: Description) -> list[str]:
        calls = [_BASELINES[description.baseline]] if description.baseline in _BASELINES else []
        if description.floors is not None:
            calls = [f"take_logarithms(x, n, {self._stored('floors', description.floors)})"]
        return calls + ["normalise(x, n)"] * description.normalised

    def _measuring(self, description: Description) -> str:
        rest = f"scratch, features + {self.n_features}"
        match extractor := description.extractor:
            case ResponseFeatures():
                rates = 1 / np.array(extractor.time_constants, np.float64)
                return (
                    f"response_shapes(x, n, {self._stored('rates', rates)}, {len(rates)}, {rest})"
                )
            case SpectrumFeatures():
                edges = self._stored("edges", extractor.edges_)
                floors = self._stored("least_powers", extractor.floors_)
                return f"spectra(x, n, {edges}, {len(extractor.edges_) - 1}, {floors}, {rest})"
            case RandomConvolutions():
                self.banks.append(_Banks(len(self.descriptions), self._bank_fields(extractor)))
                return f"convolve(x, n, banks_{len(self.descriptions)}(), {rest})"
        points = description.points
        return f"waveforms(x, n, {points}, {rest})" if points else f"levels(x, n, {rest})"

    def _bank_fields(self, banks: RandomConvolutions) -> dict[str, Any]:
        layout = np.column_stack([banks.dilations_, banks.radii_, banks.padded_])
        arrays = {
            "origins": banks.origins_,
            "scales": banks.scales_,
            "mixtures": banks.mixtures_.astype(np.int8),
            "taps": banks.weights_.astype(np.int8),
            "layout": layout.astype(np.int32),
            "biases": banks.biases_.astype(np.float32),
        }
        return {
            "n_features": banks.n_features,
            "n_banks": len(layout),
            "shortest": banks.shortest_,
            "longest": banks.longest_,
            **{name: self._stored(name, values) for name, values in arrays.items()},
        }

    def _stored(self, name: str, values: Array) -> str:
        self.arrays[name := f"{name}_{len(self.descriptions)}"] = values
        return name
