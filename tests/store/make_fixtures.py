"""Write a small saved model of each kind, with inputs and the outputs that it gives now.

    python tests/store/make_fixtures.py

It replaces the folder of the current format. Once a format is released, that folder is the proof
that users' files still open: add to it with `--add [NAME…]`, which leaves existing models alone.
"""

import json
import shutil
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd
from records import record_of
from sklearn.base import is_regressor
from sklearn.utils import get_tags

import patrec
from patrec.features.amounts.blend import Blend, Recipe
from patrec.neural.patterns import PatternInput
from patrec.recognizer import METHODS
from patrec.signals import RandomConvolutions
from patrec.store import FORMAT_VERSION
from patrec.store.names import ESTIMATORS
from patrec.symbolic.syntactic.graphs import GraphClassifier
from patrec.symbolic.syntactic.strings import StringClassifier
from patrec.symbolic.syntactic.syntactic_classifier import SyntacticClassifier


def samples(rows_per_class, spread, seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat([0, 1, 2], rows_per_class))
    centres = np.array([[0, 0, 1], [4, 1, 5], [8, 6, 0]])
    X = centres[labels] + spread * random.normal(size=(len(labels), 3))
    y = pd.Series(np.array(["air", "ethanol", "氨"], object)[labels], name="gas")
    return pd.DataFrame(X.round(3), columns=["a", "b", "c"]), y


def untidy(X, y):
    """With an identifier, a constant, a text column and gaps."""
    X = X.assign(id=[f"S{row}" for row in range(len(X))], volts=5.0)
    X["valve"] = np.where(y == "air", "open", "shut")
    X.loc[1, "a"] = X.loc[2, "valve"] = np.nan
    return X


def pulses(X, seed):
    """For each row a recording, whose channels rise by the row's values and fall again."""
    random, recordings = np.random.default_rng(seed), []
    for _, row in X.iterrows():
        shape = np.interp(np.arange(random.integers(14, 18)), [4, 6, 10, 14], [0, 1, 1, 0.2])
        steps = 20 + np.outer(shape, row) + 0.05 * random.normal(size=(len(shape), len(row)))
        recordings.append(pd.DataFrame(steps.round(2), columns=X.columns))
    return recordings


def patterns(X):
    """Each value as bits, which say what levels it is above."""
    return pd.DataFrame(
        {f"{name}{level}": 1 * (X[name] > level) for name in X for level in (1, 3, 5)}
    )


def strings(X):
    """Each value as a run of one letter, whose length tells a little more."""
    letters = np.array([*"abcd氨"])[np.digitize(X, [1, 3, 5, 7])]
    return ["".join(row) for row in np.char.multiply(letters, 2 + (X.to_numpy() % 1 > 0.5))]


def graphs(X):
    """Each string as a ring, whose edges say if the letter changes."""
    rings = []
    for string in strings(X):
        rings.append(ring := nx.cycle_graph(len(string)))
        nx.set_node_attributes(ring, dict(enumerate(string)), "label")
        changes = {(i, j): int(string[i] != string[j]) for i, j in ring.edges}
        nx.set_edge_attributes(ring, changes, "label")
    return rings


def humid(X, seed):
    """The last column lifts the others."""
    humidity = np.random.default_rng(seed).uniform(30, 70, len(X)).round()
    return X.add(humidity / 20, axis=0).assign(humidity=humidity)


def ppm(X):
    return (50 + 10 * X["a"] + X["b"] ** 2).rename("ppm")


def transformer_cases():
    (X, y), (new, _) = samples(8, 0.5, seed=0), samples(1, 1.2, seed=1)
    settings = {
        "Aligner": {"by": "correlation"},
        "AmbientCompensator": {"channels": ["c"]},
        "RandomConvolutions": {"n_features": 40, "durations": True, "random_state": 0},
        "SensorResponse": {"kind": "log", "baseline": slice(1, 4)},
    }
    for name, kind in ESTIMATORS.items():
        if get_tags(kind()).input_tags.three_d_array:
            yield name, kind(**settings.get(name, {})).fit(pulses(X, 0), y), pulses(new, 1)
    for method in ("ranks", "coral"):
        yield f"BatchAlignment-{method}", ESTIMATORS["BatchAlignment"](method).fit(X), new


