"""Whether caps and minimax hold on new data. The data are simulated, so the truth is known."""

import warnings
from contextlib import suppress
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import norm

import patrec
from benchmarks.sets import Sets, Table

_DRAWS = 1000
_DISTANCE = 2.5  # between the means of two unit Gaussians
_RATE = 0.05
_NEW_ROWS = 30_000


def _two_classes(random: np.random.Generator, rows: int, features: int) -> tuple:
    y = random.integers(2, size=rows)
    return random.normal(size=(rows, features)) + _DISTANCE * np.outer(y, np.eye(features)[0]), y


def _draw(seed: int, cap: str, rows: int, features: int) -> tuple[float, float]:
    """The capped rate on new rows, and what it costs: false alarms, or rejections."""
    warnings.simplefilter("ignore")
    random = np.random.default_rng(seed)
    demand = {"max_miss": {1: _RATE}} if cap == "max-miss" else {"max_error": _RATE}
    model = patrec.Recognizer("gaussian", unknown_rate=0, n_jobs=1, **demand)
    with suppress(patrec.InputError):
        model.fit(*_two_classes(random, rows, features))
        X, y = _two_classes(random, _NEW_ROWS, features)
        decisions = model.rule_.decide(model.predict_proba(X))
        is_wrong, accepted = decisions["best"] != y, decisions["status"] == "accepted"
        if cap == "max-miss":
            return is_wrong[y == 1].mean(), is_wrong[y == 0].mean()
        return is_wrong[accepted].mean(), 1 - accepted.mean()
    return np.nan, np.nan


def _least_costs(cap: str, rate: float) -> float:
    """Of the best rule that knows the densities."""
    if cap == "max-miss":
        return norm.sf(_DISTANCE + norm.ppf(rate))
    margins = np.linspace(0, 5, 5001)
    wrong, right = norm.sf(margins + _DISTANCE / 2), norm.sf(margins - _DISTANCE / 2)
    return 1 - (wrong + right)[np.argmax(wrong / (wrong + right) <= rate)]


def caps_table(_: Sets) -> Table:
    yield [
        *("cap of 5%", "rows × features", "broken", "refused", "mean rate"),
        *("false alarms or rejections", "theory at that rate", "theory at 5%"),
    ]
    for cap, (rows, features) in product(("max-miss", "max-error"), ((600, 5), (2000, 2))):
        draws = Parallel(-1)(delayed(_draw)(seed, cap, rows, features) for seed in range(_DRAWS))
        rates, costs = np.array(draws).T
        least = np.mean([_least_costs(cap, rate) for rate in rates[rates > 0]])
        shares = np.nanmean(rates), np.nanmean(costs), least, _least_costs(cap, _RATE)
        counts = (rates > _RATE).sum(), np.isnan(rates).sum()
        yield [cap, f"{rows:,} × {features}", *map(str, counts), *(f"{x:.1%}" for x in shares)]


def minimax_table(_: Sets) -> Table:
    yield ["classes", "class errors by least error", "by minimax"]
    for count in 3, 5, 10:
        random = np.random.default_rng(count)
        means, shares = random.normal(size=(count, 4)) * 1.2, np.geomspace(1, 5, count)
        y = random.choice(count, 6000, p=shares / shares.sum())
        new_y = np.arange(100_000) % count
        X, new = (means[each] + random.normal(size=(len(each), 4)) for each in (y, new_y))
        row = [str(count)]
        for minimax in False, True:
            is_wrong = patrec.Recognizer(minimax=minimax).fit(X, y).predict(new) != new_y
            errors = np.bincount(new_y, is_wrong) / np.bincount(new_y)
            row.append(f"{errors.min():.1%} to {errors.max():.1%}")
        yield row
