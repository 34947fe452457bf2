import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patrec
from patrec import InputError
from patrec.bulk import Decisions, Pieces, windows
from patrec.bulk.batches import batches_of
from patrec.bulk.saving import save_csv, save_json
from patrec.recognizer.drift import alarm

KINDS = "compensated hamming one-class recalibrated strings windows written-rules written-sets"
FIXTURES = Path(__file__).parents[1] / "store" / "fixtures" / "format-1"


@pytest.fixture(scope="module")
def as_whole(noted, tmp_path_factory):
    def check(model, table, size, fuse=None, explain=False):
        table.to_csv(path := tmp_path_factory.mktemp("log") / "log.csv", index=False)
        data = patrec.read(path, layout=model.layout_, group=fuse)
        objects = data.groups if fuse else None
        whole, notes = noted(lambda: model.decide(data, fuse=objects, explain=explain))
        decisions = Decisions(model, path, fuse=fuse, explain=explain, piece_bytes=size)
        tables, said = noted(lambda: list(decisions))
        assert len(tables) > 1
        pd.testing.assert_frame_equal(pd.concat(tables), whole, check_dtype=False, rtol=1e-6)
        assert said == decisions.notes
        assert sorted(said) == sorted([*data.notes, *notes])
        return said

    return check


@pytest.fixture(scope="module")
def window_model(log):
    table = log(900, seed=0, stay=30)
    return patrec.Recognizer("gaussian", window=8, step=3).fit(
        table[["s1", "s2", "s3"]], table["gas"]
    )


def with_gaps(table, seed, share=0.1, longest=1):
    random = np.random.default_rng(seed)
    for name in "s1", "s2", "s3":
        is_gap = (random.random(len(table)) < share).repeat(longest)[: len(table)]
        table.loc[is_gap, name] = np.nan
    return table


@settings(max_examples=8)
@given(st.integers(300, 900), st.integers(0, 99), st.sampled_from([0, 4]))
def test_pieces_give_the_decisions_and_notes_of_the_whole(
    as_whole, gas_model, log, size, seed, shift
):
    table = with_gaps(log(150, seed, shift), seed)
    table.loc[[seed, 140], "s3"] = -9999
    said = as_whole(gas_model, table, size)
    assert any("2 cells" in note for note in said)
    assert any("samples are unknown" in note for note in said) or not shift


def test_explanations_are_those_of_the_whole(as_whole, gas_model, log):
    as_whole(gas_model, log(60), 300, explain=True)


def test_the_alarm_on_a_sample_gives_the_true_totals(gas_model, log, tmp_path, monkeypatch):
    monkeypatch.setattr(alarm, "_MOST_CELLS", 600)
    log(3000, shift=4).to_csv(path := tmp_path / "log.csv", index=False)
    table = pd.concat(decisions := Decisions(gas_model, path, piece_bytes=10_000))
    (note,) = decisions.notes
    assert f"{(table['status'] == 'unknown').sum():,} of the 3,000 samples" in note


@settings(max_examples=8)
@given(st.integers(60, 900), st.integers(0, 99), st.sampled_from([1, 12]))
def test_windows_carry_over_the_borders(as_whole, window_model, log, size, seed, longest):
    as_whole(window_model, with_gaps(log(140 + seed % 5, seed, stay=30), seed, 0.3, longest), size)


def test_a_channel_that_died_keeps_its_last_reading(as_whole, window_model, log, monkeypatch):
    monkeypatch.setattr(windows, "LONGEST_GAP", 20)
    table = log(300, stay=30)
    table.loc[40:, "s2"] = np.nan
    as_whole(window_model, table, 700)


def test_rows_held_back_for_a_gap_are_not_worked_on_with_every_piece(
    window_model, log, tmp_path, monkeypatch
):
    monkeypatch.setattr(windows, "LONGEST_GAP", 200)
    log(2000, stay=30).assign(s2=np.nan).to_csv(path := tmp_path / "log.csv", index=False)
    pieces = Pieces(path, layout=window_model.layout_, piece_bytes=800)
    batches = list(batches_of(window_model, pieces))
    assert np.concatenate([each.places[each.own] for each in batches]).tolist() == [*range(2000)]
    assert sum(len(each.places) for each in batches) < 4 * 2000


@pytest.mark.parametrize("scattered", [False, True])
def test_objects_are_fused_across_pieces(as_whole, gas_model, window_model, log, scattered):
    items = np.arange(200) // 10 % (7 if scattered else 99)
    for model in gas_model, window_model:
        as_whole(model, with_gaps(log(200), 0).assign(item=items), 1500, fuse="item")


def test_a_long_tables_recordings_are_not_cut(as_whole, log):
    table = log(1200, stay=20).drop(columns="id")
    recordings = [steps.iloc[:, :3] for _, steps in table.groupby(table.index // 20)]
    model = patrec.Recognizer("gaussian").fit(recordings, table["gas"][::20])
    table.loc[table.index // 20 % 2 == 1, ["s1", "s2", "s3"]] = np.nan
    said = as_whole(model, table.assign(recording=table.index // 20), 3000)
    assert "So it is with 10 more recordings." in said


def test_parquet_output_has_the_values_unrounded(gas_model, log, tmp_path):
    log(100).assign(id="=007").to_csv(path := tmp_path / "log.csv", index=False)
    (decisions := Decisions(gas_model, path, piece_bytes=100)).save(out := tmp_path / "out.parquet")
    assert pd.read_parquet(out).fillna("").equals(pd.concat(decisions).fillna("").infer_objects())


def test_json_in_pieces_is_one_indented_object():
    rows = [{"id": '"},\n      {', "risk": 0.1}, {"id": "是", "risk": None}]
    save_json([pd.DataFrame(rows)] * 2, lambda: ["A note."], file := io.BytesIO())
    expected = json.dumps({"decisions": rows * 2, "warnings": ["A note."]}, indent=2)
    assert file.getvalue().decode() == expected + "\n"


def test_a_failure_to_write_the_last_table_is_not_lost():
    (file := io.BytesIO()).close()
    with pytest.raises(ValueError, match="closed file"):
        save_csv([pd.DataFrame({"best": ["air"]})], file)


def test_a_bad_line_far_down_leaves_the_earlier_file_whole(gas_model, log, tmp_path):
    (path := tmp_path / "log.csv").write_text(log(400).to_csv(index=False) + "x,1,ERR,1,air\n")
    (out := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(InputError, match="line 402"):
        Decisions(gas_model, path, piece_bytes=2000).save(out)
    assert out.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [path, out]
    with pytest.raises(InputError, match="also an input"):
        Decisions(gas_model, path).save(path)


@pytest.mark.parametrize("kind", KINDS.split())
def test_every_kind_of_saved_model_decides_in_pieces(as_whole, kind):
    path = FIXTURES / f"Recognizer-{kind}.patrec"
    model, inputs = patrec.load(path), json.loads(path.with_suffix(".json").read_text())["inputs"]
    layout = model.layout_
    if layout.kind == "recordings":
        table = pd.concat(
            pd.DataFrame(each).assign(recording=n) for n, each in enumerate(inputs * 2)
        )
    else:
        table = pd.DataFrame(inputs)
        table = (
            table
            if set(layout.columns) <= set(table)
            else table.set_axis(model.columns_.names, axis=1)
        )
        table = pd.concat([table] * 2)
    as_whole(model, table, len(table.to_csv(index=False)) // 5)
