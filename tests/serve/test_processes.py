import io
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from patrec.cli.commands import run

HEAD, AIR = b"a,b,c,d\n", b"10.1,20.2,30.3,40.4\n"


@contextmanager
def started(*words, **environment):
    command = [sys.executable, "-m", "patrec", *map(str, words)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"} | environment
    with subprocess.Popen(command, bufsize=0, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def code_of(*words):
    with pytest.raises(SystemExit) as stop:
        run([*map(str, words)])
    return stop.value.code


def test_watch_answers_before_the_next_line_and_ends_quietly_when_nobody_reads(model_file):
    with started("watch", model_file) as process:
        process.stdin.write(HEAD + AIR)
        assert process.stdout.readline().startswith(b"decision,status")
        assert process.stdout.readline().startswith(b"air,accepted")
        process.stdout.close()
        process.stdin.write(AIR)
        assert process.wait(60) == 0
        assert b"Error" not in process.stderr.read()


def test_watch_takes_priors_and_numbers_the_lines(model_file, monkeypatch, capsys, tmp_path):
    (priors := tmp_path / "priors.csv").write_text("class,prior\nair,0\nethanol,1\nammonia,0\n")
    stream = io.BytesIO(HEAD + b"\nbad\n13,20,33,40\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert code_of("watch", model_file, "--line-numbers", "--priors", priors) == 0
    out, err = capsys.readouterr()
    rows = [line.split(",") for line in out.splitlines()]
    assert [(row[0], row[3]) for row in rows] == [("line", "best"), ("3", ""), ("4", "ethanol")]
    assert "standard input, line 3: has 1 cell" in err


def test_serve_prints_its_address_keeps_its_token_and_stops_quietly(model_file):
    with started("serve", model_file, "--port", 0, PATREC_TOKEN="s3cret") as process:
        said = next(line for line in process.stderr if b"Serving" in line).decode()
        address = re.search(r"http://127\.0\.0\.1:\d+/", said)[0]
        assert httpx.get(f"{address}health", timeout=60).status_code == 401
        headers = {"authorization": "Bearer s3cret"}
        reply = httpx.post(f"{address}predict", content=HEAD + AIR, headers=headers, timeout=60)
        assert reply.json()["decisions"][0]["decision"] == "air"
        process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60) == (b"", b"")


def test_a_busy_port_is_named(model_file, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert code_of("serve", model_file, "--port", port := taken.getsockname()[1]) == 2
    assert f"Port {port} is in use" in capsys.readouterr().err


def test_another_address_is_refused_without_a_token(model_file, capsys, monkeypatch):
    monkeypatch.delenv("PATREC_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It would listen."))
    assert code_of("serve", model_file, "--host", "0.0.0.0") == 2
    assert "needs a token" in capsys.readouterr().err


def test_an_empty_token_file_is_refused(model_file, capsys, tmp_path):
    (tmp_path / "token").write_text("\n")
    assert code_of("serve", model_file, "--port", 0, "--token-file", tmp_path / "token") == 2
    assert "is empty" in capsys.readouterr().err
