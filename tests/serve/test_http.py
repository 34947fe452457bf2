import asyncio
import json
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import httpx
import jsonschema
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

import patrec
from patrec import InputError
from patrec.serve import create_app
from patrec.serve.web import desk

AIR, ETHANOL = [10.1, 20.2, 30.3, 40.4], [16.1, 20.2, 36.3, 40.4]
NAMED = dict(zip("abcd", AIR, strict=True))
JSON, CSV = {"content-type": "application/json"}, {"content-type": "text/csv"}


def client_of(model, **options):
    return TestClient(create_app(model, tell=print, **options), "http://localhost")


@pytest.fixture(scope="module")
def client(model):
    with client_of(model, max_body=2**20) as client:
        yield client


def decisions(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["decisions"]


def test_every_stored_model_answers_as_predict_and_as_its_schema_says(kit, predicted, stored_name):
    model, (samples, table) = kit.stored(stored_name), kit.inputs(stored_name)
    with client_of(model) as client:
        reply = client.post("/predict", content=kit.csv(table), headers={"accept": "text/csv"})
        assert reply.content == predicted(model, kit.csv(table))
        expected = kit.table(reply.content).loc[:, "decision":]
        reply = client.post("/predict", json={"samples": samples})
        got = pd.DataFrame(decisions(reply)).loc[:, "decision":]
        assert [*got] == [*expected]
        assert got["status"].tolist() == expected["status"].tolist()
        assert got["best"].tolist() == expected["best"].tolist()
        numbers = [each.iloc[:, 3:].astype(float) for each in (got, expected)]
        pd.testing.assert_frame_equal(*numbers, rtol=1e-4, atol=1e-7)
        if model.parts.chain is None:
            alone = [decisions(client.post("/predict", json=each))[0] for each in samples[:2]]
            pd.testing.assert_frame_equal(
                pd.DataFrame(alone).loc[:, "status":].astype(got.dtypes[1:]),
                got[:2].loc[:, "status":],
                rtol=1e-4,
                atol=1e-7,
            )
        api = client.get("/openapi.json").json()
        predict = api["paths"]["/predict"]["post"]
        for kind, form in predict["requestBody"]["content"].items():
            body = json.dumps(form["example"]) if "json" in kind else form["example"]
            assert len(decisions(client.post("/predict", content=body))) == 1
        validator = jsonschema.Draft202012Validator(api)
        form = predict["requestBody"]["content"]["application/json"]
        validator.evolve(schema=form["schema"]).validate({"samples": samples})
        for path, operations in api["paths"].items():
            replies = next(iter(operations.values()))["responses"]
            value = (reply if path == "/predict" else client.get(path)).json()
            validator.evolve(
                schema=replies["200"]["content"]["application/json"]["schema"]
            ).validate(value)


@pytest.mark.parametrize(
    "body",
    [
        AIR,
        [AIR],
        NAMED,
        [NAMED],
        {"samples": [AIR]},
        {"samples": [NAMED]},
        {"instances": [AIR]},
        {"features": NAMED},
        {name: [value] for name, value in NAMED.items()},
        {name.upper(): str(value) for name, value in reversed(NAMED.items())} | {"gas": "x"},
    ],
)
def test_every_shape_of_json_gives_the_same_answer(client, model, body):
    answers = pd.DataFrame(decisions(client.post("/predict", json=body)))
    pd.testing.assert_frame_equal(answers, model.decide([AIR]), check_dtype=False, rtol=1e-4)


def test_a_recording_may_be_given_by_channel_or_by_step(kit):
    channels = kit.inputs("recordings")[0][0]
    steps = pd.DataFrame(channels)
    shapes = [channels, steps.to_dict("records"), steps.to_numpy().tolist()]
    with client_of(kit.stored("recordings")) as client:
        answers = [decisions(client.post("/predict", json=each)) for each in shapes]
        answers += [decisions(client.post("/predict", json=[each])) for each in shapes]
        answers += [
            decisions(client.post("/predict?recording=run", content=kit.csv(steps.assign(run=1))))
        ]
    assert answers == answers[:1] * 7


def test_identifiers_come_back_in_front(client):
    [answer] = decisions(client.post("/predict", json=NAMED | {"sample_id": 7, "other": 1}))
    assert [*answer.items()][:2] == [("sample_id", 7), ("decision", "air")]


def test_labels_keep_their_type_and_priors_apply(kit):
    table = kit.gases(90)
    model = patrec.Recognizer("gaussian").fit(table[[*"abcd"]], table["gas"].str.len())
    between, priors = [13, 20, 33, 40], [0.999, 0.001]
    with client_of(model, priors=priors) as client:
        [answer] = decisions(client.post("/predict", json=between))
    assert answer["best"] == 3
    assert answer["confidence"] == pytest.approx(
        model.with_priors(priors).predict_proba([between]).max()
    )


def test_csv_is_read_as_a_file_is(client, model, predicted):
    data = "Gerät\na;b;c;d\n10,1;20,2;30,3;\n".encode("utf-16")
    reply = client.post("/predict", content=data, headers={"accept": "text/csv"})
    assert reply.content == predicted(model, data)
    assert any("Gaps" in note for note in json.loads(reply.headers["patrec-warnings"]))


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b"", JSON, 400, "empty"),
        (b"{", JSON, 400, "not JSON"),
        (b"\xff\xfe\xfd", JSON, 400, "not JSON"),
        (b"[" * 200_000, JSON, 400, "nested"),
        (b"[" + b"1" * 9000 + b"]", JSON, 400, "not JSON"),
        (b"[]", JSON, 422, "no sample"),
        (b"null", JSON, 422, "no sample"),
        (b"[1,2]", JSON, 422, "has 2 values"),
        (b'[[1,2,3,4],[1,2,"x",4]]', JSON, 422, 'Sample 2 has "x" for "c"'),
        (b"[[1,2,[3],4]]", JSON, 422, "a list"),
        (b'{"a":1,"b":2,"c":3,"dd":4}', JSON, 422, 'Closest: "dd"'),
        (b'{"a":[1],"b":[2],"c":[3],"d":[4,5]}', JSON, 422, "equally long"),
        (b"[" + b"[1]," * 100_000 + b"[1]]", JSON, 413, "100,000 samples"),
        (b"a,b,c,d\n" + b"1,2,3,4\n" * 100_001, CSV, 413, "100,000 samples"),
        (b" " * (2**20 + 1), JSON, 413, "--max-body"),
        (b"a,b,c\n1,2,3\n", CSV, 422, 'no column "d"'),
        (b"a,b,c,d\n1,2,3,4\n1,2,3,4\n1,2\n", CSV, 422, "line 4"),
        (b"a,b,c,d\n", CSV, 422, "no data rows"),
        (b"a,b,c,d\n1,2,3,4\n", {"content-type": "text/csv; charset=klingon"}, 422, "encoding"),
        (b"PK\x03\x04abc", {}, 415, "another format"),
        (b"<a/>", {"content-type": "application/xml"}, 415, "application/xml"),
        (b"abc", CSV | {"content-encoding": "gzip"}, 415, "packed"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_bad_request_is_refused_with_its_cause(client, body, headers, status, cause):
    reply = client.post("/predict", content=body, headers=headers)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text


KEYS = st.sampled_from([*"abc", "samples", "id", "string", "valve", "\ud800"])
LEAVES = st.none() | st.booleans() | st.floats() | st.integers(-(10**400), 10**400) | KEYS
TREES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner)
)
ROWS = st.fixed_dictionaries(dict.fromkeys([*"abc", "id", "string", "valve"], LEAVES))


