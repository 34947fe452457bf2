"""Scalings, fillings and the transformers of tables."""

from typing import Literal

import numpy as np

from patrec.stats.alignment import BatchAlignment
from patrec.stats.component_correction import ComponentCorrection
from patrec.stats.gaps import GapFilling
from patrec.stats.measures import Measure
from patrec.stats.power import PowerTransform
from patrec.stats.scaling import GuardedScaling, Scaling
from patrec.stats.whitening import LocalWhitening
from patrec.store.parts.claims import ESTIMATOR, THREADS, Claims, Contents, Rules

CONTENTS: Contents = {
    LocalWhitening: ESTIMATOR
    | THREADS
    | {
        "mean_": "finite features",
        "components_": "finite axes? features",
        "scales_": "finite axes?",
        "other_scale_": float,
    },
    GapFilling: {"donors": "float rows features"},
    GuardedScaling: dict.fromkeys(["scaling.mean", "low", "high"], "finite features"),
    Measure: {"mean": "finite features", "whitener": "finite features axes"},
    PowerTransform: dict.fromkeys(["powers", "scaling.mean"], "finite features"),
    Scaling: {"mean": "finite features", "scale": "float features"},
    BatchAlignment: ESTIMATOR
    | {
        "method": Literal["standard", "ranks", "coral"],
        "shrinkage": float,
        "scaling_": Scaling,
        "scaling_.mean": "finite features",
        "quantiles_": "finite knots features if ranks",
        "levels_": "finite knots features if ranks",
        "components_": "finite axes features if coral",
        "variances_": "finite axes if coral",
    },
    ComponentCorrection: ESTIMATOR
    | {"mean_": "finite features", "components_": "finite axes? features"},
}


def _donors(filling: GapFilling) -> Claims:
    yield "donors", not (np.abs(filling.donors) > 1e6).any()  # they are in standard units


def _alignment(model: BatchAlignment) -> Claims:
    yield "shrinkage", 0 < model.shrinkage <= 1


RULES: Rules = {
    BatchAlignment: _alignment,
    GapFilling: _donors,
}
