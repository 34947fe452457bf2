"""Regression within classes that stays near zero unless the data insist."""

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.kernels.aside import aside

# Prior variances of a slope, as shares of the target's variance. Half the belief is in no effect.
_PRIORS = np.append(0, np.geomspace(1e-4, 1, 13))
_BELIEFS = np.append(0.5, np.full(13, 0.5 / 13))
LEAST_SPARE_ROWS = 3  # beyond the classes and the causes: with fewer, the noise is unknown


def shrunk_slopes(causes: FloatArray, target: FloatArray, classes: IntArray) -> FloatArray:
    """The posterior mean of the slopes of `target` on standardised `causes`. NaN rows are left out.

    Only differences within a class count. No prior lets a cause explain much more than all of the
    target's variance, so a cause that hardly varies within classes gets hardly any slope.

    >>> cause = np.linspace(-1.5, 1.5, 40)
    >>> classes = np.arange(40) // 20
    >>> shrunk_slopes(cause[:, None], 2 * cause + 10 * classes, classes).round(6)
    array([2.])
    """
    table = np.column_stack([target, causes])
    known = ~np.isnan(table).any(axis=1)
    table, classes = table[known] - table[known][:1], classes[known]
    if not table[:, 0].any():
        return np.zeros(causes.shape[1])
    within = table - pd.DataFrame(table).groupby(classes).transform("mean").to_numpy()
    left, sizes, right = aside(np.linalg.svd, within[:, 1:], full_matrices=False)
    kept = sizes > 1e-8
    left, sizes, right = left[:, kept], sizes[kept], right[kept]
    spare = len(table) - len(np.unique(classes)) - len(sizes)
    if spare < LEAST_SPARE_ROWS:
        return np.zeros(causes.shape[1])

    scale = table[:, 0].std()
    along = left.T @ within[:, 0] / scale
    noise = max(np.sum((within[:, 0] / scale - left @ along) ** 2) / (spare - 2), 1e-12)
    variances = noise + _PRIORS[:, None] * sizes**2
    evidence = -0.5 * np.sum(np.log(variances) + along**2 / variances, axis=1)
    weights = _BELIEFS * np.exp(evidence - evidence.max())
    slopes = weights @ (_PRIORS[:, None] * sizes * along / variances) / weights.sum()
    return np.asarray(scale * slopes @ right)
