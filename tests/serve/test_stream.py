import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patrec
from patrec import InputError
from patrec.bulk.writing import csv_bytes
from patrec.serve import Watcher, watch

HEAD, AIR, ETHANOL = b"a,b,c,d\n", b"10.1,20.2,30.3,40.4\n", b"16.1,20.2,36.3,40.4\n"
CLEAN = HEAD + AIR + ETHANOL


def assert_alike(kit, text, expected):
    """Methods that work in float32 round by the size of the batch."""
    pd.testing.assert_frame_equal(kit.table(text), kit.table(expected), rtol=1e-4, atol=1e-7)


def test_every_stored_model_answers_as_predict_does(kit, predicted, stored_name):
    model, data = kit.stored(stored_name), kit.csv(kit.inputs(stored_name)[1])
    whole = kit.watched(model, data)[0]
    assert whole == predicted(model, data)
    assert_alike(kit, kit.watched(model, data, size=len(data) // 4)[0], whole)


def test_lines_that_come_one_by_one_get_the_answers_of_a_large_file(kit, model, predicted):
    data = kit.csv(kit.gases(50))
    updates = watch(model, data.splitlines(keepends=True))
    text = csv_bytes(pd.concat([each.decisions for each in updates]))
    assert_alike(kit, text, predicted(model, data))


def test_a_line_is_answered_when_it_ends_and_not_before(model):
    watcher = Watcher(model)
    assert [*watcher.feed(HEAD).decisions.columns][:3] == ["decision", "status", "best"]
    assert watcher.feed(AIR[:-1]).decisions.empty
    assert watcher.feed(b"\r").decisions["decision"].to_dict() == {2: "air"}
    assert watcher.feed(b"\n" + ETHANOL).decisions["decision"].to_dict() == {3: "ethanol"}


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.rstrip(),
        CLEAN.decode().encode("utf-16"),
        CLEAN.decode().encode("utf-16-be"),
        CLEAN.replace(b",", b";").replace(b".", b","),
        CLEAN.replace(b",", b"\t").replace(b".", b","),
        CLEAN.replace(b",", b"   "),
        CLEAN.replace(b",", b", "),
        CLEAN.replace(b"\n", b",\n"),
        CLEAN.replace(b"10.1", b'"10.1"').replace(b"a,", b'"A",'),
        CLEAN.replace(b".4\n", b".4 mV\n"),
        b"# " + CLEAN,
        HEAD + b"-,-,-,-\n" + AIR + ETHANOL,
        "Gerät 7\n\n# by hand\n".encode("cp1252") + CLEAN,
        HEAD + b"V,V,V,mV\n" + AIR + b"\n# pause\n" + HEAD + ETHANOL,
        b"d,c,b,a,gas\n40.4,30.3,20.2,10.1,x\n" + HEAD + ETHANOL,
        b"".join(b"12:00:01.123 -> " + line for line in (HEAD, AIR, ETHANOL)),
        AIR + ETHANOL,
        (AIR + ETHANOL).replace(b"\n", b",air\n"),
        b",c,d\n" + AIR + ETHANOL,
        b"3,40.4\n" + CLEAN,
        b"Gain,2.5\n" * 30 + CLEAN,
        b"# sensors a b c d are warm\n" + AIR + b"# sensors a b c d are hot\n" + ETHANOL,
        b"\xff\xfe boot\n" + CLEAN + b"\n" * 20,
    ],
)
@pytest.mark.parametrize("size", [None, 3])
def test_a_stream_as_loggers_write_it_gives_the_answers_of_a_clean_one(
    kit, model, predicted, data, size
):
    assert kit.watched(model, data, size)[0] == predicted(model, CLEAN)


def test_the_models_own_words_tell_the_code_page(kit, predicted):
    table = kit.gases(60).rename(columns={"a": "甲"})
    table["阀"] = np.where(table["gas"] == "air", "开", "关")
    model = patrec.Recognizer("gaussian").fit(table.drop(columns="gas"), table["gas"])
    data = kit.csv(table[:5])
    assert kit.watched(model, data.decode().encode("gbk"))[0] == predicted(model, data)


@pytest.mark.parametrize(
    "garbled",
    [
        b"10.1,\xff\xfe\x00,3,4",
        b"10.1,20\xe9,30,40",
        b"10.1,20.2",
        b"1,2,3,4,5,6",
        b"10.1,ERR,30,40",
        b"1_0,20,30,40",
        b'10.1,"20,30,40',
        b"Booting 1.2",
        b"Sensors: a b c d ready",
        b"10.1,20.2," + HEAD.strip(),
        b"7" * 1_000_000,
    ],
    ids=lambda line: repr(line[:20]),
)
def test_a_garbled_line_is_named_and_keeps_its_place(kit, model, predicted, garbled):
    text, notes, _ = kit.watched(model, HEAD + AIR + garbled + b"\n" + ETHANOL, size=50_000)
    header, air, ethanol = predicted(model, CLEAN).splitlines()
    assert text.splitlines() == [header, air, b",unknown,,,,", ethanol]
    assert ["line 3:" in note for note in notes] == [True]


