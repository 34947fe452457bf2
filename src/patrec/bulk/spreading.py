"""Deciding the parts of a Parquet folder on Dask's workers, which read them themselves."""

import copy
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from patrec.bulk.answers import Answerer
from patrec.bulk.batches import batches_of, window_of
from patrec.bulk.remarks import Remarks
from patrec.data.pieces import Pieces
from patrec.data.pieces.notes import Notes
from patrec.data.pieces.parquet import Span
from patrec.data.pieces.samples import is_parquet
from patrec.errors import InputError
from patrec.kernels.crew import Parcel, sent
from patrec.kernels.workers import finished

_AHEAD = 2  # tasks for each of the workers' threads

Answers = list[tuple[pd.DataFrame, Remarks]]


def check_spreadable(answerer: Answerer, pieces: Pieces, fuse: str | None) -> None:
    if fuse:
        raise InputError(
            "An object's samples may lie in several parts. Leave out --scheduler, or --fuse."
        )
    if (kind := answerer.model.layout_.kind) != "table" or pieces.request.recording:
        raise InputError(
            f"--scheduler spreads the rows of a table, and this model takes {kind}. Leave it out."
        )
    for file in pieces.files:
        if not is_parquet(file.path):
            what = "is no Parquet file" if file.path.exists() else "is no file that exists"
            raise InputError(
                f"{file.path} {what}, and workers read only Parquet. "
                "Give a folder of Parquet files, or leave out --scheduler."
            )


def spread_answers(
    client: Any, answerer: Answerer, pieces: Pieces
) -> Iterator[tuple[pd.DataFrame, Remarks]]:
    """In input order. Only a few parts are under way or waiting at a time."""
    n_rows = sum(pieces.parquet(file).metadata.num_rows for file in pieces.files)
    pieces.extra_names  # noqa: B018 (found here once, and not by every worker)
    model = copy.copy(answerer.model)
    model.n_jobs = 1  # each thread of a worker has its own task
    shared = sent(client, (replace(answerer, model=model), pieces, n_rows))
    under_way: deque[Any] = deque()

    def oldest() -> Answers:
        result: tuple[Answers, list[str]] = next(finished(client, [under_way.popleft()])).result()
        answers, notes = result
        pieces.gathered.add(notes)
        return answers

    try:
        for task in _tasks(answerer, pieces):
            under_way.append(client.submit(_answered, shared, _Task(*task), pure=False))
            while len(under_way) > _AHEAD * max(1, sum(client.nthreads().values())):
                yield from oldest()
        while under_way:
            yield from oldest()
    finally:
        for future in (*under_way, shared):
            future.release()


class _Task:
    """Opaque, so that Dask does not look into the spans."""

    def __init__(self, number: int, spans: list[Span], skipped: int) -> None:
        self.number, self.spans, self.skipped = number, spans, skipped


def _tasks(answerer: Answerer, pieces: Pieces) -> Iterator[tuple[int, list[Span], int]]:
    skipped = 0
    for number, file in enumerate(pieces.files):
        spans = pieces.parquet(file).spans()
        # Windows run on through a file, and end with it.
        for some in [spans] if window_of(answerer.model) else ([span] for span in spans):
            yield number, some, skipped
            skipped += sum(span.rows for span in some)
    if not skipped:
        raise InputError(f"{pieces.paths[0]} has no data rows. Export the data again.")


def _answered(job: Parcel, task: _Task) -> tuple[Answers, list[str]]:
    answerer, pieces, n_rows = job.value
    file, notes = pieces.files[task.number], Notes()
    if not (path := pieces.home / file.path).exists():
        raise InputError(
            f"A worker cannot see {path}. Put the data where all workers have it under that path."
        )
    batches = batches_of(answerer.model, pieces.of_spans(file, task.spans, notes), task.skipped)
    return [answerer.answer(batch, n_rows) for batch in batches], [*notes]