def amount_cases():
    (X, y), (new, _) = samples(8, 0.5, seed=0), samples(3, 1.2, seed=1)
    new.loc[1, "a"], kind = np.nan, ESTIMATORS["Quantifier"]
    yield "Quantifier", kind().fit(X, ppm(X)), new
    yield "Quantifier-bp", kind("bp").fit(X, np.c_[ppm(X), X["c"]], y), new
    # Only many rows bring trees, and only hard ones keep them. So the curve is made by hand.
    model, recipe = kind().fit(X, ppm(X)), Recipe("auto", False, 8, len(X), 0)
    (curve,) = model.curves_
    blend = Blend.of_all_members(X.to_numpy(), ppm(X).to_numpy() / curve.unit, recipe)
    model.curves_ = [replace(curve, blend=blend)]
    yield "Quantifier-trees", model, new


def category_cases():
    """The class needs the text column, so its categories are stored. One input has a new one."""
    (X, y), (new, _) = samples(8, 0.5, seed=0), samples(2, 1.2, seed=1)
    X = X[["a"]].assign(
        a=X["a"].mask(y == "air", X["a"] + 4), valve=np.where(y == "air", "开", "shut")
    )
    X.loc[1, "a"] = X.loc[2, "valve"] = np.nan
    new = new[["a"]].assign(valve=["开", "shut", "开", "shut", "ajar", np.nan])
    for name in ("Discretiser", "RoughClassifier", "RoughBPClassifier"):
        yield f"{name}-categories", ESTIMATORS[name]().fit(X, y), new
    yield "Recognizer-rough-categories", patrec.Recognizer("rough").fit(X, y), new


def recognizer_cases():
    (X, y), (new, _) = samples(8, 0.5, seed=0), samples(2, 1.2, seed=1)
    gaussian = partial(patrec.Recognizer, "gaussian")
    model = gaussian(compensate=["humidity"]).fit(humid(X, 0), y, amounts=ppm(X))
    yield "Recognizer-compensated", model, humid(new, 1)

    rules = """fuzzy c is high from 5 width 2; if c is high and valve is not open then rich cf 0.9
    if rich or nose is ethanol then class is alarm cf 0.8; if 7 < a <= 9 then class is alarm cf -0.5
    if nose.status is unknown then class is check; otherwise class is fine"""
    written = ESTIMATORS["RuleClassifier"](rules, facts={"nose": gaussian().fit(X, y)})
    yield "Recognizer-written-rules", patrec.Recognizer(written).fit(None), new.assign(valve="shut")

    few, few_y = samples(5, 0.5, seed=0)
    few, pair = few[["a", "b"]], new[["a", "b"]]
    fewer = partial(RandomConvolutions, 60)
    with patch("patrec.recognizer.recordings.descriptions.RandomConvolutions", fewer):
        model = patrec.Recognizer().fit(pulses(few, 0), few_y, amounts=ppm(few))
    yield "Recognizer-recordings", model, pulses(pair, 1)
    many, many_y = samples(40, 2.0, seed=0)
    model = gaussian(max_miss={"air": 0.1}, max_error=0.2, priors=[2, 1, 1]).fit(many, many_y)
    yield "Recognizer-capped", model, samples(6, 3.0, seed=1)[0]
    yield "Recognizer-minimax", gaussian(minimax=True).fit(many, many_y), samples(6, 3.0, seed=1)[0]
    yield "Recognizer-windows", gaussian(window=10).fit(pulses(few, 0), few_y), pulses(pair, 1)
    runs = np.repeat(np.arange(len(few)), 6)
    rows = few.iloc[runs] + np.random.default_rng(0).normal(size=(len(runs), 2)).round(2) / 4
    yield "Recognizer-row-windows", gaussian(window=3).fit(rows, few_y.iloc[runs], runs), pair

    model, (later, later_y) = gaussian().fit(X, y), samples(6, 0.5, seed=2)
    yield "Recognizer-recalibrated", model.recalibrated(later * 1.3 + 2), new * 1.3 + 2
    stranger = later[later_y == "air"] + [-5, 9, 9]
    later, later_y = pd.concat([later, stranger]), [*later_y, *["acetone"] * len(stranger)]
    yield "Recognizer-new-class", model.recalibrated(later, later_y), pd.concat([new, stranger[:2]])


