import numpy as np
import pytest

import patrec
from patrec.bulk import read_sample


@pytest.fixture(scope="module")
def path(log, tmp_path_factory):
    table = log(30_000).assign(day=np.arange(30_000) // 3000)
    table["s3"] += 9 * np.sin(np.arange(30_000) / 15)
    table.loc[[5, 17_000, 29_999], "gas"] = "ozone"
    table.to_csv(path := tmp_path_factory.mktemp("log") / "log.csv", index=False)
    return path


def sampled(path, size=50_000, **options):
    return read_sample(path, label="gas", whole_bytes=100_000, piece_bytes=size, **options)


def test_a_small_input_is_read_whole(path):
    found = read_sample(path, label="gas")
    assert found.is_whole
    assert found.priors is None
    assert found.data.notes == patrec.read(path, label="gas").notes


def test_the_sample_keeps_rare_classes_order_groups_and_times(path):
    found = sampled(path, group="day", time="id")
    data, whole = found.data, patrec.read(path, label="gas", group="day")
    assert 2000 <= len(data.X) < 2100
    assert data.times.tolist() == found.places.tolist() == sorted(found.places)
    assert data.groups.tolist() == whole.groups[found.places].tolist()
    assert data.groups.nunique() == 10
    assert (data.y == "ozone").sum() == 3
    assert found.priors == pytest.approx(whole.y.value_counts(normalize=True).to_dict())
    assert "The input has 30,000 rows" in data.notes[-1]


def test_the_sample_depends_on_the_seed_and_not_on_the_pieces(path):
    first = sampled(path).places
    assert np.array_equal(first, sampled(path, 170_000).places)
    assert not np.array_equal(first, sampled(path, seed=1).places)


def test_validation_still_sees_that_the_rows_follow_each_other(path):
    found = sampled(path, ignore=["day"])
    model = patrec.Recognizer("gaussian", priors=found.priors).fit(found.data)
    assert model.validation_.kind == "blocks"
