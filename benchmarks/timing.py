"""Time and peak memory of one contestant, in a process of its own.

There no other library's threads spin beside it, and its memory can be told apart.
"""

import os
import statistics
import subprocess
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from typing import Any, NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    mebibytes: float  # the peak of the process and its children, libraries and data included
    answer: Any


def measure(
    prepare: Callable[..., Callable[[], Any]], *arguments: Any, once: bool = False
) -> Measured:
    """`prepare(*arguments)` gives the work. It is timed warm, as the median of 3 to 15 runs."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        process = pool.submit(os.getpid).result()
        future = pool.submit(_time, prepare, arguments, once)
        peak = _peak(process, future.done)
        seconds, answer = future.result()
    return Measured(seconds, peak, answer)


def measure_command(command: Sequence[Any], **options: Any) -> Measured:
    """One run, from start to exit. The answer is the standard output, which must be short."""
    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), text=True, **pipes, **options) as process:
        peak = _peak(process.pid, lambda: process.poll() is not None)
        seconds = time.perf_counter() - start
        output, errors = process.communicate()
    if process.returncode:
        raise RuntimeError(errors)
    return Measured(seconds, peak, output)


def _time(prepare: Callable[..., Any], arguments: tuple, once: bool) -> tuple[float, Any]:
    from joblib.externals.loky import get_reusable_executor

    warnings.simplefilter("ignore")
    work, times = prepare(*arguments), []
    while len(times) < (1 if once else 4) or (not once and sum(times[1:]) < 2 and len(times) < 16):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    get_reusable_executor().shutdown()  # or its idle workers would keep this process alive
    return statistics.median(times[1:] or times), answer


def _peak(pid: int, is_done: Callable[[], bool]) -> float:
    peak, turn, family = 0, 0, []
    while not is_done():
        with suppress(psutil.Error):
            if turn % 50 == 0:  # listing children is slow enough to disturb the timing
                family = [process := psutil.Process(pid), *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        turn += 1
        time.sleep(0.02)
    return peak / 2**20
