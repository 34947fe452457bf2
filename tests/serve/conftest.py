import io
import json
import socket
import threading
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import uvicorn

import patrec
from patrec.bulk.writing import csv_bytes
from patrec.serve import Watcher

FIXTURES = Path(__file__).parents[1] / "store" / "fixtures" / "format-1"
CENTRES = {"air": [10, 20, 30, 40], "ethanol": [16, 20, 36, 40], "ammonia": [10, 26, 30, 46]}


class Kit:
    """What the tests of both commands need."""

    @staticmethod
    @cache
    def stored(name):
        return patrec.load(FIXTURES / f"Recognizer-{name}.patrec")

    @staticmethod
    def inputs(name):
        """The samples that were saved beside a stored model, and the same as one table."""
        X = json.loads((FIXTURES / f"Recognizer-{name}.json").read_text())["inputs"]
        if isinstance(X, dict):
            table = pd.DataFrame(X)
            return table.astype(object).where(table.notna(), None).to_dict("records"), table
        if isinstance(X[0], str):
            return X, pd.DataFrame({"id": range(len(X)), "string": X})
        parts = [pd.DataFrame(each).assign(recording=f"r{at}") for at, each in enumerate(X)]
        return X, pd.concat(parts)

    @staticmethod
    def gases(count, seed=1, only=None):
        random = np.random.default_rng(seed)
        labels = random.choice([only] if only else [*CENTRES], count)
        values = np.array([CENTRES[each] for each in labels]) + random.normal(size=(count, 4))
        return pd.DataFrame(values.round(3), columns=[*"abcd"]).assign(gas=labels)

    @staticmethod
    def csv(table, **options):
        return table.to_csv(index=False, **options).encode()

    @staticmethod
    def watched(model, data, size=None, **options):
        """The CSV that comes out when `data` goes in by `size` bytes; the notes; the alarms."""
        watcher, size = Watcher(model, **options), size or len(data) or 1
        updates = [watcher.feed(data[at : at + size]) for at in range(0, len(data), size)]
        updates.append(watcher.close())
        tables = [each.decisions for each in updates if len(each.decisions)]
        text = b"".join(csv_bytes(table, header=not at) for at, table in enumerate(tables))
        notes = [note for each in updates for note in each.notes]
        return text, notes, [alarm for each in updates for alarm in each.alarms]

    @staticmethod
    def table(text):
        return pd.read_csv(io.BytesIO(text), dtype={"decision": str, "best": str})

    @staticmethod
    @contextmanager
    def running(app):
        """The address of a real server on loopback."""
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            try:
                Kit.until(lambda: server.started)
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                thread.join()

    @staticmethod
    def until(condition):
        for _ in range(6000):
            if condition():
                return
            time.sleep(0.01)
        pytest.fail("It never came about.")


def pytest_generate_tests(metafunc):
    if "stored_name" in metafunc.fixturenames:
        paths = sorted(FIXTURES.glob("Recognizer-*.patrec"))
        metafunc.parametrize("stored_name", [path.stem.partition("-")[2] for path in paths])


@pytest.fixture(scope="session")
def kit():
    return Kit


@pytest.fixture(scope="session")
def model():
    table = Kit.gases(600, seed=0)
    return patrec.Recognizer("gaussian").fit(table[[*"abcd"]], table["gas"])


@pytest.fixture
def model_file(model, tmp_path):
    patrec.save(model, path := tmp_path / "nose.patrec")
    return path


@pytest.fixture(scope="session")
def predicted(tmp_path_factory):
    """What `patrec predict` prints for a file of these bytes."""
    path = tmp_path_factory.mktemp("predicted") / "new.csv"

    def predicted(model, data):
        path.write_bytes(data)
        decisions = model.decide(patrec.read(path, layout=model.layout_))
        return csv_bytes(decisions.astype({"best": object}))

    return predicted
