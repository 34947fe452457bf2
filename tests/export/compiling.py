"""Building an export with gcc, running it, and comparing it with `patrec predict`."""

import io
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import patrec
from patrec.bulk.writing import csv_bytes
from patrec.export import Footprint, to_c

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
SANITIZED = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
NUMBERS = ["confidence", "risk", "typicality"]
FIXTURES = Path(__file__).parents[1] / "store" / "fixtures" / "format-1"


def gcc(folder, *arguments, compiler="gcc"):
    done = subprocess.run([compiler, *arguments], cwd=folder, capture_output=True, check=False)
    assert (done.returncode, done.stderr.decode()) == (0, "")


def printed(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, check=True, text=True).stdout


def sizes(folder, name):
    """An object's text, data and bss."""
    return [*map(int, printed(folder, "size", name).splitlines()[1].split()[:3])]


@dataclass(frozen=True)
class Built:
    model: patrec.Recognizer
    folder: Path
    footprint: Footprint

    @classmethod
    def of(cls, model, folder):
        footprint = to_c(model, folder)
        gcc(folder, *STRICT, *SANITIZED, "main.c", "patrec_model.c", "-lm", "-o", "recognise")
        return cls(model, folder, footprint)

    def run(self, *arguments, given=b""):
        command = [self.folder / "recognise", *arguments]
        # It has no heap, and the leak checker takes longer than all the rest.
        quick = {"ASAN_OPTIONS": "detect_leaks=0"}
        return subprocess.run(command, input=given, capture_output=True, check=False, env=quick)

    def written(self, content, name="new.csv"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (path := self.folder / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return path

    def agrees(self, *contents, recording=None, close=2e-4, without_amounts=False):
        """Gives the decisions, once they are known to be those of `patrec predict`."""
        paths = [self.written(each, f"new{at}.csv") for at, each in enumerate(contents)]
        done = self.run(*(["--recording", recording] if recording else []), *paths)
        assert done.returncode == 0, done.stderr.decode()
        data = patrec.read(*paths, layout=self.model.layout_, recording=recording)
        expected = table(csv_bytes(self.model.decide(data).astype({"best": object})))
        if without_amounts and self.model.parts.amounts:
            expected = expected.drop(columns=self.model.parts.amounts.columns)
        assert_same(found := table(done.stdout), expected, close)
        return found

    def refusal(self, content, *arguments):
        done = self.run(*arguments, given=self.written(content).read_bytes())
        assert done.returncode == 2
        return done.stderr.decode(errors="replace").splitlines()[-1]


def table(data):
    cells = pd.read_csv(io.BytesIO(data), dtype=str, keep_default_na=False)
    return cells.astype(dict.fromkeys(NUMBERS, float))


def assert_same(found, expected, close):
    """Python's kernels work in float32, which may move a sample past one held-out neighbour."""
    pd.testing.assert_frame_equal(found.drop(columns=NUMBERS), expected.drop(columns=NUMBERS))
    np.testing.assert_allclose(found[NUMBERS[:2]], expected[NUMBERS[:2]], close, close)
    misses = (found["typicality"] - expected["typicality"]).abs()
    assert (misses > close).sum() <= len(found) // 50
    assert misses.max() < 0.03
