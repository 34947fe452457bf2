"""The report on data, before anything is learned from it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from patrec.data import Dataset
from patrec.data.source import counted
from patrec.evaluate.auditing import Finding, audit
from patrec.report.commands import READING, Commands, File, unused
from patrec.report.evidence.samples import affordable, dataset_of, spread, taken
from patrec.report.page import Page
from patrec.report.sections.adding import MOST_ROWS, add_facts, add_notes, add_table
from patrec.report.sections.samples import NOUNS, add_samples
from patrec.report.verdict import Verdict, named, quoted

_FLATTERING = ("give-away", "confounded", "group")
_OF_SENSORS = ("dead", "stuck", "saturated", "zeros", "overflow")
_NO_READINGS = ("identifier", "counter", "timestamp", "role")
_HANDLED = (*_NO_READINGS, "duplicate", "ambient", "repeated", "gaps", "categories")
_MOST_SAID = 3


def data_report(
    data: Any,
    y: Any = None,
    *,
    findings: Sequence[Finding] | None = None,
    total: int = 0,
    data_files: Sequence[File] = (),
    options: Mapping[str, Any] | None = None,
) -> Page:
    """What the data holds, what looks wrong with it, and how to train on it.

    Parameters
    ----------
    data, y
        A `Dataset`, or anything else that `Recognizer.fit` takes.
    findings
        Those of `patrec.evaluate.audit`, if they are known.
    total
        How many samples the input has, if `data` is only a sample of it.
    data_files, options
        For the title and the suggested commands, as for `training_report`.
    """
    data, commands = dataset_of(data, y), Commands.of(None, data_files, options)
    findings = audit(data) if findings is None else findings
    if data.y is not None:  # as read from a file
        data = replace(data, y=data.y.astype(object).map(str, na_action="ignore"))
    noun, lines = NOUNS[data.kind], data.summary_lines()
    verdict = _verdict(data, findings, commands)
    if total > len(data.X):
        verdict.say(f"All of this is from a sample: {len(data.X):,} of the {counted(total, noun)}.")
    page = verdict.open(Page(commands.title("Data report"), lines[0][1]))
    figures = {f"{noun.capitalize()}s": len(data.X)}
    if data.kind != "strings":
        figures["Features" if data.kind == "table" else "Channels"] = len(data.columns)
    for name, column in {"Classes": data.y, "Groups": data.groups}.items():
        figures |= {} if column is None else {name: column.nunique()}
    figures["Findings"] = len(findings)
    page.key_figures({name: f"{count:,}" for name, count in figures.items()})
    add_notes(page, "What the audit found", map(str, findings), "Nothing looks wrong.")
    add_facts(page, "What was read", [*lines, *(("Note", each) for each in data.notes[:MOST_ROWS])])
    aside = {name for each in findings if each.kind in _NO_READINGS for name in each.columns}
    add_samples(page, data, [name for name in data.columns if name not in aside], total=total)
    if data.kind != "strings":
        _add_columns(page, data, findings)
    return page


def _verdict(data: Dataset, findings: Sequence[Finding], commands: Commands) -> Verdict:
    def among(*kinds: str) -> list[Finding]:
        return [each for each in findings if each.kind in kinds]

    keep, verdict = (*READING, "strings", "use"), Verdict()
    stops = [each.remedy for each in among("unusable")]
    useless = {name for each in among("dead", *_NO_READINGS) for name in each.columns}
    if len(data.X) < 2 or useless >= set(data.columns):
        verdict.headline = "There is nothing to learn from: no reading differs between samples."
        verdict.say("", "bad")
        verdict.advise("Check below how the file was read, and export the data again.")
        return verdict
    if data.y is None or stops:
        verdict.headline = "Training would stop on this data." if stops else "There are no labels."
        verdict.say("".join(stops), "bad" if stops else "neutral")
        command = commands.line("inspect", *commands.data, repeat=keep, label="COLUMN")
        verdict.advise("If another column holds the classes, name it:", command)
        reading = [name for name in READING if name != "label"]
        command = commands.line("cluster", *commands.data, repeat=reading, report="clusters.html")
        verdict.advise("Or look for classes in the readings:", command)
        return verdict
    open_findings = [each for each in findings if each.kind not in _HANDLED]
    open_findings.sort(key=lambda each: each.kind not in _FLATTERING)
    if open_findings:
        needs = "needs" if len(open_findings) == 1 else "need"
        verdict.headline = (
            f"The data can be trained on, but {counted(len(open_findings), 'finding')} {needs} "
            "your attention first."
        )
        for each in open_findings[:_MOST_SAID]:
            verdict.say(each.text, "caution")
    else:
        verdict.headline = "The data is ready to train on."
        handled = f"Training deals with the {counted(len(findings), 'finding')} below by itself."
        verdict.say(handled if findings else "The audit found nothing wrong.", "good")
    sizes = data.y.value_counts()
    verdict.say(
        f'The label is "{data.y.name}". '
        + (
            f"Its largest class has {sizes.max() / sizes.sum():.0%} of the {NOUNS[data.kind]}s, "
            "which is the accuracy to beat."
            if len(sizes) > 1
            else "It has one class only, so training gives a novelty detector."
        )
    )
    if faulty := [*dict.fromkeys(name for each in among(*_OF_SENSORS) for name in each.columns)]:
        verdict.advise(f"Check the sensors behind {named(faulty)}.")
    more: dict[str, Any] = {"out": unused("model.patrec"), "report": "training.html"}
    verdict.advise("Train a model:", commands.line("train", *commands.data, repeat=keep, **more))
    if given_away := [name for each in among("give-away") for name in each.columns]:
        verdict.advise(
            f"If new samples will lack {named(given_away)}, train this way instead:",
            commands.line("train", *commands.data, repeat=keep, ignore=given_away, **more),
        )
    if groups := [name for each in among("group") for name in each.columns]:
        verdict.advise(
            f"If {quoted(groups[0])} tells which rows were measured together, say so:",
            commands.line("train", *commands.data, repeat=keep, group=groups[0], **more),
        )
    return verdict


def _add_columns(page: Page, data: Dataset, findings: Sequence[Finding]) -> None:
    found: dict[str, list[str]] = {}
    for each in findings:
        for name in each.columns:
            found.setdefault(name, []).append(each.kind)
    names, caption = data.columns, ""
    if len(names) > MOST_ROWS:
        caption = f"{MOST_ROWS} of the {len(names):,}, those with findings first. "
        names = sorted(names, key=lambda name: name not in found)[:MOST_ROWS]
    if data.kind == "table":
        table = data.X[names]
    else:
        some = taken(data, spread(data, affordable(data, 2000, 10_000_000)), names)
        caption += f"From {len(some.X):,} of the recordings." * (len(some.X) < len(data.X))
        table = pd.concat(some.X)[names]
    rows = [
        {"name": name, **_described(table[name]), "findings": ", ".join(found.get(name, ()))}
        for name in names
    ]
    described = pd.DataFrame(
        rows, columns=["name", "least", "median", "greatest", "commonest", "gaps", "findings"]
    )
    described = described.loc[:, (described.notna() & described.ne("")).any()]
    page.section("The columns" if data.kind == "table" else "The channels")
    add_table(page, described, caption, {"gaps": ","})


def _described(cells: "pd.Series[Any]") -> dict[str, Any]:
    present = cells.dropna()
    facts: dict[str, Any] = {"gaps": len(cells) - len(present)}
    if not len(present):
        return facts
    if not pd.api.types.is_numeric_dtype(cells):
        counts = present.value_counts()
        share = counts.iloc[0] / len(present)
        return facts | {"commonest": f"{counts.index[0]} ({share:.0%}; {len(counts):,} values)"}
    values = present.to_numpy(np.float64)
    return facts | {"least": values.min(), "median": np.median(values), "greatest": values.max()}
