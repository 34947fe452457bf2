import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from patrec.classify import KNN, editing

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 3))
TRUE = (X[:, 0] > 0) + (X[:, 1] > 0) * 1
Y = np.where(np.arange(300) % 10, TRUE, (TRUE + 1) % 3)  # every tenth label is wrong


def test_editing_drops_the_rows_that_their_neighbours_outvote():
    votes = np.eye(3)[Y[cdist(X, X).argsort()[:, 1:6]]].sum(axis=1)
    kept = KNN(edit=True).fit(X, Y).sample_indices_
    assert_array_equal(kept, np.flatnonzero(votes[np.arange(300), Y] == votes.max(axis=1)))
    assert np.mean(Y[kept] != TRUE[kept]) < 0.03


def test_editing_removes_no_class():
    model = KNN(1, edit=True).fit([[0], [1], [2], [9]], list("aaab"))
    assert model.predict([[9]]) == "b"


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_condensing_keeps_harts_rows_which_classify_all(metric, monkeypatch):
    table, store = cdist(X, X, metric), [0]
    for row in [*range(300)] * 8:
        if Y[store[table[row, store].argmin()]] != Y[row]:
            store.append(row)
    monkeypatch.setattr(editing, "_BLOCK", 64)
    model = KNN(condense=True, metric=metric).fit(X, Y)
    assert_array_equal(model.sample_indices_, sorted(store))
    assert model.score(X, Y) == 1


def test_condensing_ends_on_contradictory_copies():
    assert len(KNN(condense=True).fit(np.zeros((6, 1)), [0, 1] * 3).sample_indices_) == 4


def test_editing_first_leaves_fewer_and_better_rows():
    both, alone = (KNN(edit=edit, condense=True).fit(X, Y) for edit in (True, False))
    assert len(both.sample_indices_) < len(alone.sample_indices_) / 2
    assert both.score(X, TRUE) > alone.score(X, TRUE)


def test_neighbours_are_numbered_as_the_training_rows_were():
    model = KNN(condense=True).fit(X, Y)
    kept = model.sample_indices_
    assert_array_equal(model.kneighbors(X[kept], 1, return_distance=False)[:, 0], kept)
    assert not hasattr(model.set_params(condense=False).fit(X, Y), "sample_indices_")
