"""What must hold of each part of a model. Compiled code checks no index, so loading checks these.

The fields of a dataclass must be of their annotated types. `CONTENTS` adds the shapes of arrays,
and the types of an estimator's attributes; `RULES` has what no shape can say.
"""

from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from patrec.arrays import Array
from patrec.classify import KNN, SVM, ExtraTrees, GaussianBayes, LocalHull, TunedSVM
from patrec.classify.base import Classifier
from patrec.columns.coding import Columns, TextColumn
from patrec.decide import Calibration, DecisionRule, Typicality
from patrec.evaluate import Scores
from patrec.evaluate.breakdown import Breakdown, Curves
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.svm import KernelFunction, Machines
from patrec.kernels.trees import Forest
from patrec.limits import MOST_CLASSES
from patrec.recognizer import Recognizer
from patrec.recognizer.drift import Recalibrated
from patrec.recognizer.ensemble import Ensemble, Member
from patrec.recognizer.metric import Metric
from patrec.recognizer.origin import Origin
from patrec.recognizer.spaces import Spaces
from patrec.recognizer.strangeness import Remoteness
from patrec.recognizer.validation import Validation
from patrec.stats.gaps import GapFilling
from patrec.stats.measures import MEASURES, Measure
from patrec.stats.power import PowerTransform
from patrec.stats.scaling import GuardedScaling, Scaling
from patrec.stats.whitening import LocalWhitening

# The work for one sample grows with the degree, and with the cube of a hull's neighbours.
MOST_DEGREE = 1000
MOST_HULL_NEIGHBOURS = 1000

# A text is a kind (see `checking`) and a shape, in which equal names stand for equal sizes.
_ESTIMATOR = {"n_features_in_": "size features", "n_jobs": int | None}
_CLASSIFIER = _ESTIMATOR | {"classes_": "labels classes"}
CONTENTS: dict[type[Any], dict[str, Any]] = {
    ExtraTrees: _CLASSIFIER
    | {
        "origin_": "finite features",
        "unit_": "finite features",
        "feature_importances_": "float features",
        "forest_": Forest,
    },
    GaussianBayes: _CLASSIFIER
    | {
        "priors_": "finite classes",
        "scaling_": Scaling,
        "scaling_.mean": "finite features",
        "scaled_means_": "finite classes features",
        "factors_": "finite ...",
    },
    KNN: _CLASSIFIER
    | {
        "n_neighbors": "size k",
        "weights": str,
        "labels_": "int rows",
        "measure_": Measure,
        "index_": NeighbourIndex,
        "index_.references": "float rows coordinates",
    },
    LocalHull: _CLASSIFIER
    | {
        "n_neighbors": "size k",
        "ridge": float,
        "floor_": float,
        "steps_": Sequence[Scaling | LocalWhitening],
        "indexes_": Sequence[NeighbourIndex],
    },
    SVM: _CLASSIFIER
    | {
        "decision_function_shape": str,
        "machines_": Machines,
        "machines_.n_classes": "size classes",
        "machines_.vectors": "finite vectors? features",
        "support_labels_": "int vectors?",
        "n_iter_": "int machines",
    },
    TunedSVM: _CLASSIFIER
    | {
        "scaling_": Scaling,
        "scaling_.mean": "finite features",
        "best_estimator_": SVM,
        "best_estimator_.n_features_in_": "size features",
        "best_estimator_.classes_": "labels classes",
    },
    LocalWhitening: _ESTIMATOR
    | {
        "mean_": "finite features",
        "components_": "finite axes? features",
        "scales_": "finite axes?",
        "other_scale_": float,
    },
    Recognizer: _CLASSIFIER
    | {
        "rule_": DecisionRule,
        "columns_": Columns,
        "ensemble_": Ensemble | Recalibrated,
        "validation_": Validation,
        "origin_": Origin,
        "notes_": Sequence[str],
        "rule_.classes": "labels classes",
        "columns_.names": "list features",
    },
    Breakdown: {
        "classes": "labels classes",
        "cells": "int cells 3",
        "rejections": "int classes 2",
        "recall_intervals": "float trained 2",
    },
    Calibration: {"weights": "finite members?", "bias": "finite classes"},
    Columns: {"numbers": "list numbers?", "bounds": "float numbers? 2"},
    Curves: {
        "error_reject": "finite points 3",
        "roc": "float corners? 4",
        "areas": "float classes",
        "reliability": "finite bins 5",
    },
    DecisionRule: {
        "classes": "labels classes",
        "loss": "finite classes classes",
        "reject_loss": "finite classes",
    },
    Ensemble: {"members": "list members?", "calibration.weights": "finite members?"},
    Forest: {
        "roots": "int32 trees",
        "feature": "int32 nodes",
        "threshold": "float32 nodes",
        "right": "int32 nodes",
        "leaf_classes": "int32 entries",
        "leaf_shares": "float32 entries",
    },
    GapFilling: {"donors": "float rows features"},
    GuardedScaling: dict.fromkeys(["scaling.mean", "low", "high"], "finite features"),
    KernelFunction: {"origin": "finite features"},
    Machines: {
        "function.origin": "finite features",
        "support": "int vectors?",
        "vectors": "finite vectors? features",
        "starts": "int ends",
        "targets": "int terms?",
        "coefficients": "float64 terms?",
        **dict.fromkeys(["biases", "objectives", "gaps", "steps"], "float machines"),
    },
    Measure: {"mean": "finite features", "whitener": "finite features axes"},
    Metric: {
        "weights": "finite features",
        "whitening.n_features_in_": "size features",
        "stretch": "finite features features",
    },
    NeighbourIndex: {"references": "float rows features"},
    PowerTransform: dict.fromkeys(["powers", "scaling.mean"], "finite features"),
    Remoteness: {
        "index.references": "finite rows features",
        "hull.n_features_in_": "size features",
        "log_spacings": "finite rows",
    },
    Scaling: {"mean": "finite features", "scale": "float features"},
    Spaces: {
        "filling.donors": "float rows features",
        "axes": "finite axes features",
        **dict.fromkeys(["gap_rates", "scaling.low", "power.powers"], "finite features"),
        **{f"{name}.weights": "finite features" for name in ("whitened", "weighted", "reshaped")},
    },
    Typicality: {"held_out": "finite rows"},
}

