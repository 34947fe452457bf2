"""Deciding and scoring simulated logs of growing size: rows a second, and peak memory."""

import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import patrec
from benchmarks.timing import measure_command

_ROWS = 300_000
_CHANNELS = [f"s{number}" for number in range(16)]
_PEER = """
import pickle, sys
import pandas as pd
classifier, novelty = pickle.load(open(sys.argv[1], "rb"))
with open(sys.argv[3], "w") as out:
    for number, chunk in enumerate(pd.read_csv(sys.argv[2], chunksize=100_000)):
        X = chunk.iloc[:, 1:-1].to_numpy()
        posteriors = classifier.predict_proba(X)
        table = chunk[["id"]].assign(
            best=classifier.classes_[posteriors.argmax(axis=1)], confidence=posteriors.max(axis=1)
        )
        if sys.argv[4] == "unknown":
            table["typicality"] = novelty.score_samples(X)
        table.to_csv(out, header=number == 0, index=False, float_format="%.6g")
"""


def _log(count: int, seed: int) -> pa.Table:
    random = np.random.default_rng(seed)
    gas = random.integers(4, size=count)
    X = (random.normal(size=(count, 16)) + 2 * np.eye(4, 16)[gas]).round(4)
    channels = dict(zip(_CHANNELS, X.T, strict=True))
    return pa.table({"id": np.arange(count), **channels, "gas": np.array([*"abcd"])[gas]})


def _write(folder: Path, parts: int, rows: int) -> None:
    (folder / "parts").mkdir(exist_ok=True)
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    with pyarrow.csv.CSVWriter(
        folder / "log.csv", _log(1, 0).schema, write_options=options
    ) as file:
        for part in range(parts):
            file.write(table := _log(rows, part + 1))
            pyarrow.parquet.write_table(table, folder / "parts" / f"part-{part}.parquet")


def _train(folder: Path) -> None:
    table = _log(2000, 0).to_pandas()
    X, y = table[_CHANNELS], table["gas"]
    patrec.save(patrec.Recognizer("gaussian").fit(X, y), folder / "model.patrec")
    classifier = make_pipeline(StandardScaler(), QuadraticDiscriminantAnalysis())
    novelty = make_pipeline(StandardScaler(), LocalOutlierFactor(novelty=True))
    peers = classifier.fit(X.to_numpy(), y), novelty.fit(X.to_numpy())
    (folder / "peer.pickle").write_bytes(pickle.dumps(peers))


def streaming_table(_: object, rows: int = _ROWS) -> Iterator[list[str]]:
    """Whole commands, start-up included. The last column compares the forced choices."""
    yield ["work", "rows", "rows a second", "peak MiB", "same as the first"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        _train(folder)
        log, out, model = folder / "log.csv", folder / "out.csv", folder / "model.patrec"
        ours = sys.executable, "-m", "patrec"
        peer = sys.executable, "-c", _PEER, folder / "peer.pickle", log, out
        commands = {
            "predict, CSV": (*ours, "predict", model, log, "--out", out),
            "predict, Parquet": (*ours, "predict", model, folder / "parts", "--out", out),
            "evaluate, CSV": (*ours, "evaluate", model, log),
            "pandas + QDA + local outlier factor": (*peer, "unknown"),
            "pandas + QDA, no unknown": (*peer, "plain"),
        }
        _write(folder, 1, 100)
        measure_command(commands["predict, CSV"])  # compiles
        for parts in 1, 10:
            _write(folder, parts, rows)
            first = None
            for work, command in commands.items():
                seconds, mebibytes, _ = measure_command(command)
                best = pd.read_csv(out, usecols=["best"])["best"] if out in command else None
                first = best if first is None else first
                agrees = "" if best is None else f"{(best == first).mean():.2%}"
                count = parts * rows
                yield [work, f"{count:,}", f"{count / seconds:,.0f}", f"{mebibytes:.0f}", agrees]
