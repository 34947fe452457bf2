"""`select_features`: a selection from all rows, and the same selection tested fold by fold."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patrec.arrays import Array, BoolArray, FloatArray, IntArray
from patrec.columns.coding import FILLED
from patrec.columns.given import unpacked
from patrec.data.source import counted
from patrec.decide.loss import align_loss
from patrec.errors import DataNote
from patrec.evaluate.intervals import cross_validated_interval
from patrec.evaluate.splits import Split, choose_split
from patrec.features.selection.grouping import checked_prices
from patrec.features.selection.interactions import MOST_FOR_PAIRS, MOST_FOR_TRIPLES
from patrec.features.selection.tally import Prices
from patrec.kernels.pool import parallel_map, single_blas_thread
from patrec.recognizer.material import Material
from patrec.recognizer.progress import progress_bar
from patrec.recognizer.selecting.choosing import (
    FOLDS,
    ONE_BY_ONE,
    ROWS_TO_SEARCH,
    ROWS_TO_TRAIN,
    Chooser,
)
from patrec.recognizer.selecting.result import Accuracy, Choice, Selection
from patrec.recognizer.selecting.sensors import Sensors
from patrec.recognizer.selecting.views import views_of
from patrec.recognizer.summary import reworded
from patrec.recognizer.validation import few_groups_note
from patrec.stats.validation import require, require_count, seed_from

_FEWEST_SAMPLES, _MOST_TESTS = 10, 2000  # in all; in each fold
_MOST_SUGGESTED, _FEWEST_SHOWN = 40, 6
_LEAST_MARGIN = 0.002  # of accuracy, which is not worth another sensor
_AT_THE_MEAN = (
    "In a table they stand at their column's mean; in a recording, nearby steps fill them."
)
_MOST_KEPT = 500  # features
_WORTH_OF_DEAREST = 0.01  # in the Brier score: about half a point of accuracy


def select_features(
    X: Any,
    y: Any = None,
    groups: Any = None,
    times: Any = None,
    *,
    keep: int | None = None,
    sensors: int | str | Mapping[Any, Any] | None = None,
    sensor_file: Any = None,
    costs: Mapping[Any, float] | None = None,
    budget: float | None = None,
    loss: Any = None,
    use: Sequence[str] = (),
    encoding: str | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Selection:
    """Which columns, channels or whole sensors to keep, and what accuracy each number gives.

    X, y, groups, times and `use` are as for `Recognizer`. The selection is repeated inside every
    fold, so the accuracies are those of rows that had no part in it.

    Parameters
    ----------
    keep
        How many. By default the fewest whose accuracy is within a standard error of the best.
    sensors
        k for every k consecutive columns; a regular expression that finds the sensor in a column's
        name; or a mapping from sensors to their columns.
    sensor_file, encoding
        A CSV file with two or three of the columns sensor, cost and columns.
    costs, budget
        A mapping from sensors or columns to their costs; and the most that all kept may cost.
    loss
        As for `Recognizer`, whose column "reject" plays no part here. The sensors and their number
        are then chosen for the least mean loss, and the accuracy is that of the least risk.

    Examples
    --------
    Neither column 3 nor column 8 tells anything by itself.

    >>> X = np.random.default_rng(0).normal(size=(200, 12))
    >>> select_features(X, X[:, 2] * X[:, 7] > 0, keep=2).selected
    ['x3', 'x8']
    """
    if keep is not None:
        require_count("keep", keep)
    _, y, groups, times = unpacked(X, y, groups, times)
    material = Material.of(X, y, groups, times, None, use, (), False)
    require(len(material.classes) > 1, "All samples are of one class, so none can be told apart.")
    require(
        len(material.labels) >= _FEWEST_SAMPLES,
        f"{len(material.labels)} samples are too few to select by. Give {_FEWEST_SAMPLES} or more.",
    )
    matrix = None if loss is None else align_loss(loss, material.classes)[0]
    known = Sensors.of(material.found.columns, sensors, sensor_file, costs, encoding)
    require(budget is None or known.costs is not None, "A budget needs costs. Give --sensors FILE.")
    noun = "column" if material.samples.lengths is None else "channel"
    noun = noun if all([name] == own for name, own in known.columns.items()) else "sensor"
    require(
        (keep or 0) <= len(known.columns),
        " ".join(
            [
                f"Cannot keep {keep} of {counted(len(known.columns), noun)}. Keep fewer.",
                *material.notes,
            ]
        ),
    )
    audited = [note.replace(FILLED, _AT_THE_MEAN) for note in material.notes]
    _warn(notes := [*audited, *known.notes, *_size_notes(material)])
    with progress_bar(verbose) as report, single_blas_thread():
        job = _Job(material, noun, budget, matrix, seed_from(random_state), n_jobs, report)
        selection = job.run(known, keep)
        suspects = [name for name in material.found.suspects if name in selection.selected]
        others = known.without(material.found.suspects)
        if suspects and (count := job.prices(others).most_affordable if others.columns else 0):
            without = job.run(others, keep and min(keep, count))
            selection = replace(selection, suspects=material.found.suspects, without=without)
    _warn(selection.notes)
    return replace(selection, notes=[*notes, *selection.notes])


@dataclass(frozen=True)
class _Job:
    material: Material
    noun: str
    budget: float | None
    loss: FloatArray | None
    seed: int
    n_jobs: int | None
    report: Callable[[str, float], None]

    def prices(self, sensors: Sensors) -> Prices:
        prices = checked_prices(sensors.costs, list(sensors.columns), self.budget, 0)
        weight = _WORTH_OF_DEAREST / prices.costs.max() if np.ptp(prices.costs) else 0.0
        return replace(prices, weight=weight)

    def run(self, sensors: Sensors, keep: int | None) -> Selection:
        material, names, prices = self.material, list(sensors.columns), self.prices(sensors)
        prices.require_affordable(keep or 1)
        labels, groups, times = material.labels, material.groups, material.times
        views = views_of(material, list(sensors.columns.values()), self.seed, self.n_jobs)
        widths = [*map(len, views[0].groups)]
        most = max(1, int(_MOST_KEPT / np.mean(widths)))
        require(
            (keep or 0) <= most,
            f"At most {counted(most, self.noun)} can be selected here. Keep fewer, or rank all "
            'with FeatureSelector(search="individual").',
        )
        split = choose_split(views[0].X, labels, groups, FOLDS, self.seed, times)
        chooser = Chooser(
            views, labels, groups, times, split, prices, self.seed, self.n_jobs, self.loss
        )
        self.report("Selecting", 0)
        sizes = _sizes(keep, min(most, prices.most_affordable))
        subsets, evaluations = chooser.choose(np.arange(len(labels)), sizes, may_stop=not keep)
        tested, answers = self._validate(chooser, sizes := sizes[: len(subsets)])
        truth = labels[tested]

        def choice_of(subset: Sequence[int], decisions: IntArray) -> Choice:
            right = decisions == truth
            interval = cross_validated_interval(right, split.units[tested], truth)
            return Choice(
                [names[at] for at in subset],
                None if sensors.costs is None else prices.of(tuple(subset)),
                Accuracy(float(right.mean()), interval),
                None if self.loss is None else float(self.loss[truth, decisions].mean()),
            )

        choices = [*map(choice_of, [*subsets, range(len(names))], answers)]
        if keep:
            choice, given = choices[sizes.index(keep)], answers[sizes.index(keep)]
        else:
            losses = self._scaled_losses(truth, answers[:-1])
            given = answers[_cross_fitted(losses, split.folds[tested]), np.arange(len(truth))]
            choice = choice_of(subsets[_enough(losses)], given)
        kept = {name for sensor in choice.sensors for name in sensors.columns[sensor]}
        reason = (
            split.reason
            if material.samples.lengths is None
            else reworded(split.reason, "recording")
        )
        return Selection(
            [name for name in material.found.columns.used if name in kept],
            choice,
            choices[:-1] if sizes[-1] == len(names) else choices,
            self.noun,
            keep is None,
            f"{len(np.unique(split.folds[tested]))}-fold cross-validation ({split.kind}): {reason}",
            evaluations,
            _chance_notes(choice.accuracy, split, tested, given == truth, truth, material.classes)
            if self.loss is None
            else _blind_notes(choice, self.loss[truth], material.classes),
        )

    def _scaled_losses(self, truth: IntArray, decisions: IntArray) -> FloatArray:
        """In units of a usual mistake."""
        if self.loss is None:
            return np.asarray(decisions != truth, np.float64)
        return np.asarray(
            self.loss[truth, decisions] / (np.ptp(self.loss, axis=1)[truth].mean() or 1)
        )

    def _validate(self, chooser: Chooser, sizes: Sequence[int]) -> tuple[IntArray, IntArray]:
        """The tested rows, and their answers for each size and then for all sensors."""
        trials = [(a, b) for _, a, b in chooser.split.trials() if a.any()]
        require(bool(trials), "Nothing can be held out to test the selection. Give more samples.")
        every, done = tuple(range(len(chooser.prices.costs))), []

        def test(trial: tuple[BoolArray, BoolArray]) -> tuple[IntArray, IntArray]:
            rows, tests = map(np.flatnonzero, trial)
            tests = np.sort(np.random.default_rng(self.seed).permutation(tests)[:_MOST_TESTS])
            subsets = chooser.choose(rows, sizes)[0]
            answers = [chooser.decisions(rows, tests, each) for each in (subsets, [every])]
            done.append(trial)
            self.report("Validating", len(done) / len(trials))
            return tests, np.vstack(answers)

        tests, answers = zip(*parallel_map(test, trials, self.n_jobs), strict=True)
        return np.concatenate(tests), np.hstack(answers)


def _sizes(keep: int | None, most: int) -> list[int]:
    """The numbers to try: a little past `keep`, to show what more would bring.

    >>> _sizes(3, 100), _sizes(30, 100)[18:]
    ([1, 2, 3, 4, 5, 6], [19, 20, 24, 28, 30, 32])
    """
    last = min(most, max(keep + 2, _FEWEST_SHOWN) if keep else _MOST_SUGGESTED)
    sizes = [1]
    while sizes[-1] < last:
        sizes.append(min(last, sizes[-1] + (1 if sizes[-1] < ONE_BY_ONE else sizes[-1] // 5)))
    return sorted({*sizes, keep or 1})


def _enough(losses: FloatArray) -> int:
    """The first size whose mean loss is within a standard error of the least."""
    best = (means := losses.mean(axis=1)).argmin()
    margin = max(_LEAST_MARGIN, losses[best].std() / np.sqrt(losses.shape[1]))
    return int(np.argmax(means <= means[best] + margin))


def _cross_fitted(losses: FloatArray, folds: IntArray) -> IntArray:
    """For each row the size that the other folds suggest, so that this choice flatters nothing."""
    places = np.full(len(folds), _enough(losses))
    for fold in np.unique(folds):
        if not (own := folds == fold).all():
            places[own] = _enough(losses[:, ~own])
    return places


def _size_notes(material: Material) -> list[str]:
    notes, width = [], material.found.columns.width
    if len(material.labels) > ROWS_TO_TRAIN:
        notes.append(
            f"Of the {len(material.labels):,} samples, {ROWS_TO_SEARCH:,} guide the search and "
            f"{ROWS_TO_TRAIN:,} train the classifiers that test it."
        )
    if width > MOST_FOR_TRIPLES:
        pairs = f", and pairs among the best {MOST_FOR_PAIRS:,}" * (width > MOST_FOR_PAIRS)
        notes.append(
            f"Of the {width:,} features, triples that matter only together are sought among the "
            f"{MOST_FOR_TRIPLES} that are best by themselves{pairs}."
        )
    return notes


def _chance_notes(
    accuracy: Accuracy,
    split: Split,
    rows: IntArray,
    hits: BoolArray,
    labels: IntArray,
    classes: Array,
) -> list[str]:
    counts = np.bincount(labels)
    if accuracy.interval[0] > (by_chance := counts.max() / len(labels)):
        return []
    return [
        few_groups_note(split, rows, hits, by_chance)
        or "The accuracy is not clearly above chance: always answering "
        f'"{classes[counts.argmax()]}" gets {by_chance:.1%}. So this choice may be luck. Keep '
        "more, collect more samples, or measure something else."
    ]


def _blind_notes(choice: Choice, losses: FloatArray, classes: Array) -> list[str]:
    """`losses` has each tested row's loss under each decision."""
    best = (means := losses.mean(axis=0)).argmin()
    error = losses[:, best].std() / np.sqrt(len(losses))
    if choice.mean_loss is None or choice.mean_loss < means[best] - 2 * error:
        return []
    return [
        f'The mean loss is not clearly below that of always answering "{classes[best]}", which is '
        f"{means[best]:.3g}. So this choice may be luck. Keep more, collect more samples, or "
        "measure something else."
    ]


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=3)
