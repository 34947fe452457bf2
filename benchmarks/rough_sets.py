"""Rough sets: reducts, rules against a pruned tree, and the network against plain BP."""

import time

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, RepeatedStratifiedKFold, train_test_split
from sklearn.tree import DecisionTreeClassifier

import patrec
from benchmarks.sets import Sets, Table
from patrec.neural import BPClassifier
from patrec.symbolic import DecisionTable, RoughBPClassifier, RoughClassifier

_TABLES = ("mushroom", "zoo", "vote", "soybean", "tic-tac-toe")
_OTHERS = ("arff/iris.arff", "arff/credit-g.arff", "arff/labor.arff", "pima/pima.csv")
_OTHERS += ("ionosphere/ionosphere.csv", "banknote/banknote.csv", "vehicle/vehicle.csv")


def _timed(job, *arguments):
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def reducts_table(sets: Sets) -> Table:
    """The large tables are simulated: the class is a function of five columns, or pure chance."""
    yield ["", "smallest: size", "count", "seconds", "all", "greedy: size", "seconds"]
    for name in _TABLES:
        data = patrec.read(sets.folder / "decision-tables" / f"{name}.csv")
        table = DecisionTable(data.X, data.y)
        smallest, seconds = _timed(table.reducts, "smallest")
        table.reduct(np.ones(len(table.names)))  # compiles
        greedy, quick = _timed(table.reduct)
        figures = len(smallest[0]), len(smallest), f"{seconds:.2f}", len(table.reducts())
        yield [name, *map(str, figures), str(len(greedy)), f"{quick:.2f}"]
    random = np.random.default_rng(0)
    for name, levels in ("five columns matter", 4), ("random classes, 0/1", 2):
        X = random.integers(levels, size=(1_000_000, 50), dtype=np.int8)
        y = X[:, 3::10].sum(axis=1) // 4 if levels > 2 else random.integers(2, size=len(X))
        greedy, seconds = _timed(lambda X, y: DecisionTable(X, y).reduct(), X, y)
        yield [f"1,000,000 × 50, {name}", "", "", "", "", str(len(greedy)), f"{seconds:.1f}"]


def _pruned_tree(X, y) -> DecisionTreeClassifier:
    tree = DecisionTreeClassifier(random_state=0)
    alphas = np.unique(tree.cost_complexity_pruning_path(X, y).ccp_alphas.clip(0))
    alphas = np.unique(np.quantile(alphas, np.linspace(0, 1, 12), method="nearest"))[::-1]
    search = GridSearchCV(tree, {"ccp_alpha": alphas}, cv=KFold(5, shuffle=True, random_state=0))
    return search.fit(X, y).best_estimator_


def rules_table(sets: Sets, n_repeats: int = 3) -> Table:
    """Means over repeated 4-fold cross-validation. The tree's pruning is cross-validated too."""
    yield ["", "`RoughClassifier`: accuracy", "rules", "pruned tree: accuracy", "leaves"]
    for file in (*(f"decision-tables/{name}.csv" for name in _TABLES), *_OTHERS):
        data = patrec.read(path := sets.folder / file)
        X, y = data.X, np.asarray(data.y, str)
        marks, results = pd.get_dummies(X, dummy_na=True).to_numpy(float), []
        folds = RepeatedStratifiedKFold(n_splits=4, n_repeats=n_repeats, random_state=0)
        for rows, held in folds.split(X, y):
            rough = RoughClassifier().fit(X.iloc[rows], y[rows])
            tree = _pruned_tree(marks[rows], y[rows])
            ours = 100 * rough.score(X.iloc[held], y[held]), len(rough.rules_)
            results.append([*ours, 100 * tree.score(marks[held], y[held]), tree.get_n_leaves()])
        yield [path.stem, *(f"{each:.1f}" for each in np.mean(results, axis=0))]


def network_table(sets: Sets, n_splits: int = 3) -> Table:
    """Grid stability (simulated), in % of the 30% of the rows that are held out."""
    data = patrec.read(sets.folder / "grid-stability" / "grid-stability.csv.gz")
    BPClassifier().fit(data.X[:200], data.y[:200])  # compiles
    RoughBPClassifier().fit(data.X[:200], data.y[:200])
    results: dict[str, list] = {}
    for seed in range(n_splits):
        X, new, y, truth = train_test_split(
            data.X, np.asarray(data.y, str), test_size=0.3, random_state=seed
        )
        rough, rough_time = _timed(RoughBPClassifier().fit, X, y)
        plain, plain_time = _timed(BPClassifier().fit, X, y)
        unsure, confidence = rough.status(new) != "accepted", plain.predict_proba(new).max(axis=1)
        as_many = confidence < np.quantile(confidence, unsure.mean())
        for name, model, inputs, rejected, seconds in (
            ("`RoughBPClassifier`", rough, len(rough.reduct_), unsure, rough_time),
            ("`BPClassifier`", plain, X.shape[1], confidence < 0, plain_time),
            ("the same, rejecting as many", plain, X.shape[1], as_many, plain_time),
        ):
            wrong = model.predict(new) != truth
            shares = 100 * np.mean([wrong, wrong & ~rejected, rejected], axis=1)
            results.setdefault(name, []).append([inputs, *shares, seconds])
    yield ["", "inputs", "errors if forced", "errors accepted", "uncertain", "training seconds"]
    for name, rows in results.items():
        yield [name, *(f"{each:.2f}" for each in np.mean(rows, axis=0))]
