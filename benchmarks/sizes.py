"""What a limit on the size costs; and the ONNX export in ONNX Runtime."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.sets import Sets, Table
from patrec import InputError, Recognizer
from patrec.export import Footprint, to_c, to_onnx

_LIMITS = "16KB", "32KB", "64KB", "256KB", None
_MOST_ROWS = 5000


def size_table(
    sets: Sets, names: tuple[str, ...] = ("vehicle", "pendigits", "gas", "letter")
) -> Table:
    """A random half trains, but at most 5,000 rows. One or two classes are kept out."""
    yield [
        *("set", "limit", "method", "stated, KB", "object at -O2, KB", "training, CPU s"),
        *("reported accuracy", "accuracy", "known called unknown", "new class called unknown"),
    ]
    for name in names:
        X, y = sets.whole(name)
        is_new = np.isin(y, [0] if y.max() < 9 else [0, 5])
        size = min(_MOST_ROWS, int((~is_new).sum()) // 2)
        X_train, X_test, y_train, y_test = train_test_split(
            X[~is_new], y[~is_new], train_size=size, stratify=y[~is_new], random_state=0
        )
        for limit in _LIMITS:
            start = time.process_time()
            try:
                model = Recognizer(max_size=limit).fit(X_train, y_train)
            except InputError as error:
                least = str(error).partition("takes ")[2].partition(" KB")[0]
                yield [name, str(limit), "refused", f"at least {least}", *[""] * 6]
                continue
            seconds, scores = time.process_time() - start, model.validation_.scores
            known, new = model.decide(X_test), model.decide(X[is_new])
            assert scores is not None
            yield [
                *(name, limit or "none", model.method_),
                f"{Footprint.of(model).flash / 1024:,.1f}",
                f"{_object_size(model) / 1024:.1f}" if limit else "",
                *(f"{seconds:.1f}", f"{scores.accuracy:.1%}"),
                f"{(known['best'].to_numpy() == y_test).mean():.1%}",
                *(f"{(each['status'] == 'unknown').mean():.1%}" for each in (known, new)),
            ]


def _object_size(model: Recognizer) -> int:
    with TemporaryDirectory() as folder:
        to_c(model, folder)
        subprocess.run(["gcc", "-O2", "-c", "patrec_model.c"], cwd=folder, check=True)
        printed = subprocess.check_output(["size", "patrec_model.o"], cwd=folder, text=True)
    return int(printed.splitlines()[1].split()[3])


def onnx_table(sets: Sets) -> Table:
    """On one thread, with typicality and the rule."""
    import onnxruntime

    yield ["pendigits", "file, KB", "one row, µs", "in a batch, µs a row", "as Python's"]
    X, X_test, y, _ = sets.published("pendigits")
    settings, rows = onnxruntime.SessionOptions(), X_test.astype(np.float32)
    settings.intra_op_num_threads = 1
    for method, limit in ("auto", None), ("gaussian", None), ("auto", "64KB"):
        model = Recognizer(method, max_size=limit).fit(X, y)
        with TemporaryDirectory() as folder:
            to_onnx(model, path := Path(folder) / "model.onnx")
            session, size = onnxruntime.InferenceSession(path, settings), path.stat().st_size
        start = time.process_time()
        status, best = session.run(["status", "best"], {"X": rows})
        middle = time.process_time()
        for row in rows[:500]:
            session.run(None, {"X": row[None]})
        times = (time.process_time() - middle) / 500, (middle - start) / len(rows)
        expected = model.decide(X_test)
        same = (expected["status"] == status) & (expected["best"].astype(str) == best)
        name = f"{method}, {limit}" if limit else method
        yield [
            name,
            f"{size / 1024:,.0f}",
            *(f"{1e6 * x:,.0f}" for x in times),
            f"{same.mean():.2%}",
        ]
