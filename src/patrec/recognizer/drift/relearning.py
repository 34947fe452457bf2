"""A fresh ensemble, from the moved reference rows and the new rows with their guessed classes."""

from dataclasses import replace

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.decide import Typicality
from patrec.evaluate.splits import Split, choose_split, stratified_folds
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.methods import METHODS
from patrec.recognizer.reference import Reference
from patrec.recognizer.search import Search

FEWEST_TO_RETUNE = 30  # new rows, for the typicality to be measured on them alone
_FOLDS = 3
_METHODS = ("hull", "trees", "ratios")


def relearn(
    old: Reference, X: FloatArray, labels: IntArray, n_classes: int, seed: int, n_jobs: int | None
) -> tuple[Ensemble, FloatArray]:
    """The ensemble, and the new rows' held-out typicalities; NaN for those that were not tested."""
    count, places = len(old.X), np.unique(labels, return_inverse=True)[1]
    folds = stratified_folds(old.labels, _FOLDS, seed)
    new_folds = choose_split(X, places, None, _FOLDS, seed).folds if len(X) > _FOLDS else places * 0
    rows = np.arange(count + len(X))
    search = Search(
        np.vstack([old.X, X]),
        np.r_[old.labels, labels],
        n_classes,
        Split(np.r_[folds, new_folds], rows, "stratified", "recalibration"),
        [METHODS[name] for name in _METHODS if n_classes > 1],
        seed,
        n_jobs,
        lambda stage, share: None,
    )
    ensemble, trial = search.run()
    typicalities = np.full(len(rows), np.nan)
    typicalities[trial.rows] = trial.typicalities
    typicalities = typicalities[count:]
    tested = ~np.isnan(typicalities)
    if tested.sum() >= FEWEST_TO_RETUNE:
        strangeness = _strangeness_at(ensemble.typicality, typicalities[tested])
        ensemble = replace(ensemble, typicality=Typicality.fit(strangeness))
        typicalities[tested] = ensemble.typicality.of(strangeness)
    return ensemble, typicalities


def _strangeness_at(typicality: Typicality, shares: FloatArray) -> FloatArray:
    """The inverse of `Typicality.of`."""
    held_out = typicality.held_out
    beyond = -np.log((shares * (len(held_out) + 1)).clip(1e-300, 1)) * typicality.decay
    return np.asarray(np.quantile(held_out, 1 - shares) + beyond)
