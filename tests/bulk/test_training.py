import numpy as np
import pytest

import patrec
from patrec import Recognizer
from patrec.bulk import read_sample
from patrec.recognizer.recordings.cutting import Cutting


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
    model = Recognizer("gaussian", priors=found.priors).fit(found.data)
    assert model.validation_.kind == "blocks"


@pytest.fixture(scope="module")
def ramp(log, tmp_path_factory):
    """A channel that counts the rows shows which of them a window joins."""
    table = log(30_000, stay=40).assign(s3=np.arange(30_000) * 1.5).drop(columns="id")
    table.loc[np.add.outer(np.arange(900, 30_000, 1500), range(3)).ravel(), "gas"] = "ozone"
    table.to_csv(path := tmp_path_factory.mktemp("log") / "log.csv", index=False)
    return sampled(path, window=7)


def test_a_rare_class_is_kept_with_the_rows_that_fill_its_windows(ramp):
    rare = ramp.places[ramp.data.y == "ozone"]
    assert len(rare) >= 50
    assert np.isin(np.subtract.outer(rare, range(7)), ramp.places).all()


def test_no_window_spans_two_stretches_of_the_sample(ramp, monkeypatch):
    cut, spans = Cutting.cut, []

    def watched(cutting, runs):
        pieces, *places = cut(cutting, runs)
        if runs.n_channels == 3:
            rows = pieces.values[:, 2] / 1.5
            spans.append(rows[pieces.starts + pieces.lengths - 1] - rows[pieces.starts])
        return pieces, *places

    monkeypatch.setattr(Cutting, "cut", watched)
    Recognizer("gaussian", window=7, use=["s3"]).fit(ramp.data).predict(ramp.data)
    assert len(spans) >= 2
    assert set(np.concatenate(spans)) == {6}
