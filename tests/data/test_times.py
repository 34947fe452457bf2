import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patrec
from patrec.data.times import as_times

FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S+08:00",
    "%Y/%m/%d %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%d %b %Y %H:%M:%S",
    "%m/%d/%y %H:%M:%S",
    "%m/%d/%Y, %I:%M:%S %p",
    "%Y%m%d_%H%M%S",
    "%Y-%m-%d_%H-%M-%S",
    "%Y-%m-%d %H:%M:%S CET",
    "%Y-%m-%d %H:%M:%S:000",
    "%d.%m.%Y %H.%M.%S",
    "%Y年%m月%d日 %H时%M分%S秒",
    "%Y年%m月%d日 %H:%M:%S",
]


@given(st.lists(st.integers(0, 10**8), max_size=20), st.sampled_from(FORMATS))
def test_dates_keep_their_distances(seconds, form):
    seconds = [*seconds, 25 * 86_400]  # a 26th shows which number is the day
    dates = [(pd.Timestamp("2024-01-01") + pd.Timedelta(seconds=each)) for each in seconds]
    times = as_times([date.strftime(form) for date in dates])
    assert np.diff(times).tolist() == np.diff(seconds).tolist() == np.diff(as_times(dates)).tolist()


def test_a_clock_runs_on_past_midnight():
    assert as_times(["23:59", "23:59:30", "0:00:10.5"]).tolist() == [86_340, 86_370, 86_410.5]


@pytest.mark.parametrize(
    ("cells", "steps"),
    [
        (["11:59:30 AM", "12:00:00 PM", "1:00 pm", "12:00 AM"], [30, 3600, 39_600]),
        (["59:58.5", "59:59.5", "00:00.5"], [1, 1]),
        (["59:00", "00:00", "00:01"], [-59 * 3600, 60]),
        (["22:00", "03:00", "02:00", "01:00"], [-19 * 3600, -3600, -3600]),
        (["5 s", "59 s", "60.5 s"], [54, 1.5]),
        (["day9", "day10"], [1]),
        (["30 s", "2 min", "1 h"], [90, 3480]),
        (["0 days 23:00:00", "1 days 00:00:00"], [3600]),
        (["900", "1,000", "1,100"], [100, 100]),
        (["0,500", "1,000", "2"], [0.5, 1]),
        (["24-01-30", "24-01-31", "24-02-01"], [86_400, 86_400]),
        (["30/01/24", "31/01/24", "01/02/24"], [86_400, 86_400]),
        (["31.12.99", "01.01.00"], [86_400]),
    ],
)
def test_clocks_durations_and_short_dates_keep_their_order(cells, steps):
    assert np.diff(as_times(cells)).tolist() == steps


@pytest.mark.parametrize("form", ["%m/%d/%Y %I:%M %p", "%m/%d/%y", "%d/%m/%y"])
def test_a_late_row_shows_which_number_is_the_day(form):
    dates = pd.date_range("2024-01-01", periods=40).strftime(form)
    assert set(np.diff(as_times(dates))) == {86_400}


def test_dates_whose_order_depends_on_the_reading_are_refused():
    with pytest.raises(patrec.InputError, match=r'"01/02/2024".*day or the month'):
        as_times(["01/02/2024", "02/01/2024"])
    assert as_times(["01/02/2024", "01/03/2024"]).is_monotonic_increasing


@pytest.mark.parametrize(("cell", "message"), [("", "no time"), ("soon", '"soon"')])
@pytest.mark.parametrize("others", [["1", "2,5"], ["2024-01-01", "2024-01-02"]])
def test_a_row_without_a_time_is_named(others, cell, message):
    with pytest.raises(patrec.InputError, match=f"{message} in data row 3"):
        as_times([*others, cell])


@given(st.lists(st.text("0123456789:-/. ,TZ+a", max_size=12), min_size=1, max_size=4))
def test_any_text_gives_times_or_a_clear_error(cells):
    try:
        times = as_times(cells)
    except patrec.InputError:
        return
    assert np.isfinite(times).all()


def test_the_time_column_is_no_feature_and_may_be_the_group(write):
    path = write("day,v,label\n2024-01-02,1,a\n2024-01-01,2,b\n")
    for data in patrec.read(path, time="Day"), patrec.read(path, time="day", group="day"):
        assert (list(data.X), data.times[0] - data.times[1]) == (["v"], 86_400)
