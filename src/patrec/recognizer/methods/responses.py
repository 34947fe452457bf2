"""Methods for sensor responses, whose gain drifts."""

import numpy as np

from patrec.classify import GaussianBayes, Logistic
from patrec.kernels.aside import aside
from patrec.recognizer.methods.base import Method, Setting, Task
from patrec.stats.gaussian import inverse_factors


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
        roots = aside(np.linalg.inv, model.factors_[0])
        gains = np.diag(setting["gain variance"] / model.scaling_.scale**2)
        model.factors_ = inverse_factors((roots @ roots.T + gains)[None])
        return model


class _LogRatios(_Logs):
    name = "logratios"
    description = "as logs, on the ratios of the responses"
    space = "log_ratios"


ROWS = (_Ratios(), _Logistic(), _Logs(), _LogRatios())
