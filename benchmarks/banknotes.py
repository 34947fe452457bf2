"""The textbook banknote validator beside the default Recognizer. The notes are simulated."""

import numpy as np

import patrec
from benchmarks.sets import Sets, Table
from patrec.demos import BanknoteSimulator, BanknoteValidator, face_value_loss
from patrec.demos.note_input import face_values

_QUALITIES = (0, 0.25, 0.5, 0.75, 1)
_NEW_NOTES = 20  # of each class


def _chain(train: patrec.Dataset):
    validator = BanknoteValidator().fit(train)

    def answer(notes: patrec.Dataset) -> tuple:
        decisions = validator.decide(notes)
        return decisions["best"].to_numpy(float), (decisions["status"] == "accepted").to_numpy()

    return answer


def _recognizer(train: patrec.Dataset):
    model = patrec.Recognizer(loss=face_value_loss(train.y)).fit(train)

    def answer(notes: patrec.Dataset) -> tuple:
        decisions = model.decide(notes.X)
        return face_values(decisions["best"]), (decisions["status"] == "accepted").to_numpy()

    return answer


def _scores(answer, genuine: patrec.Dataset, counterfeits: list[patrec.Dataset]) -> list[float]:
    values, accepted = answer(genuine)
    losses = abs(values - genuine.extras["denomination"].to_numpy())
    return [
        *(100 * np.mean(losses == 0), losses.mean(), 100 * np.mean(accepted & (losses > 0))),
        *(100 * np.mean(~accepted), 100 * np.mean(~accepted[losses == 0])),
        *(100 * answer(notes)[1].mean() for notes in counterfeits),
    ]


def banknotes_table(_: Sets, seeds: range = range(5)) -> Table:
    """Each seed is another currency. Both learn from five genuine notes of each class."""
    yield ["simulated notes: mean (least to most) of the seeds", "two-stage chain", "Recognizer"]
    results = []
    for seed in seeds:
        reader = BanknoteSimulator(seed=seed)
        train, genuine = reader.notes(5), reader.notes(_NEW_NOTES, batch=1)
        counterfeits = [reader.notes(_NEW_NOTES, 1, quality) for quality in _QUALITIES]
        results.append(
            [_scores(fit(train), genuine, counterfeits) for fit in (_chain, _recognizer)]
        )
    titles = [
        *("denomination right, %", "mean loss, in face value", "accepted at a wrong value, %"),
        *("genuine refused, %", "… of those whose denomination is right, %"),
        *(f"counterfeits of quality {quality} accepted, %" for quality in _QUALITIES),
    ]
    for title, row in zip(titles, np.transpose(results), strict=True):
        yield [title, *(f"{x.mean():.1f} ({x.min():.1f} to {x.max():.1f})" for x in row)]
