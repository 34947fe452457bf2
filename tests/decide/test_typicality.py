import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp, kstest

from patrec.decide import Typicality

held_out = st.lists(st.floats(-10, 10), min_size=1, max_size=50).map(np.array)


@pytest.mark.parametrize("law", ["normal", "exponential", "standard_cauchy"])
def test_typicality_is_uniform_on_known_samples(law):
    known, new = getattr(np.random.default_rng(0), law)(size=(2, 5000))
    distance = kstest(Typicality.fit(known).of(new), "uniform").statistic
    # It strays from uniform only as far as the two samples stray from each other.
    assert distance == pytest.approx(ks_2samp(known, new).statistic, abs=2 / 5000)


@given(st.integers(0, 2**32 - 1), st.integers(3, 30))
def test_each_of_n_samples_left_out_in_turn_gets_at_most_its_rank_over_n(seed, count):
    samples = np.sort(np.random.default_rng(seed).normal(size=count))[::-1]
    shares = [Typicality.fit(np.delete(samples, i)).of(samples[[i]])[0] for i in range(count)]
    np.testing.assert_allclose(shares[1:], np.arange(2, count + 1) / count)
    assert shares[0] <= 1 / count


@given(held_out)
def test_typicality_never_rises_and_keeps_falling_past_the_strangest(known):
    typicality = Typicality.fit(known)
    shares = typicality.of(np.linspace(-11, 11, 200))
    assert shares[0] == 1
    assert (np.diff(shares) <= 0).all()
    assert (np.diff(typicality.of(known.max() + np.arange(1, 10))) < 0).all()


@given(held_out)
def test_a_wild_sample_is_unknown_however_few_or_odd_the_known_ones(known):
    shares = Typicality.fit(known).of(known.max() + np.array([np.log(100), 1e300, np.inf]))
    assert (shares < 0.02).all()


def test_an_exponential_tail_is_extended_at_its_own_rate():
    quantiles = -0.3 * np.log(np.arange(1, 10_000) / 10_000)
    share = Typicality.fit(quantiles).of(np.array([-0.3 * np.log(1e-6)]))
    assert share[0] == pytest.approx(1e-6, rel=0.1)


def test_a_sample_equal_to_all_known_ones_is_wholly_typical():
    assert Typicality.fit(np.full(20, 0.3)).of(np.array([0.1 + 0.2]))[0] == pytest.approx(1)
