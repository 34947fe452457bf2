"""The files below a folder that may hold data."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from patrec.data.formats import suffix_of
from patrec.data.source import Source, listed

MOST_FILES = 500_000
DEEPEST = 10  # levels of subfolders

_CLUTTER = re.compile(r"\..*|~\$.*|.*~|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|Icon\r", re.I)
_PROSE = re.compile(
    r"(read_?me|licen[cs]e|copying|changelog)([._ -].*)?|(notes?|说明)(\.txt)?", re.IGNORECASE
)
_NO_DATA = re.compile(
    r"\.(md|rst|pdf|docx?|pptx?|odt|rtf|html?|xml|jsonl?|ya?ml|toml|ini|cfg|py|ipynb|m|r|sh|bat|ino"
    r"|exe|lnk|url|zip|7z|rar|tar|tgz|bak|tmp|svg|mp4|avi|names|patrec|pkl|pickle)"
)


def data_files(source: Source, root: Path) -> list[str]:
    """Paths from `root`, with "/", in natural order. What is skipped goes into a note."""
    files: list[str] = []
    skipped: list[str] = []
    again: list[str] = []
    seen = set(root.resolve().parents)
    # Links come last, so that a folder is known by its own name where it has one.
    folders, links = [""], list[str]()
    while folders or links:
        folder = (folders or links).pop()
        if (real := (root / folder).resolve()) in seen:
            again.append(folder)
            continue
        seen.add(real)
        if folder.count("/") > DEEPEST:
            raise source.error(
                f"has folders more than {DEEPEST} levels deep ({folder}). "
                "Give the folder that holds the classes."
            )
        for entry in entries(source, root / folder):
            name = folder + entry.name
            if _CLUTTER.fullmatch(entry.name):
                skipped.append(name)
            elif os.path.isdir(entry):  # noqa: PTH112
                (links if entry.is_symlink() else folders).append(f"{name}/")
            else:
                (files if is_data(entry) else skipped).append(name)
            if len(files) + len(skipped) + len(folders) + len(links) + len(seen) > MOST_FILES:
                raise source.error(
                    f"holds more than {MOST_FILES:,} files, which is the limit. Use a part of them."
                )
    note_skipped(source, skipped, "hidden or not data")
    note_skipped(source, again, "a link back to other folders of the data")
    return sorted(files, key=natural_order)


def entries(source: Source, folder: Path) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            yield from found
    except OSError as error:
        raise source.error(
            f"has a folder that cannot be read: {folder} ({error.strerror}). Check its permissions."
        ) from None


def is_data(entry: os.DirEntry[str]) -> bool:
    name = entry.name
    is_other = _CLUTTER.fullmatch(name) or _PROSE.fullmatch(name)
    # Unlike the entry's own method, this one takes a link to itself for no file.
    return not (is_other or _NO_DATA.fullmatch(suffix_of(name))) and os.path.isfile(entry)  # noqa: PTH113


def natural_order(name: str) -> tuple[list[tuple[str, int]], str]:
    """
    >>> sorted(["run10", "Run2", "run1"], key=natural_order)
    ['run1', 'Run2', 'run10']
    """
    pieces = re.findall(r"([^0-9]*)([0-9]*)", name.casefold().replace("/", "\0"))
    return [(text, int(digits or -1)) for text, digits in pieces], name


def note_skipped(source: Source, names: list[str], reason: str) -> None:
    if names:
        source.note(f"skipped {listed(sorted(names, key=natural_order))} as {reason}.")
