"""The subspace method: CLAFIC, and Oja and Kuusela's averaged learning."""

from typing import Any, Literal, Self

import numpy as np

from patrec.arrays import FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.evaluate.splits import stratified_folds
from patrec.kernels.aside import aside
from patrec.kernels.pool import checkpoint, parallel_map, single_blas_thread
from patrec.limits import FAR
from patrec.stats.axes import require_decomposable
from patrec.stats.sampling import rows_by_class, sample_rows
from patrec.stats.scaling import Scaling
from patrec.stats.settings import is_auto, keep_history, require_number, require_switch, switched
from patrec.stats.validation import require, require_count, validate_new, validate_training

_MOST_CHOSEN = 40
_ROWS_TO_CHOOSE = 5000
_PATIENCE = 15
_FLOOR = 1e-9  # of the mean squared length: residuals below it are rounding


class SubspaceClassifier(Classifier):
    """A subspace for each class. A sample goes to the one on which its projection is longest.

    CLAFIC spans each subspace by the leading eigenvectors of the class's correlation matrix Σ x·xᵀ.
    Averaged learning then adds α·x·xᵀ to the matrix of each sample's class if the sample was
    missed, takes β·x·xᵀ from that of the class which took it, and finds the subspaces again.

    With a given `n_components` it is plain CLAFIC, whose answers ignore a sample's gain. The
    default chooses the dimension, and also centres and learns, as most tables need.

    Parameters
    ----------
    n_components
        Each subspace's dimension, below the number of features; or a share of each class's
        squared length to keep, between 0 and 1; or "auto" to choose by cross-validation.
    center
        Whether to standardise, and to lay each subspace through its class's mean rather than the
        origin. The nearest subspace then wins. "auto" does so if `n_components` is "auto".
    learn
        Whether to go on with averaged learning. "auto" does so if `n_components` is "auto".
    alpha, beta
        The rates of learning.
    max_iter
        Rounds, of which CLAFIC is the first. Learning ends sooner when 15 bring no gain, and the
        round with the fewest training errors is kept.
    trace
        Keep each round in `history_`: its `round`, training `errors` and `components`.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    components_
        Classes × dimensions × features: orthonormal rows, and rows of 0 where a class has fewer.
    origins_
        The point that each subspace passes through, after `scaling_`.
    n_components_, n_iter_
        Each subspace's dimension, and the rounds run.

    Examples
    --------
    >>> model = SubspaceClassifier(1).fit([[1, 0], [2, 0], [1, 1], [3, 3]], list("aabb"))
    >>> model.predict([[50, 9], [-0.1, -0.1]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        n_components: float | Literal["auto"] = "auto",
        *,
        center: bool | Literal["auto"] = "auto",
        learn: bool | Literal["auto"] = "auto",
        alpha: float = 1.0,
        beta: float = 1.0,
        max_iter: int = 100,
        trace: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.learn = learn
        self.alpha = alpha
        self.beta = beta
        self.max_iter = max_iter
        self.trace = trace
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        X, self.classes_, labels = validate_training(self, X, y)
        count, width, wanted = len(self.classes_), X.shape[1], self.n_components
        require(
            is_auto(wanted) or wanted < width,
            f"n_components must be below n_features = {width}, or each subspace holds everything.",
        )
        is_centred = switched(self.center, is_auto(wanted))
        self.scaling_ = Scaling.standardising(X)
        if not is_centred:  # one unit for all features changes no answer, and keeps squares finite
            self.scaling_ = Scaling(np.zeros(width), np.full(width, np.abs(X).max() or 1.0))
        Z = self.scaling_.transform(X)
        self.floor_ = _FLOOR * float(np.vdot(Z, Z) / len(Z) or 1)
        with single_blas_thread():
            size = self._choose(Z, labels, is_centred) if wanted == "auto" else wanted
            self.origins_ = _origins(Z, labels, count, is_centred)
            self.components_ = self._train(Z, labels, size)
        return self

    @property
    def n_components_(self) -> IntArray:
        return np.asarray(self.components_.any(axis=2).sum(axis=1))

    def residuals(self, X: Any) -> FloatArray:
        """Squared distances to the subspaces, rows × classes, after `scaling_`."""
        X = validate_new(self, X)
        with np.errstate(over="ignore"):
            Z = self.scaling_.transform(X).clip(-FAR, FAR)
        with single_blas_thread():
            return self._residuals(Z, self.components_)

    def class_scores(self, X: Any) -> FloatArray:
        return np.asarray(-np.log1p(self.residuals(X) / self.floor_))

    def _check_settings(self) -> None:
        wanted = self.n_components
        is_share = isinstance(wanted, float | np.floating) and 0 < wanted < 1
        require(
            is_auto(wanted) or is_share or (isinstance(wanted, int | np.integer) and wanted > 0),
            'n_components must be "auto", a whole number from 1 up, or a share between 0 and 1.',
        )
        require_switch("center", self.center)
        require_switch("learn", self.learn)
        require_number("alpha", self.alpha, zero=True)
        require_number("beta", self.beta, zero=True)
        require_count("max_iter", self.max_iter)

    def _train(self, Z: FloatArray, labels: IntArray, size: float) -> FloatArray:
        count = len(self.classes_)
        weights = (labels == np.arange(count)[:, None]).astype(float)  # of x·xᵀ in each matrix
        sizes: Any = np.full(count, size)
        rounds = self.max_iter if switched(self.learn, is_auto(self.n_components)) and size else 1
        history, fewest, gained = [], len(Z) + 1, 0

        def basis(label: int) -> FloatArray:
            rows = np.flatnonzero(weights[label])
            return _leading(Z[rows] - self.origins_[label], weights[label, rows], sizes[label])

        for turn in range(1, rounds + 1):
            components = _stacked(parallel_map(basis, range(count), self._threads(Z)))
            if turn == 1:
                sizes = components.any(axis=2).sum(axis=1)
            taken = self._residuals(Z, components).argmin(axis=1)
            wrong = np.flatnonzero(taken != labels)
            if self.trace:
                history.append({"round": turn, "errors": len(wrong), "components": components})
            if len(wrong) < fewest:
                best, fewest, gained = components, len(wrong), turn
            if not len(wrong) or turn - gained >= _PATIENCE:
                break
            weights[labels[wrong], wrong] += self.alpha
            weights[taken[wrong], wrong] -= self.beta
        self.n_iter_ = turn
        keep_history(self, history)
        return best

    def _residuals(self, Z: FloatArray, components: FloatArray) -> FloatArray:
        def of_class(label: int) -> FloatArray:
            return _nested_residuals(Z - self.origins_[label], components[label])[:, -1]

        return np.column_stack(parallel_map(of_class, range(len(components)), self._threads(Z)))

    def _choose(self, Z: FloatArray, labels: IntArray, is_centred: bool) -> int:
        """The dimension with the fewest cross-validated errors under CLAFIC."""
        rows = sample_rows(labels, _ROWS_TO_CHOOSE, seed=0)
        Z, labels, count = Z[rows], labels[rows], len(self.classes_)
        most, least = min(Z.shape[1] - 1, _MOST_CHOSEN), int(not is_centred)
        if most <= least or len(Z) < 3:
            return min(least, most)
        folds, errors = stratified_folds(labels, 3, seed=0), np.zeros(most + 1)
        for fold in np.unique(folds):
            training, taught, held = Z[folds != fold], labels[folds != fold], Z[folds == fold]
            nearest = np.full((len(held), most + 1), np.inf)
            taken = np.zeros(nearest.shape, np.intp)
            origins = _origins(training, taught, count, is_centred)
            for label in np.unique(taught):
                offsets = training[taught == label] - origins[label]
                found = _leading(offsets, np.ones(len(offsets)), most)
                residuals = _nested_residuals(held - origins[label], found)
                residuals = residuals[:, np.arange(most + 1).clip(0, len(found))]
                taken[residuals < nearest] = label
                np.minimum(nearest, residuals, out=nearest)
            errors += (taken != labels[folds == fold, None]).sum(axis=0)
        errors[0] *= 1.5  # a bare mean leaves nothing to learn, so it must be clearly better
        return least + int(errors[least:].argmin())

    def _threads(self, Z: FloatArray) -> int | None:
        return self.n_jobs if Z.size > 20_000 else 1


def _origins(Z: FloatArray, labels: IntArray, n_classes: int, is_centred: bool) -> FloatArray:
    origins = np.zeros((n_classes, Z.shape[1]))
    for label, rows in enumerate(rows_by_class(labels, n_classes) if is_centred else ()):
        origins[label] = Z[rows].sum(axis=0) / max(len(rows), 1)
    return origins


def _leading(rows: FloatArray, weights: FloatArray, size: float) -> FloatArray:
    """The leading eigenvectors of Σ w·x·xᵀ: so many, or enough for that share of its trace."""
    checkpoint()
    require_decomposable(rows)
    span, width = None, rows.shape[1]
    if len(rows) < width:  # work among the rows' own few directions
        span, triangle = aside(np.linalg.qr, rows.T)
        rows = triangle.T
    values, vectors = aside(np.linalg.eigh, rows.T * weights @ rows)
    values, vectors = values[::-1], vectors.T[::-1]
    if 0 < size < 1:
        enough = 1 + int(np.searchsorted(values.cumsum(), size * values.sum()))
        size = min(enough, width - 1)
    kept = vectors[: int(size)][np.abs(values[: int(size)]) > 1e-12 * max(values[0], 1e-6)]
    return np.asarray(kept if span is None else kept @ span.T)


def _stacked(bases: list[FloatArray]) -> FloatArray:
    components = np.zeros((len(bases), max(map(len, bases)), bases[0].shape[1]))
    for padded, basis in zip(components, bases, strict=True):
        padded[: len(basis)] = basis
    return components


def _nested_residuals(offsets: FloatArray, basis: FloatArray) -> FloatArray:
    """Squared distances to the spans of the first 0, 1, 2 … rows of the basis."""
    lengths = np.einsum("ij,ij->i", offsets, offsets)
    return np.column_stack([lengths, -np.square(offsets @ basis.T)]).cumsum(axis=1).clip(0)
