"""Several observations of one object, as one."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from patrec.arrays import FloatArray
from patrec.decide.priors import align_priors
from patrec.stats.validation import encode_groups, require

_FLOOR = 1e-300  # two observations that rule out each other's classes still give an answer


def fuse(posteriors: Any, objects: Any, priors: Any = None) -> FloatArray:
    """Each object's posteriors, in order of first appearance, by adding log-likelihoods.

    P(c | x₁ … xₙ) ∝ P(c) · Π P(c | xᵢ)/P(c), where `priors` are the P(c) that the posteriors
    assume: equal by default. It takes the observations to be independent given the class.

    >>> fuse([[0.75, 0.25], [0.75, 0.25], [0.4, 0.6]], ["a", "a", "b"]).round(2)
    array([[0.9, 0.1],
           [0.4, 0.6]])
    """
    posteriors = np.asarray(posteriors, np.float64)
    require(
        posteriors.ndim == 2 and bool(np.all((posteriors >= 0) & (posteriors < np.inf))),
        "posteriors must have a row of probabilities for each observation.",
    )
    places = np.arange(posteriors.shape[1])
    shares = align_priors(np.ones(len(places)) if priors is None else priors, places)
    require(bool(shares.all()), "The priors that the posteriors assume must be above 0.")
    evidence = pd.DataFrame(np.log((posteriors + _FLOOR) / shares))
    summed = evidence.groupby(encode_groups(objects, len(posteriors))).sum().to_numpy()
    return np.asarray(softmax(summed + np.log(shares), axis=1))