def cases():
    """Each fixture's name, its fitted model and its inputs."""
    # Classes far apart keep the forests small. The inputs spread wider, to fall between them too.
    (X, y), (new, new_y) = samples(8, 0.5, seed=0), samples(3, 1.2, seed=1)
    for name, kind in ESTIMATORS.items():
        model = kind()
        if "n_estimators" in model.get_params():
            model.set_params(n_estimators=10)
        has_own_cases = name in ("Quantifier", "Recognizer")
        if isinstance(model, PatternInput):
            yield name, model.fit(patterns(X), y), patterns(new)
        elif isinstance(model, StringClassifier | GraphClassifier):
            form = strings if isinstance(model, StringClassifier) else graphs
            yield name, model.fit(form(X), y), form(new)
        elif not has_own_cases and not get_tags(model).input_tags.three_d_array:
            yield name, model.fit(X, ppm(X) if is_regressor(model) else y), new
    for kernel in ("linear", "poly", "sigmoid"):
        yield f"SVM-{kernel}", ESTIMATORS["SVM"](kernel=kernel).fit(X, y), new
    waves = [
        np.sin(each.to_numpy() @ np.arange(300 * X.shape[1]).reshape(-1, 300) / 900)
        for each in (X, new)
    ]
    spectra, new_spectra = (pd.DataFrame(each.round(3)).add_prefix("nm") for each in waves)
    yield "GaussianBayes-wide", ESTIMATORS["GaussianBayes"]().fit(spectra, y), new_spectra[:4]
    diagonal = ESTIMATORS["GaussianCMeans"](covariance="diagonal", random_state=0)
    yield "GaussianCMeans-diagonal", diagonal.fit(X), new
    relation = np.exp(-abs(X[["a"]].to_numpy() - X["a"].to_numpy())).round(3)
    relation = pd.DataFrame(relation).add_prefix("to ")
    tree = ESTIMATORS["FuzzyRelationClustering"](level=0.5, metric="precomputed")
    yield "FuzzyRelationClustering-precomputed", tree.fit(relation), relation[:4]
    sets = pd.DataFrame({"class": ["air", "air", "gas", "gas"], "feature": [*"acac"]})
    sets[["from", "to", "width"]] = [[-np.inf, 1, 1], [0, 2, 0], [3, np.inf, 1.5], [0, 6, 2]]
    written = patrec.Recognizer(ESTIMATORS["FuzzyClassifier"](sets))
    yield "Recognizer-written-sets", written.fit(X, y.where(y == "air", "gas")), new
    for method in METHODS:
        given = (X, new) if "table" in METHODS[method].inputs else (patterns(X), patterns(new))
        given = (strings(X), strings(new)) if "strings" in METHODS[method].inputs else given
        yield f"Recognizer-{method}", patrec.Recognizer(method).fit(given[0], y), given[1]
    runs = SyntacticClassifier(inference="k-testable").fit(strings(X), y)
    written = {label: str(grammar) for label, grammar in runs.grammars_.items()}
    yield "SyntacticClassifier-k-testable", runs, strings(new)
    yield "SyntacticClassifier-given", SyntacticClassifier(written).fit(strings(X), y), strings(new)
    profiles = SyntacticClassifier(inference="profile").fit(strings(X), y)
    yield "SyntacticClassifier-profile", profiles, strings(new)
    yield "Recognizer-strings", patrec.Recognizer().fit(strings(X), y), [*strings(new), "", "xyz"]
    classes = sorted(set(y))
    loss = pd.DataFrame(
        [[0, 1, 1, 0.3], [5, 0, 2, 0.3], [9, 2, 0, 0.5]], classes, [*classes, "reject"]
    )
    yield "Recognizer-auto", patrec.Recognizer(loss=loss).fit(untidy(X, y), y), untidy(new, new_y)
    yield "Recognizer-one-class", patrec.Recognizer().fit(X[y == "air"], y[y == "air"]), new
    # The fixtures above were written before scores had tables and curves.
    yield "Recognizer-curves", patrec.Recognizer("gaussian").fit(*samples(8, 2.5, seed=0)), new
    # And those above, before the typicality had a middle.
    yield "Recognizer-middle", patrec.Recognizer("gaussian").fit(X, y), new
    yield "Recognizer-small", patrec.Recognizer(max_size="16KB").fit(*samples(40, 2.0, 0)), new
    yield from (*transformer_cases(), *amount_cases(), *category_cases(), *recognizer_cases())


def main(add, names):
    folder = Path(__file__).parent / "fixtures" / f"format-{FORMAT_VERSION}"
    if not add:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, model, X in cases():
        if not (path := folder / f"{name}.patrec").exists() and name in (names or [name]):
            patrec.save(model, path)
            record = record_of(model, X)
            path.with_suffix(".json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", patrec.DataNote)
    main(add=sys.argv[1:2] == ["--add"], names=sys.argv[2:])
