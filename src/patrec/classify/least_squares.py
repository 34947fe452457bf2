"""The minimum squared error discriminant."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray
from patrec.classify.linear import (
    LinearClassifier,
    Scheme,
    require_scheme,
    sides_of_planes,
    sides_of_rows,
)
from patrec.classify.perceptron import in_own_units, standardised
from patrec.kernels.corrections import widrow_hoff_epoch
from patrec.kernels.pool import single_blas_thread
from patrec.stats.least_squares import PseudoInverse
from patrec.stats.settings import keep_history, most_traced, require_number
from patrec.stats.validation import require, require_count, seed_from, validate_training

_HALVINGS = 8  # of the Widrow-Hoff rate, after which it has converged
_STEPS_TO_JUDGE = 5000  # the error of fewer is too noisy


class LeastSquares(LinearClassifier):
    """Planes of least Σ (d(x) − t)², where t is +1 for a plane's class and −1 for the others.

    Parameters
    ----------
    solver
        "pinv" solves at once by the pseudo-inverse. "widrow-hoff" nears the same solution sample
        by sample, w += ρ·(t − d(x))·x, on standardised features and in random order.
    multi_class
        "argmax" takes the largest of one function a class. "ovr" has the same planes, but its
        `status` is "uncertain" unless just one is positive. "ovo" has a plane for each pair, so
        that a class between two others is not masked by them.
    alpha
        For "pinv", a penalty on the squared weights of the standardised features. "gcv" chooses it
        by generalised cross-validation. "auto" is 0, but "gcv" if there are ten or more features
        and under three rows for each.
    eta0, max_iter, tol
        For "widrow-hoff". ρ starts at `eta0` over the mean ‖x‖², and is halved whenever the mean
        squared error falls by less than `tol`. It ends at the eighth halving, or after `max_iter`
        epochs.
    trace
        Keep each epoch in `history_`: its `epoch`, `plane` (0 unless "ovo"), `rate`, mean squared
        `error`, `coef` and `intercept`.
    random_state
        Seeds the order of the samples.

    Attributes
    ----------
    coef_, intercept_
        In the features' own units. See `LinearClassifier`.
    n_iter_
        Epochs, the most of any plane; 1 for "pinv".

    Examples
    --------
    >>> model = LeastSquares().fit([[1, 2], [2, 0], [3, 1], [2, 3]], [1, 1, -1, -1])
    >>> (np.c_[model.coef_, model.intercept_] * 3).round(6)
    array([[-4., -2., 11.]])
    """

    def __init__(
        self,
        solver: Literal["pinv", "widrow-hoff"] = "pinv",
        *,
        multi_class: Scheme = "argmax",
        alpha: float | Literal["auto", "gcv"] = "auto",
        eta0: float = 0.5,
        max_iter: int = 100_000,
        tol: float = 1e-4,
        trace: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.solver = solver
        self.multi_class = multi_class
        self.alpha = alpha
        self.eta0 = eta0
        self.max_iter = max_iter
        self.tol = tol
        self.trace = trace
        self.random_state = random_state

    @property
    def scheme(self) -> Scheme:
        return self.multi_class

    def fit(self, X: Any, y: Any) -> Self:
        require(self.solver in ("pinv", "widrow-hoff"), 'solver must be "pinv" or "widrow-hoff".')
        require_scheme(self.multi_class)
        if self.alpha != "gcv":
            require_number("alpha", self.alpha, zero=True, auto=True)
        require(
            self.solver == "pinv" or self.alpha in ("auto", 0), 'alpha needs the solver "pinv".'
        )
        require_number("eta0", self.eta0)
        require_number("tol", self.tol, zero=True, most=1)
        require_count("max_iter", self.max_iter)
        X, self.classes_, labels = validate_training(self, X, y)
        planes = sides_of_planes(self.multi_class, len(self.classes_))
        history: list[dict[str, Any]] = []
        fits = []
        with single_blas_thread():
            for place, group in enumerate([[p] for p in planes] if self._is_pairwise else [planes]):
                sides = np.column_stack([sides_of_rows(labels, *plane) for plane in group])
                rows = sides[:, 0] >= 0 if self._is_pairwise else slice(None)
                targets = 2.0 * sides[rows] - 1
                if self.solver == "pinv":
                    fits.append((*self._at_once(X[rows], targets), 1, True))
                else:
                    fits.append(self._by_steps(X[rows], targets, place, history))
        coefs, intercepts, epochs, converged = zip(*fits, strict=True)
        self.coef_, self.intercept_ = np.concatenate(coefs), np.concatenate(intercepts)
        self.n_iter_ = max(epochs)
        keep_history(self, history)
        if not all(converged):
            message = 'Widrow-Hoff stopped at max_iter. Raise it, or use the solver "pinv".'
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _at_once(self, X: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray]:
        inverse = PseudoInverse.of(X)
        choosers = {"auto": inverse.ridge_if_few, "gcv": inverse.best_ridge}
        ridge = choosers[self.alpha](targets) if isinstance(self.alpha, str) else self.alpha
        return inverse.in_own_units(inverse.solve(targets, ridge))

    def _by_steps(
        self, X: FloatArray, targets: FloatArray, plane: int, history: list[dict[str, Any]]
    ) -> tuple[FloatArray, FloatArray, int, bool]:
        samples, weights = standardised(X), np.zeros((targets.shape[1], X.shape[1] + 1))
        random = np.random.default_rng(seed_from(self.random_state))
        first_rate = self.eta0 / (1 + np.count_nonzero(samples.inverse))
        errors, former, halvings, epoch = [], np.inf, 0, 0
        while halvings < _HALVINGS and epoch < self.max_iter:
            epoch, rate = epoch + 1, float(first_rate / 2**halvings)
            order = random.permutation(len(X))
            errors.append(widrow_hoff_epoch(samples, targets, order, rate, weights))
            if self.trace and len(history) < most_traced(weights.size):
                coef, intercept = in_own_units(weights, samples.mean)
                step = {"epoch": epoch, "plane": plane, "rate": rate, "error": errors[-1]}
                history.append(step | {"coef": coef, "intercept": intercept})
            if len(errors) >= min(_STEPS_TO_JUDGE / len(X), 20):
                error = sum(errors) / len(errors)
                halvings += error >= former - self.tol
                errors, former = [], error
        return *in_own_units(weights, samples.mean), epoch, halvings == _HALVINGS
