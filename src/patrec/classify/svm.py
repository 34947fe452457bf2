"""The soft-margin support vector machine."""

import warnings
from typing import Any, Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import _check_sample_weight

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.kernels.svm import KernelFunction, Limits, train
from patrec.stats.validation import require, validate_new, validate_training

_SCALE_ADVICE = "Scale the features, with StandardScaler for example, or use TunedSVM, which does."


class SVM(Classifier):
    """A support vector machine for each pair of classes, and a vote among them.

    It solves LIBSVM's problem, with the parameters of scikit-learn's `SVC`. Features should have
    similar ranges; `TunedSVM` sees to that, and chooses `C` and `gamma`.

    Parameters
    ----------
    C
        The price of a sample inside the margin.
    kernel
        "linear" x·y, "poly" (γx·y + coef0)^degree, "rbf" exp(−γ‖x − y‖²), or "sigmoid"
        tanh(γx·y + coef0).
    gamma
        γ, or "scale" for 1/(features × the variance of X), or "auto" for 1/features.
    degree, coef0
        As in `kernel`.
    class_weight
        Multiplies C for each class: a mapping from class to weight, or "balanced".
    tol
        The violation of the optimality conditions at which the solver stops.
    max_iter
        The most steps for a pair of classes. By default 10 million, or 100 for each row if more.
    cache_size
        Megabytes for kernel rows.
    decision_function_shape
        "ovr" for a value for each class, or "ovo" for one for each pair.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, n_iter_
        As in scikit-learn's `SVC`.
    dual_objective_
        Σα − ½·ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ) for each pair of classes. LIBSVM prints its negative.

    Examples
    --------
    The widest margin between 0 and 2 has its middle at 1.

    >>> model = SVM(kernel="linear", C=100).fit([[-1], [0], [2], [3]], [0, 0, 1, 1])
    >>> model.support_, model.coef_.round(3), model.intercept_.round(3)
    (array([1, 2]), array([[1.]]), array([-1.]))
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: Literal["linear", "poly", "rbf", "sigmoid"] = "rbf",
        gamma: float | Literal["scale", "auto"] = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Any = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        cache_size: float = 512,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.decision_function_shape = decision_function_shape
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        require(0 < self.C < np.inf and self.tol > 0, "C and tol must be finite and above 0.")
        require(0 <= self.cache_size < np.inf, "cache_size must be finite and not negative.")
        require(
            self.decision_function_shape in ("ovr", "ovo"),
            'decision_function_shape must be "ovr" or "ovo".',
        )
        X, self.classes_, labels = validate_training(self, X, y)
        weights = row_weights(X, self.classes_, labels, self.class_weight, sample_weight)
        function = self._kernel_function(X)
        bound = function.bound(X)
        require(bound < 1e30, f"The {self.kernel} kernel overflows on this data. {_SCALE_ADVICE}")
        steps = self.max_iter if self.max_iter and self.max_iter > 0 else max(10**7, 100 * len(X))
        limits = Limits(self.tol, steps, self.cache_size * 2**20)
        [[self.machines_]] = train(
            X, labels, len(self.classes_), weights, [function], [self.C], limits, self.n_jobs
        )
        self.support_labels_ = labels[self.machines_.support]
        self.n_iter_ = self.machines_.steps.astype(np.int64)
        self._warn_if_inexact(bound)
        return self

    def predict(self, X: Any) -> Array:
        """The class that wins the most pairs; the first of them in a tie, as in LIBSVM."""
        X = validate_new(self, X)
        winners = self.machines_.tally(X, self.n_jobs).votes[:, 0].argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def decision_function(self, X: Any) -> FloatArray:
        """As in `SVC`. With more than two classes: votes, plus less than ⅓ for their strength."""
        X = validate_new(self, X)
        if len(self.classes_) == 2:
            return -self.machines_.values(X, self.n_jobs)[:, 0]
        if self.decision_function_shape == "ovo":
            return self.machines_.values(X, self.n_jobs)
        votes, total, _ = self.machines_.tally(X, self.n_jobs)
        return np.asarray(votes + total / (3 * (np.abs(total) + 1)))[:, 0]

    def class_scores(self, X: Any) -> FloatArray:
        """Each class's smallest margin against any other."""
        X = validate_new(self, X)
        return self.machines_.tally(X, self.n_jobs).smallest[:, 0]

    @property
    def support_(self) -> IntArray:
        return self.machines_.support[self._by_class]

    @property
    def support_vectors_(self) -> FloatArray:
        return self.machines_.vectors[self._by_class]

    @property
    def n_support_(self) -> IntArray:
        return np.bincount(self.support_labels_, minlength=len(self.classes_))

    @property
    def dual_coef_(self) -> FloatArray:
        entries = self.machines_.matrix.tocoo()
        own = self.support_labels_[entries.row]
        other = np.add(*np.triu_indices(len(self.classes_), 1))[entries.col] - own
        table = np.zeros((len(self.classes_) - 1, entries.shape[0]))
        table[other - (other > own), entries.row] = self._sign * entries.data
        return table[:, self._by_class]

    @property
    def intercept_(self) -> FloatArray:
        machines = self.machines_
        if machines.function.name == "linear":
            return self._sign * (machines.biases - machines.normals @ machines.function.origin)
        return self._sign * machines.biases

    @property
    def coef_(self) -> FloatArray:
        if self.machines_.function.name != "linear":
            raise AttributeError("Only a linear SVM has coef_.")
        return self._sign * self.machines_.normals

    @property
    def dual_objective_(self) -> FloatArray:
        return self.machines_.objectives

    def _kernel_function(self, X: FloatArray) -> KernelFunction:
        kernels = ("linear", "poly", "rbf", "sigmoid")
        require(self.kernel in kernels, f"kernel must be one of {', '.join(kernels)}.")
        require(self.degree >= 0 and self.degree % 1 == 0, "degree must be a whole number.")
        gamma = self.gamma
        if gamma in ("scale", "auto"):
            gamma = 1 / (X.shape[1] * ((gamma == "scale" and float(X.var())) or 1.0))
        require(
            not isinstance(gamma, str) and 0 < gamma < np.inf,
            'gamma must be "scale", "auto" or a number above 0.',
        )
        return KernelFunction.of(self.kernel, float(gamma), X, self.coef0, self.degree)

    def _warn_if_inexact(self, bound: float) -> None:
        machines = self.machines_
        # Kernel values are rounded to float32, and a decision sums those errors times β.
        squares = np.bincount(machines.targets, machines.coefficients**2, 1).max()
        if not (machines.gaps < self.tol).all():
            cause = f"The SVM stopped short of its optimum after {self.n_iter_.max():,} steps."
        elif 2**-24 * bound * np.sqrt(squares) > 0.05:
            cause = "The SVM's kernel values, or C, are so large that rounding affects the result."
        else:
            return
        warnings.warn(f"{cause} {_SCALE_ADVICE}", ConvergenceWarning, stacklevel=3)

    @property
    def _by_class(self) -> IntArray:
        return np.argsort(self.support_labels_, kind="stable")

    @property
    def _sign(self) -> float:
        """With two classes, scikit-learn's values are positive for the second."""
        return -1.0 if len(self.classes_) == 2 else 1.0


def row_weights(
    X: FloatArray, classes: Array, labels: IntArray, class_weight: Any, sample_weight: Any
) -> FloatArray:
    """Each row's multiplier of C."""
    require(len(classes) > 1, "An SVM needs two classes or more, but the data has 1 class.")
    weights = np.ones(len(X))
    if sample_weight is not None:
        weights *= _check_sample_weight(sample_weight, X, dtype=np.float64)
    if class_weight is not None:
        weights *= compute_class_weight(class_weight, classes=classes, y=classes[labels])[labels]
    require(bool((weights >= 0).all()), "Weights must not be negative.")
    require(
        np.count_nonzero(np.bincount(labels, weights)) > 1,
        "An SVM needs two classes or more whose weights are not all zero.",
    )
    return weights
