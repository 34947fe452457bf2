"""The self-organising map beside MiniSom, and the capacity of Hopfield's memory."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import scale

from benchmarks.sets import Sets, Table
from benchmarks.timing import measure
from patrec.neural import SOM, Hopfield

_STEPS = 32_000
_QUALITY_SETS = (
    *("wine", "breast cancer", "vehicle", "digits", "letter"),  # the defaults were chosen on these
    *("ionosphere", "pima", "phoneme", "satimage", "pendigits"),
)


def _standardised(sets: Sets, name: str) -> np.ndarray:
    return scale(sets.whole(name)[0].to_numpy(float))


def _weights(library: str, X: np.ndarray, side: int, n_steps: int | str) -> np.ndarray:
    """Rows × columns × features. All else is at its default; MiniSom has none for the steps."""
    if library == "patrec":
        return SOM((side, side), n_steps=n_steps, random_state=0).fit(X).weights_
    from minisom import MiniSom

    som = MiniSom(side, side, X.shape[1], random_seed=0)
    som.train(X, n_steps, random_order=True)
    return som.get_weights()


def _errors(X: np.ndarray, weights: np.ndarray) -> list[str]:
    """Quantisation and topographic error of either library's map. Diagonal units are neighbours."""
    distances = cdist(X, weights.reshape(-1, X.shape[1]))
    places = np.divmod(np.argpartition(distances, 1)[:, :2], weights.shape[1])
    apart = np.abs(np.diff(places)).max(axis=0) > 1
    return [f"{distances.min(axis=1).mean():.3f}", f"{apart.mean():.3f}"]


def _training(library: str, sets: Sets, name: str) -> Callable[[], np.ndarray]:
    X = _standardised(sets, name)
    return lambda: _weights(library, X, 15, _STEPS)


def speed_table(sets: Sets) -> Table:
    yield ["15 × 15, 32,000 steps", "MiniSom, s", "errors", "patrec, s", "errors", "ratio"]
    for name in "letter", "gas":
        X = _standardised(sets, name)
        theirs, ours = (measure(_training, each, sets, name) for each in ("minisom", "patrec"))
        cells = [
            cell
            for each in (theirs, ours)
            for cell in (f"{each.seconds:.3g}", ", ".join(_errors(X, each.answer)))
        ]
        yield [name, *cells, f"**{theirs.seconds / ours.seconds:.0f}×**"]


def quality_table(sets: Sets) -> Table:
    yield [
        "data",
        "map",
        "MiniSom: quantisation",
        "topographic",
        "patrec: quantisation",
        "topographic",
    ]
    for name in _QUALITY_SETS:
        X = _standardised(sets, name)
        for side in 10, 15:
            theirs, ours = _weights("minisom", X, side, _STEPS), _weights("patrec", X, side, "auto")
            yield [name, f"{side} × {side}", *_errors(X, theirs), *_errors(X, ours)]


def capacity_table(_: Sets) -> Table:
    """Of simulated random patterns, the share recalled with at least 97% of 1,000 bits right."""
    yield ["patterns / N", "Hebb", "with 5% flipped", "projection", "with 5% flipped"]
    random = np.random.default_rng(0)
    for load in 0.05, 0.1, 0.12, 0.14, 0.15, 0.16, 0.18, 0.2, 0.3, 0.5, 0.7:
        stored = random.choice([-1, 1], (round(1000 * load), 1000))
        asked, shares = stored[:100], []
        noisy = asked * random.choice([1, -1], asked.shape, p=[0.95, 0.05])
        for rule in "hebb", "projection":
            memory = Hopfield(rule, random_state=0).fit(stored)
            for probes in asked, noisy:
                shares.append(np.mean((memory.transform(probes) == asked).mean(axis=1) >= 0.97))
        yield [f"{load:.2f}", *(f"{share:.0%}" for share in shares)]
