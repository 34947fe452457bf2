"""One training of a BP network: running a solver, keeping the curves, and when to stop."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from patrec.arrays import FloatArray
from patrec.kernels.backpropagation import CLASSIC, ERROR, GRADIENT, Rule, Run
from patrec.kernels.layers import SOFTMAX, Examples, Net
from patrec.kernels.pool import single_blas_thread

_ROWS_FOR_FIRST_ERROR = 512
_EPOCHS_AT_ONCE = 10_000


@dataclass
class Training:
    """Changes `net`. Afterwards `stop` is "goal", "settled", "overflow" or "max_iter"."""

    net: Net
    examples: Examples
    held_out: Examples | None
    rule: Rule
    max_iter: int
    tol: float
    patience: int
    early_stopping: bool
    most_traced: int
    seed: int
    n_jobs: int | None

    errors: list[float] = field(default_factory=list)
    held_out_errors: list[float] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    stop: str | None = None
    first_error: float = math.inf
    kept_epoch: int = 0

    @property
    def blind_error(self) -> float:
        """The least error of a network that ignores its inputs."""
        _, targets, labels = self.examples
        shares = np.bincount(labels, minlength=len(targets)) / len(labels)
        if self.net.output == SOFTMAX:
            return float(-shares @ np.log(shares.clip(1e-300)))
        return float(np.mean(shares @ (targets - shares @ targets) ** 2))

    def run(self, start: FloatArray) -> FloatArray:
        """From the first weights to the last, or to those best on the held-out rows."""
        self._places, self._lowest, self._mark, self._stale = self.net.places(), np.inf, np.inf, 0
        self.net.weights[self._places] = start
        self._solver = Run(self.net, self.examples, self.rule, self.seed, self.n_jobs)
        if self.held_out is not None:
            self._validation = self._measuring(self.held_out)
        if self.rule.solver == CLASSIC:  # its epochs judge a step and prepare the next
            self.first_error = float(self._solver.epochs(1)[0])
        else:
            X, targets, labels = self.examples
            rows = np.arange(0, len(X), -(-len(X) // _ROWS_FOR_FIRST_ERROR))
            self.first_error = float(
                self._measuring(Examples(X[rows], targets, labels[rows])).epochs(1)[0]
            )
        self._kept = self._solver.weights.copy()
        self._trace(self.first_error)
        if self.rule.solver == GRADIENT:
            self._by_lbfgs(start)
        while self.stop is None:
            is_watched = self.held_out is not None or len(self.history) < self.most_traced
            most = min(self.max_iter - len(self.errors), self.patience - self._stale)
            self._note(self._solver.epochs(1 if is_watched else min(most, _EPOCHS_AT_ONCE)))
        if not self.early_stopping:
            self._kept, self.kept_epoch = self._solver.weights, len(self.errors)
        if not np.isfinite(self._kept).all():
            self.stop = "overflow"
        return self._kept[self._places].astype(np.float64)

    def _measuring(self, examples: Examples) -> Run:
        net = self.net._replace(weights=self._solver.weights)
        return Run(net, examples, Rule(ERROR, len(examples.X)), n_jobs=self.n_jobs)

    def _by_lbfgs(self, start: FloatArray) -> None:
        from scipy.optimize import minimize

        net, places = self.net, self._places
        latest: list[FloatArray] = [np.empty(0)]

        def objective(weights: FloatArray) -> tuple[float, FloatArray]:
            net.weights[places] = weights
            latest[0] = self._solver.epochs(1)
            return self._solver.objective, net.gradient[places].astype(np.float64)

        def after_step(_: FloatArray) -> None:  # the last point tried is the one taken
            self._note(latest[0])
            if self.stop:
                raise StopIteration

        limits = {
            "maxiter": min(self.max_iter, 2**30),
            "maxfun": 2**30,
            "gtol": self.tol,
            "ftol": 0,
        }
        with single_blas_thread():
            found = minimize(
                objective, start, method="L-BFGS-B", jac=True, callback=after_step, options=limits
            )
        objective(found.x)
        if not self.errors:
            self._note(latest[0])
        self.stop = self.stop or "settled"

    def _note(self, errors: FloatArray) -> None:
        """Take in the errors of some epochs: of just one, if there is more to look at."""
        watched = errors.tolist()
        self.errors += watched
        if self.held_out is not None:
            self.held_out_errors.append(float(self._validation.epochs(1)[0]))
        if self.early_stopping:
            watched = self.held_out_errors[-1:]
            if watched[0] < self._lowest:
                self._lowest, self.kept_epoch = watched[0], len(self.errors)
                self._kept[:] = self._solver.weights
        if self.patience < self.max_iter:
            for error in watched:
                if error < self._mark - self.tol:
                    self._mark, self._stale = error, -1
                self._stale += 1
        self._trace(self.errors[-1])
        if not math.isfinite(self.errors[-1]):
            self.stop = "overflow"
        elif self.errors[-1] <= self.rule.goal:
            self.stop = "goal"
        elif self._stale >= self.patience:
            self.stop = "settled"
        elif len(self.errors) >= self.max_iter:
            self.stop = "max_iter"

    def _trace(self, error: float) -> None:
        if len(self.history) < self.most_traced:
            step = {"epoch": len(self.errors), "error": error}
            if self.rule.solver != GRADIENT:
                step["rate"] = self._solver.rate
            if self.rule.solver == CLASSIC:
                step["undone"] = self._solver.was_undone
            weights = self._solver.weights[self._places].astype(np.float64)
            self.history.append(step | {"weights": weights})
