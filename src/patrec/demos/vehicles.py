"""Vehicle type (车型识别): bus, truck or car, from three ratios of the outline."""

from importlib.resources import files
from typing import Any, NamedTuple

import pandas as pd

from patrec.neural import BPClassifier

_TEXTBOOK: dict[str, Any] = {
    "hidden_layer_sizes": (8,),
    "activation": "logistic",
    "solver": "classic",
    "learning_rate_init": 0.2,
    "momentum": 0.9,
    "max_iter": 100_000,
}


class VehicleExercise(NamedTuple):
    """The trained network, and a row for each vehicle with its `part`, outputs and `decision`."""

    network: BPClassifier
    results: pd.DataFrame

    @property
    def correct(self) -> int:
        return int((self.results["decision"] == self.results["label"]).sum())


def vehicle_table() -> pd.DataFrame:
    """The textbook's 24 vehicles, eight of each `label`."""
    with files(__package__).joinpath("vehicles.csv").open(encoding="utf-8") as stream:
        return pd.read_csv(stream)


def vehicle_exercise(goal: float = 1e-5, **settings: Any) -> VehicleExercise:
    """Train the 3-8-3 network on every other vehicle, to the mean squared error `goal`.

    The vehicles between give the validation curve. `settings` replace those of the textbook, and
    are parameters of `BPClassifier`.

    >>> vehicle_exercise(0.01).correct
    24
    """
    table = vehicle_table()
    X, y = table.drop(columns="label"), table["label"]
    network = BPClassifier(**_TEXTBOOK | settings, goal=goal)
    network.fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2])
    results = table.assign(
        part=["training", "test"] * (len(table) // 2),
        **dict(zip(network.classes_, network.outputs(X).T, strict=True)),
        decision=network.predict(X),
    )
    return VehicleExercise(network, results)
