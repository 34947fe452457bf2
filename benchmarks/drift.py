"""Accuracy on later batches of the gas-drift data, through the command line."""

import contextlib
import io
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

import patrec
from benchmarks.recognition import tuned_svc
from benchmarks.sets import Sets, Table
from patrec.cli.commands import run

LABELS = (0, 10, 20, 50)


def drift_table(sets: Sets) -> Table:
    """Trained on batch 1. Rows that were labelled are left out of every score."""
    first, *later = sets.paths("gas")
    yield ["accuracy, %", "usual tools", "patrec", *(path.name.split(".")[0] for path in later)]
    old, batches = patrec.read(first), [patrec.read(path) for path in later]
    with tempfile.TemporaryDirectory() as name:
        model = Path(name) / "first.patrec"
        _patrec("train", first, "--out", model)
        peers = tuned_svc(old.X.shape[1]), RandomForestClassifier(300, random_state=0)
        usual = max(
            np.mean([peer.score(new.X, new.y) for new in batches])
            for peer in (each.fit(old.X, old.y) for each in peers)
        )
        yield _row("no new data", usual, [_accuracy(model, path) for path in later])
        for count in LABELS:
            usual = np.mean([*(s for new in batches for s in _usual_scores(old, new, count))])
            scores = [_recalibrated_accuracy(model, path, count) for path in later]
            yield _row(f"{count} labels", usual, scores)


def two_batches_table(sets: Sets) -> Table:
    """Trained on two batches as groups, and tested on each of the others."""
    paths = sets.paths("gas")
    yield ["mean accuracy, %", "no new data", *(f"{count} labels" for count in LABELS[:2])]
    for pair in (paths[:2], paths[-2:]):
        others = [path for path in paths if path not in pair]
        with tempfile.TemporaryDirectory() as name:
            _patrec("train", *pair, "--out", model := Path(name) / "pair.patrec")
            scores = [[_accuracy(model, path) for path in others]]
            scores += [[_recalibrated_accuracy(model, p, n) for p in others] for n in LABELS[:2]]
        names = " and ".join(path.name.split(".")[0] for path in pair)
        yield [f"from {names}", *(f"{100 * np.mean(each):.1f}" for each in scores)]


def _row(name: str, usual: float, scores: list[float]) -> list[str]:
    each = [f"{100 * score:.1f}" for score in scores]
    return [name, f"{100 * usual:.1f}", f"**{100 * np.mean(scores):.1f}**", *each]


def _patrec(*arguments: object) -> str:
    with (
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as out,
        contextlib.redirect_stderr(io.StringIO()) as err,
    ):
        try:
            run([str(each) for each in arguments])
        except SystemExit as stop:
            if stop.code:
                raise RuntimeError(err.getvalue()) from None
    return out.buffer.getvalue().decode()


def _accuracy(model: Path, path: Path) -> float:
    return json.loads(_patrec("evaluate", model, path, "--json"))["accuracy"]


def _recalibrated_accuracy(model: Path, path: Path, count: int) -> float:
    data, folder = patrec.read(path), model.parent
    readings, rest, labels = (folder / f"{name}.csv" for name in ("readings", "rest", "labels"))
    data.X.to_csv(readings, index=False)
    table, options = data.X.assign(label=np.asarray(data.y)), []
    if count:
        rows = pd.read_csv(io.StringIO(_patrec("recalibrate", model, readings, "--pick", count)))
        picked = table.index[rows["row"] - 1]
        rows.assign(label=table["label"][picked].to_numpy()).to_csv(labels, index=False)
        table, options = table.drop(picked), ["--labels", labels]
    table.to_csv(rest, index=False)
    _patrec("recalibrate", model, readings, *options, "--out", folder / "later.patrec")
    return _accuracy(folder / "later.patrec", rest)


def _usual_scores(old: patrec.Dataset, new: patrec.Dataset, count: int) -> Iterator[float]:
    """A tuned SVM: on batches standardised one by one, or with random new labels pooled in."""
    if not count:
        old_X, new_X = (StandardScaler().fit_transform(each.X) for each in (old, new))
        yield tuned_svc(old_X.shape[1]).fit(old_X, old.y).score(new_X, new.y)
        return
    X, y = new.X.to_numpy(), np.asarray(new.y)
    for seed in range(3):
        picked, rest = np.split(np.random.default_rng(seed).permutation(len(y)), [count])
        pooled = np.vstack([old.X, X[picked]]), np.r_[np.asarray(old.y), y[picked]]
        yield tuned_svc(X.shape[1]).fit(*pooled).score(X[rest], y[rest])
