"""What a model made of each sample that it had not learned from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from patrec.arrays import IntArray
from patrec.columns.labels import as_trained, label_array
from patrec.data import Dataset
from patrec.recognizer import Recognizer
from patrec.recognizer.answering import decisions_of
from patrec.recognizer.strings.intake import intake_of
from patrec.report.evidence.samples import affordable, spread, taken
from patrec.stats.validation import require

COLUMNS = ["best", "status", "confidence", "typicality"]
_MOST = {"table": 8000, "recordings": 1000, "strings": 500}
_MOST_CELLS = {"table": 300_000, "recordings": 1_000_000, "strings": 25_000}
_MOST_POSTERIORS = 500_000
_STRETCHES = 20


def held_out_answers(model: Recognizer, data: Dataset) -> pd.DataFrame | None:
    """As `labelled` gives them, from validation; None for a model that was loaded."""
    if (held_out := model.held_out) is None:
        return None
    places, truth = held_out.decisions.index.to_numpy(), model.classes_[held_out.labels]
    require(
        places.max() < len(data.X)
        and (data.y is None or bool(np.all(data.y.to_numpy()[places] == truth))),
        "These are not the samples that the model was trained on. Give those, or none; for new "
        "samples, use evaluation_report.",
    )
    return _with_truth(model, held_out.decisions[COLUMNS], truth).sort_index(kind="stable")


def labelled(model: Recognizer, data: Dataset, decisions: pd.DataFrame) -> pd.DataFrame:
    """`decisions`, indexed by places in `data`, with `label`, `is_trained` and `is_right`."""
    assert data.y is not None
    labels = label_array(data.y.to_numpy()[decisions.index], len(decisions))
    answers = _with_truth(model, decisions[COLUMNS], as_trained(labels, model.classes_))
    return answers[answers["label"].notna()]


def _with_truth(model: Recognizer, decisions: pd.DataFrame, truth: object) -> pd.DataFrame:
    answers = decisions.assign(label=truth)  # type: ignore[arg-type]
    classes = pd.Index(model.classes_)
    own, best = (classes.get_indexer(pd.Index(answers[name])) for name in ("label", "best"))
    return answers.assign(is_trained=own >= 0, is_right=own == best)


def decided(model: Recognizer, places: IntArray, data: Dataset) -> tuple[pd.DataFrame, list[str]]:
    """The decisions on what `answerable` gave, indexed by its places; and the notes on them."""
    intake = intake_of(model, data)
    decisions, notes = decisions_of(model, intake, None, None)
    return decisions.set_axis(places), [*intake.notes, *notes]


def answerable(
    model: Recognizer, data: Dataset, share: float = 1, always: IntArray | None = None
) -> tuple[IntArray, Dataset]:
    """A bounded part of the data that gets the answers that it would get within the whole.

    It has the places `always` too, unless they are answered by windows.
    """
    most = affordable(data, *(int(share * each[data.kind]) for each in (_MOST, _MOST_CELLS)))
    most = min(most, int(share * _MOST_POSTERIORS / len(model.classes_)))
    chain, count = model.parts.chain, len(data.X)
    if not (chain and chain.by_row and chain.cutting):
        places = spread(data, most)
        places = places if always is None else np.union1d(places, always[:most])
        return places, taken(data, places)
    # A window needs its neighbours, so whole stretches are taken, each as a run of its own.
    length, places = max(most // _STRETCHES, 4 * chain.cutting.length), np.arange(count)
    if count > (stretches := int(np.clip(most // length, 2, _STRETCHES))) * length:
        starts = np.linspace(0, count - length, stretches).astype(np.int64)
        places = (starts[:, None] + np.arange(length)).ravel()
    some = taken(data, places)
    is_start = np.diff(some.extras.index, prepend=-2) != 1
    if some.groups is not None:
        is_start |= np.diff(pd.factorize(some.groups)[0], prepend=-2) != 0
    return places, replace(some, groups=pd.Series(np.cumsum(is_start).astype(str)))


def was_trained_on(model: Recognizer, data: Dataset) -> bool:
    """Whether about half of the samples or more were in training, going by the rows it keeps."""
    reference = model.parts.reference
    if reference is None or model.validation_.kind == "recalibration":
        return False
    features = intake_of(model, answerable(model, data, 0.1)[1]).pieces(model)[0]
    kept = {row.tobytes() for row in np.nan_to_num(reference.X)}
    found = np.mean([row.tobytes() in kept for row in np.nan_to_num(features)])
    return bool(found >= min(1, len(reference.X) / model.validation_.training_rows) / 2)
