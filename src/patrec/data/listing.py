"""A table that lists files, each with its label and perhaps a group, a time or an amount."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import pandas as pd

from patrec.data.cells import holds_numbers, is_number, tidy, to_numbers
from patrec.data.dataset import Dataset
from patrec.data.formats import as_written
from patrec.data.roles import Request, find_columns, folded
from patrec.data.samples import free_columns, label_column, label_or_last
from patrec.data.source import Source, counted, listed
from patrec.data.tree import MOST_FILES, entries, is_data, natural_order
from patrec.errors import InputError

FILE_NAMES = ("file", "filename", "file_name", "file name", "path", "filepath", "image", "文件名")
_FILE_COLUMN = re.compile(r"(file|path|image|img|recording|文件).*|.*(file|path|name)|(.*[ _])?id")
_AMOUNT = re.compile(r"(amount|conc(entration)?|target|pp[mb]|浓度)([ _(\[].*)?")
_SUFFIXED = re.compile(r".*\.[A-Za-z]\w{1,6}")
_SAMPLE = 40
MOST_UNUSED_COLUMNS = 3  # of whole numbers, such as a day or a batch


@dataclass(frozen=True)
class Catalogue:
    """Files below `root`, and what is known of each before it is opened."""

    source: Source
    root: Path
    details: pd.DataFrame  # Text, with the files as its index and in the column "file".
    label: str | None = None
    group: str | None = None
    amounts: "pd.Series[float] | None" = None

    @property
    def files(self) -> list[str]:
        return list(self.details.index)

    def label_among(self, names: list[str], request: Request) -> str | None:
        """The label column, once `names` has the files' own columns too."""
        if not request.label:
            return self.label or label_column(self.source, free_columns(names, request), request)
        is_usual = folded(request.label) in replace(request, label=None).label_names()
        if is_usual and "folder" in names and not find_columns(names, [request.label]):
            return "folder"
        return label_column(self.source, names, request)


def file_details(files: list[str], columns: dict[str, list[str]]) -> pd.DataFrame:
    return pd.DataFrame({"file": files, **columns}, pd.Index(files, name="file"), dtype=object)


def may_list_files(data: Dataset) -> bool:
    """A cheap test that spares an ordinary table a second reading."""
    if len(data.X) > MOST_FILES or data.X.shape[1] > 50:
        return False
    head = pd.concat([data.X.iloc[:200], None if data.y is None else data.y.iloc[:200]], axis=1)
    names = [name for name in head.columns if _names_files(name, head[name].iloc[:1])]
    if not names:
        return False
    features = head[data.X.columns].astype(str).fillna("")
    return not _has_features(features.drop(columns=names, errors="ignore"))


def read_listing(
    source: Source, path: Path, request: Request, present: list[str] | None = None
) -> Catalogue | None:
    """None if the file is no listing. `present` has all files below it, if they are known."""
    try:
        table, source = as_written(source, request, [*FILE_NAMES, *request.label_names()])
    except InputError:
        return None
    finder = _Finder(source, path)
    others = replace(request, group=None) if request.group == "file" else request
    free = [name for name in free_columns(list(table.columns), others) if name != request.label]
    column = next((name for name in free if _lists_files(name, table, finder)), None)
    if column is None or (present is None and _has_features(table[free].drop(columns=column))):
        return None
    if finder.find(column):
        raise source.error("lists files, but has no header. Add a first line such as file,label.")
    found = _listed_files(source, table[column], finder)
    details = table.loc[list(found.values())].drop(columns=column)
    amounts = _amounts(source, details, request)
    names = [name for name in details.columns if amounts is None or name != amounts.name]
    group = None if request.group else find_columns(free, ["group"]).get("group")
    if group:
        source.note(f'column "{group}" gives the groups; --group sets others.')
    # A label that the listing lacks may stand in the files.
    is_elsewhere = request.label and not find_columns(names, [request.label])
    wanted = replace(request, group=request.group or group)
    label = None if is_elsewhere else label_or_last(source, names, wanted)
    beside = finder.files_beside(list(found)) if present is None else present
    if unlisted := sorted(set(beside) - {*found, path.name}, key=natural_order):
        source.note(f"left out {counted(len(unlisted), 'file')} not listed: {listed(unlisted)}.")
    columns = {name: details[name].tolist() for name in names if name != "file"}
    return Catalogue(source, path.parent, file_details(list(found), columns), label, group, amounts)


