"""Recordings through the command line, beside the usual tools."""

import json
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

import patrec
from benchmarks.sets import Sets, Table
from benchmarks.timing import measure_command

_PATREC = (sys.executable, "-m", "patrec")
_BUNDLED = ("ArrowHead", "GunPoint", "ItalyPowerDemand", "PickupGestureWiimoteZ")


def _by_command(train: Path, tests: list[Path], seed: int = 0) -> tuple[float, dict, list[dict]]:
    with TemporaryDirectory() as folder:
        model = Path(folder, "model")
        run = measure_command([*_PATREC, "train", train, "--out", model, "--seed", seed, "--json"])
        scores = [measure_command([*_PATREC, "evaluate", model, each, "--json"]) for each in tests]
    return run.seconds, json.loads(run.answer), [json.loads(each.answer) for each in scores]


def series_table(sets: Sets, seeds: range = range(5)) -> Table:
    from aeon.classification.convolution_based import MiniRocketClassifier

    yield ["test accuracy, %", "MiniRocket", "patrec", "its own estimate", "`train`, s"]
    stems = [sets.folder / "timeseries" / name for name in ("JapaneseVowels", "BasicMotions")]
    stems += [Path(str(files("aeon") / "datasets" / "data" / name / name)) for name in _BUNDLED]
    for stem in stems:
        paths = [Path(f"{stem}_{part}.ts") for part in ("TRAIN", "TEST")]
        train, test = map(patrec.read, paths)
        longest = max(map(len, train.X + test.X))
        A, B = (
            np.array([np.pad(each.T, ((0, 0), (0, longest - len(each)))) for each in data.X])
            for data in (train, test)
        )
        results = []
        for seed in seeds:
            peer = MiniRocketClassifier(random_state=seed).fit(A, train.y.to_numpy(str))
            seconds, own, (scores,) = _by_command(paths[0], paths[1:], seed)
            theirs = np.mean(peer.predict(B) == test.y)
            results.append((100 * theirs, 100 * scores["accuracy"], 100 * own["accuracy"], seconds))
        yield [stem.name, *(f"{mean:.1f}" for mean in np.mean(results, axis=0))]


def smellnet_table(sets: Sets) -> Table:
    parts = ["offline_testing", "online_nuts", "online_spices"]
    yield ["accuracy, %", "own estimate", *parts, "`train`, s"]
    paths = [sets.folder / "smellnet" / part for part in ("offline_training", *parts)]
    train, *tests = map(patrec.read, paths)
    for title, channels in ("all 12 channels", slice(None)), ("the six gas channels", slice(6)):

        def levels(data: patrec.Dataset, channels: slice = channels) -> list:
            return [each[train.columns[channels]].mean().to_numpy() for each in data.X]

        trees = ExtraTreesClassifier(500, random_state=0).fit(levels(train), train.y)
        scores = [f"{100 * trees.score(levels(data), data.y):.0f}" for data in tests]
        yield [f"ExtraTrees on the means of {title}", "", *scores, ""]
    seconds, own, scores = _by_command(paths[0], paths[1:])
    reached = [f"{100 * each['accuracy']:.0f}" for each in scores]
    yield ["patrec", f"{100 * own['accuracy']:.0f}", *reached, f"{seconds:.0f}"]
    yield ["of which unknown", "", *(f"{100 * each['unknown']:.0f}" for each in scores), ""]
