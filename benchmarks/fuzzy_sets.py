"""Learned fuzzy sets beside naive Bayes, which also takes each feature by itself."""

import numpy as np
from sklearn.naive_bayes import GaussianNB

from benchmarks.sets import Sets, Table, half_split
from patrec import Recognizer
from patrec.classify import FuzzyClassifier

_SETS = (
    *("wine", "breast cancer", "vehicle", "satimage", "digits", "ionosphere", "pendigits"),
    *("pima", "phoneme", "letter"),  # the defaults were chosen without these
)
_SETTINGS = {
    "minimum (default)": {},
    "product": {"combine": "product"},
    "mean": {"combine": "mean"},
    "parabolic": {"membership": "parabolic"},
    "indirect": {"method": "indirect"},
}


def fuzzy_sets_table(sets: Sets) -> Table:
    """Accuracy on one half split, and in brackets the share of test rows that is called unknown."""
    yield ["data", *_SETTINGS, "`--method fuzzy`", "GaussianNB"]
    for name in _SETS:
        X, new, y, truth = half_split(*sets.whole(name), seed=0)
        models = [FuzzyClassifier(**each).fit(X, y) for each in _SETTINGS.values()]
        answers = [(model.predict(new), model.status(new)) for model in models]
        decisions = Recognizer("fuzzy").fit(X, y).decide(new)
        answers.append((decisions["best"], decisions["status"]))
        cells = [
            f"{np.mean(best == truth):.1%} ({np.mean(status == 'unknown'):.1%})"
            for best, status in answers
        ]
        yield [name, *cells, f"{GaussianNB().fit(X, y).score(new, truth):.1%}"]
