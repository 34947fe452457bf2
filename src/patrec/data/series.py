"""The .ts format of sktime and aeon: a line for each recording, with colons between channels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from patrec.arrays import FloatArray
from patrec.data.channels import parse_numbers, recordings_of
from patrec.data.dataset import Dataset
from patrec.data.roles import Request, numbered
from patrec.data.samples import label_column
from patrec.data.source import Source, counted, listed
from patrec.data.times import as_times
from patrec.errors import InputError

_TAGS = ("@problemname", "@timestamps", "@univariate", "@classlabel", "@targetlabel")
_STAMPED_VALUE = re.compile(r"\(([^(),]*),([^(),]*)\)")
_COLON_OUTSIDE_BRACKETS = re.compile(r"\([^()]*\)|(:)")


@dataclass(frozen=True)
class _Header:
    has_stamps: bool
    has_labels: bool
    has_targets: bool
    classes: str  # As declared, with spaces between them.
    channels: int | None
    length: int | None


def is_ts(source: Source) -> bool:
    return any(line.lower().startswith(_TAGS) for line in source.head("#%"))


def read_ts(source: Source, request: Request) -> Dataset:
    numbered_lines = ((line, text.strip()) for line, text in enumerate(source.lines(), 1))
    rows = ((line, text) for line, text in numbered_lines if text and text[0] not in "#%")
    header = _read_header(source, rows)
    count, cells = header.channels, 0
    recordings, lines, answers, starts, uneven = [], [], [], [], []
    for line, text in rows:
        parts = _split(text) if header.has_stamps else text.split(":")
        if header.has_labels or header.has_targets:
            answers.append(_answer(source, header, parts, line))
        count = count or len(parts)
        if len(parts) != count:
            fault = source.error(
                f"has {counted(len(parts), 'channel')} where the file has {count}. "
                "Complete the line, or remove it if it is cut off.",
                line,
            )
            if not request.layout:
                raise fault
            source.notes.append(f"{fault} It is read as gaps.")
            steps = _gaps(source, 1, count)
            starts.append("")
        elif header.has_stamps:
            start, steps = _stamped_steps(source, parts, line)
            starts.append(start)
        else:
            channels = [parse_numbers(source, part.split(","), line) for part in parts]
            if len(set(map(len, channels))) > 1:
                uneven.append(line)
            steps = _gaps(source, max(map(len, channels)), count)
            for position, values in enumerate(channels):
                steps[: len(values), position] = values
        source.check_size(cells=(cells := cells + steps.size))
        recordings.append(steps)
        lines.append(line)
    if not count or not recordings:
        raise source.error("has no data rows. Export the data again.")

    details = pd.DataFrame(index=pd.Index(lines, name="line"))
    amounts = None
    if header.has_labels:
        details["label"] = pd.Series(answers, details.index, dtype=object)
    elif header.has_targets:
        targets = [parse_numbers(source, [a], n)[0] for a, n in zip(answers, lines, strict=True)]
        amounts = pd.Series(targets, name="amount")
    if header.has_stamps:
        details["time"] = pd.Series(starts, details.index, dtype=object)
        source.note('time stamps only align and order the steps; "time" holds the first of each.')
    if uneven:
        source.note(f"shorter channels are filled up with gaps (line {listed(uneven, quote='')}).")
    lengths = zip(lines, map(len, recordings), strict=True)
    if header.length and (odd := [line for line, length in lengths if length != header.length]):
        source.note(f"@seriesLength is {header.length}, unlike line {listed(odd, quote='')}.")
    label = label_column(source, list(details.columns), request)
    return recordings_of(source, recordings, numbered(count), details, request, label, amounts)


def _read_header(source: Source, rows: Iterator[tuple[int, str]]) -> _Header:
    tags: dict[str, tuple[int, list[str]]] = {}
    for line, text in rows:
        tag, *words = text.split()
        if tag.lower() == "@data" and not words:
            break
        if not tag.startswith("@") or tag.lower() == "@data":
            raise source.error(
                f'"{text[:60]}" is no tag. Start a comment with #, and put a line with only @data '
                "above the recordings.",
                line,
            )
        tags[tag[1:].lower()] = line, words

    def flag(tag: str) -> bool:
        line, words = tags.get(tag, (0, ["false"]))
        if not words or words[0].lower() not in ("true", "false"):
            raise source.error("the tag needs the word true or false after it. Add one.", line)
        return words[0].lower() == "true"

    def number(tag: str) -> int | None:
        words = tags.get(tag, (0, []))[1]
        return int(words[0]) if words and re.fullmatch("[0-9]{1,9}", words[0]) else None

    if "classlabel" not in tags and "targetlabel" not in tags:
        raise source.error(
            "does not say whether its lines end in a label. Add @classLabel true or false."
        )
    return _Header(
        flag("timestamps"),
        flag("classlabel"),
        flag("targetlabel"),
        " ".join(tags.get("classlabel", (0, []))[1][1:]),
        number("dimensions") or number("dimension") or (1 if flag("univariate") else None),
        number("serieslength") if flag("equallength") else None,
    )


def _answer(source: Source, header: _Header, parts: list[str], line: int) -> str:
    """Takes the label or target off the end of `parts`."""
    answer = parts.pop().strip()
    if not parts:
        raise source.error("has no colon and label at its end. Complete or remove the line.", line)
    if answer in ("?", ""):
        return ""
    # sktime declares classes in lower case, and a label may hold a space.
    is_declared = f" {answer} ".casefold() in f" {header.classes} ".casefold()
    if header.has_labels and header.classes and not is_declared:
        raise source.error(
            f'ends in "{answer[:60]}", which @classLabel does not declare. '
            "Add it there, or remove the line if it is cut off.",
            line,
        )
    return answer


def _split(text: str) -> list[str]:
    """A line's channels. Time stamps may hold colons of their own."""
    colons = [found.start() for found in _COLON_OUTSIDE_BRACKETS.finditer(text) if found[1]]
    return [text[a + 1 : b] for a, b in zip([-1, *colons], [*colons, len(text)], strict=True)]


def _stamped_steps(source: Source, parts: list[str], line: int) -> tuple[str, FloatArray]:
    """The first stamp, and a step for each distinct one."""
    for part in parts:
        if rest := _STAMPED_VALUE.sub("", part).strip(", \t"):
            raise source.error(
                f'"{rest[:60]}" is not (time,value), as @timeStamps true promises. Correct it.',
                line,
            )
    pairs = [(n, *pair) for n, part in enumerate(parts) for pair in _STAMPED_VALUE.findall(part)]
    if not pairs:
        raise source.error("has no values. Remove the line.", line)
    channels, stamps, values = zip(*pairs, strict=True)
    try:
        is_counted = all(stamp.isdecimal() for stamp in stamps)
        times = np.array(stamps, np.float64) if is_counted else as_times(list(stamps)).to_numpy()
    except InputError:
        raise source.error(
            "has time stamps that cannot be put in order. Write them all as numbers, or as dates "
            "such as 2024-12-31 23:59:00.",
            line,
        ) from None
    distinct, step = np.unique(times, return_inverse=True)
    if len(np.unique(step * len(parts) + channels)) < len(pairs):
        raise source.error("has two values for one time in a channel. Remove one.", line)
    steps = _gaps(source, len(distinct), len(parts))
    steps[step, channels] = parse_numbers(source, list(values), line)
    return stamps[times.argmin()].strip(), steps


def _gaps(source: Source, steps: int, channels: int) -> FloatArray:
    source.check_size(columns=channels, cells=steps * channels)
    return np.full((steps, channels), np.nan)
