import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from patrec.recognizer.strangeness import Remoteness


def by_definition(remoteness, X):
    table = cdist(X, remoteness.index.references, "sqeuclidean")
    spacing = remoteness.log_spacings[table.argsort(axis=1, kind="stable")[:, :10]].mean(axis=1)
    logs = np.log(np.sort(remoteness.hull.distances(X))[:, :2] ** 2 + remoteness.floor) / 2
    values = logs[:, 0] - 0.45 * spacing - 0.15 * logs[:, -1]
    return np.where(table.min(axis=1) > 1e-8 * remoteness.floor, values, -10)


@pytest.mark.parametrize("count", [40, 3000])
@pytest.mark.parametrize("n_classes", [1, 4])
@pytest.mark.parametrize("is_coarse", [False, True])
def test_remoteness_is_as_defined_with_ties_copies_and_a_rare_class(count, n_classes, is_coarse):
    random = np.random.default_rng(0)
    rows = random.normal(size=(count + 200, 6))
    rows = np.round(rows) if is_coarse else rows
    labels = np.arange(count) % max(1, n_classes - 1)
    labels[:3] = n_classes - 1
    remoteness = Remoteness.fit(rows[:count], labels, 1)
    X = rows[count - 5 :].copy()
    X[-1, 0] = 1e120
    assert_allclose(remoteness.of(X, 2), by_definition(remoteness, X), atol=1e-12)
