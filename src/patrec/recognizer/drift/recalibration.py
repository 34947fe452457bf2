"""From a model and a new batch, with few labels or none, to a model for today's sensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from patrec.arrays import BoolArray, FloatArray, IntArray
from patrec.data.source import counted, listed
from patrec.decide import Typicality
from patrec.evaluate.splits import dependent_units
from patrec.kernels.pool import single_blas_thread
from patrec.recognizer.drift.batch import Batch
from patrec.recognizer.drift.correction import Attempt, Corrector, Former
from patrec.recognizer.drift.guessing import Guess, Guesser
from patrec.recognizer.drift.recalibrated import Correction, Recalibrated
from patrec.recognizer.drift.relearning import FEWEST_TO_RETUNE, relearn
from patrec.recognizer.ensemble import Ensemble
from patrec.recognizer.reference import Reference
from patrec.stats.sampling import sample_rows
from patrec.stats.validation import require

_MOST_ROWS, _MOST_CELLS = 3000, 1_000_000
_SECOND_OPINION = 0.6  # how often it is right where it differs
_FEWEST_GUESSED = 5  # rows of a class that has no label, for it to count as present


@dataclass(frozen=True)
class Recalibration:
    """`posteriors` and `typicalities` are those of the labelled `rows`, each without its label."""

    ensemble: Ensemble | Recalibrated  # the one given, if there was nothing to gain
    reference: Reference
    notes: Sequence[str]
    rows: IntArray
    posteriors: FloatArray
    typicalities: FloatArray


def recalibrate(
    model: Ensemble | Recalibrated,
    reference: Reference,
    X: FloatArray,
    labels: IntArray | None,
    classes: Sequence[str],
    places: IntArray | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Recalibration:
    """`classes` names all classes, new ones included, in the order that the result is to have.

    `labels` are places in `classes`, or -1 for a row without one. `places` says where each of the
    model's classes is among them; by default they come first.
    """
    labels = np.full(len(X), -1) if labels is None else labels
    places = np.arange(reference.labels.max() + 1) if places is None else places
    # Here the model's classes come first, and the new ones after them.
    order = np.r_[places, np.setdiff1d(np.arange(len(classes)), places)]
    rows = _taken(X, labels, seed)
    require(len(rows) > 0, "The new data has no readings to recalibrate from.")
    given = np.r_[np.argsort(order), -1][labels[rows]]
    require(
        np.isin(np.arange(len(places), len(order)), given).all(),
        "A new class is named only on rows without readings. Label a row that has some.",
    )
    with single_blas_thread():
        batch = Batch.of(reference, X[rows], seed)
        guesser = Guesser(Corrector(Former.of(model, X.shape[1]), batch, n_jobs), len(order))
        guess = guesser.guess(given)
        step = _Step(reference, guesser.corrector, guess, given, guesser.adopted(guess, given))
        result = step.result(model, order, [classes[at] for at in order])
    notes = list(result.notes)
    if len(rows) < len(X):
        notes.append(f"Of the {len(X):,} new rows, {len(rows):,} were used.")
    return replace(result, notes=notes, rows=rows[result.rows])


def _taken(X: FloatArray, labels: IntArray, seed: int) -> IntArray:
    """A bounded sample of the rows that have readings, labelled ones first."""
    most = int(np.clip(_MOST_CELLS // X.shape[1], 300, _MOST_ROWS))
    has_readings = ~np.isnan(X).all(axis=1)
    labelled = np.flatnonzero(has_readings & (labels >= 0))
    labelled = labelled[sample_rows(labels[labelled], most, seed)]
    others = np.random.default_rng(seed).permutation(np.flatnonzero(has_readings & (labels < 0)))
    return np.sort(np.r_[labelled, others[: max(0, most - len(labelled))]])


@dataclass(frozen=True)
class _Step:
    reference: Reference
    corrector: Corrector
    guess: Guess
    given: IntArray
    adopted: BoolArray

    @property
    def batch(self) -> Batch:
        return self.corrector.batch

    @property
    def labels(self) -> IntArray:
        return np.asarray(self.guess.posteriors.argmax(axis=1))

    def result(
        self, model: Ensemble | Recalibrated, order: IntArray, names: Sequence[str]
    ) -> Recalibration:
        """`order` gives each class's place in the result."""
        attempts, relearned = self._attempts(), self._relearned()
        rows, back = np.flatnonzero(self.given >= 0), np.argsort(order)
        held_out = self.guess.held_out[:, back]
        best = attempts[0] if attempts else self.corrector.untouched
        if not attempts and not relearned.any():
            notes = [self._why_untouched()]
            return Recalibration(
                model, self.reference, notes, rows, held_out, best.typicalities[rows]
            )

        former, typicalities = self._retuned(best)
        moved = self._moved_reference(best.correction, relearned)
        moved = replace(moved, labels=order[moved.labels])
        X, labels = self.batch.X[self.adopted], order[self.labels[self.adopted]]
        fresh, doubt = None, self._doubt()
        if relearned.any():
            fresh, held = relearn(
                moved, X, labels, len(order), self.batch.seed, self.corrector.n_jobs
            )
            is_fresh = relearned[self.labels[self.adopted]] & ~np.isnan(held)
            typicalities[np.flatnonzero(self.adopted)[is_fresh]] = held[is_fresh]
        ensemble = Recalibrated(
            former,
            [self.corrector.former.way.after(each) for each in self._corrections(attempts)],
            fresh,
            relearned[back],
            self._reach(relearned),
            order[: self.batch.n_classes].tolist(),
            doubt[np.ix_(back, back)],
            order[self._absent()].tolist(),
            keeps_rules=True,
        )
        notes = list(self._notes(names, relearned, bool(attempts)))
        reference = _joined(moved, X, labels, self.batch.seed)
        return Recalibration(ensemble, reference, notes, rows, held_out, typicalities[rows])

    def _attempts(self) -> list[Attempt]:
        """A narrow batch without labels must be fully explained by a correction, or is let be."""
        attempts = self.guess.attempts
        if self.batch.is_wide and self.guess.way != "corrected":
            memberships = self.guess.posteriors[:, : self.batch.n_classes] * self.adopted[:, None]
            return [self.corrector.attempt(self.corrector.fitted(memberships, "moments"))]
        if self.guess.is_doubtful or not (self.batch.is_wide or (self.given >= 0).any()):
            least = 0.5 if self.batch.is_wide else 1
            attempts = [each for each in attempts if each.correction.trust >= least]
        attempts = attempts[:1] if self.batch.is_wide else attempts
        return attempts or [self.corrector.untouched] * bool(self.batch.stuck.any())

    def _corrections(self, attempts: Sequence[Attempt]) -> list[Correction]:
        """Where the batch shows all classes, its correction is sure to be needed by all."""
        found, none = [each.correction for each in attempts], self.corrector.untouched.correction
        if found and self._holds_for_all():
            return [replace(found[0], trust=1.0)]
        best = max((each.trust for each in found), default=0)
        return [none, *(each for each in found if each.trust > max(0.02, best / 2))]

    def _holds_for_all(self) -> bool:
        present = np.unique(self.labels[self.adopted])
        is_whole = np.isin(np.arange(self.batch.n_classes), present).mean() > 0.75
        is_wide = self.batch.is_wide or self.batch.n_classes == 1
        return bool(is_whole and is_wide and not self.guess.is_doubtful)

    def _absent(self) -> IntArray:
        return np.setdiff1d(np.arange(self.batch.n_classes), self.labels[self.adopted])

    def _reach(self, relearned: BoolArray) -> float:
        if self.guess.way == "corrected":
            return 1.0
        return float(np.clip((relearned.mean() - 0.5) / 0.3, 0, 1))

    def _retuned(self, best: Attempt) -> tuple[Ensemble, FloatArray]:
        """The former ensemble, with a typicality that allows for what the correction left over."""
        ensemble = self.corrector.former.ensemble
        rows = self.adopted & (self.labels < self.batch.n_classes)
        is_strange = (
            rows.sum() >= FEWEST_TO_RETUNE and np.mean(best.typicalities[rows] < 0.02) > 0.03
        )
        if is_strange and self.guess.way == "corrected" and self._holds_for_all():
            ensemble = replace(ensemble, typicality=Typicality.fit(best.strangeness[rows]))
        return ensemble, ensemble.typicality.of(best.strangeness)

    def _relearned(self) -> BoolArray:
        classes = np.arange(self.guess.posteriors.shape[1])
        if self.guess.way == "corrected":
            return classes >= self.batch.n_classes
        counts = np.bincount(self.labels[self.adopted], minlength=len(classes))
        return np.isin(classes, self.given) | (counts >= _FEWEST_GUESSED)

    def _doubt(self) -> FloatArray:
        """How often each guessed class is truly each other one, as far as that can be known."""
        count, labels = self.guess.posteriors.shape[1], self.labels
        guessed = np.eye(count)[labels[self.adopted & (self.given < 0)]]
        opinions = guessed.T @ self.guess.opinions[self.adopted & (self.given < 0)]
        doubt = opinions / np.bincount(labels[self.adopted], minlength=count).clip(1)[:, None]
        doubt *= _SECOND_OPINION
        return np.asarray(doubt + np.diag(1 - doubt.sum(axis=1)))

    def _moved_reference(self, correction: Correction, relearned: BoolArray) -> Reference:
        """The old rows as today's sensors would read them."""
        reference, batch, X = self.reference, self.batch, self.reference.X.copy()
        if correction.trust == 1:
            X = correction.undo(X)
        for label in np.flatnonzero(relearned[: batch.n_classes]):
            marks = (self.labels == label) & self.adopted
            own = self.corrector.fitted(
                np.outer(marks, np.arange(batch.n_classes) == label), "gain"
            )
            X[reference.labels == label] = own.undo(reference.X[reference.labels == label])
        X[:, batch.stuck] = batch.rows.new[0, batch.stuck]
        return replace(reference, X=X)

    def _why_untouched(self) -> str:
        if not self.corrector.has_moved:
            return "The new samples show no drift, so the model is unchanged."
        return (
            "The model is unchanged: the new samples do not show all classes clearly, so drift "
            "cannot be told from the class mix. Label a few (--pick), or measure every class."
        )

    def _notes(self, names: Sequence[str], relearned: BoolArray, corrected: bool) -> Iterator[str]:
        count, labelled = self.batch.n_classes, int(np.sum(self.given >= 0))
        if self.guess.way != "corrected":
            source = counted(labelled, "label") if labelled else "the readings alone"
            learned = listed(names[at] for at in np.flatnonzero(relearned).tolist())
            yield f"Learned anew from {source} and the new rows' guessed classes: {learned}."
            if rejecting := {each.name for each in self.corrector.former.ensemble.rejecting}:
                yield f"The method {listed(rejecting)} no longer rejects these by its own rule."
        elif corrected:
            yield "Each feature's gain and offset were corrected for drift."
        if len(names) > count:
            yield f"Added to the classes: {listed(names[count:])}."
        absent = self._absent()
        if len(absent) and self.corrector.has_moved:
            yield (
                f"Not found among the new samples: {listed(names[at] for at in absent)}. These "
                "classes are kept, but their drift could not be checked."
            )
        if left := int(np.sum(~self.adopted)):
            yield f"Not learned from, for being unlike the rest: {counted(left, 'row')}."
        if not labelled:
            yield (
                "Without labels the accuracy cannot be measured, and classes may have been "
                "confused. Ten labels (--pick 10) make it much safer."
            )


def _joined(old: Reference, X: FloatArray, labels: IntArray, seed: int) -> Reference:
    units = (
        old.units.max() + 1 + dependent_units(X, np.unique(labels, return_inverse=True)[1], None)[0]
    )
    return Reference.of(
        np.vstack([old.X, X]), np.r_[old.labels, labels], np.r_[old.units, units], seed
    )
