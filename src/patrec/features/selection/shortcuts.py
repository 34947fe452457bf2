"""Which classifiers need not be fitted anew for each subset."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.gaussian_bayes import GaussianBayes
from patrec.classify.knn import KNN
from patrec.features.selection.folds import Fold, GaussianFold, NeighbourFold, shuffled_neighbours
from patrec.stats.scaling import Scaling
from patrec.stats.scatter import class_offsets
from patrec.stats.validation import require_count

# From training rows, their labels, the number of classes and the test rows.
FoldMaker: TypeAlias = Callable[[FloatArray, IntArray, int, FloatArray], Fold]


def shortcut_for(estimator: Any, X: FloatArray, labels: IntArray, width: int) -> FoldMaker | None:
    """What answers as the estimator does, if anything. About `width` columns are to be chosen."""
    from sklearn import discriminant_analysis as gaussian
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    kind = type(estimator)
    if kind is Pipeline and len(estimator) == 2 and _is_plain(estimator[0], StandardScaler):
        inner = shortcut_for(estimator[1], X, labels, width)
        return None if inner is None else partial(_standardised, inner)
    free = "n_neighbors", "n_jobs", "algorithm", "leaf_size"
    if _is_plain(estimator, KNN, *free) or _is_plain(estimator, KNeighborsClassifier, *free):
        require_count("n_neighbors", estimator.n_neighbors)
        return partial(
            NeighbourFold if kind is KNN else shuffled_neighbours, k=estimator.n_neighbors
        )
    if kind is GaussianBayes:
        # Its "auto" settings are chosen once, on as many columns as are wanted.
        between = np.square(class_offsets(Scaling.standardising(X).transform(X), labels)[1])
        best = np.argsort(-between.sum(axis=0), kind="stable")[:width]
        model = GaussianBayes(**estimator.get_params()).fit(X[:, best], labels)
        settings: dict[str, Any] = {"pooling": model.pooling_, "shrinkage": model.shrinkage_}
        return partial(GaussianFold, covariance=model.covariance, priors=model.priors, **settings)
    is_linear = _is_plain(estimator, gaussian.LinearDiscriminantAnalysis)
    if not is_linear and not _is_plain(estimator, gaussian.QuadraticDiscriminantAnalysis):
        return None
    # Releases differ in dividing the scatter by n or by n − 1, which gives log-odds of 2 or 1 here.
    odds = kind().fit([[0], [2], [2], [4]], [0, 0, 1, 1]).decision_function([[3]])[0]
    covariance = "shared" if is_linear else "full"
    return partial(
        GaussianFold, covariance=covariance, pooling=0, shrinkage=0, is_biased=odds > 1.5
    )


def _is_plain(estimator: Any, kind: type[Any], *free: str) -> bool:
    """Whether it is of just this type, with the default of each setting that is not `free`."""
    return type(estimator) is kind and all(
        name in free or repr(getattr(estimator, name)) == repr(default)
        for name, default in kind().get_params().items()
    )


def _standardised(
    inner: FoldMaker, X: FloatArray, labels: IntArray, n_classes: int, tests: FloatArray
) -> Fold:
    scaling = Scaling.standardising(X)
    return inner(scaling.transform(X), labels, n_classes, scaling.transform(tests))
