"""Classifying strings by the few substrings that tell their classes apart."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import rel_entr, softmax
from sklearn.utils.validation import check_is_fitted

from patrec.arrays import Array, FloatArray, IntArray
from patrec.classify import Logistic
from patrec.kernels.pool import blocks, checkpoint
from patrec.stats.validation import require, require_count
from patrec.symbolic.syntactic.bags import Keys
from patrec.symbolic.syntactic.strings import StringClassifier
from patrec.symbolic.syntactic.substrings import LONGEST_SUBSTRING, Symbols, string_blocks

MOST_SYMBOLS = 20_000_000
MOST_MOTIFS = 10_000
_LONGEST_ANCHORED = 3
_FURTHEST_ANCHOR = 200  # symbols from an end


class Motif(NamedTuple):
    """`place` is 0 for anywhere, p for "starts at symbol p", −p for "ends at the p-th last"."""

    text: str
    place: int

    def marks(self, strings: Sequence[str], symbols: Symbols) -> Array:
        """Which of the strings have it. `symbols` are theirs."""
        text, place = self
        if place == 0:
            return np.array([text in each for each in strings])
        room = symbols.lengths - len(text)
        firsts = np.full_like(room, place - 1) if place > 0 else room + place + 1
        marks = (firsts >= 0) & (firsts <= room)
        starts = np.cumsum(symbols.lengths) - symbols.lengths + firsts
        for step, symbol in enumerate(text):
            marks[marks] = symbols.codes[starts[marks] + step] == ord(symbol)
        return marks


class MotifClassifier(StringClassifier):
    """Finds the substrings that are most typical of each class, and weighs their presence.

    A motif may stand anywhere. One of up to three symbols may also be tied to a place, counted from
    either end. Motifs are ranked by the likelihood ratio of their share in a class against that in
    the others, and `Logistic` weighs them. Time grows in step with the number of symbols.

    Parameters
    ----------
    n_motifs
        The most to keep. The classes take turns, each with its best.
    length
        The longest motif.
    penalty
        That of `Logistic`.

    Attributes
    ----------
    motifs_, places_
        The substrings, the best first; and for each 0 if it may stand anywhere, p if it starts at
        the p-th symbol, or −p if it ends at the p-th from the end.

    Examples
    --------
    >>> strings = ["cgtata", "tatagc", "gtatac", "atgcat", "ctaatg", "gattac"]
    >>> model = MotifClassifier(1).fit(strings, ["box"] * 3 + ["none"] * 3)
    >>> model.motifs_, model.predict(["cctatacc", "ccttaacc"]).tolist()
    (['tata'], ['box', 'none'])
    """

    def __init__(self, n_motifs: int = 100, *, length: int = 8, penalty: float = 0.03) -> None:
        self.n_motifs = n_motifs
        self.length = length
        self.penalty = penalty

    def fit(self, X: Any, y: Any) -> Self:
        for name, most in ("n_motifs", MOST_MOTIFS), ("length", LONGEST_SUBSTRING):
            require_count(name, getattr(self, name))
            require(getattr(self, name) <= most, f"{name} must be at most {most:,}.")
        strings, labels = self._training(X, y)
        motifs = best_motifs(strings, labels, self.length, self.n_motifs)
        self.logistic_ = Logistic(self.penalty).fit(presence(motifs, strings), labels)
        self.motifs_ = [each.text for each in motifs]
        self.places_ = np.array([each.place for each in motifs], np.int64)
        return self

    def class_scores(self, X: Any) -> FloatArray:
        strings, motifs = self._new(X), [*map(Motif, self.motifs_, self.places_.tolist())]
        parts = (strings[block] for block in blocks(len(strings), 2000))
        return np.concatenate([self.logistic_.class_scores(presence(motifs, s)) for s in parts])

    def predict_proba(self, X: Any) -> FloatArray:
        return np.asarray(softmax(self.class_scores(X), axis=1))

    def motif_table(self) -> pd.DataFrame:
        """Each motif, its place, and what its presence adds to each class's score."""
        check_is_fitted(self)
        index = pd.MultiIndex.from_arrays([self.motifs_, self.places_], names=["motif", "place"])
        weights = self.logistic_.coef_ / self.logistic_.scaling_.scale
        return pd.DataFrame(weights.T, index, self.classes_)


