"""Densities beside their fastest peers, and the classifiers made of them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn import mixture
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity
from sklearn.preprocessing import StandardScaler

from benchmarks.sets import Sets, Table, half_split
from benchmarks.timing import measure
from benchmarks.work import Work
from patrec import Recognizer
from patrec.classify import DensityBayes, GaussianBayes, SharedKernelClassifier
from patrec.density import Gaussian, GaussianMixture, KNNDensity, Parzen

_BANDWIDTH = 0.5
_NEAREST_EQUIVALENTS = {
    "full": partial(QuadraticDiscriminantAnalysis, reg_param=0.01),
    "shared": LinearDiscriminantAnalysis,
    "diagonal": GaussianNB,
}
_SKLEARN = ("sklearn, float64", "sklearn, float32")


def _standardised(sets: Sets, name: str, contestant: str) -> tuple[np.ndarray, np.ndarray]:
    X, y = sets.whole(name)
    dtype = "float32" if "float32" in contestant else "float64"
    return np.ascontiguousarray(StandardScaler().fit_transform(X), dtype), y


def parzen(contestant: str, sets: Sets) -> Work:
    X, rows = np.split(_standardised(sets, "letter", contestant)[0], [16_000])
    if contestant != "scipy":
        model = (Parzen if contestant == "patrec" else KernelDensity)(bandwidth=_BANDWIDTH)
        return lambda: model.fit(X).score_samples(rows)
    constant = np.log(len(X)) + X.shape[1] * np.log(_BANDWIDTH * np.sqrt(2 * np.pi))

    def of_block(block: np.ndarray) -> np.ndarray:
        return logsumexp(cdist(block, X, "sqeuclidean") * (-0.5 / _BANDWIDTH**2), axis=1)

    return lambda: np.concatenate(list(map(of_block, np.array_split(rows, 100)))) - constant


def em(name: str, count: int, contestant: str, sets: Sets) -> Work:
    """Thirty steps from the same start. Gives the mean log-likelihood."""
    X = _standardised(sets, name, contestant)[0][:16_000]
    options = {
        "weights_init": np.full(count, 1 / count),
        "means_init": X[np.random.default_rng(0).choice(len(X), count, replace=False)],
        "precisions_init": np.tile(np.eye(X.shape[1], dtype=X.dtype), (count, 1, 1)),
        "init_params": "random_from_data",  # or scikit-learn might run k-means for nothing
    }
    kind = GaussianMixture if contestant == "patrec" else mixture.GaussianMixture
    model = kind(count, max_iter=30, tol=0, reg_covar=1e-3, **options)
    return lambda: model.fit(X).lower_bound_


def bayes(name: str, covariance: str, stage: str, contestant: str, sets: Sets) -> Work:
    X, y = _standardised(sets, name, contestant)
    ours = contestant == "patrec"
    model = (GaussianBayes(covariance) if ours else _NEAREST_EQUIVALENTS[covariance]()).fit(X, y)
    return (lambda: model.fit(X, y).classes_) if stage == "fit" else lambda: model.predict(X)


def _race(
    title: str, prepare: Callable[..., Work], peers: Any, sets: Sets
) -> tuple[list[str], ...]:
    """The cells of a row, our answer and that of the fastest peer."""
    results = {peer: measure(prepare, peer, sets) for peer in peers}
    peer = min(results, key=lambda each: results[each].seconds)
    theirs, ours = results[peer], measure(prepare, "patrec", sets)
    times = [f"{each.seconds * 1000:,.4g}" for each in (theirs, ours)]
    ratio = f"**{theirs.seconds / ours.seconds:.1f}×**"
    return [title, peer, *times, ratio], ours.answer, theirs.answer


def speed_table(sets: Sets) -> Table:
    yield ["work", "fastest peer", "ms", "patrec, ms", "ratio", "answers"]
    cells, ours, theirs = _race("Parzen, letter", parzen, ("scipy", "sklearn"), sets)
    yield [*cells, f"log-densities within {np.abs(ours - theirs).max():.0e}"]
    for name, count in ("letter", 26), ("gas", 6):
        title = f"mixture, {name}, {count} full kernels, 30 steps"
        cells, ours, theirs = _race(title, partial(em, name, count), _SKLEARN, sets)
        yield [*cells, f"log-likelihoods {ours:.4f} and {theirs:.4f}"]
    for name in "vehicle", "letter":
        for covariance in _NEAREST_EQUIVALENTS:
            for stage in "fit", "predict":
                title = f"`GaussianBayes`, {covariance}, {name}, {stage}"
                prepare = partial(bayes, name, covariance, stage)
                cells, ours, theirs = _race(title, prepare, _SKLEARN, sets)
                yield [*cells, f"{np.mean(ours == theirs):.1%} equal" if stage != "fit" else ""]


def sharing_table(sets: Sets) -> Table:
    """Error in %, by five-fold cross-validation on the raw features."""
    sharings = (0, 0.25, 0.5, 0.75, 1, "average")
    yield ["set", "kernels a class", "separate mixtures", *(f"λ = {each}" for each in sharings[1:])]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for name in "phoneme", "pima", "ionosphere":
        X, y = sets.whole(name)
        for count in 2, 4, 7, "auto":
            models = (SharedKernelClassifier(count, sharing=s, random_state=0) for s in sharings)
            errors = (1 - cross_val_score(model, X, y, cv=folds).mean() for model in models)
            yield [name, str(count), *(f"{100 * error:.1f}" for error in errors)]


def classifier_table(sets: Sets) -> Table:
    """Error in % of the defaults on raw features, as the mean of two half splits."""
    names = ("vehicle", "satimage", "phoneme")
    yield ["classifier", *names]
    densities = Gaussian(), Parzen(), KNNDensity(), GaussianMixture(random_state=0)
    methods = "gaussian", "parzen", "knndensity", "mixture", "sharedkernel"
    models = {
        "GaussianBayes()": GaussianBayes(),
        **{f"DensityBayes({type(each).__name__}())": DensityBayes(each) for each in densities},
        "SharedKernelClassifier()": SharedKernelClassifier(random_state=0),
        **{f'Recognizer("{each}")': Recognizer(each, random_state=0) for each in methods},
    }
    splits = [[half_split(*sets.whole(name), seed) for seed in range(2)] for name in names]
    for title, model in models.items():
        scores = [
            [model.fit(X, y).score(new, truth) for X, new, y, truth in each] for each in splits
        ]
        yield [f"`{title}`", *(f"{100 - 100 * np.mean(each):.1f}" for each in scores)]
