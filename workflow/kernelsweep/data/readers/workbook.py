"""Tables in Excel and OpenDocument workbooks."""

import csv
import io
import zipfile
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from kernelsweep.common.wording import listing
from kernelsweep.data.readers import limits
from kernelsweep.data.readers.source import FileSource, option
from kernelsweep.data.readers.table import Table
from kernelsweep.data.readers.text_file import parse_table


def read_workbook(path: Path, source: FileSource) -> Table:
    """Read a sheet as the text it would export, so that both find the same header and cells."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_size("the unpacked workbook", unpacked, limits.FILE_BYTES)
    with CalamineWorkbook.from_path(path) as book:
        sheet = _choose_sheet(book, source.sheet)
        rows = sheet.to_python(skip_empty_area=False)
        unread = source.sheet is None and len(book.sheet_names) > 1
    margin = sheet.start[1] if sheet.start else 0

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_exported(cell, source.decimal) for cell in row[margin:]] for row in rows)
    table = parse_table(path, text.getvalue().encode(), ",", source, f"sheet {sheet.name!r}, row")
    notes = [f"read the sheet {sheet.name!r}; {option('sheet')} picks another."] if unread else []
    return replace(table, notes=(*notes, *table.notes))


def _choose_sheet(book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    """The sheet named, or else the only visible one that holds more than a few lines of text."""
    if name is not None and name not in book.sheet_names:
        raise ValueError(f"no sheet is called {name!r}. There are {listing(book.sheet_names)}.")
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [
        book.get_sheet_by_name(n, load_merged_cells=False) for n in ([name] if name else shown)
    ]
    tables = [sheet.name for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    if len(tables) > 1:
        raise ValueError(f"the sheets {listing(tables)} hold tables. Set {option('sheet')}.")
    return max(sheets, key=lambda sheet: (sheet.name in tables, sheet.height))


def _exported(cell: object, decimal: str | None) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    return " ".join(str(cell).splitlines())
