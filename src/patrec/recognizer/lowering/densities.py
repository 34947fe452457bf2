"""The class scores of Bayes' rule on estimated densities."""

from typing import Any

import numpy as np
from scipy.special import gammaln

from patrec import classify
from patrec.arrays import FloatArray
from patrec.classify.density_bayes import _IMPOSSIBLE
from patrec.classify.gaussian_bayes import discriminants
from patrec.density import Gaussian, GaussianMixture, KNNDensity, Parzen
from patrec.density.kernel_pool import mixture_scores
from patrec.kernels import gaussian as kernel
from patrec.kernels.gaussian import Scores
from patrec.program.building import Vector, join, where
from patrec.recognizer.lowering.formulas import log1p, log_sum_exp, refuse


def gaussian(model: classify.GaussianBayes, x: Vector) -> Vector:
    scores = discriminants(model.factored_means, model.factors_, model._log_priors())
    z = (x - model.scaling_.mean) * (1 / model.scaling_.scale)
    if model.span_:
        z = z.times(model.span_.projection)
    if isinstance(scores, Scores):
        return _tempered(_quadratics(scores, z))
    constants, weights = scores
    return _tempered(z.times(weights) + constants)


def shared_kernels(model: classify.SharedKernelClassifier, x: Vector) -> Vector:
    logs = _quadratics(Scores.gaussian(model.means_, model.factors_), x)
    mixed = (log_sum_exp(logs[each > 0] + np.log(each[each > 0])) for each in model.weights_)
    return _by_bayes(join(mixed), model._log_priors())


def densities(model: classify.DensityBayes, x: Vector) -> Vector:
    logs = join(_log_density(each, x) for each in model.densities_)
    return _by_bayes(logs.within(-_IMPOSSIBLE), model._log_priors())


def _log_density(density: Any, x: Vector) -> Vector:
    if type(density) is Gaussian:
        return _normal_or_student(density, x)
    if type(density) is GaussianMixture:
        scores = mixture_scores(density.weights_, density.means_, density.factors_)
        return log_sum_exp(_quadratics(scores, x))
    if type(density) is Parzen:
        widths, count = density.widths_, len(density.samples_)
        shape = widths / widths[0]  # mostly 1, and then the samples stay exact in float32
        squares = (x / shape).distances_to(density.samples_ / shape)
        volume = np.log(widths * np.sqrt(2 * np.pi)).sum()
        return log_sum_exp(squares * (-0.5 / widths[0] ** 2)) - float(np.log(count) + volume)
    if type(density) is not KNNDensity:
        refuse(f"DensityBayes with {type(density).__name__}")
    (count, width), k = density.index_.references.shape, density.n_neighbors_
    squares = (x / density.scales_).distances_to(density.index_.references)
    last = squares[squares.smallest(k)[-1]]
    radius = where(last > 0, last.at_most(1e300).apply("sqrt"), density.tie_radius_)
    ball = width / 2 * np.log(np.pi) - gammaln(width / 2 + 1) + np.log(density.scales_).sum()
    return radius.apply("log") * -float(width) + float(np.log(k / count) - ball)


def _normal_or_student(density: Gaussian, x: Vector) -> Vector:
    scores, width = Scores.gaussian(density.mean_[None], density.factor_[None]), len(x)
    normal, peak = _quadratics(scores, x), scores.constants[0]
    if density.degrees_of_freedom_ is None:
        return normal
    degrees = density.degrees_of_freedom_ - width + 1
    power = (degrees + width) / 2
    top = peak + gammaln(power) - gammaln(degrees / 2) - width / 2 * np.log(degrees / 2)
    return log1p((normal - peak) * float(-2 / degrees)) * -float(power) + float(top)


def _quadratics(scores: Scores, x: Vector) -> Vector:
    constants, means, factors = scores
    if factors.shape[2] == 1:
        z = (x[np.tile(np.arange(len(x)), len(means))] - means) * factors
    else:
        factors = np.tril(factors)
        z = x.times(np.vstack([*factors])) - np.einsum("gij,gj->gi", factors, means)
    return constants - ((z * z).reduce("sum", len(means)) * 0.5).at_most(kernel._FARTHEST)


def _by_bayes(logs: Vector, log_priors: FloatArray) -> Vector:
    return _tempered(logs - logs.reduce("max") + log_priors)


def _tempered(joint: Vector) -> Vector:
    """As `classify.bayes.tempered`, from ln (prior · density)."""
    below = joint - joint.reduce("max")
    surprises = below.apply("exp").reduce("sum").apply("log") - below
    return log1p(surprises.at_most(1e300) / 3) * -3
