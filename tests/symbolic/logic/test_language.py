import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patrec.errors import DataNote, InputError
from patrec.symbolic import RuleClassifier
from patrec.symbolic.logic.parsing import parsed
from patrec.symbolic.logic.rules import (
    MOST_CHARACTERS,
    AllOf,
    Among,
    AnyOf,
    Between,
    Fact,
    Missing,
    Not,
    Rule,
    RuleSet,
    Term,
)
from patrec.symbolic.logic.words import KEYWORDS, MOST_NESTING
from patrec.symbolic.logic.writing import written
from patrec.symbolic.text import file_text

QUICK = settings(max_examples=100, deadline=None, derandomize=True, database=None)
AWKWARD = [
    *KEYWORDS,
    *("IF", "fuzzy", "threshold", "decide", "class", "true", "TRUE", "inf", "-Inf", "nan", "ınf"),
    *("", " ", "a b", 'a"b', "it's", "“q”", "\\", "\\u0041", "#1", "温度（℃）", "a\r\nb", "\ufeff"),
    *("450", "1.", "01", "1e5", "-1", "−1", "a.", "x<3", "\0", "\ud800", "1,5", "50%"),
]
names = st.sampled_from(AWKWARD) | st.text(max_size=4)
numbers = st.floats(allow_nan=False, allow_infinity=False)
pairs = st.lists(numbers, min_size=2, max_size=2, unique=True).map(sorted)
tests = st.one_of(
    st.builds(Missing, names),
    st.builds(Among, names, st.lists(names, min_size=1, max_size=3).map(tuple)),
    st.builds(Between, names, high=numbers, with_high=st.booleans()),
    st.builds(Between, names, low=numbers, with_low=st.booleans()),
    st.builds(lambda n, ends, a, b: Between(n, *ends, a, b), names, pairs, *[st.booleans()] * 2),
)
conditions = st.recursive(
    tests,
    lambda inner: (
        inner.filter(lambda each: not isinstance(each, Not)).map(Not)
        | st.lists(inner, min_size=2, max_size=3).map(tuple).map(AllOf)
        | st.lists(inner, min_size=2, max_size=3).map(tuple).map(AnyOf)
    ),
    max_leaves=4,
)


def read(path):
    with file_text(path, None, MOST_CHARACTERS) as (text, name):
        return parsed(text, name)


def condition_of(text):
    return parsed(f"if {text} then class is a").rules[0].condition


@QUICK
@given(conditions, names, names, st.floats(-1, 1), names)
def test_any_rule_survives_writing_and_reading(condition, name, value, certainty, label):
    rules = RuleSet((Rule(condition, Fact(name, value), certainty, "support 3", label),))
    assert parsed(written(rules)) == rules


def test_any_name_survives_a_file(tmp_path):
    rules = RuleSet(
        tuple(Rule(Among(each, (each,)), Fact(each, each), label=each) for each in AWKWARD),
        tuple(Term(each, each, -math.inf, 2, 0.5, "parabolic") for each in AWKWARD),
        "a b",
        {"margin": 0.1},
    )
    (tmp_path / "rules.txt").write_text(written(rules, "Two\rlines\0"), encoding="utf-8")
    assert read(tmp_path / "rules.txt") == rules


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("1 < x <= 2", "x in (1, 2]"),
        ("1 < x <= 2", "2 ≥ x > 1"),
        ("1 <= x <= 2", "x is between 1 and 2"),
        ("not 1 <= x <= 2", "x is not between 1 and 2"),
        ("not 1 <= x <= 2", "x not between 1 and 2"),
        ('ion is "Na+"', "ion is Na+"),
        ("x > -1", "−1＜x"),
        ("x >= 1", "x in [1, ∞)"),
        ("not c is red", "c != red"),
        ("not c is red", "c IS NOT “red”"),
        ("c is red", "not not 'c' == ‘red’"),
        ("not c in {a, b}", "c is not in ｛a，b｝"),
        ("a or (b and (not c))", "a OR b AND NOT c"),
        ("a and width > 3 and threshold is normal", "a\n  and width>3 and\r\nthreshold = normal\n"),
        ("fever", "fever is true"),
    ],
)
def test_spellings_of_one_condition(plain, other):
    assert condition_of(other) == condition_of(plain)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, encoding, ending):
    lines = [
        "# 水质的规则",
        "IF “溶解氧 浓度” ≥ 7.5 THEN class = 优良 CF 90%。",
        "Else class is 污染.",
    ]
    (tmp_path / "rules.txt").write_bytes(ending.join(lines).encode(encoding))
    assert read(tmp_path / "rules.txt").rules == (
        Rule(Between("溶解氧 浓度", 7.5, with_low=True), Fact("class", "优良"), 0.9),
        Rule(None, Fact("class", "污染")),
    )


