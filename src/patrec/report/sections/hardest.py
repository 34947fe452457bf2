"""The samples worth a second look, named so that they can be found in the file."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.data import Dataset
from patrec.data.source import counted
from patrec.decide.rule import UNKNOWN
from patrec.recognizer import Recognizer
from patrec.report.evidence.samples import whereabouts, with_readings
from patrec.report.evidence.suspects import FIT_TO_JUDGE, Doubts, hardest_first
from patrec.report.page import Page
from patrec.report.sections.adding import MOST_ROWS, add_table
from patrec.report.verdict import Verdict

TITLE = "The hardest samples"
_HARDEST, _STRANGEST = 10, 5
_FORMATS = {"confidence": ".1%", "typicality": ".2g"}


@dataclass(frozen=True)
class Hardest:
    """Each table holds answers, indexed by places in `data`."""

    model: Recognizer
    data: Dataset
    mislabelled: pd.DataFrame
    hard: pd.DataFrame
    strange: pd.DataFrame
    stretches: pd.DataFrame | None  # of wrong windows, which stand for no single row
    screened: int = 0  # as in `Doubts`
    can_judge: bool = True

    @classmethod
    def of(cls, model: Recognizer, data: Dataset, answers: pd.DataFrame, accuracy: float) -> Self:
        strange = answers[answers["is_trained"] & (answers["status"] == UNKNOWN)]
        strange = strange.sort_values("typicality", kind="stable")
        strange, none = strange[~strange.index.duplicated()].head(_STRANGEST), answers.head(0)
        if len(model.classes_) == 1:
            return cls(model, data, none, none, strange, None)
        if model.parts.chain and model.parts.chain.by_row:
            return cls(model, data, none, none, strange, _wrong_stretches(data, answers))
        hardest = hardest_first(answers)
        doubts = Doubts.of(model, data, answers, accuracy)
        is_doubted = hardest.index.isin(doubts.table.index)
        hard = hardest[~is_doubted & (~hardest["is_right"] | (hardest["confidence"] < 0.9))]
        tables = doubts.table, hard.head(_HARDEST), strange
        return cls(model, data, *tables, None, doubts.screened, accuracy >= FIT_TO_JUDGE)

    @property
    def marked(self) -> IntArray:
        return np.asarray(self.mislabelled.index[:MOST_ROWS], np.int64)

    def advise(self, verdict: Verdict) -> None:
        if len(self.mislabelled) and not verdict.is_chance:
            count = counted(len(self.mislabelled), self.model.parts.sample)
            verdict.advise(f'Check {count} that may be mislabelled, listed under "{TITLE}".')

    def add_to(self, page: Page, source: str) -> None:
        """`source` says where the answers come from."""
        page.section(TITLE)
        noun, has_stretches = self.model.parts.sample, self.stretches is not None
        counting = " Rows count from 1, without the header." * (self.data.kind != "recordings")
        if self.screened:
            source += (
                f" {self.screened:,} others were checked against the labels of their ten nearest "
                "neighbours, whose share then stands for the confidence."
            )
        page.text((source + counting).strip())
        if self.stretches is not None and len(self.stretches):
            caption = "The longest stretches of wrong answers. Check where the labels change."
            table = self._found(self.stretches).drop(columns="confidence")
            table.insert([*table].index("label"), "rows wrong", self.stretches["length"].to_numpy())
            add_table(page, table.rename(columns={"row": "from row"}), caption, _FORMATS)
        if len(self.mislabelled):
            caption = (
                f"Probably mislabelled: {counted(len(self.mislabelled), noun)} that the model "
                "is sure belong to another class. Check each at its source; a rare but true "
                "sample looks the same."
            )
            add_table(page, self._found(self.mislabelled), caption, _FORMATS)
        elif not self.can_judge:
            page.text("The model errs too often to tell which labels are wrong.")
        elif not has_stretches and len(self.model.classes_) > 1:
            page.text(f"No {noun} stands out as mislabelled.")
        if len(self.hard):
            caption = f"The hardest{' of the others' * bool(len(self.mislabelled))}: the surest "
            caption += "mistakes, then the narrowest successes."
            add_table(page, self._found(self.hard), caption, _FORMATS)
        if len(self.strange):
            caption = "The strangest: like no class, which may be a fault of the measurement."
            add_table(page, self._found(self.strange, "typicality"), caption, _FORMATS)

    def _found(self, answers: pd.DataFrame, figure: str = "confidence") -> pd.DataFrame:
        places, data = answers.index.to_numpy(), self.data
        columns: dict[str, Any] = {
            "label": answers["label"].astype(str).to_numpy(),
            "looks like": answers["best"].astype(str).to_numpy(),
            figure: answers[figure].to_numpy(),
        }
        where = whereabouts(data, places, self.model.origin_.identifiers)
        where = where.rename(columns={name: f"{name} (input)" for name in columns})
        found = pd.concat([where, pd.DataFrame(columns)], axis=1)
        return with_readings(found, data, places, self.model.columns_.used)


def _wrong_stretches(data: Dataset, answers: pd.DataFrame) -> pd.DataFrame:
    """The first answer of each, with the `length` in rows."""
    places = answers.index.to_numpy()
    keys = [pd.factorize(answers[name])[0] for name in ("label", "best")]
    keys += [] if data.groups is None else [pd.factorize(data.groups)[0][places]]
    rows = np.asarray(data.extras.index[places])
    steps = np.diff(rows, prepend=rows[:1])
    is_break = np.diff(keys, prepend=-2).any(axis=0) | (steps > 4 * max(1, np.median(steps)))
    firsts = np.flatnonzero(is_break)
    lengths = rows[np.r_[firsts[1:], len(rows)] - 1] - rows[firsts] + 1
    stretches = answers.iloc[firsts].assign(length=lengths)
    stretches = stretches[stretches["is_trained"] & ~stretches["is_right"]]
    return stretches.sort_values("length", ascending=False, kind="stable").head(_HARDEST)
