import numpy as np
import pytest

from patrec import InputError
from patrec.classify import KNN, SVM, ExtraTrees, GaussianBayes, LocalHull, TunedSVM

BAD_SETTINGS = {
    ExtraTrees: {"n_estimators": [0], "max_features": ["log2", 0.0, 1.5]},
    GaussianBayes: {
        "covariance": ["tied"],
        "pooling": [-0.1, "best"],
        "shrinkage": [2, np.nan],
        "priors": [[1], [2, -1], [0, 0], [np.inf, 1]],
    },
    KNN: {"n_neighbors": [0, 2.5], "weights": ["gaussian"], "metric": ["euclid"], "p": [0]},
    LocalHull: {"n_neighbors": [0, 2.5], "ridge": [0, np.inf], "shrinkage": [0, "best"]},
    SVM: {
        "C": [0, np.inf],
        "tol": [0],
        "kernel": ["precomputed"],
        "gamma": [0, "best"],
        "degree": [-1, 1.5],
        "cache_size": [-1],
        "decision_function_shape": [None],
    },
    TunedSVM: {"Cs": [[], [0, 1]], "gammas": [[np.nan]], "cv": [1]},
}


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (kind, name, value)
        for kind, settings in BAD_SETTINGS.items()
        for name, values in settings.items()
        for value in values
    ],
    ids=lambda part: getattr(part, "__name__", str(part)),
)
def test_a_bad_setting_is_refused_by_name(kind, name, value):
    with pytest.raises(InputError, match=rf"\b{name}\b"):
        kind(**{name: value}).fit(np.arange(20.0).reshape(10, 2), [0, 1] * 5)