@pytest.mark.parametrize("name", ["auto", "recordings", "strings", "written-rules", "row-windows"])
def test_no_body_is_a_server_error(kit, name):
    with client_of(kit.stored(name)) as client:

        @settings(max_examples=30)
        @given(
            (TREES | ROWS | st.lists(ROWS, max_size=9)).map(json.dumps)
            | st.binary()
            | st.text('ab,;\n"1.')
        )
        def check(body):
            reply = client.post("/predict", content=body)
            assert reply.status_code < 500
            json.loads(reply.text, parse_constant=pytest.fail)

        check()
        json.loads(client.get("/live").text, parse_constant=pytest.fail)


def test_a_body_that_lists_files_reads_none(kit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(kit.inputs("recordings")[0][0]).to_csv("own.csv", index=False)
    with client_of(kit.stored("recordings")) as client:
        assert client.post("/predict", content="file,label\nown.csv,air\n").status_code == 422


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "127.0.0.1:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "LOCALHOST"}, 200),
        ({"origin": "http://localhost"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example"}, 403),
        ({"host": "127.0.0.1.other.example"}, 403),
        ({"host": ""}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://localhost:81"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_only_its_own_name_and_pages_may_post(client, headers, status):
    assert client.post("/predict", json=AIR, headers=headers).status_code == status


def test_a_token_guards_everything_about_the_model(model):
    with client_of(model, token="s3cret", allowed_hosts=["rig.example"]) as client:
        for path in ("/health", "/model", "/live", "/openapi.json", "/predict", "/other"):
            for sent in ("", "Bearer", "Bearer s3cre", "Basic s3cret"):
                assert client.get(path, headers={"authorization": sent}).status_code == 401
        assert "ethanol" not in client.get("/").text + client.get("/docs").text
        headers = {"authorization": "Bearer s3cret", "host": "rig.example:443"}
        assert decisions(client.post("/predict", json=AIR, headers=headers))


@pytest.mark.parametrize("options", [{"token": ""}, {"token": "a b"}, {"allowed_hosts": ["*"]}])
def test_an_open_door_is_refused(model, options):
    with pytest.raises(InputError, match="token"):
        create_app(model, **options)


def test_requests_at_once_each_get_their_own_answers_and_warnings(model):
    bodies = [AIR, ETHANOL, [AIR, ETHANOL], [10, 20, 30, -9999], [10, None, 30, 40]] * 13

    async def ask(bodies):
        transport = httpx.ASGITransport(create_app(model))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            replies = await asyncio.gather(*(client.post("/predict", json=e) for e in bodies))
        return [
            ([e["best"] for e in decisions(r)], [w[:4] for w in r.json()["warnings"]])
            for r in replies
        ]

    expected = [
        (["air"], []),
        (["ethanol"], []),
        (["air", "ethanol"], []),
        (["air"], ["Over"]),
        (["air"], ["Gaps"]),
    ] * 13
    with warnings.catch_warnings(action="error", category=patrec.DataNote):
        assert asyncio.run(ask(bodies)) == expected
        assert asyncio.run(ask(bodies[:3] * 20)) == expected[:3] * 20


def test_the_notes_of_a_model_that_rules_ask_belong_to_the_request(kit):
    sample = kit.inputs("written-rules")[0][0] | {"a": None}
    with client_of(kit.stored("written-rules")) as client, warnings.catch_warnings():
        warnings.simplefilter("error", patrec.DataNote)
        notes = client.post("/predict", json=sample).json()["warnings"]
    assert any("similar rows" in note for note in notes)


def test_single_samples_add_up_to_the_drift_alarm(kit, model):
    table = kit.gases(200)
    rows = table.assign(a=table["a"] * 1.5, d=table["d"] * 1.2).iloc[:, :4].to_numpy().tolist()
    with client_of(model) as client:
        assert client.get("/health").json()["drift"]["alarm"] is False
        for at in range(0, 200, 2):
            client.post("/predict", json=rows[at : at + 2])
        assert "moved" in client.get("/health").json()["drift"]["cause"]


def test_a_chunked_body_is_limited_too(kit, model):
    with kit.running(create_app(model, max_body=100_000)) as address:
        reply = httpx.post(f"{address}/predict", content=iter([b"1,2,3,4\n" * 1000] * 13))
        assert reply.status_code == 413
        assert (
            len(
                decisions(
                    httpx.post(f"{address}/predict", content=iter([b"1,2,3,4\n" * 1000] * 10))
                )
            )
            == 10_000
        )


def test_a_large_request_holds_up_neither_health_nor_small_ones(kit, model, monkeypatch):
    decide, started, release = desk.decide, threading.Event(), threading.Event()

    def slow_if_large(model, data):
        if len(data.X) > 1000:
            started.set()
            release.wait(60)
        return decide(model, data)

    monkeypatch.setattr(desk, "decide", slow_if_large)
    with client_of(model) as client, ThreadPoolExecutor(6) as pool:
        large = [pool.submit(client.post, "/predict", json=[AIR] * 4000) for _ in range(6)]
        assert started.wait(60)
        assert client.get("/health").json()["status"] == "ok"
        assert decisions(client.post("/predict", json=AIR))
        assert decisions(client.post("/predict", json=[AIR] * 9))
        assert not any(each.done() for each in large)
        release.set()
        assert [len(decisions(each.result())) for each in large] == [4000] * 6


def test_the_file_is_swapped_under_load_and_a_damaged_one_is_not(kit, model_file):
    table, old = kit.gases(90), model_file.read_bytes()
    other = patrec.Recognizer("gaussian").fit(table[[*"abcd"]], table["gas"].str.upper())
    stop, seen = threading.Event(), set()

    def keep_asking():
        while not stop.wait(0.02):
            seen.add(decisions(client.post("/predict", json=AIR))[0]["best"])

    def status():
        return client.get("/health").json()["status"]

    with client_of(model_file) as client, ThreadPoolExecutor(3) as pool:
        askers = [pool.submit(keep_asking) for _ in range(3)]
        try:
            model_file.write_bytes(old[: len(old) // 2])
            kit.until(lambda: status() == "stale")
            assert "damaged" in client.get("/health").json()["problem"]
            assert decisions(client.post("/predict", json=AIR))[0]["best"] == "air"
            patrec.save(other, model_file)
            kit.until(lambda: "AIR" in seen and status() == "ok")
            assert client.get("/model").json()["classes"] == ["AIR", "AMMONIA", "ETHANOL"]
            model_file.unlink()
            kit.until(lambda: status() == "stale")
        finally:
            stop.set()
        assert [each.result() for each in askers] == [None] * 3
