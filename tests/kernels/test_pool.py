import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import cpu_count
from threadpoolctl import threadpool_info, threadpool_limits

from patrec.kernels.pool import blocks, checkpoint, parallel_map, single_blas_thread, thread_count

PATIENCE = 120  # seconds; reached only if a test would otherwise hang


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def work_until_given_up(left):
    for _ in range(PATIENCE * 1000):
        try:
            parallel_map(lambda _: checkpoint(), range(2), 2)  # a nested job must give up too
        except Exception:
            left.set()
            raise
        time.sleep(0.001)


@given(st.integers(0, 200), st.sampled_from([None, -2, 1, 2, 50]))
def test_each_item_is_done_once_and_results_keep_their_order(count, n_jobs):
    done = []
    results = parallel_map(lambda item: done.append(item) or -item, range(count), n_jobs)
    assert results == [-item for item in range(count)]
    assert sorted(done) == list(range(count))


@given(st.integers(0, 100), st.integers(1, 30))
def test_blocks_cover_each_item_once(count, size):
    parts = [range(count)[block] for block in blocks(count, size)]
    assert [item for part in parts for item in part] == list(range(count))
    assert all(0 < len(part) <= size for part in parts)


def test_n_jobs_counts_as_in_scikit_learn_but_for_none():
    cores = cpu_count()
    asked = [thread_count(n_jobs) for n_jobs in (None, -1, -2, -10_000, 3)]
    assert asked == [cores, cores, max(1, cores - 1), 1, 3]


def test_tasks_run_side_by_side_and_the_caller_takes_one():
    meeting = threading.Barrier(3, timeout=PATIENCE)
    threads = parallel_map(lambda _: (meeting.wait(), threading.get_ident())[1], range(3), 3)
    assert len(set(threads)) == 3
    assert threading.get_ident() in threads


def test_a_nested_job_stays_on_its_thread():
    def outer(_):
        inner = parallel_map(lambda _: threading.get_ident(), range(20), 4)
        return set(inner) == {threading.get_ident()}

    assert parallel_map(outer, range(8), 4) == [True] * 8


def test_more_callers_than_threads_all_finish():
    with ThreadPoolExecutor(40) as callers:
        sums = callers.map(lambda n: sum(parallel_map(abs, range(n), 8)), range(200))
        assert list(sums) == [n * (n - 1) // 2 for n in range(200)]


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_reaches_the_caller_and_stops_the_rest(in_caller):
    meeting, left, started = threading.Barrier(2, timeout=PATIENCE), threading.Event(), []
    caller = threading.get_ident()

    def task(item):
        started.append(item)
        meeting.wait()
        if (threading.get_ident() == caller) == in_caller:
            raise LookupError("the cause")
        work_until_given_up(left)

    with pytest.raises(LookupError, match="the cause"):
        parallel_map(task, range(100), 2)
    assert left.wait(PATIENCE)
    assert sorted(started) == [0, 1]
    assert parallel_map(abs, range(-3, 0), 2) == [3, 2, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("caller_is_busy", [True, False])
def test_ctrl_c_stops_the_helpers_too(caller_is_busy):
    meeting, left = threading.Barrier(2, timeout=PATIENCE), threading.Event()
    caller = threading.get_ident()

    def task(_):
        meeting.wait()
        if threading.get_ident() != caller:
            time.sleep(0.05)  # lets an idle caller start to wait; either order must work
            signal.pthread_kill(caller, signal.SIGINT)
            work_until_given_up(left)
        elif caller_is_busy:
            work_until_given_up(threading.Event())

    # A process started in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            parallel_map(task, range(2), 2)
    finally:
        signal.signal(signal.SIGINT, before)
    assert left.wait(PATIENCE)


def test_a_thread_that_outlives_the_main_one_still_gets_its_results():
    script = """
import threading
from patrec.kernels.pool import parallel_map

def late():
    threading.main_thread().join()
    print(parallel_map(abs, range(-3, 0), 2))

threading.Thread(target=late).start()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.stdout.strip(), run.stderr) == ("[3, 2, 1]", "")


def test_blas_is_held_to_one_thread_until_the_last_holder_leaves():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        assert parallel_map(lambda _: blas_threads(), range(2), 2) == [{1}, {1}]
        first, second = single_blas_thread(), single_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)  # two threads need not leave in the reverse order
            assert blas_threads() == {1}
        assert blas_threads() == {2}
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda item: 1 / item, range(2), 2)
        assert blas_threads() == {2}
