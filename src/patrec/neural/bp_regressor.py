"""The back-propagation network (BP网络) as a regression."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_array, validate_data

from patrec.arrays import FloatArray
from patrec.kernels.layers import Examples
from patrec.neural.bp import BPNetwork
from patrec.stats.lazy import require_in_memory
from patrec.stats.scaling import Scaling
from patrec.stats.validation import require, validate_new

_LARGEST_TARGET = 1e150


class BPRegressor(RegressorMixin, BPNetwork):
    """Layers of units y = f(w·x + b) with linear outputs, trained on the mean squared error.

    It has the parameters and attributes of `BPClassifier`, with these differences:

    - `standardize` applies to the targets too. The outputs are scaled back by `target_scaling_`.
    - The curves and the `goal` are in the target's own units, squared. Several targets count alike:
      theirs is the error in standard units times their mean variance. `tol` is in standard units.
    - "auto" is 0 for `noise`, and for `alpha` grows with the scatter of the targets: that about a
      linear fit or, if less, that between neighbouring rows.

    Examples
    --------
    >>> x = np.linspace(0, 6, 100)[:, None]
    >>> BPRegressor().fit(x, 100 * np.sin(x[:, 0])).score(x, 100 * np.sin(x[:, 0])) > 0.999
    True
    """

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        X_val: Any = None,
        y_val: Any = None,
        coefs_init: Any = None,
        intercepts_init: Any = None,
    ) -> Self:
        """`X_val` and `y_val` give the validation curve. The start is random unless it is given."""
        require_in_memory(X)
        X, y = validate_data(self, X, y, dtype=np.float64, order="C", multi_output=True)
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        require(
            np.abs(y).max() < _LARGEST_TARGET,
            f"Targets beyond ±{_LARGEST_TARGET:.0e} are too large to square. Scale them.",
        )
        require((X_val is None) == (y_val is None), "Give both X_val and y_val, or neither.")
        Y = y.reshape(len(X), -1)
        scaling, held_out = self._scaling_of(Y), None
        if X_val is not None:
            X_val = validate_new(self, X_val)
            Y_val = check_array(y_val, dtype=np.float64, ensure_2d=False, input_name="y_val")
            Y_val = Y_val.reshape(len(Y_val), -1)
            require(
                Y_val.shape == (len(X_val), Y.shape[1]),
                "y_val must have a row for each row of X_val, and the columns of y.",
            )
            held_out = Examples(X_val, scaling.transform(Y_val), np.arange(len(X_val)))
        examples = Examples(X, scaling.transform(Y), np.arange(len(X)))
        unit = max(float(np.mean(scaling.scale**2)), np.finfo(float).tiny)
        self._learn(examples, held_out, "identity", (coefs_init, intercepts_init), unit)
        varies = (Y[0] != Y).any(axis=0) | (not self.standardize)  # a constant is given exactly
        self.target_scaling_, self.is_flat_ = (
            Scaling(scaling.mean, scaling.scale * varies),
            y.ndim == 1,
        )
        return self

    def predict(self, X: Any) -> FloatArray:
        """Shaped like `y`."""
        values = self._net_inputs(X)
        values *= self.target_scaling_.scale
        values += self.target_scaling_.mean
        return values[:, 0] if self.is_flat_ else values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
