"""The classifiers, and the arrays that their kernels walk through."""

from collections.abc import Sequence

import numpy as np

from patrec.classify import KNN, SVM, ExtraTrees, GaussianBayes, LocalHull, Logistic, TunedSVM
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.svm import KernelFunction, Machines
from patrec.kernels.trees import Forest
from patrec.stats.measures import MEASURES, Measure
from patrec.stats.scaling import Scaling
from patrec.stats.span import Span
from patrec.stats.whitening import LocalWhitening
from patrec.store.parts.claims import (
    CLASSIFIER,
    ESTIMATOR,
    Claims,
    Contents,
    Rules,
    at_most,
    within,
)

# The work for one sample grows with the degree, and with the cube of a hull's neighbours.
MOST_DEGREE = 1000
MOST_HULL_NEIGHBOURS = 1000


CONTENTS: Contents = {
    ExtraTrees: CLASSIFIER
    | {
        "origin_": "finite features",
        "unit_": "finite features",
        "feature_importances_": "float features",
        "forest_": Forest,
    },
    GaussianBayes: CLASSIFIER
    | {
        "priors_": "finite classes",
        "scaling_": Scaling,
        "scaling_.mean": "finite features",
        "scaled_means_": "finite classes features",
        "factors_": "finite ...",
        "span_": Span | None,
    },
    Span: {"units": "positive features", "axes": "finite coordinates features"},
    KNN: CLASSIFIER
    | {
        "n_neighbors": "size k",
        "weights": str,
        "condense": bool | int,
        "labels_": "int rows",
        "measure_": Measure,
        "index_": NeighbourIndex,
        "index_.references": "float rows coordinates",
    },
    LocalHull: CLASSIFIER
    | {
        "n_neighbors": "size k",
        "ridge": float,
        "floor_": float,
        "steps_": Sequence[Scaling | LocalWhitening],
        "indexes_": Sequence[NeighbourIndex],
    },
    SVM: CLASSIFIER
    | {
        "decision_function_shape": str,
        "machines_": Machines,
        "machines_.n_classes": "size classes",
        "machines_.vectors": "finite vectors? features",
        "support_labels_": "int vectors?",
        "n_iter_": "int machines",
    },
    TunedSVM: CLASSIFIER
    | {
        "scaling_": Scaling,
        "scaling_.mean": "finite features",
        "best_estimator_": SVM,
        "best_estimator_.n_features_in_": "size features",
        "best_estimator_.classes_": "labels classes",
    },
    Forest: {
        "roots": "int32 trees",
        "feature": "int32 nodes",
        "threshold": "float32 nodes",
        "right": "int32 nodes",
        "leaf_classes": "int32 entries",
        "leaf_shares": "float32 entries",
    },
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
    NeighbourIndex: {"references": "float rows features"},
    Logistic: ESTIMATOR
    | {
        "classes_": "labels classes",
        "scaling_": Scaling,
        "scaling_.mean": "finite features",
        "coef_": "finite classes features",
        "intercept_": "finite classes",
    },
}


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
    if model.span_:
        yield "span_", len(model.span_.units) == width and model.factors_.ndim == 3
        yield "shrinkage_", 0 < model.shrinkage_ <= 1
        width = len(model.span_.axes)
    shapes = (count, width), (count, width, width), (1, width, width)
    yield "factors_", model.factors_.shape in shapes


def measure_claims(measure: Measure, n_features: int) -> Claims:
    yield "measure_", measure.name in MEASURES and measure.p > 0
    yield "measure_.mean", measure.mean is None or len(measure.mean) == n_features


def _neighbours(model: KNN) -> Claims:
    yield "labels_", within(model.labels_, len(model.classes_))
    yield from measure_claims(model.measure_, model.n_features_in_)
    kept = np.asarray(getattr(model, "sample_indices_", model.labels_))  # only if thinned
    yield "sample_indices_", kept.dtype.kind == "i" and kept.shape == model.labels_.shape


def _hulls(model: LocalHull) -> Claims:
    counts, widths = zip(*(each.references.shape for each in model.indexes_), strict=True)
    yield "indexes_", len(counts) == len(model.classes_) and set(widths) == {model.n_features_in_}
    means = [step.mean if isinstance(step, Scaling) else step.mean_ for step in model.steps_]
    yield "steps_", all(len(mean) == model.n_features_in_ for mean in means)
    k = min(model.n_neighbors, max(counts))
    yield at_most(MOST_HULL_NEIGHBOURS, "n_neighbors", k)


def _svm(model: SVM) -> Claims:
    yield "support_labels_", within(model.support_labels_, len(model.classes_))


def _machines(machines: Machines) -> Claims:
    count, starts, function = machines.n_classes, machines.starts, machines.function
    yield "biases", count > 1 and len(machines.biases) == count * (count - 1) // 2
    yield "targets", within(machines.targets, len(machines.biases))
    ends = len(starts), starts[0], starts[-1]
    yield "starts", ends == (len(machines.vectors) + 1, 0, len(machines.targets))
    yield "starts", (starts[:-1] <= starts[1:]).all()
    yield "the kernel", function.name in ("linear", "poly", "rbf", "sigmoid") and function.gamma > 0
    degree = function.degree if function.name == "poly" else 0
    yield at_most(MOST_DEGREE, "degree", degree)


RULES: Rules = {
    ExtraTrees: _trees,
    GaussianBayes: _gaussians,
    KNN: _neighbours,
    LocalHull: _hulls,
    Machines: _machines,
    SVM: _svm,
}