def test_a_start_in_mid_line_keeps_its_place(kit, model):
    text, notes, _ = kit.watched(model, AIR[7:] + ETHANOL)
    assert kit.table(text)["status"].tolist() == ["unknown", "accepted"]
    assert any("line 1:" in note for note in notes)


def test_a_first_line_that_was_cut_to_a_fitting_width_does_not_spoil_the_rest(kit, model):
    text, notes, _ = kit.watched(model, b"20.2,30.3,40.4,1\n" + ETHANOL.replace(b"\n", b",2\n") * 4)
    assert kit.table(text)["decision"].tolist()[2:] == ["ethanol"] * 3
    assert any("cut off" in note for note in notes)


def test_a_garbled_second_line_does_not_change_the_columns(kit, model):
    text = kit.watched(model, AIR + b"10.1,20.2,30.3,40.4,5\n" + ETHANOL)[0]
    assert kit.table(text)["status"].tolist() == ["accepted", "unknown", "accepted"]


@pytest.mark.parametrize("size", [None, 7])
def test_a_value_that_the_model_refuses_costs_only_its_line(kit, size):
    table = kit.inputs("hamming")[1]
    clean = kit.watched(kit.stored("hamming"), kit.csv(table))[0].splitlines()
    table.loc[3, "a1"] = 7
    text, notes, _ = kit.watched(kit.stored("hamming"), kit.csv(table), size)
    assert text.splitlines() == [*clean[:4], b",unknown,,,,", *clean[5:]]
    assert ["line 5:" in note and '7 in column "a1"' in note for note in notes] == [True]


def test_a_garbled_line_keeps_its_identifier(kit, model):
    text = kit.watched(model, b"id," + HEAD + b"=1," + AIR + b"007,x,1,2,3\n")[0]
    assert [line[:7] for line in text.splitlines()] == [b"id,deci", b"'=1,air", b"007,,un"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a,b,c,dd\n" + AIR, 'no column "d".*Closest: "dd"'),
        (b"w,x,y,z\n" + AIR, 'no column "a"'),
        (b"b,a,c\n" + AIR, 'no column "d"'),
        (b"1,2\n" * 9, "cannot be matched by position"),
        (b"hello\n", "has no table"),
        (CLEAN + b"b,a,c,e\n" + AIR, "line 4: has a new header"),
    ],
)
def test_columns_that_would_be_misread_end_the_stream(model, data, cause):
    with pytest.raises(InputError, match=cause):
        [*watch(model, io.BytesIO(data))]


def test_the_lines_before_a_wrong_header_are_still_answered(model):
    assert len(next(watch(model, [CLEAN + b"b,a,c,e\n" + AIR])).decisions) == 2


LINES = st.sampled_from([AIR, ETHANOL, HEAD, b"\n", b"\r\n", b"1,,NaN,-9999\n", b",,,\n", b"1,5"])


@settings(max_examples=25)
@given(st.lists(LINES | st.binary(max_size=6), max_size=12), st.integers(1, 40), st.integers(1, 3))
def test_the_output_does_not_depend_on_how_bytes_arrive(kit, model, pieces, size, smooth):
    data = HEAD + b"".join(pieces)
    assert (
        kit.watched(model, data, size, smooth=smooth)[0]
        == kit.watched(model, data, smooth=smooth)[0]
    )


@pytest.fixture(scope="module", params=[(8, 3), (4, 6)])
def windowed(request, kit):
    runs = [
        kit.gases(60, day, gas).assign(day=day) for day in range(3) for gas in ("air", "ethanol")
    ]
    table = pd.concat(runs, ignore_index=True)
    model = patrec.Recognizer("gaussian", window=request.param[0], step=request.param[1])
    return model.fit(
        table[[*"abcd"]], table["gas"], groups=table["day"], amounts=table["a"].rename("ppm")
    )


@pytest.mark.parametrize("size", [None, 200])
def test_windows_of_rows_are_those_of_predict_across_gaps_and_groups(
    kit, predicted, windowed, size
):
    table = kit.gases(61).drop(columns="gas")
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.12)
    data = kit.csv(table.assign(day=[1] * 31 + [2] * 2 + [3] * 28))
    assert_alike(kit, kit.watched(windowed, data, size)[0], predicted(windowed, data))


def test_a_dead_channel_does_not_hold_the_answers_back_for_ever(kit, windowed):
    answered = Watcher(windowed).feed(HEAD + b"10,20,30,\n" * 100).decisions
    assert len(answered) >= 100 - 2 * windowed.window - windowed.step


