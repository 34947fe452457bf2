"""The transformers of recordings. Each checks its own settings whenever it is used."""

from typing import Any

import numpy as np

from patrec.kernels.convolutions import BIASES, FILTERS, TAPS
from patrec.limits import MOST_CELLS, MOST_COLUMNS
from patrec.signals import (
    Aligner,
    AmbientCompensator,
    ArrayNormaliser,
    Deblurrer,
    Denoiser,
    Quantiser,
    RandomConvolutions,
    Resampler,
    ResponseFeatures,
    SensorResponse,
    SpectrumFeatures,
)
from patrec.store.parts.claims import (
    ESTIMATOR,
    THREADS,
    Claims,
    Contents,
    Rules,
    at_most,
    distinct,
    within,
)

# A few numbers in a file can ask for this many values for each recording.
MOST_IMPLIED = 10_000_000


CONTENTS: Contents = {
    Aligner: ESTIMATOR
    | THREADS
    | {
        "max_shift_": int,
        "onset_": float,
        "scales_": "positive features",
        "template_": "finite steps? features",
    },
    AmbientCompensator: ESTIMATOR
    | THREADS
    | {
        "ambient_": "int ambient?",
        "means_": "finite ambient?",
        "scales_": "positive ambient?",
        "levels_": "finite ambient? sensors",
        "gains_": "finite ambient? sensors",
    },
    ArrayNormaliser: ESTIMATOR,
    Deblurrer: ESTIMATOR | {"lags_": "finite features", "noises_": "finite features"},
    Denoiser: ESTIMATOR,
    Quantiser: ESTIMATOR
    | {
        "codes": bool | int,
        "lowest_": "finite features",
        "highest_": "finite features",
    },
    RandomConvolutions: ESTIMATOR
    | THREADS
    | {
        "n_features": "size outputs",
        "origins_": "finite features",
        "scales_": "positive features",
        "mixtures_": "finite banks features",
        "dilations_": "int banks",
        "radii_": "int banks",
        "padded_": "bool banks",
        "weights_": f"finite banks {TAPS} {FILTERS}",
        "biases_": f"finite banks {BIASES} {FILTERS}",
        "shortest_": int,
        "longest_": int,
    },
    Resampler: ESTIMATOR | {"length_": int},
    ResponseFeatures: ESTIMATOR | THREADS,
    SensorResponse: ESTIMATOR | THREADS,
    SpectrumFeatures: ESTIMATOR | {"edges_": "finite edges", "floors_": "positive features"},
}


def _channels(model: Any) -> Claims:
    """For those without an array whose size would vouch for the number."""
    yield at_most(MOST_COLUMNS, "the channels", model.n_features_in_)


def _aligner(model: Aligner) -> Claims:
    yield "onset_", np.isfinite(model.onset_)
    yield at_most(MOST_CELLS, "max_shift_", model.max_shift_)
    if model.by == "correlation":  # every shift is tried
        yield "template_", len(model.template_)
        most = max(MOST_IMPLIED // model.n_features_in_, len(model.template_))
        yield at_most(most, "max_shift_", model.max_shift_)


def _compensator(model: AmbientCompensator) -> Claims:
    yield "ambient_", within(model.ambient_, model.n_features_in_) and distinct(model.ambient_)
    yield "levels_", sum(model.levels_.shape) == model.n_features_in_


def _deblurrer(model: Deblurrer) -> Claims:
    yield "lags_", within(model.lags_, 10**6)
    yield "noises_", within(model.noises_, 10**100)


def _quantiser(model: Quantiser) -> Claims:
    yield "lowest_", (model.lowest_ <= model.highest_).all()


def _convolutions(model: RandomConvolutions) -> Claims:
    yield "n_features", model.n_features <= model.biases_.size
    yield "dilations_", within(model.dilations_ - 1, MOST_CELLS)
    yield "radii_", within(model.radii_, MOST_CELLS)
    yield "shortest_", 1 <= model.shortest_ <= model.longest_


def _resampler(model: Resampler) -> Claims:
    yield from _channels(model)
    yield "length_", model.length_ >= 1 if model.rate is None else model.length_ == 0


def _responses(model: ResponseFeatures) -> Claims:
    yield from _channels(model)
    yield at_most(MOST_IMPLIED // model.n_features_in_, "time_constants", len(model.time_constants))


def _spectrum(model: SpectrumFeatures) -> Claims:
    edges = model.edges_
    yield "edges_", (edges[0], edges[-1]) == (0, 0.5) and (edges[:-1] < edges[1:]).all()
    yield at_most(MOST_IMPLIED // model.n_features_in_, "the bands", len(edges) - 1)


RULES: Rules = {
    Aligner: _aligner,
    AmbientCompensator: _compensator,
    ArrayNormaliser: _channels,
    Deblurrer: _deblurrer,
    Denoiser: _channels,
    Quantiser: _quantiser,
    RandomConvolutions: _convolutions,
    Resampler: _resampler,
    ResponseFeatures: _responses,
    SensorResponse: _channels,
    SpectrumFeatures: _spectrum,
}
