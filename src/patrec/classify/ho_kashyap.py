"""The Ho-Kashyap procedure, which also tells whether classes are linearly separable.

Y holds the augmented samples, those of the negative class with their sign changed. The procedure
seeks the least ‖Ya − b‖² over the weights a and the margins b ≥ 1. Since Yᵀe = 0 for the error
e = Ya − b, an e ≤ 0 that is not 0 gives weights −e under which both classes have the same mean.
Their convex hulls then meet, which proves that no plane separates them.
"""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from patrec.arrays import FloatArray
from patrec.classify.base import as_decision_function
from patrec.classify.linear import LinearClassifier, Scheme, sides_of_planes, sides_of_rows
from patrec.kernels.pool import single_blas_thread
from patrec.kernels.tiles import middle
from patrec.stats.least_squares import PseudoInverse
from patrec.stats.settings import keep_history, most_traced, require_number
from patrec.stats.validation import require, require_count, validate_training

_ROUNDING = 1e-7


class _Step(NamedTuple):
    coef: FloatArray
    intercept: FloatArray
    margins: FloatArray
    errors: FloatArray
    separable: bool | None


class HoKashyap(LinearClassifier):
    """Least squares in which the margins b are learned too: a = Y⁺b, then b += ρ·(e + |e|).

    It ends with a plane that separates the classes, or with the proof that there is none.

    Parameters
    ----------
    multi_class
        "ovo" has a plane for each pair of classes, "ovr" one for each class against the rest.
    eta0
        ρ, above 0 and at most 1.
    max_iter
        Steps for each plane. If they give no verdict, it warns.
    plain_steps
        The steps above can take millions of turns. After this many come Newton steps on the same
        criterion, which fit the samples with Ya < 1 alone. None keeps to the plain ones.
    trace
        Keep each step in `history_`: its `step`, `plane`, `coef`, `intercept`, and the `margins`
        b and `errors` e of the plane's samples.

    Attributes
    ----------
    separable_
        True if every plane separates its classes, False if one cannot, None if it could not tell.
    verdicts_
        The same for each plane.
    coef_, intercept_
        In the features' own units. See `LinearClassifier`.
    n_iter_
        Steps, the most of any plane.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> HoKashyap().fit(corners, [0, 0, 0, 1]).separable_  # AND
    True
    >>> HoKashyap().fit(corners, [0, 1, 1, 0]).separable_  # XOR
    False
    """

    def __init__(
        self,
        multi_class: Literal["ovo", "ovr"] = "ovo",
        *,
        eta0: float = 0.5,
        max_iter: int = 1000,
        plain_steps: int | None = 30,
        trace: bool = False,
    ) -> None:
        self.multi_class = multi_class
        self.eta0 = eta0
        self.max_iter = max_iter
        self.plain_steps = plain_steps
        self.trace = trace

    @property
    def scheme(self) -> Scheme:
        return self.multi_class

    @property
    def separable_(self) -> bool | None:
        return False if False in self.verdicts_ else None if None in self.verdicts_ else True

    def fit(self, X: Any, y: Any) -> Self:
        require(self.multi_class in ("ovo", "ovr"), 'multi_class must be "ovo" or "ovr".')
        require_number("eta0", self.eta0, most=1)
        require_count("max_iter", self.max_iter)
        if self.plain_steps is not None:
            require_count("plain_steps", self.plain_steps)
        X, self.classes_, labels = validate_training(self, X, y)
        history: list[dict[str, Any]] = []
        lasts, self.n_iter_ = [], 0
        planes = sides_of_planes(self.multi_class, len(self.classes_))
        with single_blas_thread():
            of_all = None if self._is_pairwise else PseudoInverse.of(X)
            for plane, classes in enumerate(planes):
                sides = sides_of_rows(labels, *classes)
                rows = np.flatnonzero(sides >= 0)
                own = X if of_all else X[rows]
                steps = self._steps(
                    own, of_all or PseudoInverse.of(own), 2.0 * sides[rows, None] - 1
                )
                for count, step in enumerate(islice(steps, self.max_iter), 1):
                    self.n_iter_ = max(self.n_iter_, count)
                    if self.trace and len(history) < most_traced(2 * len(X) + X.shape[1]):
                        history.append({"step": count, "plane": plane} | step._asdict())
                        del history[-1]["separable"]
                    if step.separable is not None:
                        break
                lasts.append((step.coef, step.intercept, step.separable))
        coefs, intercepts, verdicts = zip(*lasts, strict=True)
        self.coef_, self.intercept_ = np.concatenate(coefs), np.concatenate(intercepts)
        self.verdicts_ = list(verdicts)
        keep_history(self, history)
        if None in verdicts:
            is_capped = self.n_iter_ == self.max_iter
            remedy = "Raise max_iter." if is_capped else "They touch, or rounding hides the gap."
            warnings.warn(
                f"Ho-Kashyap could not tell in {self.n_iter_:,} steps whether the classes are "
                f"linearly separable, for {verdicts.count(None)} of {len(verdicts)} planes. "
                + remedy,
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def class_scores(self, X: Any) -> FloatArray:
        # A plane through a thin gap is very steep, yet no surer, so large values count less.
        return np.arcsinh(super().class_scores(X))

    def decision_function(self, X: Any) -> FloatArray:
        return as_decision_function(super().class_scores(X))

    def _steps(self, X: FloatArray, inverse: PseudoInverse, signs: FloatArray) -> Iterator[_Step]:
        margins: FloatArray = np.ones_like(signs)
        values: FloatArray

        def judged(plane: tuple[FloatArray, FloatArray], values: FloatArray) -> _Step:
            errors = values - margins
            verdict = True if values.min() > _ROUNDING else None
            if verdict is None and errors.max() < _ROUNDING and _hulls_meet(X, signs, -errors):
                verdict = False
            return _Step(*plane, margins[:, 0], errors[:, 0], verdict)

        # Few rows are separated by almost any plane, so a steadier one gets the first try.
        if ridge := inverse.ridge_if_few(signs):
            weights = inverse.solve(signs, ridge)
            step = judged(inverse.in_own_units(weights), signs * inverse.values(weights))
            if step.separable:
                yield step
        for _ in range(self.plain_steps or self.max_iter):
            weights = inverse.solve(signs * margins)
            plane, values = inverse.in_own_units(weights), signs * inverse.values(weights)
            yield judged(plane, values)
            errors = values - margins
            margins = margins + self.eta0 * (errors + np.abs(errors))
        while (moved := _newton_step(X, signs, plane, values)) is not None:
            plane, values = moved
            margins = np.maximum(values, 1)
            yield judged(plane, values)


def _newton_step(
    X: FloatArray, signs: FloatArray, plane: tuple[FloatArray, FloatArray], values: FloatArray
) -> tuple[tuple[FloatArray, FloatArray], FloatArray] | None:
    """A plane of less Σ (1 − Ya)² over the samples with Ya < 1, and its Ya; or None."""
    short = values[:, 0] < 1
    inverse, (coef, intercept) = PseudoInverse.of(X[short]), plane
    change = inverse.solve((signs * (1 - values))[short])
    gains = signs * (inverse.scaling.transform(X) @ change[:, :-1].T + change[:, -1])
    turn, shift = inverse.in_own_units(change)
    criterion = np.square(np.minimum(values - 1, 0)).sum()
    for length in 0.5 ** np.arange(30):
        if np.square(np.minimum(values + length * gains - 1, 0)).sum() < criterion:
            return (coef + length * turn, intercept + length * shift), values + length * gains
    return None


def _hulls_meet(X: FloatArray, signs: FloatArray, weights: FloatArray) -> bool:
    """Whether the two classes have the same weighted mean, but for rounding."""
    counts = weights[:, 0] > _ROUNDING
    offsets = np.column_stack([X[counts] - middle(X[counts]), np.ones(counts.sum())])
    terms = offsets * (signs * weights)[counts]
    return bool((np.abs(terms.sum(axis=0)) <= _ROUNDING * np.abs(terms).sum(axis=0)).all())
