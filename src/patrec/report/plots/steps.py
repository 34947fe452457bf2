"""A model as it was at a step of its `history_`."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from patrec.arrays import FloatArray, IntArray
from patrec.errors import InputError
from patrec.report.plots.given import history_to


@dataclass(frozen=True)
class _Centres:
    cluster_centers_: FloatArray

    def predict(self, X: Any) -> IntArray:
        return np.asarray(cdist(X, self.cluster_centers_).argmin(axis=1))


@dataclass(frozen=True)
class _Normals:
    cluster_centers_: FloatArray
    covariances: list[FloatArray]
    weights: FloatArray

    def predict(self, X: Any) -> IntArray:
        return np.asarray(self._logs(X).argmax(axis=1))

    def score_samples(self, X: Any) -> FloatArray:
        return np.asarray(logsumexp(self._logs(X), axis=1))

    def _logs(self, X: Any) -> FloatArray:
        parts = zip(self.cluster_centers_, self.covariances, strict=True)
        logs = [multivariate_normal(*each, allow_singular=True).logpdf(X) for each in parts]
        return np.asarray(np.column_stack(logs) + np.log(self.weights.clip(1e-300)))


def at_step(model: Any, step: int | None) -> Any:
    """Something that predicts as the model then did. The model itself stays as it is."""
    if step is None:
        return model
    history = history_to(model, step)
    state, then = history[-1], copy.copy(model)
    if "coef" in state:
        then.coef_, then.intercept_ = np.zeros_like(model.coef_), np.zeros_like(model.intercept_)
        for each in history:  # a step may change one plane of several
            first = 0 if np.size(each["coef"]) == model.coef_.size else each["plane"]
            where = slice(first, first + np.size(each["intercept"]))
            then.coef_[where], then.intercept_[where] = each["coef"], each["intercept"]
        return then
    centres: Any = state.get("centers", state.get("means"))
    if "covariances" in state and not hasattr(model, "classes_"):
        spreads = list(state["covariances"])
        if getattr(model, "covariance_type", "") == "tied" and np.ndim(spreads) == 2:
            spreads = [np.array(spreads)] * len(centres)
        return _Normals(np.asarray(centres), spreads, np.asarray(state["weights"]))
    if "centers" in state:
        return _Centres(np.asarray(centres))
    if "weights" in state and hasattr(model, "cluster_centers_"):
        then.cluster_centers_ = np.reshape(state["weights"], model.cluster_centers_.shape)
        return then
    if "weights" in state and hasattr(model, "layer_sizes_"):
        then.weights_ = state["weights"]
        return then
    raise InputError(
        f"The steps of this {type(model).__name__} do not hold the whole model. Leave step out."
    )
