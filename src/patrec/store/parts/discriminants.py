"""The discriminant functions."""

from patrec.classify import TemplateMatcher
from patrec.stats.measures import Measure
from patrec.store.parts.claims import CLASSIFIER, Claims, Contents, Rules, within
from patrec.store.parts.classifiers import measure_claims

CONTENTS: Contents = {
    TemplateMatcher: CLASSIFIER
    | {
        "threshold": float | None,
        "templates_": "finite templates features",
        "labels_": "int templates",
        "measure_": Measure,
        "floor_": float,
    },
}


def _templates(model: TemplateMatcher) -> Claims:
    count = len(model.classes_)
    yield "labels_", within(model.labels_, count) and len(set(model.labels_.tolist())) == count
    yield "floor_", model.floor_ > 0
    yield from measure_claims(model.measure_, model.n_features_in_)


RULES: Rules = {TemplateMatcher: _templates}
