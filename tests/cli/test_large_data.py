import json
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import patrec
from patrec.cli.commands import run

SMALL_PIECES = (
    "from patrec.data.pieces import Pieces; Pieces.__init__.__kwdefaults__['piece_bytes'] = 2**16; "
    "from patrec.cli import main; main()"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("large"), np.random.default_rng(0)
    gas = random.integers(2, size=3000)
    table = pd.DataFrame(random.normal(size=(3000, 2)) + 3 * gas[:, None], columns=["a", "b"])
    table = table.assign(label=np.array(["air", "gas"])[gas])
    patrec.save(
        patrec.Recognizer("gaussian").fit(table[["a", "b"]][:200], table["label"][:200]),
        folder / "m.patrec",
    )
    table.to_csv(folder / "log.csv", index=False)
    table.assign(day=np.arange(3000) // 1000).to_parquet(folder / "parts", partition_cols=["day"])
    return folder


def patrec_says(capfd, *arguments):
    with pytest.raises(SystemExit) as ending:
        run([*map(str, arguments)])
    return ending.value.code, *capfd.readouterr()


def started(folder, out, **options):
    command = [
        sys.executable,
        "-c",
        SMALL_PIECES,
        "predict",
        folder / "m.patrec",
        "-",
        "--out",
        out,
    ]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def long_log(folder):
    header, rows = (folder / "log.csv").read_bytes().split(b"\n", 1)
    return header + b"\n" + rows * 12


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_the_earlier_file_whole(folder, tmp_path, ending):
    (out := tmp_path / "out.csv").write_text("earlier")
    with started(
        folder, out, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(long_log(folder))
        process.stdin.flush()
        while not any(draft.stat().st_size for draft in tmp_path.glob(".*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(ending)
        assert process.wait() in (130, -ending)
        assert b"Traceback" not in process.stderr.read()
    assert out.read_text() == "earlier"
    others = [file.name for file in tmp_path.iterdir() if file != out]
    assert len(others) == (ending == signal.SIGKILL)
    assert all(name.startswith(".") and name.endswith(".tmp") for name in others)


def test_a_full_disk_leaves_no_file(folder, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    with started(folder, tmp_path / "out.parquet", preexec_fn=limit) as process:
        _, errors = process.communicate(long_log(folder)[:-1] + b"\n" + long_log(folder))
    assert process.returncode == 2
    assert b"Cannot write" in errors
    assert b"Traceback" not in errors
    assert not any(tmp_path.iterdir())


def test_a_scheduler_gives_the_bytes_of_one_machine(folder, scheduler, capfd):
    command = "predict", folder / "m.patrec", folder / "parts"
    code, alone, _ = patrec_says(capfd, *command)
    assert (code, alone.count("\n")) == (0, 3001)
    assert patrec_says(capfd, *command, "--scheduler", scheduler)[:2] == (0, alone)


def test_out_may_be_parquet_and_explained(folder, tmp_path, capfd):
    command = "predict", folder / "m.patrec", folder / "log.csv", "--explain"
    assert patrec_says(capfd, *command, "--out", out := tmp_path / "out.parquet")[0] == 0
    assert [*pd.read_parquet(out)][-2:] == ["nearest", "channels"]
    code, _, errors = patrec_says(capfd, *command, "--fuse", "label")
    assert code == 2
    assert "Leave out --explain" in errors


def test_evaluate_reports_on_an_input_in_pieces(folder, tmp_path, capfd, monkeypatch):
    command = "evaluate", folder / "m.patrec", folder / "parts", "--json"
    whole = json.loads(patrec_says(capfd, *command)[1])
    monkeypatch.setitem(patrec.bulk.Pieces.__init__.__kwdefaults__, "piece_bytes", 10_000)
    code, text, _ = patrec_says(capfd, *command, "--report", page := tmp_path / "page.html")
    assert code == 0
    assert json.loads(text)["accuracy_interval"] == pytest.approx(whole["accuracy_interval"])
    assert "3,000" in page.read_text()
