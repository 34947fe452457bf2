"""Reading simulated files, beside the usual reader of each format."""

import io
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.sets import Sets, Table
from benchmarks.timing import Measured, measure
from benchmarks.work import Work

_GASES = ["air", "ethanol", "ammonia", "acetone", "toluene"]
_PART_CELLS = 1_000_000  # A file is written in parts, each with other numbers.

Writer = Callable[[np.random.Generator, int, int], bytes]


def _readings(random: np.random.Generator, rows: int, columns: int) -> pd.DataFrame:
    table = pd.DataFrame(random.normal(0, 100, (rows, columns)).round(3)).add_prefix("s")
    return table.assign(label=random.choice(_GASES, rows))


def _plain(columns: int, random: np.random.Generator, start: int, rows: int) -> bytes:
    return _readings(random, rows, columns).to_csv(index=False, header=not start).encode()


def _logged(columns: int, random: np.random.Generator, start: int, rows: int) -> bytes:
    """With an id, a time, gaps, CRLF, and in each part a comment and a row without a label."""
    table = _readings(random, rows, columns)
    gaps = random.random(table.shape) < 0.02
    gaps[:, -1] = np.arange(rows) == rows // 2
    table, counter = table.mask(gaps), np.arange(start, start + rows)
    table.insert(0, "time", np.datetime64("2024-01-01T00:00:00") + counter)
    table.insert(0, "id", [f"S{number:08}" for number in counter])
    return (
        table.to_csv(index=False, header=not start, lineterminator="\r\n") + "# ok\r\n"
    ).encode()


def _libsvm(columns: int, filled: int, random: np.random.Generator, _: int, rows: int) -> bytes:
    step, lines = columns // filled, io.StringIO()
    indices = 1 + step * np.arange(filled) + random.integers(step, size=(rows, filled))
    for label, row in zip(random.integers(1, 7, rows), indices.tolist(), strict=True):
        pairs = zip(row, random.normal(0, 100, filled).tolist(), strict=True)
        print(label, " ".join(f"{index}:{value:.6f}" for index, value in pairs), file=lines)
    return lines.getvalue().encode()


# The title, the peer, the writer, the values in a row, and the rows.
_CASES: list[tuple[str, str, Writer, int, int]] = [
    ("CSV, 20 numbers and a label", "pandas", partial(_plain, 20), 20, 1_260_000),
    ("CSV, 3 numbers and a label", "pandas", partial(_plain, 3), 3, 6_600_000),
    ("CSV, 2,000 numbers and a label", "pandas", partial(_plain, 2000), 2000, 13_000),
    ("logger's CSV, 12 numbers", "pandas", partial(_logged, 12), 12, 1_550_000),
    ("small CSV, 12 numbers and a label", "pandas", partial(_plain, 12), 12, 600),
    ("LIBSVM, 128 of 128 features", "sklearn", partial(_libsvm, 128, 128), 128, 56_000),
    ("LIBSVM, 50 of 1,000 features", "sklearn", partial(_libsvm, 1000, 50), 50, 136_000),
    ("small LIBSVM, 128 of 128 features", "sklearn", partial(_libsvm, 128, 128), 128, 450),
    ("small LIBSVM, 50 of 1,000 features", "sklearn", partial(_libsvm, 1000, 50), 50, 1000),
]


def reading_table(_: Sets) -> Table:
    yield [
        *("file", "rows", "MB", "peer", "s", "MiB", "patrec, s", "MiB", "ratio"),
        *("against a tenth of the rows: time, memory", "answers"),
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder, "data")
        for title, peer, writer, width, rows in _CASES:
            size = _write(path, writer, width, rows) / 1e6
            theirs, ours = measure(reading, peer, path), measure(reading, "patrec", path)
            answers = _compared(peer, path)
            growth = ""
            if size > 10:
                _write(path, writer, width, rows // 10)
                growth = _growth(measure(reading, "patrec", path), ours)
            yield [
                *(title, f"{rows:,}", f"{size:.3g}", peer, *_cost(theirs), *_cost(ours)),
                *(f"**{theirs.seconds / ours.seconds:.1f}×**", growth, answers),
            ]


def reading(library: str, path: Path) -> Work:
    """Gives nothing, so that one run's table is gone before the next is read."""
    read = _reader(library)
    return lambda: read(path) is None


def _reader(library: str) -> Callable[[Path], Any]:
    if library == "sklearn":
        return lambda path: import_module("sklearn.datasets").load_svmlight_file(str(path))
    return pd.read_csv if library == "pandas" else import_module("patrec").read


def _write(path: Path, writer: Writer, width: int, rows: int) -> int:
    random, step = np.random.default_rng(0), _PART_CELLS // width
    with path.open("wb") as file:
        for start in range(0, rows, step):
            file.write(writer(random, start, min(step, rows - start)))
        return file.tell()


def _compared(peer: str, path: Path) -> str:
    ours, theirs = _reader("patrec")(path), _reader(peer)(path)
    if peer == "sklearn":
        X, y = theirs[0].toarray(), theirs[1].astype(int).astype(str)
    else:
        theirs = theirs.dropna(subset="label")  # Comments are rows without a label to pandas.
        X, y = theirs.select_dtypes("number").to_numpy(), theirs["label"].to_numpy()
    are_equal = np.array_equal(ours.X.select_dtypes("number"), X, equal_nan=True)
    return "equal" if are_equal and np.array_equal(ours.y, y) else "DIFFERENT"


def _growth(small: Measured, large: Measured) -> str:
    return f"{large.seconds / small.seconds:.1f}×, {large.mebibytes / small.mebibytes:.1f}×"


def _cost(result: Measured) -> list[str]:
    return [f"{result.seconds:.3g}", f"{result.mebibytes:,.0f}"]
