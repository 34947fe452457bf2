import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _no_floating_point_warnings():
    with np.errstate(divide="raise", over="raise", invalid="raise"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def pulse():
    """A first-order sensor's response to a unit exposure from `start` to `end`."""

    def make(length=600, start=100, end=350, rise=20, recovery=30):
        t = np.arange(length) + 0.5
        risen = 1 - np.exp(-(t.clip(start, end) - start) / rise)
        return risen * np.exp(-(t - end).clip(0) / recovery)

    return make
