"""Grammars as people type them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patrec.errors import InputError
from patrec.symbolic import Grammar, infer_k_testable

FUZZ = settings(max_examples=400, deadline=None, derandomize=True, database=None)
PIECES = [*"SAab01|\n\r #'\"\\[]<>ε→句.\0\u200b", "S ->", "\nA -> ", "[0.5]", "[1]", "[1/0]", "'x'"]


@pytest.mark.parametrize(
    "text",
    [
        "S->aSb|",
        "S → a S b | ε",
        "S ::= 'a' S \"b\" | ''",
        "\ufeff# nested\r\n\r\nS --> aSb  # again\r\n\r\n  # or\r\n  | λ\r\n",
        "S => “a” S ‘b’\rS => epsilon",
        "S\u3000－＞\u3000aSb｜ε",
        "S -> a S b | eps | aSb",
    ],
)
def test_every_spelling_gives_the_same_grammar(text):
    assert Grammar(text) == Grammar("S -> 'a' S 'b' | ε")


@pytest.mark.parametrize(
    ("text", "string"),
    [
        ("E -> TE'\nE' -> +TE' | ε\nT -> i", "i+i"),
        ("S -> 0S1 | S2\nS2 -> 2", "00211"),
        ("S -> aA1\nA -> b\nA1 -> c", "ac"),
        ("S -> a,S | a ';'", "a,a;"),
        ("<a sum> ::= <a sum> + 1 | 1", "1+1"),
        ("wave -> rise 'ff' fall\nrise -> u\nfall -> 'D'", "uffD"),
        ("句子 -> 名词 '跑'\n名词 -> 猫 | 狗", "狗跑"),
        (r"S -> '\'\\\n\u4e00|#' ' '", "'\\\n一|# "),
    ],
)
def test_names_and_terminals_are_told_apart(text, string):
    assert Grammar(text).accepts(string)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "text",
    ["S → aSb | ε", "S -> aS | ε", "S -> aS | λ", "# 波形\n波 → 升 降\n升 → u\n降 → d"],
)
def test_files_are_read_in_any_usual_encoding(text, encoding, tmp_path):
    (path := tmp_path / "wave.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert Grammar.read(path) == Grammar(text)


def test_a_misread_arrow_points_to_the_encoding(tmp_path):
    (path := tmp_path / "wave.txt").write_bytes("S → ab".encode("gbk"))
    with pytest.raises(InputError, match=r"line 1, column 3.*encoding may be the cause.*encoding="):
        Grammar.read(path)
    assert Grammar.read(path, encoding="gbk") == Grammar("S -> ab")


@pytest.mark.parametrize(
    ("text", "line", "column", "remedy"),
    [
        ("S -> a\nA a", 2, 3, "an arrow must"),
        ("S", 1, 2, "an arrow must"),
        ("S = a", 1, 3, "an arrow must"),
        ("S -> a\na S -> b", 2, 3, "one name"),
        ("-> a", 1, 1, "name must begin"),
        ("S -> a -> b", 1, 8, "second arrow"),
        ("S -> 'a", 1, 6, "Close it"),
        ("S -> a [0.5", 1, 8, "bracket has no partner"),
        ("S -> [1] a", 1, 10, "must end its production"),
        ("S -> abB", 1, 8, '"B" has no production'),
        ("wave -> rize\nrise -> u", 1, 9, 'Closest: "rise"'),
        ("S -> a [0.5] | b", 1, 16, "has no probability"),
        ("S -> A [1]\nA -> a [0.5] | b [0.4]", 2, 1, "sum to 0.9"),
        ("S -> a [nan]", 1, 8, "is no probability"),
        ("S -> a 0.5 | b 0.5", 1, 8, "[0.5]"),
        ("S -> a\u200b", 1, 7, "invisible"),
        (r"S -> 'a\q'", 1, 8, "backslash"),
        ("\nS -> a S", 2, 1, "ever ends"),
        ("S -> aS ∣ b", 1, 9, "looks like | or ε"),
        ("S -> aS | ɛ", 1, 11, "looks like | or ε"),
        ("S -> aS | Λ", 1, 11, '"Λ" has no production'),
        ("S -> aA;\nA -> b;", 1, 8, "needs no ;"),
        ("S -> ab // both", 1, 9, "starts with #"),
        ("S ->\n  | a\n  | b", 2, 3, "write ε"),
        ("S -> a |\n  | b", 2, 3, "write ε"),
        ("# nothing", 1, 1, "no production"),
    ],
)
def test_a_mistake_has_its_place_and_remedy(text, line, column, remedy, tmp_path):
    (path := tmp_path / "wave.txt").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"wave.txt, line {line}, column {column}: ") as caught:
        Grammar.read(path)
    assert remedy in str(caught.value)


def test_rounded_probabilities_are_scaled_to_one():
    assert Grammar("S -> a [0.33] | b [.33] | c [0.33]").probability("a") == pytest.approx(1 / 3)


@FUZZ
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map(lambda x: "S ->" + "".join(x))))
def test_any_text_is_a_grammar_or_a_placed_mistake(text):
    try:
        grammar = Grammar(text)
    except InputError as error:
        message = str(error)
    else:
        assert Grammar(str(grammar)).productions == grammar.productions
        assert grammar.accepts(grammar.correct("ab").string)
        return
    assert re.match(r"The grammar, line [1-9]\d*, column [1-9]\d*: ", message)


@settings(FUZZ, max_examples=100)
@given(st.lists(st.text(st.characters(), max_size=6), min_size=1, max_size=4))
def test_any_terminal_survives_a_file(tmp_path_factory, strings):
    grammar, path = infer_k_testable(strings), tmp_path_factory.getbasetemp() / "any.txt"
    grammar.write(path)
    assert Grammar.read(path).productions == grammar.productions


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.txt does not exist"):
        Grammar.read(tmp_path / "none.txt")
