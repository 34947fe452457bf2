"""Sharing out the bytes, by measuring rough models of each shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from patrec.decide import Calibration, Typicality
from patrec.recognizer.ensemble import Ensemble, Member
from patrec.recognizer.methods import BLENDED_UNDER_DRIFT, METHODS, Method
from patrec.recognizer.recordings.chain import Chain
from patrec.recognizer.recordings.descriptions import Description
from patrec.recognizer.search import Search
from patrec.recognizer.sizing.methods import Bounded, LinearGaussian, bounded
from patrec.recognizer.sizing.search import Plan, SmallSearch, thinned
from patrec.recognizer.sizing.training import Kept, SmallTraining
from patrec.signals import AmbientCompensator, Recordings
from patrec.stats.gaps import N_DONORS
from patrec.stats.sampling import sample_rows

Size: TypeAlias = Callable[[Chain | None, AmbientCompensator | None, Ensemble], int]

_CODE = 16_000  # bytes, roughly, that any model needs
_FEWEST_LEVELS = 100  # with a multiple of 100, each whole percent is met closely
_MOST_LEVELS, _MOST_DONORS, _MOST_PROTOTYPES = 2000, 2000, 10_000
_ROUGH_ROWS = 200
_GROWTH = 1.3


@dataclass(frozen=True)
class Planner:
    room: int
    size: Size
    is_free: bool  # to choose the methods

    def affordable(
        self,
        chains: Sequence[Chain],
        search: Search,
        pieces: Recordings,
        compensator: AmbientCompensator | None,
    ) -> list[Description]:
        """The descriptions that leave some room for a classifier; or else the smallest."""
        rows = sample_rows(search.labels, _ROUGH_ROWS // 4, search.seed)

        def least(chain: Chain) -> int:
            X = chain.description.features(pieces[rows], search.n_jobs)
            few = replace(search, X=X, labels=search.labels[rows])
            return self._draft(few, partial(self.size, chain, compensator), whitens=False).used

        sizes = np.array([*map(least, chains)])
        most = sizes.min() + max(0, self.room - sizes.min()) // 2
        return [each.description for each, size in zip(chains, sizes, strict=True) if size <= most]

    def bounded(
        self, search: Search, chain: Chain | None, compensator: AmbientCompensator | None
    ) -> SmallSearch:
        (n_rows, width), n_classes = search.X.shape, search.n_classes
        whitens = 4 * 16 * width**2 <= self.room - _CODE  # two matrices get up to a quarter
        draft = self._draft(search, partial(self.size, chain, compensator), whitens)
        is_bare = draft.used >= self.room
        if self.is_free and n_classes > 1:
            if n_rows * (4 * width + 10 * n_classes) < (self.room - draft.used) // 2:
                draft.add(METHODS["svm"], 0.6, in_full=True)  # on a sample, it loses to a network
            under_drift = [each for each in search.methods if each.name in BLENDED_UNDER_DRIFT]
            for place, method in enumerate(under_drift):
                draft.add(method, 0.25 if place else 0.5)
            if not draft.add(METHODS["gaussian"], 0.3):
                draft.add(LinearGaussian(), 0.15)
            draft.add(METHODS["bp"], 0.55)
            if self.room - draft.used > 8 * n_rows * width:
                draft.add(METHODS["trees"], 0.6)
        elif search.methods:
            draft.grow(0.75)
        description = str(chain.description) if chain else None
        return Plan(draft.methods, draft.kept(), is_bare, description).bounded(search)

    def _draft(self, search: Search, size: Callable[[Ensemble], int], whitens: bool) -> "_Draft":
        least = Kept(max(2 * search.n_classes, 8), N_DONORS, _FEWEST_LEVELS, whitens)
        given = search.X, search.labels, search.seed, search.n_jobs
        draft = _Draft(self.room, size, least, SmallTraining.keeping(least, *given))
        for method in [METHODS["hull"]] if self.is_free and search.methods else search.methods:
            draft.put(bounded(method, bounded(method).counts(*draft.extent)[0]))
        draft.used = draft.used or draft.measured([])
        return draft


@dataclass
class _Draft:
    """The methods so far, and the bytes that they use beside the `least` of the training rows."""

    room: int
    size: Callable[[Ensemble], int]
    least: Kept
    training: SmallTraining
    methods: list[Bounded] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    used: int = 0

    @property
    def extent(self) -> tuple[int, int]:
        return len(self.training.labels), len(self.training.classes)

    @property
    def width(self) -> int:
        return int(self.training.views.standard.shape[1])

    def measured(self, members: Sequence[Member]) -> int:
        random = np.random.default_rng(0)  # no round numbers, which would take less room
        blend = Calibration(random.random(len(members)), random.random(self.extent[1]))
        typicality = thinned(Typicality.fit(random.random(1000)), self.least.levels)
        return self.size(self.training.ensemble(members, blend, typicality))

    def put(self, method: Bounded) -> None:
        """With the larger of its extreme settings."""
        settings, task = method.settings, self.training.task(method)
        if method.bytes_each(self.width, task.n_classes):  # then the data has no say in the size
            rows = sample_rows(task.labels, _ROUGH_ROWS, task.seed)
            task = replace(task, X=task.X[rows], labels=task.labels[rows])
        members = [
            Member(method.name, method.space, settings[at], method.fit(settings[at], task))
            for at in sorted({0, len(settings) - 1})
        ]
        sizes = [self.measured([*self.members, each]) for each in members]
        self.used = max(sizes)
        self.methods, self.members = (
            [*self.methods, method],
            [*self.members, members[np.argmax(sizes)]],
        )

    def add(self, method: Method, share: float, in_full: bool = False) -> bool:
        """If this share of the bytes that are left is enough for it."""
        most, before = self.used + share * (self.room - self.used), vars(self).copy()
        if self.used < self.room:
            self.put(bounded(method, bounded(method).counts(*self.extent)[in_full]))
        if self.used == before["used"] or self.used > most:
            vars(self).update(before)
            return False
        self.grow((most - self.used) / (self.room - self.used))
        return True

    def grow(self, share: float) -> None:
        """Give the last method this share of the bytes that are left."""
        spare, last = max(0, int(share * (self.room - self.used))), self.methods[-1]
        most, largest = self.used + spare, last.counts(*self.extent)[1]
        if each := last.bytes_each(self.width, self.extent[1]):
            count = min(largest, last.count + spare // each)
            self.methods = [*self.methods[:-1], bounded(last.method, count)]
            self.room -= (count - last.count) * each  # its rough member stays small
            return
        low, high = last.count, largest + 1  # one that fits, and one that does not
        while spare and low < largest and (high > largest or high > _GROWTH * low + 1):
            count = min(4 * low, largest) if high > largest else int((low * high) ** 0.5) + 1
            trial = replace(self, methods=self.methods[:-1], members=self.members[:-1])
            trial.put(bounded(last.method, count))
            if trial.used > most:
                high = count if count < high else low
            else:
                low = count
                vars(self).update(vars(trial))

    def kept(self) -> Kept:
        """All that is left goes to typicality and to the filling of gaps."""
        spare, least, n_rows = max(0, self.room - self.used), self.least, self.extent[0]
        levels = min(spare // 16 // 400 * 100, _MOST_LEVELS - least.levels, n_rows // 100 * 100)
        donors = min(spare // 5 // self.width, _MOST_DONORS - least.donors, n_rows)
        spare -= 4 * levels + donors * self.width
        prototypes = min(spare // (self.width + 4), _MOST_PROTOTYPES)
        counts = least.prototypes + prototypes, least.donors + donors, least.levels + levels
        return Kept(*counts, least.whitens)
