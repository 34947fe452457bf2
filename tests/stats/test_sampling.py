import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from patrec.stats.sampling import rows_by_class, sample_rows


@given(st.lists(st.integers(0, 4), min_size=1))
def test_rows_are_listed_by_class_in_their_order(labels):
    expected = [[row for row, label in enumerate(labels) if label == c] for c in range(6)]
    assert [rows.tolist() for rows in rows_by_class(np.array(labels), 6)] == expected


@given(st.lists(st.integers(1, 2000), min_size=1, max_size=8), st.integers(64, 3000))
def test_a_sample_keeps_the_class_shares_and_starves_no_class(counts, most):
    labels = np.random.default_rng(0).permutation(np.repeat(range(len(counts)), counts))
    rows = sample_rows(labels, most, seed=0)
    taken = np.bincount(labels[rows], minlength=len(counts))
    assert (np.diff(rows) > 0).all()
    assert len(rows) <= 1.25 * most
    assert (taken >= np.minimum(counts, 2)).all()
    assert (taken > np.multiply(counts, min(1, most / len(labels))) - 1).all()
