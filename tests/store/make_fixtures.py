"""Write a small saved model of each kind, with inputs and the outputs that it gives now.

    python tests/store/make_fixtures.py

It replaces the folder of the current format. Once a format is released, that folder is the proof
that users' files still open: add to it with `--add`, which leaves existing models alone.
"""

import json
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import patrec
from patrec.recognizer import METHODS
from patrec.store import FORMAT_VERSION
from patrec.store.names import ESTIMATORS

OUTPUTS = ("predict", "predict_proba", "decision_function", "transform", "decide")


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


def cases():
    """Each fixture's name, its fitted model and its inputs."""
    # Classes far apart keep the forests small. The inputs spread wider, to fall between them too.
    (X, y), (new, new_y) = samples(8, 0.5, seed=0), samples(3, 1.2, seed=1)
    for name, kind in ESTIMATORS.items():
        model = kind()
        if "n_estimators" in model.get_params():
            model.set_params(n_estimators=10)
        if kind is not patrec.Recognizer:  # it has the cases below
            yield name, model.fit(X, y), new
    for kernel in ("linear", "poly", "sigmoid"):
        yield f"SVM-{kernel}", ESTIMATORS["SVM"](kernel=kernel).fit(X, y), new
    for method in METHODS:
        yield f"Recognizer-{method}", patrec.Recognizer(method).fit(X, y), new
    classes = sorted(set(y))
    loss = pd.DataFrame(
        [[0, 1, 1, 0.3], [5, 0, 2, 0.3], [9, 2, 0, 0.5]], classes, [*classes, "reject"]
    )
    yield "Recognizer-auto", patrec.Recognizer(loss=loss).fit(untidy(X, y), y), untidy(new, new_y)
    yield "Recognizer-one-class", patrec.Recognizer().fit(X[y == "air"], y[y == "air"]), new
    # The fixtures above were written before scores had tables and curves.
    yield "Recognizer-curves", patrec.Recognizer("gaussian").fit(*samples(8, 2.5, seed=0)), new


def outputs(model, X):
    results = {name: getattr(model, name)(X) for name in OUTPUTS if hasattr(model, name)}
    return {name: pd.DataFrame(result).to_dict("list") for name, result in results.items()}


def main(add):
    folder = Path(__file__).parent / "fixtures" / f"format-{FORMAT_VERSION}"
    if not add:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, model, X in cases():
        if not (path := folder / f"{name}.patrec").exists():
            patrec.save(model, path)
            record = {"inputs": X.to_dict("list"), "outputs": outputs(model, X)}
            path.with_suffix(".json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", patrec.DataNote)
    main(add="--add" in sys.argv)
