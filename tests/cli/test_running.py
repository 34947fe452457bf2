"""What only a process of its own can show: signals, pipes, full disks and imports."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")
TRAIN = "train train.csv --out iris.patrec --method gaussian"


def start(line, prelude="", **options):
    """`prelude` is Python that runs in the new process before the command does."""
    script = f"import os, signal, sys\n{prelude}\nfrom patrec.cli import main\nmain()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    # A test run in the background would hand down its deafness to Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([sys.executable, "-c", script, *line.split()], **options)
    finally:
        signal.signal(signal.SIGINT, previous)


def finish(process):
    out, err = process.communicate()
    return process.returncode, out, err


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("line", ["--help", "train --help", "--version"])
def test_help_imports_nothing_heavy(line):
    heavy = ["numba", "numpy", "pandas", "scipy", "sklearn"]
    code, out, err = finish(start(line, f"sys.modules.update(dict.fromkeys({heavy}))"))
    assert (code, err) == (0, "")
    assert "patrec" in out


@pytest.mark.parametrize("line", ["inspect train.csv", "cluster train.csv --out clusters.csv"])
def test_a_command_without_a_model_imports_no_classifier(line):
    unused = ["patrec.classify", "patrec.recognizer", "patrec.store", "sklearn.metrics"]
    code, _, err = finish(start(line, f"sys.modules.update(dict.fromkeys({unused}))"))
    assert code == 0, err


CTRL_C = "os.kill(os.getpid(), signal.SIGINT)"
ON_IMPORT = f"sys.addaudithook(lambda e, a: e == 'import' and a[0] == '%s' and {CTRL_C})"
MOMENTS = {
    "the first import": ON_IMPORT % "typer",
    "a heavy import": ON_IMPORT % "numpy",
    # The compiler calls back into Python from C, where an exception is printed and forgotten.
    "a callback": f"""
import ctypes, patrec
patrec.Recognizer.fit = lambda *_, **__: ctypes.CFUNCTYPE(None)(lambda: {CTRL_C})()""",
    "a fit with a busy thread": f"""
import patrec, threading
def fit(*_, **__):
    threading.Thread(target=threading.Event().wait, args=[30]).start()
    import atexit; atexit.register(print, "waited for the thread")
    {CTRL_C}
patrec.Recognizer.fit = fit""",
    "saving": f"os.fsync = lambda _: {CTRL_C}",
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_stops_quietly_and_leaves_the_old_model_whole(folder, moment):
    before = contents(folder)
    code, out, err = finish(start(f"{TRAIN} --label species", MOMENTS[moment]))
    assert (code, out) == (130, "")
    assert "Traceback" not in err
    assert contents(folder) == before


@pytest.mark.parametrize("line", ["predict iris.patrec test.csv", "methods"])
def test_a_reader_that_has_gone_ends_the_output_quietly(line):
    with start(line) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_a_closed_standard_output_is_no_fault():
    assert finish(start("--version", preexec_fn=lambda: os.close(1))) == (0, "", "")


def test_training_goes_on_when_nobody_reads_its_notes(patrec):
    with start(TRAIN, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert patrec("inspect iris.patrec --json").json["method"] == "gaussian"


@pytest.mark.parametrize("line", ["predict iris.patrec test.csv", "--help"])
def test_output_to_a_full_disk_is_a_clear_error(line):
    with Path("/dev/full").open("w") as full:
        code, _, err = finish(start(line, stdout=full))
    assert (code, len(err.splitlines())) == (2, 1)
    assert "No space left" in err


@pytest.mark.parametrize("line", ["predict iris.patrec test.csv", "train train.csv --method knn"])
def test_devices_are_written_to_like_files(patrec, monkeypatch, line):
    monkeypatch.setattr(
        Path, "replace", None
    )  # or a faulty patrec, run as root, would replace them
    assert patrec(f"{line} --out /dev/null").code == 0
    result = patrec(f"{line} --out /dev/full")
    assert (result.code, "No space left" in result.err) == (2, True)


@pytest.mark.parametrize("line", [TRAIN, "predict iris.patrec test.csv --out train.csv"])
def test_a_disk_that_fills_up_leaves_nothing_half_written(folder, line):
    before = contents(folder)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    code, _, err = finish(start(line, limit))
    assert code == 2
    assert err.splitlines()[-1].startswith("Error: Cannot write")
    assert contents(folder) == before


def test_no_folder_for_the_compilers_cache_is_needed(patrec):
    # Modes would not bind a test that runs as root, so Numba's own probe is made to fail.
    read_only = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse"""
    patrec(TRAIN)
    home = os.environ | {"HOME": "/dev/null"}
    code, out, _ = finish(start("predict iris.patrec test.csv", read_only, env=home))
    assert (code, out) == (0, patrec("predict iris.patrec test.csv").out)


def test_a_full_disk_costs_only_the_compilers_cache(patrec, tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    patrec(TRAIN)
    cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    code, out, err = finish(start("predict iris.patrec test.csv", full, env=cache))
    assert (code, out) == (0, patrec("predict iris.patrec test.csv").out)
    assert "Compiling" in err


def test_a_console_that_lacks_a_labels_letters_gets_escapes_and_a_csv_stays_utf8(patrec, iris):
    iris.replace({"setosa": "是"}).to_csv("train.csv", index=False)
    narrow = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}, "encoding": "utf-8"}
    assert r"\u662f" in finish(start(TRAIN, **narrow))[1]
    assert ",是," in finish(start("predict iris.patrec test.csv", **narrow))[1]