Claims = Iterator[tuple[str, Any]]  # what is in question, and whether it is sound


def _within(indices: Array, count: int) -> bool:
    return bool(np.all((indices >= 0) & (indices < count)))


def _distinct(names: Sequence[str]) -> bool:
    return pd.Index(list(names)).is_unique


def _trees(model: ExtraTrees) -> Claims:
    forest, n_classes = model.forest_, len(model.classes_)
    yield "a tree", forest.is_sound(model.n_features_in_, n_classes)
    # Trees that shared their nodes, or leaves their entries, would multiply the work.
    sizes = np.diff(forest.roots, append=len(forest.feature))
    yield "the order of the trees", forest.roots[0] == 0 and (sizes > 0).all()
    ends = np.repeat(forest.roots + sizes, sizes)
    yield "a branch", ((forest.right < ends) | (forest.feature < 0)).all()
    yield "a leaf", forest.feature.min() >= -n_classes


def _gaussians(model: GaussianBayes) -> Claims:
    count, width = model.scaled_means_.shape
    shapes = (count, width), (count, width, width), (1, width, width)
    yield "factors_", model.factors_.shape in shapes


def _neighbours(model: KNN) -> Claims:
    yield "labels_", _within(model.labels_, len(model.classes_))
    measure = model.measure_
    yield "measure_", measure.name in MEASURES and measure.p > 0
    yield "measure_.mean", measure.mean is None or len(measure.mean) == model.n_features_in_


