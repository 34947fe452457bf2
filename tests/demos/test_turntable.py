import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patrec import InputError
from patrec.demos import TurntableSimulator

LEVEL = TurntableSimulator(elevation=0, noise=0)


@given(st.sampled_from(LEVEL.toys), st.floats(0, 180))
def test_opposite_sides_have_mirrored_outlines(toy, angle):
    near, far = LEVEL.views(toy, [angle, angle + 180]) > 0
    assert near.any()
    assert np.mean(near != far[:, ::-1]) < 0.002


def test_every_toy_stays_in_the_picture_all_the_way_round():
    table = TurntableSimulator(noise=0)
    for toy in table.toys:
        seen = table.views(toy, range(0, 360, 20)).any(axis=0)
        assert not seen[[0, -1]].any()
        assert not seen[:, [0, -1]].any()


def test_a_view_does_not_depend_on_the_others_asked_for():
    table = TurntableSimulator()
    assert np.array_equal(table.views("bus", [10, 20])[1], table.views("bus", 20)[0])


def test_an_unknown_toy_is_refused_with_the_closest():
    with pytest.raises(InputError, match='Closest: "horse"'):
        LEVEL.views("hores", [0])