@pytest.mark.parametrize("name", ["recordings", "windows"])
def test_a_sliding_window_is_answered_as_a_recording_of_its_lines(kit, name):
    model, steps = kit.stored(name), kit.inputs(name)[1][["a", "b"]][:31]
    updates = watch(model, [kit.csv(steps)], window=14, step=6)
    decisions = pd.concat([each.decisions for each in updates])
    assert decisions.index.tolist() == [15, 21, 27, 32]
    expected = model.decide([steps[line - 15 : line - 1] for line in decisions.index])
    assert decisions["best"].tolist() == expected["best"].tolist()
    assert decisions["typicality"].tolist() == pytest.approx(expected["typicality"].tolist())


def test_a_restart_ends_a_recording(kit):
    model, recordings = kit.stored("recordings"), kit.inputs("recordings")[0]
    tables = [*map(pd.DataFrame, recordings)]
    text = kit.watched(model, b"".join(map(kit.csv, tables)), window=1000)[0]
    assert kit.table(text)["best"].tolist() == model.predict(tables).tolist()


def test_smoothing_averages_the_posteriors_and_outvotes_a_spike(kit, model):
    data = HEAD + AIR * 3 + b"900,1,1,1\n" + AIR + ETHANOL * 3
    table = kit.table(kit.watched(model, data, smooth=3)[0])
    assert table["best"].tolist()[:5] == ["air"] * 5
    assert table["status"].tolist()[:5] == ["accepted"] * 5
    assert table["confidence"][6:].tolist() == pytest.approx([2 / 3, 1], abs=0.01)
    assert table["best"][6:].tolist() == ["ethanol"] * 2


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("gaussian", {"window": 5}, "for a model of recordings"),
        ("gaussian", {"smooth": 0}, "--smooth"),
        ("gaussian", {"encoding": "klingon"}, "no known encoding"),
        ("capped", {"smooth": 3}, "caps"),
        ("recordings", {"window": 2}, "longer --window"),
        ("recordings", {"window": 10**9}, "take up to"),
    ],
)
def test_options_that_do_not_fit_are_refused(kit, name, options, cause):
    with pytest.raises(InputError, match=cause):
        Watcher(kit.stored(name), **options)


def test_notes_thin_out_but_every_odd_line_is_counted(kit, model):
    notes = kit.watched(model, HEAD + (b"x\n" + b"1,2,,4\n") * 1500, size=2000)[1]
    named = sum(", line " in note for note in notes)
    unnamed = [note.split()[2].replace(",", "") for note in notes if "unnamed" in note]
    assert len(notes) < 110
    assert named + sum(map(int, unnamed)) == 1500
    assert sum("Gaps" in note for note in notes) == 1


@pytest.mark.parametrize("name", ["cover", "row-windows", "windows"])
def test_what_is_kept_does_not_grow_with_the_stream(kit, name):
    watcher, sizes = Watcher(kit.stored(name), smooth=5), []
    piece = kit.csv(kit.gases(299)) + b"garbled\n"
    for _ in range(2):
        for _ in range(6):
            watcher.feed(piece)
        sizes.append(len(pickle.dumps(watcher)))
    assert sizes[1] - sizes[0] < 1000


def moved(table):
    return table.assign(a=table["a"] * 1.5, d=table["d"] * 1.2)


@pytest.mark.parametrize("only", [None, "air", "ammonia"])
def test_a_steady_stream_raises_no_alarm(kit, model, only):
    assert kit.watched(model, kit.csv(kit.gases(10_000, only=only)))[2] == []


def test_the_alarm_is_raised_once_and_clears_once_however_lines_arrive(kit, model):
    data = kit.csv(pd.concat([kit.gases(1000), moved(kit.gases(1500, 2)), kit.gases(1000, 3)]))
    raised, cleared = alarms = kit.watched(model, data)[2]
    assert 1000 < int(raised.split()[4].rstrip(":")) < 1500
    assert "moved" in raised
    assert 2500 < int(cleared.split()[-1].rstrip(".")) < 3300
    assert kit.watched(model, data, size=3000)[2] == alarms


def test_a_short_stream_is_checked_at_its_end(kit, model):
    assert len(kit.watched(model, kit.csv(moved(kit.gases(40))))[2]) == 1


def test_a_stuck_sensor_is_named(kit, model):
    data = kit.csv(pd.concat([kit.gases(700), kit.gases(900, 2).assign(c=33.0)]))
    assert '"c" at 33' in kit.watched(model, data)[2][-1]


def test_a_model_without_reference_rows_tells_when_most_samples_are_unknown(kit):
    alarms = kit.watched(kit.stored("gaussian"), b"500,1,2\n" * 200)[2]
    assert ["150 of the last 150 samples are unknown" in each for each in alarms] == [True]
