"""Whether the reported accuracy is what new data gets."""

import numpy as np

import patrec
from benchmarks.sets import Sets, Table
from benchmarks.simulated import PROBLEMS
from patrec import Recognizer


def coverage_table(_: Sets, seeds: range = range(200)) -> Table:
    yield ["simulated", "true accuracy, %", "reported", "interval's width", "covered, %"]
    for name, problem in PROBLEMS.items():
        results = []
        for random in map(np.random.default_rng, seeds):
            model = Recognizer(n_jobs=1).fit(*problem.draw(random))
            X, y, _groups = problem.draw(random, 200 * problem.rows)
            rows = random.permutation(len(y))[:4000]
            truth, scores = model.score(X[rows], y[rows]), model.validation_.scores
            low, high = scores.accuracy_interval
            results.append((truth, scores.accuracy, high - low, low <= truth <= high))
        yield [name, *(f"{100 * mean:.1f}" for mean in np.mean(results, axis=0))]


def new_run_table(sets: Sets) -> Table:
    """Each beef run is tested on a model of the other four."""
    yield ["accuracy, %", "reported", "its interval", "shuffled rows", "the new run"]
    paths = sorted((sets.folder / "beef-enose").glob("TS*.csv"))
    for new in paths:
        model = Recognizer().fit(patrec.read(*(p for p in paths if p != new), ignore=["TVC"]))
        validation, scores = model.validation_, model.validation_.scores
        reached = model.evaluate(patrec.read(new, layout=model.layout_)).accuracy
        low, high = scores.accuracy_interval
        yield [
            f"without {new.stem}",
            f"{100 * scores.accuracy:.1f}",
            f"{100 * low:.0f} to {100 * high:.0f}",
            f"{100 * validation.shuffled_accuracy:.1f}",
            f"{100 * reached:.1f}",
        ]
