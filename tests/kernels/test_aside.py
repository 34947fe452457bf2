import signal
import threading

import numpy as np
import pytest

from patrec.classify import FisherDiscriminant, LeastSquares, LocalHull, SubspaceClassifier
from patrec.kernels import aside as module
from patrec.kernels.aside import aside
from patrec.signals import ComponentCorrection

PATIENCE = 120  # seconds; reached only if a test would otherwise hang
LARGE = np.broadcast_to(0.0, (1000, 1000))


def test_only_a_large_call_leaves_the_thread():
    here = threading.current_thread()
    assert aside(lambda _: threading.current_thread(), LARGE[:10]) is here
    assert aside(lambda _: threading.current_thread(), LARGE) is not here


def test_errors_and_numpys_settings_are_those_of_a_plain_call():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        aside(np.log, LARGE)


@pytest.mark.parametrize(
    "kind", [FisherDiscriminant, LeastSquares, LocalHull, SubspaceClassifier, ComponentCorrection]
)
def test_ctrl_c_leaves_a_fit_while_its_decomposition_still_runs(kind, monkeypatch):
    released, callers = threading.Event(), []

    def endless(*_, **__):
        callers.append(threading.current_thread())
        signal.raise_signal(signal.SIGINT)
        released.wait(PATIENCE)

    monkeypatch.setattr(module, "_LEAST_WORK", 0)
    for name in "eigh", "svd":
        monkeypatch.setattr(np.linalg, name, endless)
    model = kind()
    model.set_params(**{"n_jobs": 1} if "n_jobs" in model.get_params() else {})
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job has none
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 2)
        assert callers[0].is_alive()
        assert callers[0].daemon
    finally:
        released.set()
        signal.signal(signal.SIGINT, before)
