"""Each estimator, the peers that do its job, and how their answers are compared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from patrec import classify, cluster, density, features, neural, signals, stats, symbolic

_STEPS = 20
_MAP_SIDE, _MAP_STEPS = 8, 2000
_BOTH = "float64", "float32"


class Data(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    new: np.ndarray
    truth: np.ndarray

    @property
    def count(self) -> int:
        return int(self.y.max()) + 1

    @property
    def starts(self) -> np.ndarray:
        return self.X[: self.count]


def _any_shape(rows: int, features: int, classes: int) -> bool:
    return True


def _narrow(rows: int, features: int, classes: int) -> bool:
    return features < rows


def _short(rows: int, features: int, classes: int) -> bool:
    return rows < 10_000


@dataclass(frozen=True)
class Entry:
    name: str
    fit: Callable[[Data], Any]
    answer: Callable[[Any, Data], Any]
    answers_new_rows: bool = True
    dtypes: tuple[str, ...] = _BOTH
    suits: Callable[[int, int, int], bool] = _any_shape


@dataclass(frozen=True)
class Race:
    ours: Entry
    peers: list[Entry]
    compare: Callable[[Any, Any, Data], str]
    suits: Callable[[int, int, int], bool] = _any_shape


def _entry(
    kind: type, asked: str = "predict", given: Callable[[Data], dict] | None = None, **settings: Any
) -> Entry:
    """`asked` is a method for new rows, or a fitted attribute."""
    library = kind.__module__.partition(".")[0].replace("daal4py", "sklearnex")
    limits = {"suits": settings.pop("suits", _any_shape), "dtypes": settings.pop("dtypes", _BOTH)}
    if "n_jobs" in kind._get_param_names() and library == "patrec":
        settings["n_jobs"] = 1
    if "random_state" in kind._get_param_names():
        settings["random_state"] = 0

    def fit(data: Data) -> Any:
        model = kind(**settings, **(given(data) if given else {}))
        if library == "sklearnex":
            model.n_jobs = 1
        return model.fit(data.X, data.y)

    name = "sklearnex" if library == "sklearnex" else f"`{kind.__name__}`"
    if asked.endswith("_"):
        return Entry(name, fit, lambda model, _: attrgetter(asked)(model), False, **limits)
    return Entry(name, fit, lambda model, data: getattr(model, asked)(data.new), **limits)


def _sklearn(path: str, *arguments: Any, intel: bool = False, **settings: Any) -> list[Entry]:
    module, _, name = path.partition(".")
    libraries = ["sklearn", *(["sklearnex"] if intel and find_spec("sklearnex") else [])]
    kinds = (getattr(import_module(f"{each}.{module}"), name) for each in libraries)
    return [_entry(kind, *arguments, **settings) for kind in kinds]


def _accuracies(ours: Any, theirs: Any, data: Data) -> str:
    return "{:.0%} and {:.0%}".format(*(np.mean(each == data.truth) for each in (ours, theirs)))


def _partitions(ours: Any, theirs: Any, _: Data) -> str:
    return f"Rand {adjusted_rand_score(ours, theirs):.2f}"


def _values(ours: Any, theirs: Any, _: Data) -> str:
    return f"within {np.abs(ours - theirs).max() / np.abs(theirs).max():.0e}"


def _means(ours: Any, theirs: Any, _: Data) -> str:
    return f"{np.mean(ours):.3g} and {np.mean(theirs):.3g}"


def _classifiers(kind: type, peers: list[Entry], suits: Any = _any_shape, **settings: Any) -> Race:
    return Race(_entry(kind, **settings), peers, _accuracies, suits)


def _at_once(entry: Entry) -> Entry:
    """For a method whose fit only keeps the rows: one time for that and the answers."""

    def fit(data: Data) -> Any:
        return entry.answer(entry.fit(data), data)

    return replace(entry, fit=fit, answer=lambda answer, _: answer, answers_new_rows=False)


def _searches(kind: type, k: int) -> Race:
    peers = _sklearn("neighbors.KNeighborsClassifier", n_neighbors=k, algorithm="brute", intel=True)
    ours, *peers = map(_at_once, [_entry(kind), *peers, *_faiss_neighbours(k)])
    return Race(ours, peers, _accuracies)


def _faiss(fit: Callable[[Data], Any], answer: Callable[[Any, Data], Any]) -> list[Entry]:
    return [Entry("faiss", fit, answer, dtypes=_BOTH[1:])] if find_spec("faiss") else []


def _faiss_neighbours(k: int) -> list[Entry]:
    def fit(data: Data) -> Any:
        index = import_module("faiss").IndexFlatL2(data.X.shape[1])
        index.add(data.X)
        return index

    def vote(index: Any, data: Data) -> Any:
        labels = data.y[index.search(data.new, k)[1]]
        return (labels[:, :, None] == np.arange(data.count)).sum(axis=1).argmax(axis=1)

    return _faiss(fit, vote)


def _faiss_means() -> list[Entry]:
    def fit(data: Data) -> Any:
        sizes = {"min_points_per_centroid": 1, "max_points_per_centroid": len(data.X)}
        model = import_module("faiss").Kmeans(data.X.shape[1], data.count, niter=_STEPS, **sizes)
        model.train(data.X, init_centroids=data.starts)
        return model

    return _faiss(fit, lambda model, data: model.assign(data.new)[1])


def _linkages(method: str) -> Race:
    def peer(route: str, suits: Any) -> Entry:
        def fit(data: Data) -> Any:
            return getattr(import_module("fastcluster"), route)(data.X, method)

        return Entry(f"fastcluster's `{route}`", fit, lambda tree, _: tree, False, _BOTH[:1], suits)

    routes = [peer("linkage", _short)]
    if method != "average":
        routes.append(peer("linkage_vector", _any_shape))
    ours = _entry(cluster.Hierarchical, "linkage_matrix_", _counted, linkage=method)
    return Race(
        ours,
        routes,
        lambda ours, theirs, data: _values(ours[:, 2], theirs[:, 2], data),
        _short if method == "average" else _any_shape,
    )


def _fuzzy_means() -> Race:
    def fit(data: Data) -> Any:
        weights = cdist(data.starts + 0.01, data.X, "sqeuclidean") ** -2.0
        start = weights / weights.sum(axis=0)
        return import_module("skfuzzy").cmeans(data.X.T, data.count, 1.5, 0, _STEPS, init=start)

    def given(data: Data) -> dict:
        return {"init": data.starts + 0.01}

    ours = _entry(cluster.FuzzyCMeans, "memberships_", given, m=1.5, max_iter=_STEPS, tol=0)
    peer = Entry("scikit-fuzzy", fit, lambda result, _: result[1].T, False, _BOTH[:1])
    return Race(ours, [peer], _values)


def _maps() -> Race:
    def fit(data: Data) -> Any:
        som = import_module("minisom").MiniSom(_MAP_SIDE, _MAP_SIDE, data.X.shape[1], random_seed=0)
        som.train(data.X, _MAP_STEPS, random_order=True)
        return som.get_weights()

    def errors(ours: Any, theirs: Any, data: Data) -> str:
        units = (each.reshape(_MAP_SIDE**2, -1) for each in (ours, theirs))
        return _means(*(cdist(data.new, each).min(axis=1) for each in units), data)

    ours = _entry(neural.SOM, "weights_", shape=(_MAP_SIDE, _MAP_SIDE), n_steps=_MAP_STEPS)
    return Race(ours, [Entry("MiniSom", fit, lambda weights, _: weights, False, _BOTH[:1])], errors)


def _parzen() -> Race:
    def logarithms(X: np.ndarray, data: Data) -> np.ndarray:
        parts = np.array_split(data.new, 1 + len(data.new) // 50)
        sums = np.concatenate([logsumexp(cdist(each, X, "sqeuclidean") / -2, 1) for each in parts])
        return sums - np.log(len(X)) - X.shape[1] * np.log(2 * np.pi) / 2

    ours = _entry(density.Parzen, "score_samples", bandwidth=1.0)
    peer = Entry("SciPy", attrgetter("X"), logarithms, dtypes=_BOTH[:1])
    return Race(_at_once(ours), [_at_once(peer)], _values)


def _mixtures(covariance: str, suits: Any) -> Race:
    def given(data: Data) -> dict:
        count, width = data.starts.shape
        unit = np.eye(width) if covariance == "full" else np.ones(width)
        return {
            "n_components": count,
            "weights_init": np.full(count, 1 / count),
            "means_init": data.starts,
            "precisions_init": np.array([unit] * count, data.X.dtype),
        }

    settings = {"covariance_type": covariance, "max_iter": 10, "tol": 0, "reg_covar": 1e-2}
    same = {"asked": "score_samples", "given": given, "init_params": "random_from_data", **settings}
    peers = _sklearn("mixture.GaussianMixture", **same)
    return Race(_entry(density.GaussianMixture, **same), peers, _values, suits)


def _quadratic_ridge() -> Entry:
    model = make_pipeline(PolynomialFeatures(), RidgeClassifierCV(np.logspace(-3, 3, 7)))
    return Entry(
        "quadratic ridge",
        lambda data: clone(model).fit(data.X, data.y),
        lambda fitted, data: fitted.predict(data.new),
    )


def _counted(data: Data) -> dict:
    return {"n_clusters": data.count}


def _started(data: Data) -> dict:
    return {"n_clusters": data.count, "init": data.starts}


_LDA = "discriminant_analysis.LinearDiscriminantAnalysis"
_LDAS = [*_sklearn(_LDA), *_sklearn(_LDA, solver="lsqr", suits=_narrow)]
_LLOYD = {"given": _started, "n_init": 1, "max_iter": _STEPS, "tol": 0}
_EPOCHS = {"max_iter": 10, "batch_size": 100, "tol": 0.0, "n_iter_no_change": 100}
_NETWORK = {"hidden_layer_sizes": (64,), "learning_rate_init": 0.01, **_EPOCHS}

RACES = {
    "`SVM`": _classifiers(classify.SVM, _sklearn("svm.SVC", intel=True, dtypes=_BOTH[1:])),
    "`KNN`": _searches(classify.KNN, 5),
    "`TemplateMatcher`": _searches(classify.TemplateMatcher, 1),
    "`ExtraTrees`": _classifiers(
        classify.ExtraTrees,
        _sklearn("ensemble.ExtraTreesClassifier", n_estimators=30, intel=True, dtypes=_BOTH[1:]),
        n_estimators=30,
    ),
    "`GaussianBayes`, full": _classifiers(
        classify.GaussianBayes,
        _sklearn(
            "discriminant_analysis.QuadraticDiscriminantAnalysis", solver="eigen", shrinkage=0.1
        ),
        _narrow,
    ),
    "`GaussianBayes`, shared": _classifiers(classify.GaussianBayes, _LDAS, covariance="shared"),
    "`GaussianBayes`, diagonal": _classifiers(
        classify.GaussianBayes, _sklearn("naive_bayes.GaussianNB"), covariance="diagonal"
    ),
    "`FisherDiscriminant`": _classifiers(classify.FisherDiscriminant, _LDAS),
    "`LeastSquares`": _classifiers(
        classify.LeastSquares,
        [  # where rows are few, patrec chooses its penalty too
            *_sklearn("linear_model.RidgeClassifier", suits=_narrow),
            *_sklearn("linear_model.RidgeClassifierCV", suits=lambda *shape: not _narrow(*shape)),
        ],
    ),
    "`Logistic`": _classifiers(
        classify.Logistic, _sklearn("linear_model.LogisticRegression", intel=True)
    ),
    "`Perceptron`": _classifiers(
        classify.Perceptron,
        _sklearn("linear_model.Perceptron", max_iter=_STEPS, tol=None),
        max_iter=_STEPS,
    ),
    "`HoKashyap`, one against the rest": _classifiers(
        classify.HoKashyap, _sklearn("svm.LinearSVC", dtypes=_BOTH[:1]), multi_class="ovr"
    ),
    "`PolynomialDiscriminant`": _classifiers(
        classify.PolynomialDiscriminant, [_quadratic_ridge()], _narrow
    ),
    "`BPClassifier`": _classifiers(
        neural.BPClassifier, _sklearn("neural_network.MLPClassifier", **_NETWORK), **_NETWORK
    ),
    "`BPRegressor`": Race(
        _entry(neural.BPRegressor, **_NETWORK),
        _sklearn("neural_network.MLPRegressor", **_NETWORK),
        lambda ours, theirs, data: _means(*np.abs([ours, theirs] - data.truth), data),
    ),
    "`CMeans`": Race(
        _entry(cluster.CMeans, **_LLOYD),
        [*_sklearn("cluster.KMeans", intel=True, **_LLOYD), *_faiss_means()],
        _partitions,
    ),
    "`CMeans`, own start": Race(
        _entry(cluster.CMeans, "inertia_", _counted),
        _sklearn("cluster.KMeans", "inertia_", _counted, intel=True, n_init=10),
        _means,
    ),
    "`FuzzyCMeans`": _fuzzy_means(),
    **{f"`Hierarchical`, {each}": _linkages(each) for each in ("single", "ward", "average")},
    "`Parzen`": _parzen(),
    "`GaussianMixture`, full": _mixtures("full", _narrow),
    "`GaussianMixture`, diagonal": _mixtures("diag", _any_shape),
    "`SOM`": _maps(),
}

# On the wide shape the first takes tens of seconds, and the second refuses its default search.
_SUITED = {classify.SharedKernelClassifier: _narrow, features.FeatureSelector: _narrow}
ALONE = {
    f"`{kind.__name__}`": _entry(kind, *arguments, suits=_SUITED.get(kind, _any_shape))
    for kind, *arguments in [
        (classify.BiomimeticCover,),
        (classify.DensityBayes,),
        (classify.FuzzyClassifier,),
        (classify.GaussianBayes,),
        (classify.HoKashyap,),
        (classify.LocalHull,),
        (classify.PiecewiseLinear,),
        (classify.PotentialFunction,),
        (classify.SharedKernelClassifier,),
        (classify.SubspaceClassifier,),
        (neural.RBFNetwork,),
        (neural.SingleLayer,),
        (neural.CompetitiveLayer, "predict", _counted),
        (cluster.ISODATA, "labels_", _counted),
        (cluster.GaussianCMeans, "labels_", _counted),
        (cluster.FuzzyRelationClustering, "labels_", _counted),
        (cluster.MaxMinClustering, "labels_"),
        (cluster.ThresholdClustering, "labels_"),
        (density.Gaussian, "score_samples"),
        (density.KNNDensity, "score_samples"),
        (stats.LocalWhitening, "transform"),
        (signals.BatchAlignment, "transform"),
        (features.PatternMap, "transform"),
        (features.FeatureSelector, "transform"),
        (features.Quantifier,),
        (symbolic.Discretiser, "transform"),
        # These take each row as a recording of one channel.
        (signals.Aligner, "transform"),
        (signals.Deblurrer, "transform"),
        (signals.Denoiser, "transform"),
        (signals.Quantiser, "transform"),
        (signals.ResponseFeatures, "transform"),
        (signals.SensorResponse, "transform"),
        (signals.SpectrumFeatures, "transform"),
    ]
}
