"""The method table: for each name, a classifier, the space it works in and the settings to try."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone, is_classifier

from patrec.arrays import FloatArray, IntArray
from patrec.classify import KNN, SVM, ExtraTrees, GaussianBayes, LocalHull, Logistic
from patrec.classify.base import Classifier, log_shares
from patrec.classify.gaussian_bayes import POOLINGS, SHRINKAGES, log_posteriors, tempered
from patrec.classify.knn import vote
from patrec.classify.tuned_svm import DEFAULT_CS, GAMMA_FACTORS
from patrec.errors import InputError, closest_hint
from patrec.kernels.pool import parallel_map
from patrec.kernels.svm import KernelFunction, Limits, train
from patrec.stats.gaussian import Moments, inverse_factors
from patrec.stats.scaling import Scaling

Setting: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """Training rows in a method's space, with labels 0 … n_classes − 1 that all occur."""

    X: FloatArray
    labels: IntArray
    n_classes: int
    seed: int
    n_jobs: int | None


class Method:
    """A row of the table. A new method needs only `build`; `try_all` is there to be made faster."""

    name: str
    description: str
    inputs: tuple[str, ...] = ("table",)
    space = "standard"  # an attribute of `Views`
    grid: tuple[tuple[str, Sequence[Any]], ...] = ()
    most_rows: int | None = None  # to train on
    most_averaged = 1  # settings, where several do about equally well

    @property
    def settings(self) -> list[Setting]:
        axes = dict(self.grid)
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def build(self, setting: Setting, task: Task) -> Any:
        """The classifier, not yet fitted."""
        raise NotImplementedError

    def fit(self, setting: Setting, task: Task) -> Any:
        return self.build(setting, task).fit(task.X, task.labels)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        """Class scores of the `held` rows: settings × rows × classes."""
        return np.array([class_scores(self.fit(each, task), held) for each in self.settings])