class _Finder:
    """Finds a listed file, whichever slash and letter case it has, with or without its suffix."""

    def __init__(self, source: Source, listing: Path) -> None:
        self.source = source
        self.listing = listing
        self._folders: dict[str, dict[str, list[str]]] = {}

    def relative(self, cell: str) -> str | None:
        """The path from the listing's folder, or None if it leads out of that."""
        name = posixpath.normpath(cell.strip().replace("\\", "/"))
        if PureWindowsPath(name).anchor:
            root = posixpath.normpath(self.listing.parent.absolute().as_posix()) + "/"
            return name.removeprefix(root) if name.startswith(root) else None
        return None if name.partition("/")[0] == ".." else name

    def find(self, cell: str) -> list[str]:
        folder, _, name = (self.relative(cell) or "").rpartition("/")
        found = self._files_in(folder).get(folded(name), [])
        found = [each for each in found if tidy(each) == tidy(name)] or found
        paths = [posixpath.join(folder, each) for each in found]
        return [path for path in paths if path != self.listing.name]

    def files_beside(self, files: list[str]) -> list[str]:
        folders = {posixpath.dirname(file) for file in files}
        return [
            posixpath.join(folder, name)
            for folder in folders
            for names in self._files_in(folder).values()
            for name in names
        ]

    def _files_in(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            self._folders[folder] = defaultdict(list)
            try:
                found = list(filter(is_data, entries(self.source, self.listing.parent / folder)))
            except ValueError:  # No such folder, or no possible name for one.
                found = []
            for entry in found:
                stem = Path(entry.name.removesuffix(".gz")).stem
                for name in {folded(entry.name), folded(stem)}:
                    self._folders[folder][name].append(entry.name)
        return self._folders[folder]


def _names_files(name: str, cells: "pd.Series[str]") -> bool:
    is_named = _FILE_COLUMN.fullmatch(folded(name)) is not None
    return is_named or any(_SUFFIXED.fullmatch(str(cell).strip()) for cell in cells)


def _lists_files(name: str, table: pd.DataFrame, finder: _Finder) -> bool:
    cells = table[name].iloc[:: len(table) // _SAMPLE + 1].astype(str)
    if not _names_files(name, cells) or cells.nunique() <= len(cells) / 2 < len(cells) - 1:
        return False
    found = sum(bool(finder.find(cell)) for cell in cells)
    # With nothing but a label beside them, the names can only mean files, even if these are gone.
    is_bare = folded(name) in FILE_NAMES and table.shape[1] <= 2
    return found >= len(cells) / 2 or (is_bare and all(map(_SUFFIXED.fullmatch, cells)))


def _has_features(table: pd.DataFrame) -> bool:
    """Whether these are measurements, for which the file names are only identifiers."""
    label = label_column(Source(""), list(table.columns), Request())
    unused = [name for name in table if name != label and not _AMOUNT.fullmatch(folded(str(name)))]
    head = [table[name].iloc[:200].astype(str).str.strip() for name in unused]
    numbers = [cells[cells.map(is_number)] for cells in head if holds_numbers(cells)]
    has_fractions = any(cells.str.contains(r"[.,]\d*[1-9]").any() for cells in numbers)
    return has_fractions or len(numbers) > MOST_UNUSED_COLUMNS


def _listed_files(source: Source, cells: "pd.Series[str]", finder: _Finder) -> dict[str, int]:
    """Each file's data row."""
    rows: dict[str, int] = {}
    missing = []
    for row, cell in zip(cells.index, cells, strict=True):
        found = finder.find(cell)
        fault = None
        if not cell.strip():
            fault = "no file. Fill it in, or remove the row"
        elif finder.relative(cell) is None:
            fault = (
                f'"{cell[:200]}", which is outside its own folder. '
                "Keep the table above the files, and write their paths from there"
            )
        elif len(found) > 1:
            fault = f'"{cell[:200]}", which fits {listed(sorted(found))}. Write the name in full'
        elif found and found[0] in rows:
            fault = f'"{found[0]}", as does data row {rows[found[0]]}. List each file once'
        if fault:
            raise source.error(f"names in data row {row} {fault}.")
        if found:
            rows[found[0]] = row
        else:
            missing.append(cell)
    if not rows:
        raise source.error(
            f"lists files that do not exist: {listed(missing)}. "
            "Write their paths from the folder that the table is in."
        )
    if missing:
        source.note(
            f"left out {counted(len(missing), 'listed file')} not found: {listed(missing)}."
        )
    return rows


def _amounts(source: Source, details: pd.DataFrame, request: Request) -> "pd.Series[float] | None":
    free = free_columns(list(details.columns), request)
    for name in free:
        is_label = len(free) == 1 or folded(name) == folded(request.label or "")
        if _AMOUNT.fullmatch(folded(name)) and not is_label and holds_numbers(details[name]):
            source.note(f'column "{name}" gives the amounts.')
            cells = details[name].set_axis(details.index + 1)  # Lines count the header.
            is_comma = cells.str.contains(",").any() and not cells.str.fullmatch(r".*,\d{3}").any()
            return pd.Series(to_numbers(source, cells, "," if is_comma else "."), name=name)
    return None
