"""Speed and memory, beside the fastest peer."""

import json
import os
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import work
from benchmarks.sets import Sets, Table, simulated
from benchmarks.timing import Measured, measure, measure_command

_PATREC = (sys.executable, "-m", "patrec")
_SCRIPT = (sys.executable, Path(__file__).with_name("sklearn_script.py"))
_SKLEARN = [("sklearn", "float64")]
_BOTH = [*_SKLEARN, ("sklearnex", "float32"), ("sklearnex", "float64")]
_SEARCHERS = [*_BOTH, ("sklearn", "float32"), ("faiss", "float32")]


def _scores(ours: Any, theirs: Any) -> str:
    return f"accuracies within {np.abs(ours - theirs).max():.4f}"


def _support(ours: Any, theirs: Any) -> str:
    return f"{len(ours):,} and {len(theirs):,} support vectors"


def _labels(ours: Any, theirs: Any) -> str:
    return f"{np.mean(ours == theirs):.2%} equal"


def _distances(ours: Any, theirs: Any) -> str:
    return f"squared distances within {np.abs(ours**2 - theirs**2).max():.0e}"


def _accuracies(ours: Any, theirs: Any) -> str:
    return f"accuracy {ours:.2%} and {theirs:.2%}"


_CASES: list[
    tuple[str, Callable[..., work.Work], str, list[tuple[str, str]], Callable[..., str]]
] = [
    ("SVM search, svmguide1", work.svm_search, "svmguide1", _BOTH, _scores),
    # The Intel extension needs minutes for this search, with its many small problems.
    ("SVM search, pendigits", work.svm_search, "pendigits", _SKLEARN, _scores),
    ("SVM fit, letter", work.svm_fit, "letter", _BOTH, _support),
    ("SVM predict, letter", work.svm_predict, "letter", _BOTH, _labels),
    ("SVM fit, letter A-M against N-Z", work.svm_fit, "halves", _BOTH, _support),
    ("SVM fit, simulated 4,000 × 784", work.svm_fit, "wide", _BOTH, _support),
    ("SVM predict, 1,000 of those", work.svm_predict, "wide", _BOTH, _labels),
    ("10 neighbours, letter", work.neighbours, "letter", _SEARCHERS, _distances),
    (
        "10 neighbours, simulated 5,000 in 50,000 × 128",
        work.neighbours,
        "long",
        _SEARCHERS,
        _distances,
    ),
    ("100 ExtraTrees, letter, fit and predict", work.trees, "letter", _BOTH, _labels),
    (
        "`Recognizer.fit` against the SVM search, pendigits",
        work.recognizer,
        "pendigits",
        _SKLEARN,
        _accuracies,
    ),
]


def speed_table(sets: Sets) -> Table:
    yield ["work", "fastest peer", "s", "MiB", "patrec, s", "MiB", "ratio", "answers"]
    for title, prepare, name, peers, compare in _CASES:
        results = {
            f"{library}, {dtype}": measure(prepare, library, dtype, sets, name)
            for library, dtype in peers
            if find_spec(library)
        }
        peer = min(results, key=lambda each: results[each].seconds)
        theirs, ours = results[peer], measure(prepare, "patrec", "float64", sets, name)
        ratio = f"**{theirs.seconds / ours.seconds:.1f}×**"
        yield [
            title,
            peer,
            *_cost(theirs),
            *_cost(ours),
            ratio,
            compare(ours.answer, theirs.answer),
        ]


def command_table(sets: Sets) -> Table:
    """A cold run has no compiled kernels to start from."""
    yield ["command", "cold, s", "warm, s", "MiB", "scikit-learn script, s", "MiB"]
    with TemporaryDirectory() as folder:
        model, theirs, out = (Path(folder, name) for name in ("model", "theirs", "out.csv"))
        (small,) = sets.paths("vehicle")
        commands = {
            "`--help`": ["--help"],
            "`methods`": ["methods"],
            "`train`, vehicle": ["train", small, "--out", model],
            "`predict`, vehicle": ["predict", model, small, "--out", out],
            "`evaluate`, vehicle": ["evaluate", model, small],
            "`recalibrate --pick 20`": ["recalibrate", model, small, "--pick", 20, "--out", out],
            "`export --to c`": ["export", model, "--to", "c", "--out", Path(folder, "c")],
            "`inspect`, the model": ["inspect", model],
            "`inspect`, vehicle": ["inspect", small],
            "`cluster`, vehicle": ["cluster", small, "--out", out],
            "`select`, vehicle": ["select", small],
            "`rules`, vehicle": ["rules", small],
        }
        peers = {
            "`train`, vehicle": ["train", small, theirs],
            "`predict`, vehicle": ["predict", theirs, small, out],
        }
        for title, arguments in commands.items():
            with TemporaryDirectory() as cache:
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                cold, warm = (
                    measure_command([*_PATREC, *arguments], env=environment) for _ in range(2)
                )
            yield [title, f"{cold.seconds:.3g}", *_cost(warm), *_script(peers.get(title))]
        for name in "pendigits", "letter":
            train, test = sets.paths(name)
            for ours, peer in (
                (["train", train, "--out", model], ["train", train, theirs]),
                (["predict", model, test, "--out", out], ["predict", theirs, test, out]),
            ):
                warm = min(measure_command([*_PATREC, *ours]) for _ in range(2))
                script = _script(None if name == "letter" else peer)  # it would take minutes
                yield [f"`{ours[0]}`, {name}", "", *_cost(warm), *script]


def _script(arguments: list[Any] | None) -> list[str]:
    return _cost(measure_command([*_SCRIPT, *arguments])) if arguments else ["", ""]


def scale_table(_: Sets) -> Table:
    yield ["simulated data", "s", "MiB", "test accuracy"]
    for library in filter(find_spec, ("sklearnex", "patrec")):
        result = measure(work.large_svm, library, once=True)
        yield [f"{library}: two-class SVM, 100,000 × 50", *_cost(result), f"{result.answer:.2%}"]
    with TemporaryDirectory() as folder:
        train, test, model = (Path(folder, name) for name in ("train.csv", "test.csv", "model"))
        X, y = simulated(520_000, 50, 5)
        table = pd.DataFrame(X.round(4)).add_prefix("s").assign(label=y)
        table[:500_000].to_csv(train, index=False)
        table[500_000:].to_csv(test, index=False)
        result = measure_command([*_PATREC, "train", train, "--out", model])
        scored = measure_command([*_PATREC, "evaluate", model, test, "--json"])
        yield ["`patrec train`, 500,000 × 50, five classes", *_cost(result), ""]
        accuracy = json.loads(scored.answer)["accuracy"]
        yield ["`patrec evaluate`, 20,000 further rows", *_cost(scored), f"{accuracy:.2%}"]


def _cost(result: Measured) -> list[str]:
    return [f"{result.seconds:.3g}", f"{result.mebibytes:,.0f}"]
