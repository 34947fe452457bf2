"""What python-calamine does not tell of a zipped workbook, taken from its XML."""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

Place = tuple[int, int]  # Row and column, from 0.

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+\d+)"')
_FILLED = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)><[vif]')
_FORMULA = re.compile(rb'<c r="(\w+)"([^>]*)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def address(row: int, column: int) -> str:
    """
    >>> address(0, 0), address(9, 16383)
    ('A1', 'XFD10')
    """
    letters, rest = "", column + 1
    while rest:
        rest, letter = divmod(rest - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row + 1}"


def sheet_xml(archive: ZipFile, sheet: str) -> bytes:
    """The part of an .xlsx file that holds this sheet; nothing in other formats."""
    if "xl/workbook.xml" not in archive.namelist():
        return b""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("*/{*}sheet"):
        if entry.get("name") == sheet:
            target = next(targets[link] for key, link in entry.items() if key.endswith("}id"))
            part = "xl/" + target.lstrip("/").removeprefix("xl/")
            return archive.read(part) if part in archive.namelist() else b""
    return b""


def far_corner(xml: bytes, most_cells: int) -> Place | None:
    """Where a sheet ends, if it spans more than `most_cells` and is nearly all empty."""

    def is_far(corner: Place) -> bool:
        return (corner[0] + 1) * (corner[1] + 1) > max(most_cells, len(xml))

    if (stated := _EXTENT.search(xml, 0, 10_000)) and not is_far(_place(stated[1])):
        return None
    # The stated extent also takes in cells that have a format and no value.
    row, letters = 1, {b"A"}
    for cell in _FILLED.finditer(xml):
        row = max(row, int(cell[2]))
        letters.add(cell[1])
    corner = max(_place(b"%s%d" % (column, row)) for column in letters)
    return corner if is_far(corner) else None


def formulas_without_value(archive: ZipFile, xml: bytes) -> list[Place]:
    """Libraries write formulas without working them out: they store nothing, or 0 for all."""
    if b"</f>" not in xml:
        return []
    formulas = _FORMULA.findall(xml)
    asks_for_values = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    all_zero = asks_for_values and all(value == b"0" for _, _, value in formulas)
    return [
        _place(cell)
        for cell, attributes, value in formulas
        if all_zero or not (value or b't="str"' in attributes)
    ]


def ods_merges(archive: ZipFile, sheet: str) -> list[tuple[Place, Place]]:
    """The first and the last cell of each merged range."""
    xml = archive.read("content.xml")
    if not re.search(rb'number-rows-spanned="(?!1")', xml):
        return []
    merges = []
    for table in ElementTree.fromstring(xml).iterfind(f"*/*/{_ODS}table"):
        top = 0
        for row in table.iter(f"{_ODS}table-row") if table.get(f"{_ODS}name") == sheet else ():
            left = 0
            for cell in row:
                height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if height * width > 1:
                    merges.append(((top, left), (top + height - 1, left + width - 1)))
                left += _count(cell, "columns-repeated")
            top += _count(row, "rows-repeated")
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return max(1, int(element.get(f"{_ODS}number-{what}", 1)))


def _place(cell: bytes) -> Place:
    letters = cell.rstrip(b"0123456789")
    column = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return int(cell[len(letters) :]) - 1, column - 1
