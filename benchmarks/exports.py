"""Exported C: what it needs, and its time for a sample beside ONNX Runtime's."""

import io
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.sets import Sets, Table, half_split
from benchmarks.timing import measure_command
from patrec import Recognizer
from patrec.export import to_c

_PEERS = {
    "gaussian": QuadraticDiscriminantAnalysis(reg_param=0.01),
    "bp": MLPClassifier(random_state=0),
    "svm": SVC(C=10),
    "auto": None,
}


def c_table(sets: Sets) -> Table:
    """The C also reads and prints CSV, and judges typicality. The peer only classifies."""
    yield [
        *("set", "method", "stated flash, KB", "object, KB", "RAM, KB", "gcc -O2, s"),
        *("C, µs a row", "ONNX Runtime on scikit-learn, µs", "decisions as Python's"),
    ]
    for name in "vehicle", "pendigits":
        X, X_new, y, _ = half_split(*sets.whole(name), seed=0)
        X_new = pd.concat([X_new] * (1 + 5000 // len(X_new)))
        for method, peer in _PEERS.items():
            model = Recognizer(method, random_state=0).fit(X, y)
            theirs = f"{_onnx_microseconds(peer, X, y, X_new):.0f}" if peer is not None else ""
            *ours, agreement = _exported(model, X_new)
            yield [name, method, *ours, theirs, agreement]


def _exported(model: Recognizer, X: pd.DataFrame) -> list[str]:
    with TemporaryDirectory() as name:
        footprint = to_c(model, folder := Path(name))
        X.to_csv(folder / "new.csv", index=False)
        compiling = measure_command(["gcc", "-O2", "-c", "patrec_model.c"], cwd=folder)
        measure_command(["gcc", "-O2", "main.c", "patrec_model.o", "-lm"], cwd=folder)
        sizes = measure_command(["size", "patrec_model.o"], cwd=folder).answer.splitlines()[1]
        start = time.perf_counter()
        printed = subprocess.check_output([folder / "a.out", folder / "new.csv"])
        seconds = time.perf_counter() - start
    found, expected = pd.read_csv(io.BytesIO(printed)), model.decide(X).reset_index(drop=True)
    same = (found["best"] == expected["best"]) & (found["status"] == expected["status"])
    needs = footprint.flash, int(sizes.split()[3]), footprint.ram
    return [
        *(f"{each / 1024:,.0f}" for each in needs),
        f"{compiling.seconds:.1f}",
        f"{seconds / len(X) * 1e6:.0f}",
        f"{same.mean():.2%}",
    ]


def _onnx_microseconds(peer: object, X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame) -> float:
    from onnxruntime import InferenceSession
    from skl2onnx import to_onnx

    rows = X_new.to_numpy(np.float32)[:2000, None]
    pipeline = make_pipeline(StandardScaler(), peer).fit(X.to_numpy(), y)
    session = InferenceSession(to_onnx(pipeline, rows[0]).SerializeToString())
    start = time.perf_counter()
    for row in rows:
        session.run(None, {"X": row})
    return (time.perf_counter() - start) / len(rows) * 1e6
