"""An electronic nose is trained, meets a stranger, drifts, and is recalibrated."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import patrec
from patrec.demos import NoseSimulator
from patrec.features import PatternMap
from patrec.report import Page, plots
from patrec.report.plots import blank_axes

KNOWN, STRANGER = ("ethanol", "acetone", "ammonia", "toluene"), "smoke"
NOSE = NoseSimulator((*KNOWN, STRANGER), classes=KNOWN, selectivity=0.3, noise=0.03, drift=0.2)
MONTHS, LABELS = 12, 10


def commands(name: str) -> list[str]:
    return [
        f"patrec train {name}-train.csv --time day --out my-{name}.patrec",
        f"patrec predict my-{name}.patrec {name}-stranger.csv",
        f"patrec evaluate my-{name}.patrec {name}-test.csv",
        f"patrec recalibrate my-{name}.patrec {name}-aged.csv --pick {LABELS}",
        f"patrec recalibrate my-{name}.patrec {name}-aged.csv --labels {name}-labels.csv "
        f"--out my-{name}-today.patrec",
        f"patrec evaluate my-{name}-today.patrec {name}-test.csv",
    ]


def sniffs(month: int) -> patrec.Dataset:
    return NOSE.table(range(30 * month + 30, 30 * month + 33), repeats=5)


def outcome(model: patrec.Recognizer, data: patrec.Dataset) -> dict[str, Any]:
    scores = model.evaluate(data)
    shares = {"correct": scores.correct, "wrong": scores.wrong, "rejected": scores.rejected}
    return shares | {"right if forced": scores.accuracy}


def train(page: Page, first: patrec.Dataset) -> patrec.Recognizer:
    page.section("Train")
    page.text(
        f"{len(NOSE.sensors)} sensors sniff {len(KNOWN)} gases, at {NOSE.ppm[0]} to {NOSE.ppm[1]} "
        "ppm. Every sensor answers to every gas, so only the pattern across them can name it."
    )
    recordings = NOSE.recordings(days=[0], repeats=4)
    page.figure(plots.traces(recordings, ax=blank_axes()), "One sensor, as gas comes and goes.")
    page.figure(
        plots.radar(first, ax=blank_axes()), "The settled responses, which are the features."
    )
    model = patrec.Recognizer().fit(first)
    page.code(model.summary())
    return model


def meet(page: Page, model: patrec.Recognizer, stranger: patrec.Dataset) -> None:
    answers = model.decide(stranger.X)
    unknown = sum(answers["status"] == "unknown")
    page.section("Meet a stranger")
    page.text(
        f"The nose has never met {STRANGER}. Posteriors only compare the known classes, so they "
        "cannot show that. Typicality can."
    )
    page.key_figures(
        {
            f"{STRANGER.capitalize()} called unknown": f"{unknown} of {len(answers)}",
            "If forced, it says": (answers["best"].mode()[0], "most often"),
            "The known gases": (
                f"{model.evaluate(sniffs(0)).correct:.0%}",
                "correct on the same days",
            ),
        }
    )
    page.table(answers.drop(columns=["decision", "risk"]).head(5), "The first answers.")


def drift(page: Page, model: patrec.Recognizer, first: patrec.Dataset) -> None:
    def shares(X: Any) -> Any:
        return X.div(X.sum(axis=1), axis=0)  # this takes out most of the concentration

    plane = PatternMap("pca").fit(shares(first.X))
    months = [sniffs(month) for month in range(MONTHS + 1)]
    table = pd.DataFrame([outcome(model, data) for data in months]).rename_axis("month")
    then, *later = (plane.transform(shares(data.X)) for data in (first, *months))

    def frame(month: int) -> tuple[list[Any], str]:
        ax, curves = Page.axes(), Page.axes()
        ax.plot(*then.T, ".", color="0.75", label="training")
        for gas, marker in zip(sorted(KNOWN), "os^Dvp", strict=False):
            ax.plot(*later[month][months[month].y == gas].T, marker, markersize=4, label=gas)
        ax.update_datalim([point for points in later for point in points])
        ax.set(xlabel="first principal axis", ylabel="second principal axis")
        ax.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
        for name, marker in zip(table, "os^D", strict=True):
            curves.plot(100 * table[name], marker=marker, markersize=4, label=name)
        curves.axvline(month, color="0.85", linewidth=8, zorder=0)
        curves.set(xlim=(-0.5, MONTHS + 0.5), ylim=(-5, 105), xlabel="month", ylabel="% of sniffs")
        curves.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
        said = ", ".join(f"{share:.0%} {name}" for name, share in table.iloc[month].items())
        return [ax, curves], f"Month {month}: {said}."

    page.section("Drift")
    page.text("The sensors age, each in its own way. The model stays as it was trained.")
    page.slider(map(frame, range(len(months))), "Time", start=1)
    with warnings.catch_warnings(record=True, action="always", category=patrec.DataNote) as alarms:
        model.decide(months[-1])
    for alarm in alarms:
        page.facts({f"Its alarm in month {MONTHS}": alarm.message})


def main(program: Path) -> Path:
    warnings.simplefilter("ignore", patrec.DataNote)  # the drift alarm is shown on the page
    page = Page("The electronic nose (电子鼻)", "All readings on this page are simulated.")
    page.facts(
        {
            "Which gas": "the class c with the highest posterior P(c | x)",
            "Typicality": "the share of held-out known sniffs that look stranger than this one. "
            "Where it is very low, the answer is unknown",
            "Drift": "reading = baseline·(1 + gain·response), and both baseline and gain age",
        }
    )
    first, aged = NOSE.table(range(0, 30, 3), repeats=5), sniffs(MONTHS)
    test = NOSE.table(range(30 * MONTHS + 33, 30 * MONTHS + 36), repeats=10)
    stranger = replace(NOSE, classes=[STRANGER]).table(range(30, 33), repeats=10)
    model = train(page, first)
    meet(page, model, stranger)
    drift(page, model, first)

    labels = pd.Series(aged.y).iloc[model.pick(aged.X, LABELS)]
    models = {
        "as trained": model,
        "with no labels": model.recalibrated(aged.X),
        f"with {LABELS} labels": model.recalibrated(aged.X, labels.reindex(aged.X.index)),
    }
    table = pd.DataFrame({name: outcome(each, test) for name, each in models.items()}).T
    page.section("Recalibrate")
    page.text(
        f"In month {MONTHS} the model is given {len(aged.X)} new sniffs, and picks the {LABELS} "
        f"that are most worth labelling. It is tested on {len(test.X)} others, from the days after."
    )
    page.table(table, formats=dict.fromkeys(table.columns, ".1%"))

    files = {
        "train": first.X.assign(day=first.groups, label=first.y),
        "stranger": stranger.X,
        "aged": aged.X,
        "labels": pd.DataFrame({"row": labels.index + 1, "label": labels}),
        "test": test.X.assign(label=test.y),
    }
    for name, rows in files.items():
        rows.to_csv(program.with_name(f"{program.stem}-{name}.csv"), index=False)
    patrec.save(model, program.with_suffix(".patrec"))
    page.section("By hand").text(f"The CSV files and {program.stem}.patrec lie beside this page.")
    page.code("\n".join(commands(program.stem)))
    page.section("What to try next").bullets(
        [
            "Train on days from several months. How long does that model last?",
            "Lower the selectivity to 0.1, so that the gases are more alike.",
            'Give NOSE failures=[patrec.demos.Failure("S3", day=100)], and read the alarm.',
        ]
    )
    page.section("The program").code(program.read_text("utf-8"), f"python {program.name}")
    return page.save(program.with_suffix(".html"))


if __name__ == "__main__":
    print(main(Path(__file__)), *commands(Path(__file__).stem), sep="\n")
