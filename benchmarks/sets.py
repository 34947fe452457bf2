"""The data sets, by name."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

import patrec

Table: TypeAlias = Iterator[list[str]]  # the header, then the rows

_FILES = {
    "vehicle": ["vehicle/vehicle.csv"],
    "satimage": ["satimage/train.csv", "satimage/test.csv"],
    "pendigits": ["pendigits/train.csv", "pendigits/test.csv"],
    "letter": ["letter/train.csv", "letter/test.csv"],
    "gas": [f"gas-drift/batch{batch}.dat.gz" for batch in (1, 2, 3, 4, 5, 6, 8, 9)],
    "phoneme": ["phoneme/phoneme.csv"],
    "pima": ["pima/pima.csv"],
    "ionosphere": ["ionosphere/ionosphere.csv"],
    "grid": ["grid-stability/grid-stability.csv.gz"],
    "credit-g": ["arff/credit-g.arff"],
    "svmguide1": ["libsvm/svmguide1", "libsvm/svmguide1.t"],
    "svmguide3": ["libsvm/svmguide3", "libsvm/svmguide3.t"],
}
_BUNDLED = {
    "digits": datasets.load_digits,
    "wine": datasets.load_wine,
    "breast cancer": datasets.load_breast_cancer,
}


@dataclass(frozen=True)
class Sets:
    folder: Path

    def paths(self, name: str) -> list[Path]:
        return [self.folder / file for file in _FILES[name]]

    def whole(self, name: str) -> tuple[pd.DataFrame, np.ndarray]:
        """All files of a set together, with the classes numbered."""
        if name in _BUNDLED:
            X, y = _BUNDLED[name](return_X_y=True, as_frame=True)
            return X, y.to_numpy()
        data = patrec.read(*self.paths(name))
        return data.X, pd.factorize(data.y, sort=True)[0]

    def published(self, name: str) -> list[np.ndarray]:
        """X_train, X_test, y_train, y_test as the makers split them."""
        X, y = self.whole(name)
        count = len(patrec.read(self.paths(name)[0]).X)
        X = np.ascontiguousarray(X)
        return [X[:count], X[count:], y[:count], y[count:]]


def half_split(X: pd.DataFrame, y: np.ndarray, seed: int) -> list:
    """Half the rows to train on, but at most 1,500; all others to test."""
    return train_test_split(X, y, train_size=min(1500, len(y) // 2), stratify=y, random_state=seed)


def simulated(rows: int, features: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping Gaussian clusters in 20 hidden dimensions, with 1% of the labels drawn anew."""
    return datasets.make_classification(
        rows,
        features,
        n_informative=20,
        n_redundant=(features - 20) // 2,
        n_classes=classes,
        random_state=0,
    )
