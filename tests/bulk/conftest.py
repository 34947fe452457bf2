import warnings

import numpy as np
import pandas as pd
import pytest

import patrec

GASES = np.array(["air", "ethanol", "methane"])


def make_log(count, seed=1, shift=0.0, stay=1):
    """Simulated readings of three gases, each held for `stay` rows."""
    random = np.random.default_rng(seed)
    gas = random.integers(3, size=-(-count // stay)).repeat(stay)[:count]
    values = random.normal(size=(count, 3)) + 2.2 * np.eye(3)[gas] + 10 + shift
    table = pd.DataFrame(values.round(3), columns=["s1", "s2", "s3"])
    table.insert(0, "id", [f"{number:05}" for number in range(count)])
    return table.assign(gas=GASES[gas])


def with_notes(work):
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = work()
    return result, [str(each.message) for each in caught]


@pytest.fixture(scope="session")
def log():
    return make_log


@pytest.fixture(scope="session")
def noted():
    return with_notes


@pytest.fixture(scope="session")
def gas_model(tmp_path_factory):
    make_log(300, seed=0).to_csv(path := tmp_path_factory.mktemp("gas") / "train.csv", index=False)
    return patrec.Recognizer("gaussian").fit(patrec.read(path))


@pytest.fixture(scope="session")
def gas_file(gas_model, tmp_path_factory):
    patrec.save(gas_model, path := tmp_path_factory.mktemp("gas") / "gas.patrec")
    return path