@pytest.mark.parametrize(
    ("text", "column", "remedy"),
    [
        ("iff x > 3 then a", 1, 'Closest: "if"'),
        ("if x > 3 than a", 10, 'Closest: "then"'),
        ("if x > 3", 9, 'Add "then"'),
        ("if x > 3 then", 14, "Write a conclusion"),
        ("if petal length > 3 then a", 10, "in quotes"),
        ("if x > 3 then class is very big", 29, "in quotes"),
        ("if x > 3,5 then a", 9, "decimal point"),
        ("if x > 3mm then a", 8, "no unit"),
        ("if x > y then a", 8, "cannot be a column"),
        ("if c is red|green then a", 12, "{red, green}"),
        ("if c=red&big then a", 9, '"and"'),
        ("if ¬p then a", 4, '"not"'),
        ("if x≈3 then a", 5, "no sign"),
        ("if x then a else b", 13, "a line of its own"),
        ("else if x then a", 6, "no condition"),
        ("if x => 3 then a", 6, "Compare with"),
        ("if (x > 3 then a", 11, 'Close the "(" of column 4'),
        ("if x > 3) then a", 9, "No bracket is open"),
        ('if "x > 3 then a', 4, "Close it"),
        ("if x is in then a", 12, "{red, green}"),
        ("if c in (red, green) then a", 10, "braces"),
        ("if 450 > 3 then a", 10, "in quotes if it is a number"),
        ("if 3 < x < 1 then a", 8, "lower limit first"),
        ("if 1 < x > 3 then a", 10, "point one way"),
        ("if x then a cf 80", 16, "0.8 or 80%"),
        ("if x then not a", 11, "cf -1"),
        ("if x then a and b", 13, "a rule for each"),
        ("fuzzy T is hot from 30", 1, "needs a width"),
        ("fuzzy T is hot above 30 width 2", 16, "from 19 to 25"),
        ("margin 2", 8, "from 0 to 1"),
        ("if " + "(" * 100_000, 4 + MOST_NESTING, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_reported_by_line_and_column_with_the_remedy(text, column, remedy):
    with pytest.raises(InputError, match=f"line 3, column {column}: .*{re.escape(remedy)}"):
        parsed(f"# first\nif y then b\n{text}\nif z then c")


def test_a_guessed_encoding_is_said_and_blamed_for_a_misread_sign(tmp_path):
    (path := tmp_path / "rules.txt").write_bytes("if 温度 > 3 then class is 高".encode("gbk"))
    with pytest.warns(DataNote, match="read as gb18030"):
        RuleClassifier(path).fit()
    path.write_bytes("if x ≤ 3 then class is a".encode("mac_roman"))
    with pytest.raises(InputError, match=r"line 1, column 6.*encoding may be.*--encoding"):
        RuleClassifier(path).fit()
    assert "≤" in RuleClassifier(path, encoding="mac_roman").fit().rules_


def test_rule_text_is_never_run(tmp_path):
    call = f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()"
    with pytest.raises(InputError):
        parsed(f"if {call} then a")
    assert condition_of(f'"{call}" > 1').name
    assert not (tmp_path / "ran").exists()


def test_long_text_is_refused_and_a_long_chain_of_nots_is_read():
    with pytest.raises(InputError, match="limit"):
        parsed(" " * (MOST_CHARACTERS + 1))
    assert condition_of("not " * 5000 + "a") == condition_of("a")
