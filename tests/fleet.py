"""A real Dask cluster for the tests: two processes of one thread each, on loopback."""

import pytest


@pytest.fixture(scope="session")
def fleet():
    """The `LocalCluster`. A worker that is killed is started again."""
    from patrec.kernels.workers import local_cluster

    with local_cluster(n_workers=2, threads_per_worker=1) as cluster:
        yield cluster


@pytest.fixture
def scheduler(fleet, monkeypatch):
    """The address, for `connected` and --scheduler."""
    monkeypatch.setattr("patrec.kernels.workers._PATIENCE", 60)  # the machine may be busy
    fleet.wait_for_workers(2, timeout=300)
    return fleet.scheduler_address


@pytest.fixture
def client(scheduler):
    """The default `Client` for this test, with Dask's joblib backend active."""
    from patrec.kernels.workers import connected

    with connected(scheduler) as client:
        yield client
