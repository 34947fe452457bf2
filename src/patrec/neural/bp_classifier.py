"""The back-propagation network (BP网络) as a classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, log_softmax

from patrec.arrays import Array, FloatArray
from patrec.classify.base import Classifier
from patrec.kernels.feedforward import to_shares
from patrec.kernels.layers import Examples
from patrec.limits import MOST_CLASSES
from patrec.neural.bp import BPNetwork
from patrec.stats.validation import require, validate_new, validate_training


class BPClassifier(Classifier, BPNetwork):
    """Layers of units y = f(w·x + b), with an output for each class, trained by back-propagation.

    The classic solver has logistic outputs, and its error is the mean squared difference from
    targets of 0 and 1. The other solvers have a softmax, and their error is the mean log loss.

    Parameters
    ----------
    hidden_layer_sizes
        The units of each hidden layer; () for none.
    activation, slope
        Of the hidden units: "relu", tanh(slope·z), or "logistic" (also called "sigmoid"),
        1/(1 + exp(−slope·z)). Logistic outputs have the same slope.
    solver
        "adam" learns from small batches. "lbfgs" is a quasi-Newton method for small tables.
        "classic" takes a step for each epoch, Δw(k+1) = η·Δw(k) − α(k)·(1 − η)·∂E/∂w.
    alpha
        A penalty of alpha·‖W‖²/2 on the summed log loss, or alpha·‖W‖² on the summed squares.
        "auto" is 1, or less under 200 rows; and 0 for the classic solver or with a `goal`.
        With Adam's default epochs and rate, 100 to 3,000 rows get a trial on 70% of them first. If
        that overfits, "auto" is up to 16 times as much.
    noise
        For "adam": the deviation of the noise added to the inputs in training. "auto" is 0.1, but 0
        with a `goal` or without `standardize`.
    batch_size, shuffle
        For "adam". "auto" is 64 rows, and up to 256 for large tables.
    learning_rate
        "constant", or the solver's own schedule. Adam's is "cosine": after a short rise, the rate
        falls to 0 at `max_iter`. The classic one is "adaptive": α grows by 5% when the error falls;
        when the error rises by over 4%, the step is undone and α shrinks by 30%.
    learning_rate_init
        α at the start, or at the top of the cosine. "auto" is 0.2 for the classic solver, and 0.01
        for Adam, or less above 64 features.
    momentum
        η, or Adam's β₁.
    max_iter
        Epochs. "auto" is 100 for Adam and 100,000 for the classic solver, as far as the size of the
        table allows, and 1,000 for "lbfgs".
    goal
        Stop once the training error is this low.
    tol, n_iter_no_change
        Stop when the error has not fallen by `tol` in so many epochs. With "auto", neither the
        cosine nor the way to a `goal` is cut short, unless by `early_stopping`.
    early_stopping, validation_fraction
        Watch the error on held-out rows instead, and keep the weights that were best on them. They
        are this share of each class, unless `fit` is given its own.
    standardize
        Whether to bring each feature to mean 0 and variance 1.
    trace
        Keep the start and the first 10,000 epochs in `history_`: `epoch`, `error`, `rate`,
        `weights` (see `unpack`) and, for the classic solver, whether the step was `undone`.
    random_state
        Seeds the first weights, the order of the rows, the noise and the held-out rows.
    n_jobs
        Threads for wide networks and for large predictions; all cores by default.

    Attributes
    ----------
    coefs_, intercepts_
        For each layer: inputs × units, and units. The first takes the features after `scaling_`.
        They are views of `weights_`.
    loss_curve_, validation_loss_curve_
        The error in each epoch, without the penalty. Adam's training error is a mean over the
        epoch's batches. The second is empty if no rows are held out.
    n_iter_, kept_epoch_, loss_
        The epochs run; the one whose weights are kept, counted from 1; and its training error.
    alpha_
        The penalty used.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> model = BPClassifier(4, "logistic", solver="classic", goal=1e-4).fit(X, y)
    >>> model.predict(X), model.loss_ <= 1e-4
    (array([0, 1, 1, 0]), True)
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
        X, self.classes_, labels = validate_training(self, X, y)
        count = len(self.classes_)
        require(
            count <= MOST_CLASSES, f"There are {count:,} classes; the limit is {MOST_CLASSES:,}."
        )
        require((X_val is None) == (y_val is None), "Give both X_val and y_val, or neither.")
        targets, held_out = np.eye(count), None
        if X_val is not None:
            X_val, y_val = validate_new(self, X_val), np.asarray(y_val)
            require(
                y_val.shape == X_val.shape[:1], "y_val must have a label for each row of X_val."
            )
            known = pd.Index(self.classes_).get_indexer(pd.Index(y_val))
            require(
                (known >= 0).all(), f'y_val has the class "{y_val[known.argmin()]}", which y lacks.'
            )
            held_out = Examples(X_val, targets, known)
        output = "logistic" if self.solver == "classic" else "softmax"
        self._learn(Examples(X, targets, labels), held_out, output, (coefs_init, intercepts_init))
        return self

    def outputs(self, X: Any) -> FloatArray:
        """What the output units give, rows × classes. Logistic ones need not sum to 1."""
        values = self._net_inputs(X)
        if self.out_activation_ == "logistic":
            return np.asarray(expit(self.slope * values))
        to_shares(values, 0.0)
        return values

    def predict(self, X: Any) -> Array:
        is_softmax = getattr(self, "out_activation_", None) == "softmax"  # which keeps the order
        best = (self._net_inputs if is_softmax else self.predict_proba)(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> FloatArray:
        values = self._net_inputs(X)
        to_shares(values, float(self.slope) if self.out_activation_ == "logistic" else 0.0)
        return values

    def predict_log_proba(self, X: Any) -> FloatArray:
        values = self._net_inputs(X)
        values = log_expit(self.slope * values) if self.out_activation_ == "logistic" else values
        return np.asarray(log_softmax(values, axis=1))

    def class_scores(self, X: Any) -> FloatArray:
        return self.predict_log_proba(X)
