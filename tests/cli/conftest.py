import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pandas as pd
import pytest
from sklearn.datasets import load_iris

from patrec.cli.commands import run


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def table(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)


@pytest.fixture(scope="session")
def patrec():
    """Runs a command line in this process. Its words are separated by spaces."""

    def patrec(line, *paths):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
            run([*line.split(), *map(str, paths)])
        out.flush()
        return Result(stop.value.code, out.buffer.getvalue().decode(), err.getvalue())

    return patrec


@pytest.fixture(scope="session")
def iris():
    data = load_iris()
    table = pd.DataFrame(data.data, columns=["a", "b", "c", "d"])
    table["species"] = data.target_names[data.target]
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.fixture(scope="session")
def model_bytes(patrec, iris, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    iris[:100].to_csv(folder / "train.csv", index=False)
    result = patrec("train", folder / "train.csv", "--out", folder / "model")
    assert result.code == 0, result.err
    return (folder / "model").read_bytes()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, iris, model_bytes):
    """The working folder, with train.csv, test.csv and the model iris.patrec."""
    monkeypatch.chdir(tmp_path)
    iris[:100].to_csv("train.csv", index=False)
    iris[100:].to_csv("test.csv", index=False)
    (tmp_path / "iris.patrec").write_bytes(model_bytes)
    return tmp_path
