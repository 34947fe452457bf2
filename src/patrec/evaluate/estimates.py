"""The textbook estimates of a classifier's accuracy, with dependent rows kept together."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from patrec.arrays import Array, BoolArray, IntArray
from patrec.data.source import counted, listed
from patrec.errors import DataNote, closest_hint
from patrec.evaluate.breakdown import confusion_table
from patrec.evaluate.intervals import cross_validated_interval, share_interval
from patrec.evaluate.refitting import Refitter
from patrec.evaluate.splits import Split
from patrec.stats.validation import require, require_count, seed_from

Scheme = Literal["cross-validation", "hold-out", "leave-one-out", "bootstrap"]
_HOLD_OUT_FOLDS = 10
_UNITS = {"stratified": "row", "groups": "group", "blocks": "block", "time": "period"}


@dataclass(frozen=True)
class Estimate:
    """How accurate the classifier will be on new data once it is trained on all of this.

    Attributes
    ----------
    accuracy, error : they sum to 1.
    interval : for the accuracy, at 95%.
    rows, units : the rows that were tested, and the independent groups, blocks or rows among them.
    reason : how the rows were split, and why.
    confusion : tested rows by true class and predicted one. In the bootstrap, each row is shared
        among the predictions that it got while left out.
    notes : what may bias the estimate.
    """

    scheme: str
    accuracy: float
    interval: tuple[float, float]
    rows: int
    units: int
    reason: str
    confusion: pd.DataFrame = field(repr=False, compare=False)
    notes: tuple[str, ...]

    @property
    def error(self) -> float:
        return 1 - self.accuracy

    def __str__(self) -> str:
        low, high = self.interval
        units = f" in {counted(self.units, 'independent part')}" * (self.units < self.rows)
        return (
            f"Accuracy {self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%}, from "
            f"{counted(self.rows, 'row')}{units}) by {self.scheme}: {self.reason}."
        )


def estimate_accuracy(
    classifier: Any,
    X: Any,
    y: Any = None,
    groups: Any = None,
    times: Any = None,
    *,
    scheme: Scheme = "cross-validation",
    n_folds: int = 5,
    test_size: float = 0.3,
    n_resamples: int = 100,
    random_state: Any = 0,
) -> Estimate:
    """Train copies of any scikit-learn classifier, and test each on rows that it has not seen.

    The rows of one unit stay together: a group, a stretch of time, a block of rows that follow
    each other closely, or else a row and its copies.

    Parameters
    ----------
    X, y, groups, times
        X is whatever table the classifier takes, or a `Dataset`, which has the other three.
    scheme
        "cross-validation" in `n_folds` folds; "hold-out" of about `test_size` of the rows;
        "leave-one-out" of each unit; or the .632+ "bootstrap" with `n_resamples` draws of units.
    n_folds
        Also the number of blocks or stretches that are left out or drawn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> lda, (X, y) = LinearDiscriminantAnalysis(), load_iris(return_X_y=True)
    >>> estimate_accuracy(lda, X, y, scheme="leave-one-out").accuracy
    0.98
    """
    schemes = get_args(Scheme)
    require(
        scheme in schemes,
        f'There is no scheme "{scheme}". Use one of {listed(schemes)}.'
        + closest_hint(str(scheme), schemes),
    )
    require_count("n_folds", n_folds)
    require_count("n_resamples", n_resamples)
    require(n_folds > 1, "n_folds must be at least 2.")
    require(0 < test_size < 1, "test_size must be a share between 0 and 1, such as 0.3.")
    refitter, seed = Refitter.of(classifier, X, y, groups, times), seed_from(random_state)
    split = refitter.split(_HOLD_OUT_FOLDS if scheme == "hold-out" else n_folds, seed)
    units = pd.factorize(split.units)[0]
    require(split.folds.max() > 0, "All rows belong together, so none is left to test on.")

    reason, notes = split.reason, []
    unit = "group" if split.kind == "time" and refitter.groups is not None else _UNITS[split.kind]
    trials: Iterable[tuple[IntArray, BoolArray]]
    if scheme == "cross-validation":
        trials = ((np.flatnonzero(training), test) for _, training, test in split.trials())
    elif scheme == "hold-out":
        test = _last_folds(split, test_size)
        trials = [(np.flatnonzero(~test), test)]
        reason = f"{test.mean():.0%} of the rows are held out of a split in which {split.reason}"
    else:
        if scheme == "leave-one-out":
            trials = ((np.flatnonzero(units != each), units == each) for each in np.unique(units))
        else:
            trials = _resamples(units, n_resamples, seed)
        doing = "drawn with replacement" if scheme == "bootstrap" else "left out in turn"
        reason = f"{counted(int(units.max()) + 1, unit)} are {doing}"
        reason += "" if split.kind == "time" else f" ({split.reason})"
        if split.kind == "time":
            notes.append(
                f"The {scheme} scheme cannot keep to the order of time: later rows teach the model "
                "that is tested on earlier ones, which flatters if the sensors drift. Use "
                "cross-validation or hold-out."
            )

    labels, n_classes = refitter.labels, len(refitter.classes)
    votes, untaught = _predictions(refitter, trials, units)
    tested = np.flatnonzero(tests := np.bincount(votes.row, votes.data, len(labels)))
    require(len(tested) > 0, "No row was ever left out. Raise n_resamples.")
    truth, shares = labels[votes.row], votes.data / tests[votes.row]
    hits: Array = np.bincount(votes.row, shares * (truth == votes.col), len(labels))[tested]
    counts: Array = np.bincount(truth * n_classes + votes.col, shares, n_classes**2)
    accuracy, n_units = float(hits.mean()), len(np.unique(units[tested]))
    interval = _interval(hits, units[tested], labels, scheme)
    if scheme == "bootstrap":
        everything = np.arange(len(labels))
        accuracy = 1 - _632_plus(1 - accuracy, labels, refitter.predict(everything, everything))
        # The blend can flatter a classifier that learns by heart, so the interval is not moved.
        interval = min(interval[0], accuracy), max(interval[1], accuracy)
    else:
        counts = counts.astype(np.int64)

    if n_units == 1:
        notes.append(
            f"Only one {unit} was tested, which says nothing of how much others "
            "differ. Raise test_size, or use cross-validation."
        )
    if untaught.any():
        notes.append(
            "Some rows count as errors because their class was missing from the training rows: "
            f"{listed(refitter.classes[untaught])}."
        )
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=2)
    confusion = confusion_table(counts.reshape(n_classes, -1), refitter.classes, refitter.classes)
    return Estimate(
        scheme, accuracy, interval, len(tested), n_units, reason, confusion, tuple(notes)
    )


def _last_folds(split: Split, share: float) -> BoolArray:
    """As many of the last folds as come nearest to `share` of the rows. By time, the latest."""
    later = 1 - np.bincount(split.folds).cumsum()[:-1] / len(split.folds)
    return np.asarray(split.folds > np.abs(later - share).argmin())


def _resamples(units: IntArray, count: int, seed: int) -> Iterable[tuple[IntArray, BoolArray]]:
    """Training rows, repeated as often as their unit was drawn; and the rows never drawn."""
    random, n_units = np.random.default_rng(seed), int(units.max()) + 1
    for _ in range(count):
        draws = np.bincount(random.integers(n_units, size=n_units), minlength=n_units)[units]
        if not draws.all():
            yield np.repeat(np.arange(len(units)), draws), draws == 0


def _predictions(
    refitter: Refitter, trials: Iterable[tuple[IntArray, BoolArray]], units: IntArray
) -> tuple[coo_array, BoolArray]:
    """How often each row got each class; and the classes that were tested but not taught."""
    labels, n_classes = refitter.labels, len(refitter.classes)
    votes, untaught = csr_array((len(labels), n_classes)), np.zeros(n_classes, bool)
    for training, test in trials:
        rows = np.flatnonzero(test)
        places = rows, refitter.predict(training, rows, units)
        votes += coo_array((np.ones(len(rows)), places), votes.shape)
        untaught[np.setdiff1d(labels[rows], labels[training])] = True
    return votes.tocoo(), untaught


def _interval(hits: Array, units: IntArray, labels: IntArray, scheme: str) -> tuple[float, float]:
    """`hits` has the share of each row's predictions that were right."""
    if (n_units := len(np.unique(units))) == 1:
        return 0.0, 1.0
    if scheme == "hold-out":
        return share_interval(hits, units)
    if scheme == "bootstrap":  # a mean over resamples hides part of the spread between groups
        return share_interval(hits, units, 1.0 if n_units == len(hits) else 1.7)
    return cross_validated_interval(hits, units, labels)


def _632_plus(left_out: float, labels: IntArray, resubstituted: IntArray) -> float:
    """Efron and Tibshirani's blend of the error on rows `left_out` and on the training rows.

    The first gets the weight 0.632, and up to 1 the more the classifier has learned by heart.
    """
    apparent, n_classes = float(np.mean(resubstituted != labels)), int(labels.max()) + 1
    true, chosen = (
        np.bincount(each, None, n_classes) / len(labels) for each in (labels, resubstituted)
    )
    by_chance = float(1 - true @ chosen)
    capped = min(left_out, by_chance)
    overfitting = (capped - apparent) / (by_chance - apparent) if capped > apparent else 0.0
    extra = 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)
    return 0.368 * apparent + 0.632 * left_out + extra * (capped - apparent)
