"""The table of decisions on one batch."""

from dataclasses import dataclass

import pandas as pd

from patrec.bulk.batches import Batch
from patrec.bulk.remarks import Remarks, remarks_on
from patrec.data import Dataset
from patrec.recognizer import Recognizer
from patrec.recognizer.answering import judgement_of, table_of, with_reasons
from patrec.recognizer.strings.intake import intake_of


@dataclass(frozen=True)
class Answerer:
    """A model, and which columns it is asked for."""

    model: Recognizer
    explain: bool
    proofs: bool

    def whole(self, data: Dataset, fuse: bool) -> pd.DataFrame:
        """For an input of one piece. The notes are warnings."""
        table = self.model.decide(data, fuse=data.groups if fuse else None, explain=self.explain)
        return self._with_proofs(table, data)

    def answer(self, batch: Batch, n_rows: int | None = None) -> tuple[pd.DataFrame, Remarks]:
        model, data = self.model, batch.data
        intake = intake_of(model, data)
        judgement = judgement_of(model, intake, batch.objects)
        table = table_of(model, intake, judgement, data)
        table = with_reasons(model, intake, table) if self.explain else table
        remarks = remarks_on(model, batch, intake, judgement, n_rows)
        return self._with_proofs(table, data).iloc[batch.own], remarks

    def _with_proofs(self, table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
        if not self.proofs:
            return table
        return table.rename(columns={"proof": "proof (input)"}).assign(
            proof=self.model.explain(data)
        )