def _hulls(model: LocalHull) -> Claims:
    counts, widths = zip(*(each.references.shape for each in model.indexes_), strict=True)
    yield "indexes_", len(counts) == len(model.classes_) and set(widths) == {model.n_features_in_}
    means = [step.mean if isinstance(step, Scaling) else step.mean_ for step in model.steps_]
    yield "steps_", all(len(mean) == model.n_features_in_ for mean in means)
    k = min(model.n_neighbors, max(counts))
    yield f"n_neighbors (the limit is {MOST_HULL_NEIGHBOURS:,})", k <= MOST_HULL_NEIGHBOURS


def _machines(machines: Machines) -> Claims:
    count, starts, function = machines.n_classes, machines.starts, machines.function
    yield "biases", count > 1 and len(machines.biases) == count * (count - 1) // 2
    yield "targets", _within(machines.targets, len(machines.biases))
    ends = len(starts), starts[0], starts[-1]
    yield "starts", ends == (len(machines.vectors) + 1, 0, len(machines.targets))
    yield "starts", (starts[:-1] <= starts[1:]).all()
    yield "the kernel", function.name in ("linear", "poly", "rbf", "sigmoid") and function.gamma > 0
    degree = function.degree if function.name == "poly" else 0
    yield f"degree (the limit is {MOST_DEGREE:,})", 0 <= degree <= MOST_DEGREE


def _svm(model: SVM) -> Claims:
    yield "support_labels_", _within(model.support_labels_, len(model.classes_))


def _columns(columns: Columns) -> Claims:
    encoded = [*columns.numbers, *(each.name for each in columns.texts)]
    yield "names", _distinct(columns.names) and sorted(encoded) == sorted(columns.used)


def _categories(column: TextColumn) -> Claims:
    yield "categories", _distinct(column.categories)


def _rule(rule: DecisionRule) -> Claims:
    yield "classes", len(rule.classes) <= MOST_CLASSES
    yield "unknown_rate", 0 <= rule.unknown_rate < 1


def _donors(filling: GapFilling) -> Claims:
    yield "donors", not (np.abs(filling.donors) > 1e6).any()  # they are in standard units


def _ensemble(ensemble: Ensemble) -> Claims:
    counts = {len(each.classifier.classes_) for each in ensemble.members}
    yield "members", counts <= {len(ensemble.calibration.bias)}


def _member(member: Member) -> Claims:
    yield "classifier", isinstance(member.classifier, Classifier | Recognizer)
    yield "setting", all(isinstance(each, str | Real | None) for each in member.setting.values())


def _breakdown(breakdown: Breakdown) -> Claims:
    count, trained = len(breakdown.classes), len(breakdown.recall_intervals)
    yield "classes", trained <= MOST_CLASSES and 0 <= count - trained <= MOST_CLASSES + 1
    truth, best, rows = breakdown.cells.T
    yield "cells", _within(truth, count) and _within(best, trained) and _within(rows, 2**40)


def _scores(scores: Scores) -> Claims:
    if scores.curves and scores.breakdown:
        count, curves = len(scores.breakdown.recall_intervals), scores.curves
        yield "areas", curves.areas is None or len(curves.areas) == count
        yield "roc", curves.roc is None or _within(curves.roc[:, 0], count)
        yield (
            "reliability",
            curves.reliability is None or _within(curves.reliability[:, 2] - 1, 2**40),
        )


def _recognizer(model: Recognizer) -> Claims:
    yield "classes_", model.classes_.tolist() == model.rule_.classes.tolist()
    yield "classes_", all(isinstance(each, str | Real) for each in model.classes_.tolist())


RULES: dict[type[Any], Callable[[Any], Claims]] = {
    Breakdown: _breakdown,
    Columns: _columns,
    DecisionRule: _rule,
    Ensemble: _ensemble,
    ExtraTrees: _trees,
    GapFilling: _donors,
    GaussianBayes: _gaussians,
    KNN: _neighbours,
    LocalHull: _hulls,
    Machines: _machines,
    Member: _member,
    Recognizer: _recognizer,
    SVM: _svm,
    Scores: _scores,
    TextColumn: _categories,
}
