"""Print the table of docs/scores.md: how often each scheme's interval holds the true accuracy."""

import warnings

import numpy as np
from test_estimates import SCHEMES, NearestMean, NearestRow

from patrec.evaluate import estimate_accuracy

RUNS = 400
# Groups, rows in each, the distance between the classes, and whether a group has just one class.
CASES = {
    "100 independent rows": (100, 1, 2, False),
    "the same, noise": (100, 1, 0, False),
    "12 groups of 20 rows": (12, 20, 2, False),
    "20 groups of 10 rows, one class each": (20, 10, 2, True),
    "the same, noise ": (20, 10, 0, True),
}


def draw(random, n_groups, size, distance, pure, drift):
    groups = np.repeat(np.arange(n_groups), size)
    y = groups % 2 if pure else random.integers(2, size=len(groups))
    X = random.normal(size=(len(y), 5)) + drift * random.normal(size=(n_groups, 5))[groups]
    X[:, 0] += distance * y
    return X, y, groups if size > 1 else None


def coverage(model, n_groups, size, distance, pure):
    covered, drift = np.zeros(len(SCHEMES)), 0.8 * (size > 1)
    for run in range(RUNS):
        random = np.random.default_rng([run, 2])
        X, y, groups = draw(random, n_groups, size, distance, pure, drift)
        new, truth, _ = draw(random, 4000, 1, distance, pure, drift)
        accuracy = np.mean(model.fit(X, y).predict(new) == truth) if distance else 0.5
        for place, scheme in enumerate(SCHEMES):
            low, high = estimate_accuracy(
                model, X, y, groups, scheme=scheme, n_resamples=30
            ).interval
            covered[place] += low <= accuracy <= high
    return covered / RUNS


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(f"| data | {' | '.join(SCHEMES)} |\n{'|---' * 5}|")
    for name, case in CASES.items():
        pairs = zip(coverage(NearestMean(), *case), coverage(NearestRow(), *case), strict=True)
        print(f"| {name.strip()} |", *(f"{a:.0%}, {b:.0%} |" for a, b in pairs), flush=True)
