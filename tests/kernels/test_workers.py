"""A real cluster of two processes on loopback: the same answers, and clear failures."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
import warnings
from contextlib import nullcontext
from functools import partial
from itertools import chain

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client, get_worker
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

import patrec
from patrec.classify import GaussianBayes, TunedSVM
from patrec.cluster import CMeans, FuzzyCMeans
from patrec.density import GaussianMixture
from patrec.errors import InputError
from patrec.kernels import crew, workers
from patrec.kernels.crew import spread
from patrec.kernels.workers import active_client, connected
from patrec.neural import SOM
from patrec.recognizer import training
from patrec.recognizer.lessons import batches
from patrec.stats.folding import Folding

RANDOM = np.random.default_rng(0)
X, Y = make_classification(240, 6, n_informative=4, n_classes=3, random_state=0)
PULSES = [np.sin(np.arange(20 + i % 3) * (1 + i % 2) / 4)[:, None] for i in range(24)]
PULSES = [pulse + RANDOM.normal(size=(len(pulse), 2)) for pulse in PULSES]
STRINGS = ["".join(RANDOM.choice([*"abc", "ac"[i % 2]], 10)) for i in range(40)]
GAPS = np.where(RANDOM.random(X.shape) < 0.03, np.nan, np.exp(X / 3))


def file_of(model, folder):
    patrec.save(model, folder / "model.patrec")
    return (folder / "model.patrec").read_bytes()


def dying_once(marker):
    """A function that ends the first worker to call it, as a power cut would."""

    def die():
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return
        os._exit(1)

    return die


@pytest.fixture
def bare():
    """A scheduler without workers."""
    with workers.local_cluster(n_workers=0, threads_per_worker=1) as cluster:
        yield cluster


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE", 0.5)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (patrec.Recognizer(random_state=0), (X, Y)),
        (patrec.Recognizer(random_state=0, compensate=["x1"]), (GAPS, Y, np.arange(240) % 4)),
        (patrec.Recognizer(random_state=0), (PULSES, np.arange(24) % 2)),
        (patrec.Recognizer(random_state=0), (STRINGS, np.arange(40) % 2)),
        (TunedSVM(), (X, Y)),
    ],
    ids=["table", "compensated", "recordings", "strings", "svm"],
)
def test_the_workers_give_the_same_model_file(model, data, scheduler, tmp_path):
    expected = file_of(clone(model).fit(*data), tmp_path)
    with connected(scheduler) as client:
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert file_of(clone(model).fit(*data), tmp_path) == expected
        after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert all(after[worker] > before[worker] for worker in before)


def test_the_search_has_many_tasks_sends_its_rows_once_and_reports(client, monkeypatch):
    sent, reports, send = [], [], crew.sent
    monkeypatch.setattr(
        crew, "sent", lambda client, value: sent.append(value) or send(client, value)
    )
    monkeypatch.setattr(
        training, "progress_bar", lambda _: nullcontext(lambda *said: reports.append(said))
    )
    patrec.Recognizer(random_state=0).fit(X, Y)
    shares = [share for stage, share in reports if stage == "Searching"]
    assert len(shares) > 10
    assert_allclose(shares, np.linspace(0, 1, len(shares)))
    assert sum(hasattr(value, "X") for value in sent) == 1


@given(st.integers(1, 10), st.integers(0, 100))
def test_batches_keep_the_order_and_leave_work_for_every_worker(n_folds, n_workers):
    folds = np.arange(9 * n_folds).reshape(n_folds, 9).tolist()
    found = batches(folds, n_workers)
    assert [*chain(*found)] == [*range(9 * n_folds)]
    assert len(found) >= min(n_workers, 9 * n_folds)


def test_a_killed_worker_changes_no_model(scheduler, fleet, tmp_path, monkeypatch):
    expected = file_of(patrec.Recognizer(random_state=0).fit(X, Y), tmp_path)
    with connected(scheduler) as client:
        victims = [psutil.Process(next(iter(client.run(os.getpid).values())))]

        def report(stage, share):
            if share > 0.3 and victims:
                victims.pop().kill()

        monkeypatch.setattr(training, "progress_bar", lambda _: nullcontext(report))
        assert file_of(patrec.Recognizer(random_state=0).fit(X, Y), tmp_path) == expected
    assert not victims


def test_a_killed_worker_changes_no_centre(client, tmp_path):
    die = dying_once(tmp_path / "dead")

    def read(block, block_id=None):
        with (tmp_path / "reads").open("a") as reads:
            if reads.write(".") and reads.tell() > 10:
                die()
        return block

    model, rows = CMeans(init=X[:3]), da.from_array(X, (60, 6))
    found = clone(model).fit(rows.map_blocks(read, meta=X))
    assert (tmp_path / "dead").exists()
    assert_array_equal(found.cluster_centers_, clone(model).fit(rows).cluster_centers_)


@pytest.mark.parametrize(
    "model",
    [
        FuzzyCMeans(init=X[:3], m=1.5, tol=0.1),
        GaussianMixture(means_init=X[:3], tol=0.1),
        GaussianBayes(),
        SOM((2, 2), solver="batch", init=X[:4], n_steps=3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_workers_fit_and_answer_blocks(model, client):
    rows = da.from_array(X, (100, 6))
    here, there = clone(model).fit(X, Y), clone(model).fit(rows, Y)
    answer = "transform" if isinstance(model, SOM) else "predict_proba"
    assert_allclose(getattr(there, answer)(rows), getattr(here, answer)(X), atol=1e-10)


def made_by_tasks(rows, size):
    """An array whose blocks need no other task, as if each were read from a file."""
    chunks = da.core.normalize_chunks((size, *rows.shape[1:]), rows.shape)

    def read(block_id=None):
        return rows[block_id[0] * size :][:size]

    return da.map_blocks(read, chunks=chunks, meta=rows[:0])


@pytest.mark.parametrize(
    "model", [CMeans(init=X[:3], tol=0.1), GaussianBayes()], ids=["cmeans", "bayes"]
)
def test_many_blocks_share_a_task_and_round_as_on_one_machine(model, client, monkeypatch):
    monkeypatch.setattr("patrec.stats.folding._TASKS_FOR_A_THREAD", 3)
    rows, labels = made_by_tasks(X, 7), made_by_tasks(Y, 7)
    with dask.config.set(scheduler="synchronous"):
        here = clone(model).fit(rows, labels)
    answer = "transform" if isinstance(model, CMeans) else "predict_proba"
    there = clone(model).fit(rows, labels)
    assert_array_equal(getattr(there, answer)(X), getattr(here, answer)(X))

    def tasks(rows):
        return Folding(rows).fold(lambda *_: {get_worker().get_current_task()}, set.union)

    assert len(tasks(rows)) == 9  # 35 blocks, by fours
    assert len(tasks(rows.persist())) == 35  # each stays where it is


def test_a_tasks_warning_is_given_here_once_and_in_every_run(client):
    for _ in range(2):
        with pytest.warns(FutureWarning, match="stopped early") as caught:
            spread(partial(warnings.warn, category=FutureWarning), ["stopped early"] * 3, None)
        assert [each.category for each in caught].count(FutureWarning) == 1


def test_a_search_inside_a_workers_task_stays_there(client):
    model = patrec.Recognizer("gaussian", random_state=0)
    assert_array_equal(
        cross_val_score(model, X, Y, cv=2, n_jobs=2), cross_val_score(model, X, Y, cv=2)
    )


def test_a_tasks_error_comes_through(client):
    with pytest.raises(ZeroDivisionError):
        spread(partial(divmod, 1), [1, 0], None)


def test_a_classifier_that_cannot_travel_is_refused(client):
    classifier = RidgeClassifier()
    classifier.lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to the workers"):
        patrec.Recognizer(classifier).fit(X, Y)


def test_a_client_alone_spreads_nothing(scheduler):
    with Client(scheduler) as client:
        assert active_client() is None
        with parallel_config(backend="dask"):
            assert active_client() is client


def test_without_a_scheduler_dask_is_not_imported():
    program = (
        "import sys, patrec\n"
        "from patrec.kernels.workers import connected\n"
        "with connected(None) as client:\n"
        "    patrec.Recognizer('gaussian').fit([[i] for i in range(20)], [0, 1] * 10)\n"
        "assert client is None and not {'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_a_local_cluster_listens_on_loopback_alone_and_leaves_nothing(monkeypatch, tmp_path, capfd):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(workers, "local_cluster", partial(workers.local_cluster, n_workers=1))
    with connected("local") as client:
        (worker,) = map(psutil.Process, client.run(os.getpid).values())
        ports = [*worker.net_connections(), *psutil.Process().net_connections()]
        assert {port.laddr.ip for port in ports if port.status == "LISTEN"} == {"127.0.0.1"}
    assert not worker.is_running()
    assert not any(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_waits_until_a_local_cluster_has_started(monkeypatch):
    from distributed import LocalCluster

    started = []

    def interrupted(**options):
        signal.raise_signal(signal.SIGINT)
        started.append(LocalCluster(**options))
        return started[0]

    monkeypatch.setattr("distributed.LocalCluster", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), workers.local_cluster(n_workers=0):
            pass
    finally:
        signal.signal(signal.SIGINT, handler)
    assert started[0].status.name == "closed"


@pytest.mark.parametrize("address", ["", "tcp://", "127.0.0.1", "127.0.0.1:99999", "http://x:y"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="not the address of a scheduler"), connected(address):
        pass


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("listens", [False, True])
def test_a_closed_or_silent_port_is_refused(listens):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), connected(address):
            pass


def test_a_workers_address_is_refused(client):
    with (
        pytest.raises(InputError, match="it is a worker"),
        connected(next(iter(client.nthreads()))),
    ):
        pass


def test_a_scheduler_without_workers_is_refused(bare, monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE", 2)
    with pytest.raises(InputError, match="has no workers"), connected(bare.scheduler_address):
        pass


def test_searches_and_fits_give_up_when_no_worker_comes(bare, monkeypatch):
    monkeypatch.setattr(workers, "_WITHOUT_WORKERS", 0)
    rows = da.from_array(X, (60, 6))
    with Client(bare), parallel_config("dask"):
        for work in (
            lambda: spread(abs, [1], None),
            lambda: CMeans(2).fit(rows),
            lambda: CMeans(2).fit(rows[rows[:, 0] > 0]),
        ):
            with pytest.raises(InputError, match="has no workers"):
                work()


@pytest.mark.parametrize(
    ("name", "value", "found"),
    [
        ("__version__", "0.0", f"has patrec {patrec.__version__}"),
        ("_VERSION", "absent:x", "no patrec"),
    ],
)
def test_workers_with_another_patrec_are_refused(name, value, found, scheduler, monkeypatch):
    monkeypatch.setattr(workers, name, value)
    with pytest.raises(InputError, match=f"The worker .*{found}"), connected(scheduler):
        pass


def test_the_commands_of_the_manual_work_and_a_dead_scheduler_is_told():
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        number = port.getsockname()[1]
    address = f"tcp://127.0.0.1:{number}"
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = ["scheduler", "--port", str(number)], ["worker", address, "--no-nanny"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *each, *private], stderr=subprocess.DEVNULL)
        for each in commands
    ]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(1, timeout=60)
        with pytest.raises(InputError, match="was lost"), connected(address):
            spread(time.sleep, [0, 60], None, lambda share: share and processes[0].kill())
    finally:
        for process in processes:
            process.kill()
            process.wait()
