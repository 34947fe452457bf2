"""Fuzzy sets and covers."""

import numpy as np

from patrec.classify import BiomimeticCover, FuzzyClassifier
from patrec.classify.covers.cover import Cover
from patrec.classify.fuzzy.sets import CHOICES, FuzzySets
from patrec.stats.scaling import Scaling
from patrec.store.parts.claims import CLASSIFIER, Claims, Contents, Rules, within

CONTENTS: Contents = {
    BiomimeticCover: CLASSIFIER
    | {
        "covers_": list[Cover],
        "image_shape_": tuple[int, int] | None,
        "scaling_": Scaling | None,
        "floor_": float,
    },
    Cover: {
        "points": "finite points features",
        "radii": "finite points",
        "segments": "int segments 2",
        "triangles": "int triangles? 3",
    },
    FuzzyClassifier: CLASSIFIER
    | {
        "sets_": FuzzySets,
        "sets_.low": "float classes features",
        "sample_width_": "finite features",
        "log_threshold_": float,
    },
    FuzzySets: {
        **dict.fromkeys(["low", "high"], "float classes features"),
        **dict.fromkeys(["widths", "weights"], "finite classes features"),
    },
}


def _fuzzy_classifier(model: FuzzyClassifier) -> Claims:
    yield "sample_width_", (model.sample_width_ >= 0).all()
    yield "log_threshold_", model.log_threshold_ <= 0


def _fuzzy_sets(sets: FuzzySets) -> Claims:
    yield (
        "low and high",
        ((sets.low <= sets.high) & (sets.low < np.inf) & (sets.high > -np.inf)).all(),
    )
    yield "low and high", not sets.by_area or np.isfinite([sets.low, sets.high]).all()
    yield "widths", (sets.widths >= 0).all()
    yield "weights", (sets.weights >= 0).all() and sets.weights.any(axis=1).all()
    for name, choices in CHOICES.items():
        yield name, getattr(sets, name) in choices


def _biomimetic_cover(model: BiomimeticCover) -> Claims:
    width, image, scaling = model.n_features_in_, model.image_shape_, model.scaling_
    yield (
        "covers_",
        [each.points.shape[1] for each in model.covers_] == [width] * len(model.classes_),
    )
    yield "image_shape_", image is None or (min(image) > 0 and image[0] * image[1] == width)
    yield "scaling_", scaling is None or scaling.mean.shape == (width,)
    yield "floor_", 0 < model.floor_ < np.inf


def _cover(cover: Cover) -> Claims:
    count = len(cover.points)
    yield "points", cover.points.dtype == np.float64 and np.abs(cover.points).max() < 1e60
    yield "n_samples", 0 < cover.n_samples <= count
    yield "radii", ((cover.radii >= 0) & (cover.radii <= 1e100)).all()
    yield "segments", within(cover.segments, count)
    yield "triangles", within(cover.triangles, count)


RULES: Rules = {
    BiomimeticCover: _biomimetic_cover,
    Cover: _cover,
    FuzzyClassifier: _fuzzy_classifier,
    FuzzySets: _fuzzy_sets,
}
