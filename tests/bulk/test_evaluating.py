import numpy as np
import pandas as pd
import pytest

import patrec
from patrec.bulk import dependence, evaluate, tally


@pytest.fixture
def both(gas_model, tmp_path):
    def score(table, size=20_000, **options):
        table.to_csv(path := tmp_path / "log.csv", index=False)
        whole = evaluate(gas_model, path, **options)
        pieces = evaluate(gas_model, path, piece_bytes=size, **options)
        assert sorted(pieces.notes) == sorted(whole.notes)
        return pieces, whole

    return score


def assert_same_counts(ours, theirs):
    for name in "rows new_rows accuracy correct wrong rejected unknown new_found mean_loss".split():  # noqa: SIM905
        assert (getattr(ours, name) or 0) == pytest.approx(getattr(theirs, name) or 0, rel=1e-12)
    pd.testing.assert_frame_equal(ours.confusion, theirs.confusion)
    pd.testing.assert_frame_equal(ours.reliability, theirs.reliability)


@pytest.mark.parametrize("options", [{}, {"group": "day"}, {"time": "day"}, {"fuse": "item"}])
def test_pieces_score_as_the_whole(both, log, options):
    table = log(3000, stay=3).assign(day=np.arange(3000) // 250, item=np.arange(3000) // 3)
    table.loc[table["day"] == 4, "s1"] += 2
    table.loc[30:59, "gas"], table.loc[2100:2105, "gas"] = "", "ozone"
    ours, theirs = (each.scores for each in both(table, **options))
    assert_same_counts(ours, theirs)
    assert ours.accuracy_interval == pytest.approx(theirs.accuracy_interval)
    pd.testing.assert_frame_equal(ours.per_class, theirs.per_class)
    pd.testing.assert_frame_equal(ours.error_reject, theirs.error_reject)


def test_copies_count_as_one(both, log):
    table = pd.concat([log(300)] * 10).sample(frac=1, random_state=0)
    ours, theirs = (each.scores for each in both(table))
    assert ours.accuracy_interval == pytest.approx(theirs.accuracy_interval, abs=2e-3)
    assert np.ptp(ours.accuracy_interval) > 0.05


def test_bounded_state_keeps_the_interval_and_the_rare_class(both, log, monkeypatch):
    monkeypatch.setattr(tally, "_MOST_SAMPLED", 3000)
    monkeypatch.setattr(dependence, "_CELLS", 3000)
    table = log(20_000)
    table = table[(table["gas"] != "methane") | (table.index % 400 == 0)].reset_index(drop=True)
    table["item"] = table.index // 5
    table.loc[table["item"] % 7 == 0, "s1"] += 3
    for options in {"group": "item"}, {"time": "item"}:
        ours, theirs = (each.scores for each in both(table, 60_000, **options))
        assert_same_counts(ours, theirs)
        width = np.ptp(theirs.accuracy_interval)
        assert ours.accuracy_interval == pytest.approx(theirs.accuracy_interval, abs=width / 3)
        assert ours.per_class["auc"].tolist() == pytest.approx(
            theirs.per_class["auc"].tolist(), abs=0.01
        )


def test_the_sample_for_a_report_knows_its_rows(both, log, monkeypatch):
    monkeypatch.setattr("patrec.bulk.evaluating._MOST_SHOWN", 200)
    data = both(log(3000))[0].data
    assert len(data.X) == 200
    assert data.extras["id"].astype(int).tolist() == data.extras.index.tolist()
    assert np.diff(data.extras.index).max() < 3 * 3000 / 200


def test_amounts_are_scored_over_all_pieces(log, tmp_path):
    table = log(400).assign(ppm=lambda table: table["s1"] + table["s2"] ** 2)
    table.loc[100:180, "ppm"] = np.nan
    table.to_csv(path := tmp_path / "log.csv", index=False)
    data = patrec.read(path, label="gas", amount="ppm")
    model = patrec.Recognizer("gaussian").fit(data, amounts=data.amounts)
    ours, theirs = evaluate(model, path, piece_bytes=2000), evaluate(model, path)
    assert ours.amounts["ppm"] == pytest.approx(theirs.amounts["ppm"])
