"""Hopfield's associative memory."""

import warnings
from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import xlog1py
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from patrec.arrays import Array, BoolArray, FloatArray
from patrec.errors import DataNote
from patrec.kernels.pool import blocks, checkpoint, parallel_map
from patrec.kernels.relaxing import BALANCED, sweep
from patrec.kernels.tiles import read_only
from patrec.neural.patterns import PatternInput, bipolar
from patrec.neural.spurious import STORED, identified
from patrec.stats.axes import spanning_axes
from patrec.stats.lazy import require_in_memory
from patrec.stats.settings import require_number
from patrec.stats.validation import require, require_count, seed_from

MOST_UNITS = 10_000  # their weights take 0.75 GiB
_BLOCK_WORK = 2e8
_FADED = 0.01  # outputs that are all smaller are on their way to 0


class Hopfield(PatternInput, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """`fit` stores patterns as valleys of the energy −½·vᵀWv, and `transform` rolls down to one.

    Patterns are ±1 or 0/1. One to be recalled may have gaps (NaN), whose units start at 0. W is
    symmetric with a zero diagonal, and the N units are updated one at a time, so the energy never
    rises. A unit whose field is 0 stays as it is.

    Parameters
    ----------
    rule
        "hebb" is the sum of outer products, W = XᵀX / N, which holds up to about 0.14·N random
        patterns, and far fewer that resemble each other. "projection", W = X⁺X, makes every
        pattern a fixed point.
    continuous
        Let the units follow du/dt = Wv − u with v = tanh(gain·u), from u = the pattern. The energy
        gains the term Σ ∫₀ᵛ artanh / gain.
    gain
        Of continuous units. The higher it is, the nearer they come to discrete ones.
    shuffle
        Update the units in a random order, drawn in `fit`, rather than from the first to the last.
    max_sweeps
        The most passes over the units.
    random_state
        Seeds the order.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    patterns_
        The stored patterns, as ±1.
    weights_
        W.
    stable_
        Whether each stored pattern is a fixed point of the discrete network. If not, `fit` warns.

    Examples
    --------
    >>> memory = Hopfield().fit([[1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 0, 0, 1, 1, 0, 0]])
    >>> memory.transform([[0, 1, 1, 1, 0, 0, 0, 0]])
    array([[1., 1., 1., 1., 0., 0., 0., 0.]])
    >>> memory.recall([[0, 1, 1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0, 1, 1]])
          kind  pattern  distance  energy  sweeps
    0   stored        0         0    -3.0       2
    1  inverse        1         8    -3.0       1
    """

    def __init__(
        self,
        rule: Literal["hebb", "projection"] = "hebb",
        *,
        continuous: bool = False,
        gain: float = 10.0,
        shuffle: bool = True,
        max_sweeps: int = 2000,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.rule = rule
        self.continuous = continuous
        self.gain = gain
        self.shuffle = shuffle
        self.max_sweeps = max_sweeps
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        require(self.rule in ("hebb", "projection"), 'rule must be "hebb" or "projection".')
        require(isinstance(self.continuous, bool | np.bool_), "continuous must be True or False.")
        require_number("gain", self.gain)
        require_count("max_sweeps", self.max_sweeps)
        require_in_memory(X)
        patterns, off = bipolar(validate_data(self, X, dtype=np.float64))
        size = patterns.shape[1]
        require(
            size <= MOST_UNITS,
            f"Patterns of {size:,} bits are over the limit of {MOST_UNITS:,}. Shrink them first.",
        )
        X = patterns.astype(np.float64)
        factors = X if self.rule == "hebb" else spanning_axes(X)[1]
        weights = _outer_products(factors)
        weights /= size if self.rule == "hebb" else 1
        np.fill_diagonal(weights, 0)
        random = np.random.default_rng(seed_from(self.random_state))
        self.patterns_, self.off_, self.weights_ = patterns, -1 if off is None else off, weights
        self.order_ = random.permutation(size) if self.shuffle else np.arange(size)
        parts = (X[block] for block in blocks(len(X), 1 + int(50 * _BLOCK_WORK / size**2)))
        self.stable_ = np.concatenate([(x @ weights * x >= -BALANCED).all(axis=1) for x in parts])
        if not self.stable_.all():
            note = (
                f"{np.sum(~self.stable_):,} of the {len(X):,} patterns are no fixed points, and "
                'cannot be recalled: they are too many or too alike. Use rule="projection".'
            )
            warnings.warn(note, DataNote, stacklevel=2)
        elif self.rule == "projection" and len(factors) == size:
            note = (
                f"The patterns span all {size:,} dimensions, so every state is a fixed point and "
                "nothing is corrected. Store fewer: up to about half as many as there are bits."
            )
            warnings.warn(note, DataNote, stacklevel=2)
        return self

    def transform(self, X: Any) -> FloatArray:
        """The states at rest, in the coding of X. `status` tells whether they are stored ones."""
        bits, off = self._new_patterns(X)
        return np.where(self._settle(bits)[0] < 0, float(self.off_ if off is None else off), 1.0)

    def outputs(self, X: Any) -> FloatArray:
        """The units' outputs at rest, from −1 to 1. Those of continuous units are graded."""
        return self._settle(self._new_patterns(X)[0])[0]

    def recall(self, X: Any) -> pd.DataFrame:
        """Where each recall ends: its kind, pattern, distance, energy and sweeps.

        The kind is "stored", or for a spurious state "inverse", "mixture" or "other"; "faded" where
        too low a gain lets the outputs die away, and "moving" after `max_sweeps`. The pattern is
        the stored one that the state overlaps most, and the distance is their Hamming distance.
        """
        outputs, energies, sweeps, moving = self._settle(self._new_patterns(X)[0])
        found = [
            identified(np.where(outputs[block] < 0, -1, 1), self.patterns_)
            for block in blocks(len(outputs), 1 + 2**22 // max(self.patterns_.shape))
        ]
        kinds, patterns, distances = map(np.concatenate, zip(*found, strict=True))
        kinds[np.abs(outputs).max(axis=1) < _FADED], kinds[moving] = "faded", "moving"
        columns = {"kind": kinds, "pattern": patterns, "distance": distances}
        return pd.DataFrame(columns | {"energy": energies, "sweeps": sweeps})

    def status(self, X: Any) -> Array:
        """It is "accepted" where recall ends in a stored pattern, and else "unknown"."""
        return np.where(self.recall(X)["kind"] == STORED, "accepted", "unknown").astype(object)

    def energy(self, X: Any) -> FloatArray:
        """Of each pattern as a starting state."""
        outputs, _, fields = self._start(self._new_patterns(X)[0])
        return self._energies(outputs, fields)

    def steps(self, pattern: Any) -> list[dict[str, Any]]:
        """The start of one recall and each change after it: "sweep", "unit", "state", "energy".

        States run from −1 to 1. Continuous units all move in each sweep, so it is one step. The
        unit is then −1, as it is at the start.
        """
        bits, _ = self._new_pattern(pattern)
        outputs, potentials, fields = self._start(bits)
        state = outputs[0].astype(np.float64 if self.continuous else np.int8)
        energy, moving = float(self._energies(outputs, fields)[0]), np.ones(1, bool)
        steps = [{"sweep": 0, "unit": -1, "state": state, "energy": energy}]
        for turn in self._sweeps(outputs, potentials, fields, moving):
            if self.continuous:
                state, energy = outputs[0].copy(), float(self._energies(outputs, fields)[0])
                steps.append({"sweep": turn, "unit": -1, "state": state, "energy": energy})
            for unit in self.order_[(outputs[0] != state)[self.order_]].tolist():
                energy -= float((outputs[0, unit] - state[unit]) * (self.weights_[unit] @ state))
                state = state.copy()
                state[unit] = outputs[0, unit]
                steps.append({"sweep": turn, "unit": unit, "state": state, "energy": energy})
        self._warn_of(moving)
        return steps

    def energy_trace(self, pattern: Any) -> FloatArray:
        """The energies of `steps`."""
        return np.array([step["energy"] for step in self.steps(pattern)])

    def _settle(self, bits: Array) -> tuple[FloatArray, FloatArray, Array, BoolArray]:
        """Outputs at rest, their energies, the sweeps taken, and which still move."""
        rested, energies = np.empty(bits.shape), np.empty(len(bits))
        sweeps, moving = np.ones(len(bits), np.int64), np.ones(len(bits), bool)

        def settle(block: slice) -> None:
            outputs, potentials, fields = self._start(bits[block])
            for _ in self._sweeps(outputs, potentials, fields, moving[block]):
                sweeps[block] += moving[block]
            rested[block], energies[block] = outputs, self._energies(outputs, fields)

        size = int(np.clip(_BLOCK_WORK / self.weights_.size, 1, 256))
        parallel_map(settle, blocks(len(bits), size), self.n_jobs)
        self._warn_of(moving)
        return rested, energies, sweeps - moving, moving

    def _start(self, bits: Array) -> tuple[FloatArray, FloatArray, FloatArray]:
        potentials = bits.astype(np.float64)
        outputs = np.tanh(self.gain * potentials) if self.continuous else potentials.copy()
        return outputs, potentials, outputs @ self.weights_

    def _sweeps(
        self, outputs: FloatArray, potentials: FloatArray, fields: FloatArray, moving: BoolArray
    ) -> Iterator[int]:
        """Changes its arguments in place, and pauses after each sweep."""
        weights, order = read_only(self.weights_), self.order_.astype(np.int64)
        gain = float(self.gain if self.continuous else 0)
        for turn in range(1, self.max_sweeps + 1):
            checkpoint()
            sweep(weights, order, gain, outputs, potentials, fields, moving)
            yield turn
            if not moving.any():
                return

    def _energies(self, v: FloatArray, fields: FloatArray) -> FloatArray:
        terms = -v * fields
        if self.continuous:  # 2·∫₀ᵛ artanh
            terms += (xlog1py(1 + v, v) + xlog1py(1 - v, -v)) / self.gain
        return np.asarray(terms.sum(axis=1) / 2)

    def _warn_of(self, moving: BoolArray) -> None:
        if moving.any():
            warnings.warn(
                f"{moving.sum():,} of {len(moving):,} states still moved after "
                f"max_sweeps={self.max_sweeps}. Raise it.",
                ConvergenceWarning,
                stacklevel=4,
            )


def _outer_products(rows: FloatArray) -> FloatArray:
    """Σ x·xᵀ, exactly symmetric, in strips between which Ctrl-C is seen."""
    size = rows.shape[1]
    total = np.empty((size, size))
    for strip in blocks(size, 1 + int(50 * _BLOCK_WORK / rows.size)):
        checkpoint()
        total[strip, strip.start :] = rows[:, strip].T @ rows[:, strip.start :]
    for unit in range(size):
        total[unit:, unit] = total[unit, unit:]
    return total
