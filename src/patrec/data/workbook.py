"""Excel and ODS workbooks: which sheet holds the data. The delimited reader does the rest."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zipfile import ZipFile

from patrec.data.cells import is_number, is_word
from patrec.data.dataset import Dataset
from patrec.data.delimited import read_delimited
from patrec.data.guards import RowSource, open_zip, reading_as
from patrec.data.roles import Request, find_columns, folded
from patrec.data.sheet import Sheet, as_delimited
from patrec.data.sheet_cells import to_sheet
from patrec.data.source import Source, listed
from patrec.data.workbook_xml import (
    address,
    far_corner,
    formulas_without_value,
    ods_merges,
    sheet_xml,
)
from patrec.errors import InputError, closest_hint

OLD_EXCEL = b"\xd0\xcf\x11\xe0"  # Also the wrapper of a new workbook that has a password.
_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_MOST_EMPTY_CELLS = 30_000_000  # The library holds the whole span, at 32 bytes a cell.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le") + b"\0\0"
_SPACES = re.compile(rb'text:c="0*[1-9]\d{5}')  # ODS stores a run of spaces as its length.
_NO_VALUE = "formula without a stored value"
_NOTES_NAME = re.compile(
    r"notes?|read ?me|about|info(rmation)?|instructions|legend|meta ?data|cover|contents|说明|备注"
)


def is_workbook(archive: ZipFile) -> bool:
    return not _PARTS.isdisjoint(archive.namelist())


def read_workbook(source: Source, request: Request) -> Dataset:
    text = sheet_text(source, request)
    if _NO_VALUE.encode() not in text.data:
        return read_delimited(text, request)
    # Such formulas do no harm in a title, or in a column that is set aside.
    error = text.error(
        "has a formula whose value is not stored in the file. Open the workbook in Excel or "
        "LibreOffice and save it, or --ignore the column.",
        text.data.count(b"\n", 0, text.data.index(_NO_VALUE.encode())) + 1,
    )
    try:
        data = read_delimited(text, request)
    except InputError as other:
        raise (error if _NO_VALUE in str(other) else other) from None
    used = (part for part in (data.X, data.y, data.groups) if part is not None)
    if any((part == _NO_VALUE).to_numpy().any() for part in used):
        raise error
    return data


def sheet_text(source: Source, request: Request) -> Source:
    """The table on the sheet that is asked for, or else on the likeliest one."""
    book = _Book(source)
    if request.sheet is not None:
        return as_delimited(book.sheet(book.find(str(request.sheet))), request)
    sheets: dict[str, Sheet] = {}
    promise = {}
    for name, is_visible in book.worksheets.items():
        sheets[name] = sheet = book.sheet(name)
        is_table, has_names, has_data = _signs(sheet, request)
        is_for_data = not _NOTES_NAME.fullmatch(folded(name))
        signs = has_names, is_table, is_for_data, is_visible, has_data, bool(sheet.cells.size)
        promise[name] = signs
        if all(signs):
            break
    if not any(sheet.cells.size for sheet in sheets.values()):
        raise source.error("is empty. Export the data again.")
    best = max(promise, key=promise.__getitem__)
    if others := [
        name
        for name in book.worksheets
        if name != best and (sheets[name].cells.size if name in sheets else book.has_cells(name))
    ]:
        source.note(f'sheet "{best}" is read, and not {listed(others)}; --sheet picks another.')
    sheets[best].source.notes[:0] = source.notes
    return as_delimited(sheets[best], request)


def _signs(sheet: Sheet, request: Request) -> tuple[bool, bool, bool]:
    """Whether it has a table, the columns that are asked for, and cells that look like data."""
    if not sheet.cells.size:
        return False, False, False
    head = sheet.cells[sheet.body()[:200]].tolist()
    if len(sheet.columns) == 1:  # Whole lines of a CSV file, maybe.
        head = [re.split("[,;\t]", line) for (line,) in head]
    needed = [request.label, request.group, *(request.layout.columns if request.layout else ())]
    wanted = {folded(name) for name in needed if name}
    has_names = not wanted or any(wanted <= set(map(folded, row)) for row in head[:30])
    columns = list(zip(*head, strict=False))
    # A list of settings has numbers too, but among dates and names.
    has_numbers = any(
        sum(map(is_number, column)) >= max(2, 4 * sum(map(is_word, column[2:])), len(column) / 2)
        for column in columns
    )
    has_categories = all(len(set(column)) < len(column) for column in columns[1:])
    has_label = any(folded(cell) in request.label_names() for cell in head[0])
    is_table = len(head) > 1 and len(head[-1]) > 1
    return is_table, has_names, has_numbers or has_categories or has_label


class _Book:
    def __init__(self, source: Source) -> None:
        from python_calamine import SheetTypeEnum, SheetVisibleEnum, load_workbook

        self.source = source
        self.archive = None if source.data.startswith(OLD_EXCEL) else open_zip(source)
        with self._parsing():
            is_wrapped = not self.archive and _ENCRYPTED in source.data
            if is_wrapped or b"encryption-data" in self._part("META-INF/manifest.xml"):
                raise self._locked()
            if _SPACES.search(self._part("content.xml")):
                raise source.long_cell_error(None)
            # The library stops at the end of the cells, short of the checksum.
            if self.archive and (part := self.archive.testzip()):
                raise ValueError(f"{part} has a wrong checksum")
            self.book = load_workbook(io.BytesIO(source.data))
        self.worksheets = {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in self.book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }

    def find(self, wanted: str) -> str:
        """A sheet by its name or, failing that, by its number."""
        names = self.book.sheet_names
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        if name := find_columns(names, [wanted]).get(wanted) or numbered.get(wanted.strip()):
            return name
        raise self.source.error(
            f'has no sheet "{wanted}". It has {listed(names)}: give --sheet a name, or a number '
            f"from 1.{closest_hint(wanted, names)}"
        )

    def has_cells(self, name: str) -> bool:
        with self._parsing():
            if self.archive and (xml := sheet_xml(self.archive, name)):
                return re.search(rb"[<:](v|is)>", xml) is not None
            return self.book.get_sheet_by_name(name, load_merged_cells=False).start is not None

    def sheet(self, name: str) -> Sheet:
        source = RowSource(f'{self.source.name}, sheet "{name}"')
        archive = self.archive
        is_ods = archive is not None and "content.xml" in archive.namelist()
        with self._parsing():
            xml = sheet_xml(archive, name) if archive else b""
            if corner := far_corner(xml, _MOST_EMPTY_CELLS):
                raise source.error(
                    f"reaches to cell {address(*corner)}, but is nearly all empty. Delete the "
                    "stray cells in the last row or column, or copy the table to a new workbook."
                )
            formulas = formulas_without_value(archive, xml) if archive else []
            del xml
            stored = self.book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            merges = ods_merges(archive, name) if archive and is_ods else stored.merged_cell_ranges
            # The library's span leaves out formulas without a value, so count from A1.
            values: list[list[Any]] = stored.to_python(not formulas, preserve_errors=True)
            start = (0, 0) if formulas else stored.start or (0, 0)
        if formulas:
            _mark(values, formulas)
        sheet = to_sheet(source, values, start)
        sheet.merges = merges
        return sheet

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        from python_calamine import CalamineError, PasswordError

        # The library cannot tell every old workbook with a password from a damaged one.
        kind = "an Excel or ODS workbook" if self.archive else "a workbook without a password"
        with reading_as(self.source, kind):
            try:
                yield
            except PasswordError:
                raise self._locked() from None
            except CalamineError as error:
                if "limit exceeded" not in str(error):
                    raise
                raise self.source.error(
                    f"has too large a sheet ({error}). Delete stray cells far from the table, or "
                    "save the sheet as CSV."
                ) from None

    def _part(self, name: str) -> bytes:
        return self.archive.read(name) if self.archive and name in self.archive.namelist() else b""

    def _locked(self) -> InputError:
        return self.source.error("is protected by a password. Save a copy without one.")


def _mark(values: list[list[Any]], formulas: list[tuple[int, int]]) -> None:
    height, width = (max(places) + 1 for places in zip(*formulas, strict=True))
    width = max([width, *map(len, values[:1])])
    values += [[] for _ in range(height - len(values))]
    for cells in values:
        cells += [""] * (width - len(cells))
    for row, column in formulas:
        values[row][column] = _NO_VALUE
