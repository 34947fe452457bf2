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
