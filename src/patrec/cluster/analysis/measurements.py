"""The numbers that a table or its recordings hold, with gaps and wild readings marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import BoolArray, FloatArray
from patrec.columns.coding import Columns
from patrec.columns.finding import Finding
from patrec.columns.samples import Samples
from patrec.columns.screening import columns_to_use, screen
from patrec.columns.table import named_table
from patrec.data.source import counted, listed
from patrec.kernels.pool import blocks
from patrec.limits import FAR
from patrec.signals import Recordings, ResponseFeatures
from patrec.stats.gaps import GapFilling
from patrec.stats.scaling import GuardedScaling, Scaling
from patrec.stats.validation import require

_RESPONSES = ("mean", "peak", "range", "noise", "cosine 1", "cosine 2")
_FEWEST_APART = 10  # far readings that may be a cluster
_DONORS, _SURVEYED = 2000, 50_000


@dataclass(frozen=True)
class Measurements:
    columns: Columns
    values: FloatArray  # samples × features, in their own units; NaN for gaps and wild readings
    standard: FloatArray  # standardised, and without gaps
    deviations: FloatArray  # of each feature, in its own unit
    is_usable: BoolArray  # whether a sample has any reading
    is_ordinary: BoolArray  # and none that is wild
    use: list[str]
    notes: list[str]

    @property
    def sources(self) -> list[str]:
        """The column that each feature comes from."""
        texts = [text.name for text in self.columns.texts for _ in range(text.width)]
        return [*self.columns.numbers, *texts]

    @classmethod
    def of(cls, samples: Samples, use: Any, n_jobs: int | None) -> Self:
        table = named_table(samples.table)
        use = columns_to_use(table.columns, use)
        columns, values, notes = _encoded(table, use)
        if samples.lengths is not None:
            table = _responses(Recordings(values, samples.lengths), columns.numbers, n_jobs)
            use = [f"{channel} {response}" for channel in use for response in _RESPONSES]
            columns, values, _ = _encoded(table, use)
        is_usable = np.asarray(~np.isnan(values).all(axis=1) | (columns.width == 0))
        if not is_usable.all():
            notes.append(f"In no cluster, for want of readings: {_some(~is_usable)}.")
        if columns.width == 0:  # all samples are alike
            return cls(columns, values, values, np.empty(0), is_usable, is_usable, use, notes)

        values = values.clip(-FAR, FAR, out=values)
        random = np.random.default_rng(0)
        survey = np.sort(random.permutation(np.flatnonzero(is_usable))[:_SURVEYED])
        wild = _wild_cells(values, GuardedScaling.fit(values[survey]))
        wild[:, len(columns.numbers) :] = False  # a rare category is none
        if (is_wild := np.asarray(wild.any(axis=1))).any():
            names = [columns.numbers[at] for at in np.flatnonzero(wild.any(axis=0)).tolist()]
            notes.append(
                f"Wild readings such as {values[wild][0]:.6g} in {listed(names)} do not shape the "
                f"clusters: {_some(is_wild)}. They get the cluster that their other readings fit."
            )
        standard = values.copy()
        values[wild] = np.nan
        scaling = _standardising(values[survey])
        # Where there are no others, wild readings stand at the ends of the ordinary range.
        ends = np.fmin.reduce(values), np.fmax.reduce(values)
        lone = is_wild & np.isnan(values).all(axis=1)
        standard[lone] = standard[lone].clip(*ends)
        standard[wild & ~lone[:, None]] = np.nan
        standard -= scaling.mean
        standard /= scaling.scale
        donors = standard[random.permutation(survey)[:_DONORS]]
        standard = GapFilling(donors).transform(standard, n_jobs=n_jobs)
        is_ordinary = is_usable & ~is_wild if is_wild.mean() < 0.5 else is_usable
        return cls(columns, values, standard, scaling.scale, is_usable, is_ordinary, use, notes)


def _encoded(table: pd.DataFrame, use: Sequence[str]) -> tuple[Columns, FloatArray, list[str]]:
    columns, findings = screen(table, use, {}, one_class=False)
    if not columns.used:
        notes = [*map(_worded, findings)]
        are_alike = "constant" in columns.left_out.values()
        require(are_alike, f"No column is left to cluster by. {' '.join(notes)}")
        return columns, np.empty((len(table), 0)), notes
    values, more = columns.encode(table)
    return columns, values, [*map(_worded, findings + more)]


def _worded(finding: Finding) -> str:
    """Without the advice on validation, which follows the semicolon."""
    return f"{finding.text} {finding.remedy.partition(';')[0].rstrip('.')}."


def _responses(recordings: Recordings, channels: Sequence[str], n_jobs: int | None) -> pd.DataFrame:
    require(bool(channels), "No channel of the recordings varies. Check the sensors.")
    extractor = ResponseFeatures(n_jobs=n_jobs).fit(recordings[:1])
    names = extractor.get_feature_names_out(channels)
    table = pd.DataFrame(np.asarray(extractor.transform(recordings)), columns=names)
    return table[[f"{channel} {response}" for channel in channels for response in _RESPONSES]]


def _wild_cells(values: FloatArray, guard: GuardedScaling) -> BoolArray:
    """Those beyond the fences, unless enough of them lie together to be a small, far cluster."""
    wild = np.empty(values.shape, bool)
    for block in blocks(len(values), 1 + 2**20 // values.shape[1]):
        wild[block] = guard.excess(guard.transform(values[block])) > 0
    for feature in np.flatnonzero(wild.sum(axis=0) >= _FEWEST_APART):
        rows = np.flatnonzero(wild[:, feature])
        far = values[rows, feature]
        offsets = np.abs(far - np.median(far)) / guard.scaling.scale[feature]
        if 0 < np.quantile(offsets, 0.8) < 3:  # all equal, they are a code
            wild[rows[offsets < 10], feature] = False
    return wild


def _standardising(values: FloatArray) -> Scaling:
    present = ~np.isnan(values)
    present[0] |= ~present.any(axis=0)
    filled = np.where(np.isnan(values), np.nan_to_num(np.fmin.reduce(values)), values)
    return Scaling.standardising(filled, present.astype(np.float64))


def _some(is_meant: BoolArray) -> str:
    numbers = np.flatnonzero(is_meant) + 1
    return f"{counted(len(numbers), 'sample')} (number {listed(numbers, quote='')})"
