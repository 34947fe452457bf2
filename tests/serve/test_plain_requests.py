"""A row or two are read and decided without tables. The answers must be those with them."""

import json

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

import patrec
from patrec.serve import create_app
from patrec.serve.web import desk

HEAD, AIR = "a,b,c,d", "10.1,20.2,30.3,40.4"
NAMED = dict(zip("abcd", map(float, AIR.split(",")), strict=True))


def client_of(model, is_quick=True):
    app = create_app(model, tell=print)
    if not is_quick:
        object.__setattr__(app.state.holder.served, "singles", None)
    return TestClient(app, "http://localhost")


@pytest.fixture(scope="module")
def clients(kit):
    """For a model of numbers, and one with a text column: with the quick way, and without."""
    table = kit.gases(90).assign(valve=["open", "开", "7"] * 30)
    models = {
        "numbers": patrec.Recognizer("gaussian").fit(
            table[[*"abcd"]], table["gas"].str.len() * 1e7
        ),
        "text": patrec.Recognizer("gaussian").fit(table[["a", "valve", *"bcd"]], table["gas"]),
    }
    return {name: (client_of(each), client_of(each, False)) for name, each in models.items()}


def outcome(client, body, accept):
    reply = client.post("/predict", content=body, headers={"accept": accept})
    if reply.headers["content-type"].startswith("text/csv"):
        return reply.text, reply.headers["patrec-warnings"]
    rounded = json.loads(reply.text, parse_float=lambda text: f"{float(text):.6g}")
    return reply.status_code, json.dumps(rounded)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("numbers", json.dumps(NAMED | {"gas": "air", "id": 0.123456789, "other": [1]})),
        ("numbers", json.dumps([NAMED | {"id": "=1"}, NAMED | {"id": 2}])),
        ("numbers", f"{HEAD}\r\n{AIR}\r\n{AIR}\r\n"),
        ("numbers", f'"id","d","c","b","a","gas"\n007,{AIR},air'),
        ("numbers", AIR),
        ("numbers", f"{AIR},air\n"),
        ("text", json.dumps(NAMED | {"valve": "开"})),
        ("text", f"valve,{HEAD}\n7,{AIR}\n"),
    ],
)
@pytest.mark.parametrize("accept", ["*/*", "text/csv"])
def test_one_row_as_clients_send_it_needs_no_table(clients, monkeypatch, name, body, accept):
    quick, full = clients[name]
    expected = outcome(full, body, accept)
    monkeypatch.setattr(desk, "decide", lambda *_: pytest.fail("It made a table."))
    assert outcome(quick, body, accept) == expected


ODD = [
    "",
    " 1",
    "1e3",
    "1e999",
    "-9999",
    "NA",
    "1_0",
    "007",
    "1;2",
    "3 V",
    "open",
    "Open",
    "a",
    "#",
]
CELLS = st.sampled_from(["10", "20.5", "7", "-3"] * 20 + ODD)
NAMES = st.lists(st.sampled_from(["id", "gas", "best", "a", "A", "time", "", "x;y"]), max_size=2)


@settings(max_examples=60)
@given(st.data(), st.sampled_from(["numbers", "text"]), NAMES, st.sampled_from(["*/*", "text/csv"]))
def test_any_row_or_two_are_answered_as_the_full_readers_would(clients, data, name, more, accept):
    names = data.draw(st.permutations([*"abcd", *["valve"] * (name == "text"), *more]))
    row = st.lists(CELLS, min_size=len(names), max_size=len(names))
    rows = data.draw(st.lists(row, min_size=1, max_size=2))
    if name == "text":
        rows[0][names.index("valve")] = "open"
    records = [
        {n: 10 if c == "10" or n in "bcd" else c for n, c in zip(names, r, strict=True)}
        for r in rows
    ]
    lines = [*map(",".join, [names, *rows])]
    for body in ("\n".join(lines), lines[1], json.dumps(records)):
        assert outcome(clients[name][0], body, accept) == outcome(clients[name][1], body, accept)


def test_the_drift_alarm_sees_the_same_features_either_way(kit):
    for name in ("auto", "compensated", "rough-categories", "recalibrated"):
        seen = []
        for is_quick in (True, False):
            client = client_of(kit.stored(name), is_quick)
            for sample in kit.inputs(name)[0][:4]:
                client.post("/predict", json=sample)
            evidence = client.app.state.holder.served.recent._alarm._gathered()
            seen.append(pd.DataFrame(evidence.features).assign(typicality=evidence.typicalities))
        pd.testing.assert_frame_equal(*seen)
