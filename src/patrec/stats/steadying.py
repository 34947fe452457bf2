"""Choosing how far to pool and shrink the classes' covariances, by leaving one row out."""

from collections.abc import Sequence

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.left_out import MANY_FOR_A_FEATURE, LeftOut
from patrec.kernels.transposing import Frame
from patrec.stats.gaussian import Moments, inverse_factors
from patrec.stats.scaling import Scaling

_ROWS_TO_JUDGE = 640
# Multiples of the golden ratio spread evenly over [0, 1), and fall in step with no order of rows.
_PLACES = np.sort(np.arange(_ROWS_TO_JUDGE) * (5**0.5 - 1) / 2 % 1)
_LEAST_GAIN = 0.1  # in the summed Brier score, where one confident error counts 2
_FEATURES_FOR_COPIES = 8  # in fewer, rows are equal by chance, and each of them counts


def best_setting(
    X: FloatArray,
    labels: IntArray,
    scaling: Scaling,
    moments: Moments,
    grid: tuple[Sequence[float], Sequence[float]],
    n_jobs: int | None,
    whole: bool = True,
) -> tuple[float, float, FloatArray]:
    """A pooling and a shrinkage from the `grid`, and the inverse factors that they give.

    Go downhill on the leave-one-out Brier score, which is smoother than the count of errors. The
    path starts amid the grid, or at its cautious end if the rows are few for the features.
    Unless X is the `whole` of the rows, it is those at `judged_places`, and copies are no matter.
    """
    poolings, shrinkages = grid
    is_settled = len(poolings) == len(shrinkages) == 1
    count, is_open = int(moments.counts.sum()), not is_settled and moments.scatters.ndim == 3
    if whole and is_open and len(rows := _few_distinct(X, labels, scaling)):
        return setting_of_distinct(X[rows], labels[rows], scaling, moments, grid, n_jobs)

    here = (len(poolings) - 1) // 2, len(shrinkages) // 2
    if count - len(moments.counts) < 4 * X.shape[1]:
        here = len(poolings) // 2, len(shrinkages) - 1
    factors = inverse_factors(moments.covariances(poolings[here[0]], shrinkages[here[1]]))
    if is_settled or count == len(moments.counts):
        return poolings[here[0]], shrinkages[here[1]], factors
    left_out = _judges(X, labels, scaling, moments)

    def score(place: tuple[int, int], factors: FloatArray) -> float:
        pooling, kept = poolings[place[0]], 1.0 - shrinkages[place[1]]
        return left_out.brier(factors, kept * (1 - pooling), kept * pooling, n_jobs)

    least, seen = score(here, factors), {here}
    for step in (0, -1), (0, 1), (-1, 0), (1, 0), (0, -1), (0, 1):
        while least > _LEAST_GAIN and (there := (here[0] + step[0], here[1] + step[1])) not in seen:
            if not (0 <= there[0] < len(poolings) and 0 <= there[1] < len(shrinkages)):
                break
            seen.add(there)
            tried = inverse_factors(moments.covariances(poolings[there[0]], shrinkages[there[1]]))
            if not (brier := score(there, tried)) < least - _LEAST_GAIN:
                break
            here, least, factors = there, brier, tried
    return poolings[here[0]], shrinkages[here[1]], factors


def setting_of_distinct(
    X: FloatArray,
    labels: IntArray,
    scaling: Scaling,
    moments: Moments,
    grid: tuple[Sequence[float], Sequence[float]],
    n_jobs: int | None,
) -> tuple[float, float, FloatArray]:
    """As `best_setting`, where X has one of each of the rows behind `moments`."""
    kind = "shared" if len(moments.scatters) == 1 else "full"
    distinct = type(moments).of(scaling.transform(X), labels, len(moments.counts), kind)
    pooling, shrinkage, _ = best_setting(X, labels, scaling, distinct, grid, n_jobs)
    return pooling, shrinkage, inverse_factors(moments.covariances(pooling, shrinkage))


def judged_places(count: int) -> IntArray:
    """Which of so many rows, of classes that have at least two, are left out in turn."""
    return (_PLACES * count).astype(np.intp) if count > _ROWS_TO_JUDGE else np.arange(count)


def most_distinct(count: int, width: int) -> int:
    """Of so many rows, if copies are to vouch for a row left out."""
    return min(4 * count // 5, MANY_FOR_A_FEATURE * width) * (width >= _FEATURES_FOR_COPIES)


def _judges(X: FloatArray, labels: IntArray, scaling: Scaling, moments: Moments) -> LeftOut:
    if 1 in moments.counts.tolist():
        has_others = moments.counts[labels] > 1
        X, labels = X[has_others], labels[has_others]
    if len(X) > _ROWS_TO_JUDGE:
        rows = judged_places(len(X))
        X, labels = X.take(rows, axis=0), labels[rows]
    return LeftOut(
        X, labels, moments.counts, moments.means, Frame(scaling.mean, 1 / scaling.scale, np.inf)
    )


def _few_distinct(X: FloatArray, labels: IntArray, scaling: Scaling) -> IntArray:
    """The distinct rows, if they are so few that copies would vouch for a row left out."""
    count, width = X.shape
    if most := most_distinct(count, width):
        # Equal rows have equal keys, so most data is cleared without comparing rows.
        keys = np.einsum("ij,j", X[: 2 * most], np.sin(np.arange(1, width + 1)) / scaling.scale)
        keys.sort()
        if np.count_nonzero(keys[1:] != keys[:-1]) < most:
            rows = np.unique(np.column_stack([X, labels]), axis=0, return_index=True)[1]
            if len(rows) <= most:
                return np.sort(rows)
    return np.empty(0, np.intp)
