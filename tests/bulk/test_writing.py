import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patrec.bulk.writing import csv_bytes, csv_line, inert

TEXTS = st.none() | st.text('ab=+-@1.," \n是', max_size=4)
ROWS = st.lists(st.tuples(TEXTS, st.floats(), st.integers(-99, 10**12), st.booleans()), max_size=8)


def by_pandas(table, digits=6):
    table = table.rename(columns=inert)
    for name in table.select_dtypes(exclude="number"):
        table[name] = table[name].map(inert, na_action="ignore")
    return table.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n").encode()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(ROWS, st.sampled_from([3, 6, 15]))
def test_the_bytes_are_those_of_pandas(rows, digits):
    table = pd.DataFrame(rows, columns=["=name", "x,y", "count", "flag"])
    assert csv_bytes(table, digits=digits) == by_pandas(table, digits)
    assert b"".join(csv_line(row, digits) for row in rows) == csv_bytes(table, False, digits)


def test_a_lone_empty_cell_is_still_a_row():
    table = pd.DataFrame({"label": ["a", None]})
    assert csv_bytes(table) == by_pandas(table) == b'label\na\n""\n'


def test_a_label_that_is_a_float_is_not_rounded():
    table = pd.DataFrame({"best": np.array([0.123456789], object), "n": pd.array([None], "Int64")})
    assert csv_bytes(table, header=False) == b"0.123456789,\n"


@pytest.mark.parametrize("digits", [1, 6, 7, 15])
def test_a_long_table_has_the_bytes_of_pandas_too(digits):
    random, count = np.random.default_rng(0), 6000
    edges = [0, -0.0, np.nan, np.inf, 1e-4, 9.9999951e-5, 999999.5, 0.9999997, 1e-300, 2.5, 1e22]
    texts = ["=1", "-1", "-x", "a,b", 'q"', "two\nlines", "是", "＠x", "", None]
    columns = {
        "wide": random.normal(size=count) * 10.0 ** random.integers(-30, 30, count),
        "ties": random.integers(10**7, size=count) / 10.0 ** random.integers(12, size=count),
        "edges": np.resize(edges, count),
        "objects": pd.Series(np.resize(np.array(texts, object), count), dtype=object),
        "text": pd.Series(np.resize(np.array(texts, object), count), dtype="string"),
        "count": np.arange(count),
    }
    table = pd.DataFrame(columns)
    assert csv_bytes(table, digits=digits).splitlines() == by_pandas(table, digits).splitlines()
