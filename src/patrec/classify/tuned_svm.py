"""The procedure of LIBSVM's practical guide, as one estimator."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import check_cv

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify.base import Classifier
from patrec.classify.svm import SVM, row_weights
from patrec.evaluate.splits import stratified_folds
from patrec.kernels.crew import Crew
from patrec.kernels.pool import parallel_map
from patrec.kernels.svm import KernelFunction, Limits, train
from patrec.stats.scaling import Scaling
from patrec.stats.validation import (
    encode_groups,
    require,
    seed_from,
    validate_clipped,
    validate_training,
)

DEFAULT_CS = tuple(4.0**power for power in range(-1, 5))
GAMMA_FACTORS = tuple(4.0**power for power in range(-3, 2))  # each over the number of features


class TunedSVM(Classifier):
    """Standardise, choose an RBF machine's C and γ by cross-validation, and refit on all rows.

    All folds and all values of C share their kernel rows, and each C starts from the solution of
    the one before, so the whole search costs little more than a few single fits. Under Dask's
    joblib backend, each γ is a task for a worker.

    Parameters
    ----------
    Cs
        Values of C; by default 4⁻¹ … 4⁴.
    gammas
        Values of γ, for the standardised data; by default (4⁻³ … 4¹)/features.
    cv
        A number of stratified, shuffled folds; or a scikit-learn splitter or list of splits, each
        of which tests on different rows and trains on all the others.
    class_weight
        As in `SVM`. It weights the accuracy in the search too.
    random_state
        Seeds the folds.
    n_jobs
        Threads; all cores by default.

    Attributes
    ----------
    best_params_, best_score_, best_index_, cv_results_
        As in scikit-learn's `GridSearchCV`; a tie goes to the smaller C, then the smaller γ.
        `best_score_` is the best of many and so flatters; `Recognizer` reports one that does not.
    best_estimator_
        The refitted `SVM`, which takes standardised rows.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> TunedSVM().fit(*load_wine(return_X_y=True)).best_score_ > 0.97
    True
    """

    def __init__(
        self,
        Cs: Sequence[float] | None = None,
        gammas: Sequence[float] | None = None,
        *,
        cv: Any = 5,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.cv = cv
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """With `groups`, the rows of a group stay on one side of every split."""
        X, self.classes_, labels = validate_training(self, X, y)
        weights = row_weights(X, self.classes_, labels, self.class_weight, None)
        Cs = _grid("Cs", DEFAULT_CS if self.Cs is None else self.Cs)
        gammas = _grid(
            "gammas", np.divide(GAMMA_FACTORS, X.shape[1]) if self.gammas is None else self.gammas
        )
        self.scaling_ = Scaling.standardising(X)
        X = self.scaling_.transform(X)

        folds = self._folds(X, labels, groups)
        crew = Crew((X, labels, weights, folds))
        # Here all values of γ go together, which keeps every thread busy even with two classes.
        groups = [[gamma] for gamma in gammas] if crew.size else [gammas]
        scores = np.concatenate(crew.map(partial(_accuracies, Cs, self.n_jobs), groups, 1))
        self._record(Cs, gammas, scores.transpose(1, 2, 0))
        self.best_estimator_ = SVM(**self.best_params_, n_jobs=self.n_jobs)
        self.best_estimator_.fit(X, self.classes_[labels], weights)
        return self

    def predict(self, X: Any) -> Array:
        X = self._scaled(X)
        return self.best_estimator_.predict(X)

    def decision_function(self, X: Any) -> FloatArray:
        X = self._scaled(X)
        return self.best_estimator_.decision_function(X)

    def class_scores(self, X: Any) -> FloatArray:
        X = self._scaled(X)
        return self.best_estimator_.class_scores(X)

    def _scaled(self, X: Any) -> FloatArray:
        X = validate_clipped(self, X)
        return self.scaling_.transform(X)

    def _folds(self, X: FloatArray, labels: IntArray, groups: Any) -> IntArray:
        if isinstance(self.cv, int | np.integer):
            require(self.cv >= 2, "cv must be at least 2.")
            units = None if groups is None else encode_groups(groups, len(X))
            folds = stratified_folds(labels, int(self.cv), seed_from(self.random_state), units)
            require(folds.max() > 0, "Cross-validation needs at least two groups.")
            return folds
        folds = np.full(len(X), -1)
        for fold, (training, test) in enumerate(check_cv(self.cv).split(X, labels, groups)):
            require(
                len(training) + len(test) == len(X) and bool((folds[test] < 0).all()),
                "Each split of cv must test on different rows and train on all the others.",
            )
            folds[test] = fold
        return folds

    def _record(self, Cs: list[float], gammas: list[float], scores: FloatArray) -> None:
        """`scores` is folds × Cs × gammas."""
        scores = scores.reshape(len(scores), -1)
        settings = [{"C": C, "gamma": gamma} for C in Cs for gamma in gammas]
        means = scores.mean(axis=0)
        self.cv_results_ = {
            "params": settings,
            "param_C": np.repeat(Cs, len(gammas)),
            "param_gamma": np.tile(gammas, len(Cs)),
            **{f"split{fold}_test_score": row for fold, row in enumerate(scores)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=0),
            "rank_test_score": rankdata(-means, "min").astype(np.int64),
        }
        self.best_index_ = int(means.argmax())
        self.best_params_: dict[str, Any] = settings[self.best_index_]
        self.best_score_ = float(means[self.best_index_])


def _accuracies(
    Cs: list[float], n_jobs: int | None, rows: tuple[Array, ...], gammas: list[float]
) -> FloatArray:
    """Gammas × folds × Cs."""
    X, labels, weights, folds = rows
    functions = [KernelFunction.of("rbf", gamma, X) for gamma in gammas]
    n_classes = int(labels.max()) + 1
    machines = train(X, labels, n_classes, weights, functions, Cs, Limits(), n_jobs, folds)
    n_folds = len(machines[0])

    def accuracies(task: int) -> FloatArray:
        gamma, fold = divmod(task, n_folds)
        held = folds == fold
        winners = machines[gamma][fold].tally(X[held], 1).votes.argmax(axis=2)
        return np.asarray(np.average(winners == labels[held, None], 0, weights[held]))

    scores = parallel_map(accuracies, range(len(gammas) * n_folds), n_jobs)
    return np.reshape(scores, (len(gammas), n_folds, len(Cs)))


def _grid(name: str, values: Any) -> list[float]:
    grid = np.unique(np.asarray(values, np.float64))
    require(len(grid) > 0 and grid[0] > 0 and grid[-1] < np.inf, f"{name} must be numbers above 0.")
    return [float(value) for value in grid]