class _Svm(Method):
    name = "svm"
    description = "support vector machine with an RBF kernel"
    space = "reshaped"
    grid = (("gamma × features", GAMMA_FACTORS), ("C", DEFAULT_CS))
    most_averaged = 3
    most_rows = 100_000

    def build(self, setting: Setting, task: Task) -> SVM:
        gamma = setting["gamma × features"] / task.X.shape[1]
        return SVM(setting["C"], gamma=gamma, cache_size=256, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        X, weights = task.X, np.ones(len(task.X))
        functions = [KernelFunction.of("rbf", factor / X.shape[1], X) for factor in GAMMA_FACTORS]
        machines = train(
            X, task.labels, task.n_classes, weights, functions, DEFAULT_CS, Limits(), task.n_jobs
        )
        margins = parallel_map(lambda each: each[0].tally(held, 1).smallest, machines, task.n_jobs)
        return np.concatenate(margins, axis=1).transpose(1, 0, 2)


class _Hull(Method):
    name = "hull"
    description = "distance to each class's local hull"
    space = "weighted"
    ks, ridges = (5, 10, 20), (0.3, 2.0)
    grid = (("n_neighbors", ks), ("ridge", ridges))
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> LocalHull:
        return LocalHull(**setting, whiten=False, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        hull: LocalHull = self.fit({}, task)
        squares, _ = hull.measure(held, self.ks, self.ridges)
        return hull.scores_of(squares.reshape(-1, len(held), task.n_classes))


class _Trees(Method):
    name = "trees"
    description = "extremely randomised trees"
    space = "marked"

    def build(self, setting: Setting, task: Task) -> ExtraTrees:
        # Both keep the forest to a few million nodes.
        return ExtraTrees(
            int(np.clip(1_000_000 // len(task.X), 100, 400)),
            min_samples_split=max(2, len(task.X) // 10_000),
            random_state=task.seed,
            n_jobs=task.n_jobs,
        )


class _Gaussian(Method):
    name = "gaussian"
    description = "Bayes' rule with a Gaussian for each class"
    space = "compact"
    grid = (("pooling", POOLINGS), ("shrinkage", SHRINKAGES))

    def build(self, setting: Setting, task: Task) -> GaussianBayes:
        return GaussianBayes(**setting, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        scaling = Scaling.standardising(task.X)
        moments = Moments.of(scaling.transform(task.X), task.labels, task.n_classes, "full")
        held = scaling.transform(held)
        tried = parallel_map(
            lambda setting: log_posteriors(held, moments, **setting), self.settings, task.n_jobs
        )
        return tempered(np.array(tried))


class _Neighbours(Method):
    name = "knn"
    description = "vote of the k nearest neighbours"
    space = "weighted"
    ks, weightings = (1, 3, 5, 9, 15, 25, 45), ("uniform", "distance")
    grid = (("n_neighbors", ks), ("weights", weightings))
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> KNN:
        return KNN(**setting, n_jobs=task.n_jobs)

    def try_all(self, task: Task, held: FloatArray) -> FloatArray:
        distances, found = self.fit(self.settings[-1], task).kneighbors(held)
        shares = [
            vote(distances[:, :k], task.labels[found[:, :k]], task.n_classes, weights)
            for k, weights in product(self.ks, self.weightings)
        ]
        return log_shares(np.array(shares))


class _Ratios(Method):
    name = "ratios"
    description = "linear discriminant on the ratios of the responses, which drift less"
    space = "pattern"
    grid = (("shrinkage", (0.01, 0.1, 0.4)),)
    most_averaged = 3

    def build(self, setting: Setting, task: Task) -> GaussianBayes:
        return GaussianBayes("shared", **setting, n_jobs=task.n_jobs)


class _Logistic(Method):
    name = "logistic"
    description = "logistic classifier on the ratios of the responses"
    space = "pattern"
    grid = (("penalty", (0.003, 0.03)),)
    most_averaged = 2
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> Logistic:
        return Logistic(**setting)


class _Logs(Method):
    """As if each training row had been seen under many random gains.

    A gain shifts a logarithm, so their variance is added to the diagonal of the covariance.
    """

    name = "logs"
    description = "linear discriminant on the responses' logarithms, allowing for changes of gain"
    space = "logarithms"
    grid = (("gain variance", (0.01, 0.1, 1.0)),)  # of a usual column's variance
    most_averaged = 3

    def build(self, setting: Setting, task: Task) -> GaussianBayes:
        even = [1.0] * task.n_classes  # the blend's bias brings in the classes' shares
        return GaussianBayes("shared", shrinkage=0.001, priors=even, n_jobs=task.n_jobs)

    def fit(self, setting: Setting, task: Task) -> GaussianBayes:
        model: GaussianBayes = super().fit(setting, task)
        roots = np.linalg.inv(model.factors_[0])
        gains = np.diag(setting["gain variance"] / model.scaling_.scale**2)
        model.factors_ = inverse_factors((roots @ roots.T + gains)[None])
        return model


class _LogRatios(_Logs):
    name = "logratios"
    description = "as logs, on the ratios of the responses"
    space = "log_ratios"


class _Given(Method):
    """A classifier of the user's, as it is set."""

    description = "the classifier given"

    def __init__(self, classifier: Any) -> None:
        self.classifier, self.name = classifier, type(classifier).__name__

    def build(self, setting: Setting, task: Task) -> Any:
        classifier = clone(self.classifier)
        seeds = {
            name: task.seed
            for name, value in classifier.get_params().items()
            if name.endswith("random_state") and value is None
        }
        return classifier.set_params(**seeds)


METHODS: dict[str, Method] = {
    each.name: each
    for each in (
        *(_Svm(), _Hull(), _Trees(), _Gaussian(), _Neighbours()),
        *(_Ratios(), _Logistic(), _Logs(), _LogRatios()),
    )
}
BLENDED = ("svm", "hull", "trees", "gaussian")  # by "auto"
BLENDED_UNDER_DRIFT = ("logs", "logratios")  # too, where held-out groups can show their worth
_MOST_CLASSES_FOR_PAIRS = 100


def methods_for(method: Any, n_classes: int, may_drift: bool = False) -> list[Method]:
    """What the `method` parameter stands for. One class needs no classifier.

    `may_drift` says that the rows are split by group, block or time.
    """
    if not isinstance(method, str):
        if (
            isinstance(method, type)
            or not hasattr(method, "get_params")
            or not is_classifier(method)
        ):
            raise InputError("method must be a name, or a scikit-learn classifier such as SVC().")
        return [_Given(method)] if n_classes > 1 else []
    name = method.strip().casefold()
    if name == "auto":
        blended = [
            each for each in BLENDED if each != "svm" or n_classes <= _MOST_CLASSES_FOR_PAIRS
        ]
        blended += BLENDED_UNDER_DRIFT * may_drift
    elif name in METHODS:
        blended = [name]
    else:
        raise InputError(
            f'There is no method "{method}". Use auto or one of {", ".join(METHODS)}.'
            + closest_hint(name, METHODS)
        )
    return [METHODS[each] for each in blended] if n_classes > 1 else []


def class_scores(classifier: Any, X: FloatArray) -> FloatArray:
    """Rows × classes from any fitted classifier, by the most telling output that it has."""
    if isinstance(classifier, Classifier):
        return classifier.class_scores(X)
    if hasattr(classifier, "predict_proba"):
        return log_shares(classifier.predict_proba(X))
    if getattr(classifier, "decision_function_shape", "ovr") == "ovr" and hasattr(
        classifier, "decision_function"
    ):
        values: FloatArray = classifier.decision_function(X)
        return values if values.ndim == 2 else np.outer(values, [-0.5, 0.5])
    return log_shares(classifier.predict(X)[:, None] == classifier.classes_)
