"""The classic discriminant functions."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from patrec import classify
from patrec.recognizer.methods.base import Method, Setting, Task

_MOST_CLASSES_IN_PAIRS = 40  # more would be slow


class _Iterative(Method):
    def fit(self, setting: Setting, task: Task) -> Any:
        # Real classes overlap. The validation tells how much that matters.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return super().fit(setting, task)


def _scheme(setting: Setting, task: Task, otherwise: str) -> Any:
    in_pairs = setting["in pairs"] and task.n_classes <= _MOST_CLASSES_IN_PAIRS
    return "ovo" if in_pairs else otherwise


class _Perceptron(_Iterative):
    name = "perceptron"
    description = "perceptron with a pocket"
    grid = (("in pairs", (False, True)),)

    def build(self, setting: Setting, task: Task) -> classify.Perceptron:
        return classify.Perceptron(
            _scheme(setting, task, "argmax"),
            eta0=1 / task.X.shape[1],  # scores of about unit size, which calibration can reach
            max_iter=max(10, min(100, 1_000_000 // len(task.X))),
            random_state=task.seed,
            n_jobs=task.n_jobs,
        )


class _Fisher(Method):
    name = "fisher"
    description = "Fisher's linear discriminant"
    grid = (("shrinkage", (0.0, 0.03, 0.3)),)

    def build(self, setting: Setting, task: Task) -> classify.FisherDiscriminant:
        return classify.FisherDiscriminant(**setting)


class _LeastSquares(Method):
    name = "lsq"
    description = "linear discriminant of least squared error"
    space = "compact"
    grid = (("in pairs", (False, True)),)
    most_rows = 50_000

    def build(self, setting: Setting, task: Task) -> classify.LeastSquares:
        return classify.LeastSquares(multi_class=_scheme(setting, task, "argmax"), alpha="gcv")


class _HoKashyap(_Iterative):
    name = "hokashyap"
    description = "Ho and Kashyap's linear discriminant"
    space = "compact"
    most_rows = 10_000

    def build(self, setting: Setting, task: Task) -> classify.HoKashyap:
        return classify.HoKashyap(_scheme({"in pairs": True}, task, "ovr"), max_iter=60)


class _Polynomial(Method):
    name = "polynomial"
    description = "least squares on the features and their products"
    space = "compact"
    grid = (("degree", (2, 3)),)
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> classify.PolynomialDiscriminant:
        return classify.PolynomialDiscriminant(**setting, max_products=700)


class _Piecewise(Method):
    name = "piecewise"
    description = "piecewise-linear discriminant, with several prototypes a class"
    space = "compact"
    grid = (("n_prototypes", (1, 3, "auto")),)
    most_rows = 30_000

    def build(self, setting: Setting, task: Task) -> classify.PiecewiseLinear:
        return classify.PiecewiseLinear(**setting, random_state=task.seed, n_jobs=task.n_jobs)


class _Potential(_Iterative):
    name = "potential"
    description = "potential functions"
    space = "reshaped"
    grid = (("gamma × features", (0.25, 1.0, 4.0)),)
    most_rows = 5000

    def build(self, setting: Setting, task: Task) -> classify.PotentialFunction:
        gamma = setting["gamma × features"] / task.X.shape[1]
        return classify.PotentialFunction(
            gamma=gamma, standardize=False, random_state=task.seed, n_jobs=task.n_jobs
        )


class _Subspace(Method):
    name = "subspace"
    description = "a learned subspace for each class"
    space = "compact"
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> classify.SubspaceClassifier:
        return classify.SubspaceClassifier(n_jobs=task.n_jobs)


class _Template(Method):
    name = "template"
    description = "the nearest template, by distance or correlation"
    space = "weighted"
    grid = (("templates", ("means", "all")), ("metric", ("euclidean", "correlation")))
    most_rows = 20_000

    def build(self, setting: Setting, task: Task) -> classify.TemplateMatcher:
        return classify.TemplateMatcher(**setting, n_jobs=task.n_jobs)


ROWS: tuple[Method, ...] = (
    *(_Perceptron(), _Fisher(), _LeastSquares(), _HoKashyap(), _Polynomial(), _Piecewise()),
    *(_Potential(), _Subspace(), _Template()),
)
