from dataclasses import dataclass

import numpy as np
import pytest

from patrec import Recognizer
from patrec.recognizer.drift import drift_notes, recalibrate
from patrec.recognizer.reference import Reference

SENSITIVITIES = np.random.default_rng(0).lognormal(0, 0.4, (5, 8))
GAINS = np.random.default_rng(1).lognormal(0, 0.5, 8)


@dataclass(frozen=True)
class Trained:
    ensemble: object
    reference: Reference

    @classmethod
    def on(cls, X, y, method="gaussian"):
        return cls(Recognizer(method).fit(X, y).ensemble_, Reference.of(X, y, np.arange(len(y)), 0))

    def estimate(self, X):
        return self.ensemble.estimate(X, 1)

    def accuracy(self, X, y):
        return np.mean(self.estimate(X)[0].argmax(axis=1) == y)

    def unknown(self, X):
        return np.mean(self.estimate(X)[1] < 0.02)

    def notes(self, X):
        names = [f"S{at + 1}" for at in range(X.shape[1])]
        return " ".join(drift_notes(self.reference, names, X, self.estimate(X)[1]))

    def recalibration(self, X, y=None, rows=slice(None), places=None):
        labels = np.full(len(X), -1)
        if y is not None:
            labels[rows] = y[rows]
        count = max(labels.max(), self.reference.labels.max(), *places or ()) + 1
        places = places and np.array(places)
        return recalibrate(self.ensemble, self.reference, X, labels, [*"abcde"[:count]], places)

    def recalibrated(self, *arguments, **options):
        result = self.recalibration(*arguments, **options)
        return Trained(result.ensemble, result.reference)


def _sniff(count, seed, gases=(0, 1, 2, 3), drift=0):
    """Eight sensors that answer in proportion to the concentration, and whose gains drift."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.resize(gases, count))
    X = SENSITIVITIES[y] * random.uniform(1, 3, (count, 1)) * random.normal(1, 0.03, (count, 8))
    return X * GAINS**drift, y


@pytest.fixture(scope="session")
def sniff():
    return _sniff


@pytest.fixture(scope="session")
def train():
    return Trained.on


@pytest.fixture(scope="session")
def nose():
    return Trained.on(*_sniff(300, seed=0))