def presence(motifs: Sequence[Motif], strings: Sequence[str]) -> FloatArray:
    """Strings × motifs, 1 or 0."""
    table = np.empty((len(strings), len(motifs)))
    for block in string_blocks(strings, 2**20, 2**16):
        checkpoint()
        symbols = Symbols.of(part := strings[block])
        table[block] = np.array([each.marks(part, symbols) for each in motifs]).T
    return table


def best_motifs(strings: Sequence[str], labels: IntArray, longest: int, most: int) -> list[Motif]:
    """Each class's best, then each one's second best, and so on. There is at least one."""
    require(
        (size := sum(map(len, strings))) <= MOST_SYMBOLS,
        f"The strings have {size:,} symbols, over the limit of {MOST_SYMBOLS:,} for finding "
        "motifs. Train on fewer, or use Recognizer, which takes a sample.",
    )
    symbols, sizes = Symbols.of(strings), np.bincount(labels)
    found = []
    for length, starts, keys, places in _candidates(symbols, longest):
        checkpoint()
        columns = pd.factorize(keys)[0]
        example = np.empty(columns.max(initial=-1) + 1, np.int64)
        example[columns] = np.arange(len(columns))
        marks = np.ones(len(columns), bool), (symbols.owners[starts], columns)
        has = csr_array(marks, (len(strings), len(example))).tocoo()
        counts = csr_array(
            (np.ones(has.nnz), (labels[has.row], has.col)), (len(sizes), has.shape[1])
        )
        totals = counts.sum(axis=0)
        for label, (start, stop) in enumerate(zip(counts.indptr, counts.indptr[1:], strict=False)):
            own = counts.indices[start:stop]
            evidence = _evidence(counts.data[start:stop], totals[own], sizes[label], len(labels))
            best = np.argsort(-evidence, kind="stable")[: most // len(sizes) + most // 10 + 1]
            for each in best[evidence[best] > 0]:
                at = example[own[each]]
                first = symbols.places[starts[at]]
                text = strings[symbols.owners[starts[at]]][first : first + length]
                # Of equals, one that may stand anywhere comes first, and then the longer.
                rank = -round(evidence.item(each), 9), places.item(at) != 0, -length
                found.append((rank, label, Motif(text, int(places[at]))))
    turns, ordered = np.zeros(len(sizes), int), []
    for rank, label, motif in sorted(found):
        ordered.append((turns[label], rank, motif))
        turns[label] += 1
    return [*dict.fromkeys(motif for *_, motif in sorted(ordered))][:most] or [Motif("", 0)]


def _candidates(symbols: Symbols, longest: int) -> Iterator[tuple[int, IntArray, Keys, IntArray]]:
    """As `Symbols.substrings`, with each occurrence's place as a `Motif` has it."""
    for length, starts, keys in symbols.substrings(longest):
        yield length, starts, keys, np.zeros(len(starts), np.int64)
        if length > _LONGEST_ANCHORED:
            continue
        forward = symbols.places[starts] + 1
        backward = forward + length - 2 - symbols.lengths[symbols.owners[starts]]
        for places in (forward, backward) if np.ptp(symbols.lengths) else (forward,):
            near = np.abs(places) <= _FURTHEST_ANCHOR
            tied = keys[near] + np.abs(places[near]).astype(np.uint64)
            yield length, starts[near], tied, places[near]


def _evidence(inside: FloatArray, totals: FloatArray, size: int, count: int) -> FloatArray:
    """The log likelihood ratio of "the class has a share of its own"; 0 unless that is higher."""
    share, outside = totals / count, totals - inside
    evidence = sum(
        rel_entr(hits, rows * share) + rel_entr(rows - hits, rows * (1 - share))
        for hits, rows in ((inside, size), (outside, count - size))
    )
    return np.where(inside * count > totals * size, evidence, 0)
