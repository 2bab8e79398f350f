"""What an .xlsx file says of a sheet beyond its values: how far it reaches, and which cells are formulas."""

import re
from io import BytesIO
from pathlib import PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

# A sheet is loaded as one full rectangle, which takes about 70 bytes a cell.
_MOST_EMPTY_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
# A formula that gave empty text has the type "str". Some writers store 0 for every formula.
_FORMULA = re.compile(rb'<c r="([A-Z]+)\d+"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def sheet_xml(content: bytes, name: str) -> bytes:
    """Empty for a workbook of another format."""
    if not is_zipfile(BytesIO(content)):
        return b""
    archive = ZipFile(BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        return b""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    [attributes] = (sheet.attrib for sheet in sheets if sheet.get("name") == name)
    [link] = (value for key, value in attributes.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    [target] = (one.attrib["Target"] for one in links if one.get("Id") == link)
    return archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))


def check_reach(xml: bytes, name: str) -> None:
    """One forgotten cell, far from the table, would make the sheet take gigabytes."""
    declared = _DIMENSION.search(xml[:2000])
    if declared and _column_number(declared[1]) * int(declared[2]) < max(_MOST_EMPTY_CELLS, len(xml) / 30):
        return
    # The declared rectangle also takes in empty cells that have a format.
    if cells := _FILLED_CELL.findall(xml):
        columns = {letters: _column_number(letters) for letters in {letters for letters, _ in cells}}
        last_column = max(columns, key=columns.__getitem__)
        last_row = int(cells[-1][1])
        if columns[last_column] * last_row > max(_MOST_EMPTY_CELLS, 10 * len(cells)):
            raise ValueError(
                f"sheet {name!r} has {len(cells):,} filled cells, but reaches to column "
                f"{last_column.decode()} and row {last_row}. Delete the stray cells beyond the table"
            )


def uncalculated_columns(xml: bytes) -> list[int]:
    """The positions of the columns whose formulas were never calculated, as a script leaves them."""
    values: dict[bytes, set[bytes]] = {}
    for letters, value in _FORMULA.findall(xml) if b"<f" in xml else []:
        values.setdefault(letters, set()).add(value)
    return [_column_number(letters) - 1 for letters, held in values.items() if b"" in held or held == {b"0"}]
