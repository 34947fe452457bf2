"""The server and the live stream, as whole processes."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
import psutil
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import patrec
from benchmarks.sets import Sets, Table

_CLIENTS, _SECONDS = 64, 4
_PEERS = {"gaussian": QuadraticDiscriminantAnalysis(reg_param=0.01), "auto": SVC(C=10)}


def serving(sets: Sets) -> Table:
    """One sample a request, from 64 clients on loopback. The peer only names the class."""
    yield [
        *("pendigits", "patrec, requests/s", "scikit-learn, requests/s", "ratio"),
        *("CPU a request, µs (patrec; peer)", "lost", "same as `predict`"),
    ]
    X, new, y, _ = sets.published("pendigits")
    bodies = [json.dumps(row).encode() for row in new[:500].tolist()]
    with TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "model.patrec"), Path(folder, "peer.joblib")
        for method, peer in _PEERS.items():
            patrec.save(model := patrec.Recognizer(method).fit(X, y), ours)
            joblib.dump(make_pipeline(StandardScaler(), peer).fit(X, y), theirs)
            rate, cpu, lost, best = _load(["patrec", "serve", ours, "--port", 0], bodies)
            peers = [_load([__spec__.name, theirs, way], bodies) for way in ("inline", "threads")]
            peer_rate, peer_cpu, *_ = max(peers, key=lambda each: each[0])
            expected = model.predict(new[:500])
            same = np.mean([expected[row] == label for row, label in best.items()])
            yield [
                *(f"{method}; {type(peer).__name__}", f"{rate:,.0f}", f"{peer_rate:,.0f}"),
                *(
                    f"{rate / peer_rate:.1f}×",
                    f"{cpu:.0f}; {peer_cpu:.0f}",
                    str(lost),
                    f"{same:.0%}",
                ),
            ]


def watching(sets: Sets) -> Table:
    """`patrec watch` on a Gaussian model, through a pipe, once it has started."""
    yield ["data", "lines", "lines/s", "MiB after a tenth", "MiB at the end", "one line, ms"]
    for name, count in (("vehicle", 1_000_000), ("pendigits", 300_000), ("letter", 200_000)):
        X, y = sets.whole(name)
        with TemporaryDirectory() as folder:
            patrec.save(patrec.Recognizer("gaussian").fit(X, y), path := Path(folder, "model"))
            yield [
                name,
                f"{count:,}",
                *_streamed(path, X.sample(10_000, replace=True, random_state=0), count),
            ]


def _streamed(model: Path, table: pd.DataFrame, count: int) -> list[str]:
    lines = table.to_csv(index=False, header=False).encode()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with _started(["patrec", "watch", model], **pipes) as process:

        def answer(text: bytes, rows: int) -> float:
            start = time.perf_counter()
            with ThreadPoolExecutor(1) as pool:
                pool.submit(lambda: (process.stdin.write(text), process.stdin.flush()))
                for _ in range(rows):
                    process.stdout.readline()
            return time.perf_counter() - start

        answer(table[:1].to_csv(index=False).encode(), 2)
        latency = np.median([answer(line, 1) for line in lines.splitlines(keepends=True)[:100]])
        seconds, sizes = 0.0, []
        for _ in range(10):
            seconds += answer(lines * (count // 10 // len(table)), count // 10)
            sizes.append(psutil.Process(process.pid).memory_info().rss / 2**20)
    return [
        f"{count / seconds:,.0f}",
        f"{sizes[0]:.0f}",
        f"{sizes[-1]:.0f}",
        f"{latency * 1e3:.1f}",
    ]


@contextmanager
def _started(words: list, **pipes: int) -> Iterator[subprocess.Popen]:
    with subprocess.Popen([sys.executable, "-m", *map(str, words)], **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def _load(words: list, bodies: list[bytes]) -> tuple[float, float, int, dict[int, int]]:
    """Requests a second, the server's CPU time for each, those lost, and the answers by row."""
    with _started(words, stderr=subprocess.PIPE) as process:
        ports = (re.search(rb"http://127.0.0.1:(\d+)", line) for line in process.stderr)
        port, server = int(next(filter(None, ports))[1]), psutil.Process(process.pid)
        asyncio.run(_clients(port, bodies, 0.5))
        start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        replies = asyncio.run(_clients(port, bodies, _SECONDS))
        seconds, cpu = time.perf_counter() - start, sum(server.cpu_times()[:2]) - cpu
    best = {row: json.loads(text)["decisions"][0]["best"] for row, text in replies if text}
    lost = sum(not text for _, text in replies)
    return len(replies) / seconds, cpu / len(replies) * 1e6, lost, best


async def _clients(port: int, bodies: list[bytes], seconds: float) -> list[tuple[int, bytes]]:
    """Bare sockets, since an HTTP library would take more time than the servers."""
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    replies, end = [], time.perf_counter() + seconds

    async def client(row: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.perf_counter() < end:
            body = bodies[row := (row + _CLIENTS) % len(bodies)]
            writer.write(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
            headers = await reader.readuntil(b"\r\n\r\n")
            text = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            replies.append((row, text if headers.startswith(b"HTTP/1.1 200") else b""))
        writer.close()

    await asyncio.gather(*map(client, range(_CLIENTS)))
    return replies


def _run_peer(path: str, way: str) -> None:
    """As FastAPI's manual would have it, on the event loop or in its threads."""
    import uvicorn
    from fastapi import FastAPI

    pipeline, app = joblib.load(path), FastAPI()

    def predict(row: list[float]) -> dict:
        return {"decisions": [{"best": pipeline.predict(np.array([row])).item()}]}

    async def predict_inline(row: list[float]) -> dict:
        return predict(row)

    app.post("/predict")(predict_inline if way == "inline" else predict)
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False)).run([listener])


if __name__ == "__main__":
    _run_peer(*sys.argv[1:])
