"""The columns `nearest` and `channels` of `Recognizer.decide`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray, IntArray
from patrec.decide.rule import UNKNOWN
from patrec.errors import InputError
from patrec.kernels.neighbours import NeighbourIndex
from patrec.kernels.pool import blocks
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.explaining.channels import Blame, Channels, Usual, deciding
from patrec.recognizer.intake import Intake, feature_sources
from patrec.recognizer.reference import Reference
from patrec.recognizer.spaces import Spaces, Views
from patrec.recognizer.strings.intake import StringIntake
from patrec.recognizer.written import Written
from patrec.stats.validation import seed_from

if TYPE_CHECKING:
    from patrec.recognizer.estimator import Recognizer

_NEAREST = 3
_SHOWN_SYMBOLS = 40


def reasons_of(model: "Recognizer", intake: Intake, decisions: pd.DataFrame) -> pd.DataFrame:
    if isinstance(intake, StringIntake):
        return pd.DataFrame({"nearest": _nearest_strings(model, intake)})
    if isinstance(model.ensemble_, Written):
        raise InputError(
            f"This model's {model.ensemble_.noun} were written by hand, so it has no training "
            "samples to explain by. Rules give --proofs, and fuzzy sets a column of memberships."
        )
    if model.parts.reference is None:
        raise InputError("This model keeps no reference rows to explain by. Train it again.")
    features, posteriors, _ = intake.estimate(model, typicality=False)
    explainer = _Explainer(model, model.parts.reference)
    best = pd.Index(model.classes_).get_indexer(pd.Index(decisions["best"]))
    is_unknown = (decisions["status"] == UNKNOWN).to_numpy()
    nearest, channels = np.full((2, len(features)), "", object)
    is_read = ~np.isnan(features).all(axis=1)
    channels[~is_read] = "no usable readings"
    for block in blocks(is_read.sum(), 1 + 2**20 // features.shape[1]):
        rows = np.flatnonzero(is_read)[block]
        nearest[rows] = explainer.nearest(features[rows])
        if len(strange := rows[is_unknown[rows]]):
            channels[strange] = explainer.unusual(features[strange])
        if len(known := rows[~is_unknown[rows]]):
            channels[known] = explainer.deciding(features[known], best[known], posteriors[known])
    return pd.DataFrame({"nearest": nearest, "channels": channels})


def sentences_of(explained: pd.DataFrame) -> list[str]:
    """Each row of an explained table of decisions, in words."""

    def sentence(row: dict[Any, Any]) -> str:
        verdict = UNKNOWN if row["status"] == UNKNOWN else f"{row['best']}, {row['status']}"
        channels = f" ({row['channels']})" if row.get("channels") else ""
        return f"{verdict}{channels}. Nearest: {row['nearest'] or 'none'}."

    return [*map(sentence, explained.to_dict("records"))]


@dataclass(frozen=True)
class _Explainer:
    model: "Recognizer"
    reference: Reference

    def nearest(self, X: FloatArray) -> list[str]:
        reference = self.reference
        index, count = NeighbourIndex(self._known.weighted), min(_NEAREST, len(reference.X))
        found = index.search(self._views(X).weighted, count, self.model.n_jobs)[1]
        names = [str(each) for each in self.model.classes_[reference.labels]]
        if reference.places is not None:
            places = _in_words(reference.places, reference.files, self.model.parts.sample)
            names = [f"{place} ({name})" for place, name in zip(places, names, strict=True)]
        return ["; ".join(dict.fromkeys(names[at] for at in row)) for row in found.tolist()]

    def unusual(self, X: FloatArray) -> list[str]:
        usual, views = Usual.of(self._standard(self._known)), self._views(X)
        blame = usual.unusual(self._standard(views), views.gaps, self._channels)
        return [f"unusual: {each}" if each else "" for each in self._worded(blame, "low", "high")]

    def deciding(self, X: FloatArray, best: IntArray, posteriors: FloatArray) -> list[str]:
        """Against the nearest known rows of the likeliest other class."""
        labels, model, rows = self.reference.labels, self.model, np.arange(len(X))
        if not np.ptp(labels):
            return [""] * len(X)
        others = np.where(np.isin(np.arange(posteriors.shape[1]), labels), posteriors, -1.0)
        others[rows, best] = -2
        rival, seen, rivals = others.argmax(axis=1), self._views(X).weighted, np.empty(X.shape)
        filled = self._spaces.unscaled(self._known.standard)
        for label in np.unique(rival).tolist():
            own = np.flatnonzero(labels == label)
            index = NeighbourIndex(self._known.weighted[own])
            found = index.search(seen[rival == label], min(_NEAREST, len(own)), model.n_jobs)[1]
            rivals[rival == label] = filled[own[found]].mean(axis=1)

        def odds(X: FloatArray) -> FloatArray:
            logs = np.log(model.ensemble_.estimate(X, model.n_jobs, False)[0] + 1e-300)
            return np.asarray(logs[rows, best] - logs[rows, rival])

        weights = self._spaces.weighted.weights / self._spaces.scaling.scaling.scale
        texts = self._worded(deciding(X, rivals, weights, self._channels, odds), "lower", "higher")
        pairs = zip(texts, model.classes_[rival], strict=True)
        return [f"against {name}: {text}" if text else "" for text, name in pairs]

    def _worded(self, blame: Blame, below: str, above: str) -> list[str]:
        """Only a channel that is one number has a direction."""
        names, sizes = [*dict.fromkeys(self._sources)], np.bincount(self._channels.owners)
        texts = {each.name for each in self.model.columns_.texts}

        def worded(at: int, sign: float) -> str:
            is_plain = sizes[at] == 1 and names[at] not in texts
            return f"{names[at]} {above if sign > 0 else below}" if is_plain else names[at]

        return [
            ", ".join(worded(at, sign) for at, sign in zip(*row, strict=True) if at >= 0)
            for row in zip(blame.channels.tolist(), blame.signs.tolist(), strict=True)
        ]

    def _standard(self, views: Views) -> FloatArray:
        """Any departure in a column that was constant in training counts as a wild one."""
        scaling = self._spaces.scaling
        departures = scaling.departures(views.given)
        return np.where(
            departures, np.copysign(100, views.given - scaling.scaling.mean), views.standard
        )

    def _views(self, X: FloatArray) -> Views:
        return self._spaces.views(X, self.model.n_jobs)

    @cached_property
    def _spaces(self) -> Spaces:
        """After recalibration the reference rows are in today's units, unlike the ensemble."""
        model, reference = self.model, self.reference
        if isinstance(model.ensemble_, Ensemble):
            return model.ensemble_.spaces
        labels = np.unique(reference.labels, return_inverse=True)[1]
        return Spaces.fit(reference.X, labels, seed_from(model.random_state), model.n_jobs)

    @cached_property
    def _known(self) -> Views:
        return self._views(self.reference.X)

    @cached_property
    def _sources(self) -> list[str]:
        return feature_sources(self.model, self.reference.X.shape[1])

    @cached_property
    def _channels(self) -> Channels:
        return Channels(pd.factorize(pd.Index(self._sources))[0])


def _in_words(places: IntArray, files: Sequence[str], noun: str) -> Sequence[str]:
    numbered = [f"{noun} {at + 1}" for at in places.tolist()]
    if files and noun == "row":
        return [f"{file} {row}" for file, row in zip(files, numbered, strict=True)]
    return files or numbered


def _nearest_strings(model: "Recognizer", intake: StringIntake) -> list[str]:
    known = intake.ensemble.strangeness
    names = [
        f'"{each[:_SHOWN_SYMBOLS]}{"…" * (len(each) > _SHOWN_SYMBOLS)}"'
        for each in known.references
    ]
    for at, label in enumerate(known.labels):
        names[at] += f" ({model.classes_[label]})"
    return ["; ".join(names[at] for at in row) for row in known.nearest(intake.strings, _NEAREST)]
