"""The time for one sample, beside ONNX Runtime on scikit-learn's pipeline with a scaler."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import patrec
from benchmarks.sets import Sets, Table
from benchmarks.timing import measure

_ROWS = 1000


def _peer(method: str) -> Any:
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC

    return {
        "svm": SVC(C=10),
        "bp": MLPClassifier((64,), max_iter=50, random_state=0),
        "gaussian": QuadraticDiscriminantAnalysis(reg_param=0.01),
    }[method]


def _by_onnx(sets: Sets, name: str, method: str) -> Callable[[], Any]:
    import onnxruntime
    from skl2onnx import to_onnx
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, new, y, truth = sets.published(name)
    X, new = X.astype(np.float32), new.astype(np.float32)
    pipeline = make_pipeline(StandardScaler(), _peer(method)).fit(X, y)
    graph = to_onnx(pipeline, X[:1], options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the quickest, for one row
    run = onnxruntime.InferenceSession(graph.SerializeToString(), options).run
    feeds = [{"X": row[None]} for row in new[:_ROWS]]
    return lambda: ([run(["label"], each)[0] for each in feeds], truth[:_ROWS])


def _by_patrec(model: patrec.Recognizer, call: str, rows: list, truth: Any) -> Callable[[], Any]:
    answer = getattr(model, call)
    return lambda: ([answer(row) for row in rows], truth)


def _cells(measured: Any) -> list[str]:
    answers, truth = measured.answer
    best = [each["best"].iloc[0] if isinstance(each, pd.DataFrame) else each for each in answers]
    return [f"{measured.seconds / _ROWS * 1e6:.1f}", f"{np.mean(np.ravel(best) == truth):.1%}"]


def one_sample_table(sets: Sets) -> Table:
    """Each row of a test set is given by itself, as an array."""
    yield ["data", "method", "call", "patrec, µs", "right", "ONNX Runtime, µs", "right", "ratio"]
    for name in "pendigits", "letter":
        X, new, y, truth = sets.published(name)
        rows = [row[None] for row in new[:_ROWS]]
        for method in "svm", "bp", "gaussian", "auto":
            timed = partial(measure, _by_patrec, patrec.Recognizer(method).fit(X, y))
            call = "decide" if method == "auto" else "predict"
            ours = timed(call, rows, truth[:_ROWS])
            if method == "auto":
                yield [name, method, call, *_cells(ours), "", "", ""]
            else:
                theirs = measure(_by_onnx, sets, name, method)
                ratio = f"**{theirs.seconds / ours.seconds:.1f}×**"
                yield [name, method, call, *_cells(ours), *_cells(theirs), ratio]
