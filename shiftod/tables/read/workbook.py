"""Read a sheet of Excel or OpenDocument."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from shiftod.core.arrays import Array
from shiftod.errors import InputError, unknown
from shiftod.tables.read.outline import TAIL_ROWS, RawRow, find_outline, take_head
from shiftod.tables.read.source import CELL_BYTES, check_size, open_zip
from shiftod.tables.read.xlsx import SheetXml
from shiftod.tables.table import Column, Reading, Table, as_text, counted

_UNSAVED = "formulas with no saved values; open the file in a spreadsheet and save it again"


def _repeated_cells(xml: bytes) -> int:
    """How many cells OpenDocument states as repeats of a row that has values."""
    rows = re.findall(rb'number-rows-repeated="(\d+)"[^>/]*>(.*?)</table:table-row>', xml, re.DOTALL)
    return sum(int(count) * row.count(b"office:value-type") for count, row in rows)


def _has_numbers(sheet: Any) -> bool:
    """Whether a sheet may hold a table of numbers, and not just notes on one."""
    return sum(any(type(cell) in (int, float) for cell in row) for row in sheet.to_python(nrows=200)) >= 3


def _choose_sheet(content: bytes, path: Path, wanted: str | None) -> tuple[Any, SheetXml | None]:
    archive = open_zip(content, path) if content.startswith(b"PK") else None
    if archive and "content.xml" in archive.namelist():
        check_size(path, CELL_BYTES * _repeated_cells(archive.read("content.xml")))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if wanted is not None and wanted not in book.sheet_names:
        raise unknown(f"sheet of {path}", wanted, book.sheet_names)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    filled = {}
    for name in shown if wanted is None else [wanted]:
        xml = SheetXml(archive, name) if archive and "xl/workbook.xml" in archive.namelist() else None
        if xml:
            xml.check_extent(path)
        if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height:
            filled[name] = sheet, xml
    tables = {name: found for name, found in filled.items() if len(filled) > 1 and _has_numbers(found[0])}
    if len(filled := tables or filled) > 1:
        raise InputError(f"{path} has several sheets with data: {', '.join(filled)}. Choose one with --sheet.")
    if not filled:
        raise InputError(f"{path} is empty.")
    return filled.popitem()[1]


def _plain(cell: Any) -> Any:
    return cell.value if isinstance(cell, CellError) else cell


def _is_blank(cell: Any) -> bool:
    return cell is None or (type(cell) is str and not cell.strip())


def _column(header: str, values: list[Any], xml: SheetXml | None, rows: Array, place: int) -> Column:
    if CellError in set(map(type, values)):
        values = list(map(_plain, values))
    column = Column.of(header, values)
    column.formats = partial(xml.formats, rows, place) if xml else None
    if xml and any(widths := xml.padded_widths(rows, place)):
        padded = [text and text.zfill(width) for text, width in zip(map(as_text, values), widths, strict=True)]
        column.cells, column.mixed = pa.array(padded), np.fromiter(values, object)
    elif pa.types.is_floating(column.cells.type):  # a sheet has one type for all numbers
        numbers = np.asarray(column.cells.drop_null())
        if (numbers == np.rint(numbers)).all() and np.abs(numbers).max() < 2**53:
            column.cells = column.cells.cast(pa.int64())
    return column


def read(content: bytes, path: Path, reading: Reading) -> Table:
    """Read the one sheet that has data, or the one that is named. Cells keep their types."""
    sheet, xml = _choose_sheet(content, path, reading.sheet)
    grid = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    unsaved: Counter[int] = Counter()
    for row, place in xml.unsaved_formulas() if xml else []:
        unsaved[place] += 1
        if row < len(grid) and place < len(grid[row]):
            grid[row][place] = None
    filled = [row for row, cells in enumerate(grid) if type(cells[-1]) is float or not all(map(_is_blank, cells))]
    if unsaved and len(filled) < 2:
        raise InputError(f"{path} has only {_UNSAVED}.")
    places = [place for place in range(len(grid[0])) if any(cells[place] is not None for cells in grid)]

    def raw_rows(rows: Iterable[int]) -> Iterator[RawRow]:
        return (RawRow(row + 1, [as_text(_plain(grid[row][place])) for place in places]) for row in rows)

    outline = find_outline(take_head(raw_rows(filled)), path, reading.header)
    last_line = outline.last_line(tail := list(raw_rows(filled[-TAIL_ROWS:])))
    within = range(outline.first_line - 1, last_line)
    # A blank line is no row, except in a lone column, where it is a gap.
    rows = np.array(within if len(places) == 1 else [row for row in filled if row in within])
    body = [grid[row] for row in rows.tolist()]
    header, units = (grid[raw.line - 1] if raw else [None] * len(grid[0]) for raw in (outline.header, outline.units))

    notes = outline.notes(tail, last_line, len(within) - len(rows))
    columns = []
    for place in places:
        column = _column(as_text(_plain(header[place])), [cells[place] for cells in body], xml, rows, place)
        column.unit = as_text(units[place])
        if outline.header and not isinstance(header[place], str | None):
            column.typed_header = _column("", [header[place]], xml, np.array([outline.header.line - 1]), place)
        if unsaved[place] and column.cells.null_count == len(rows):
            column.role = _UNSAVED
        elif unsaved[place]:
            notes.append(f'{counted(unsaved[place], "cell")} of "{column.header}" left empty, being {_UNSAVED}')
        if column.header.strip() or column.cells.null_count < len(rows):  # a title may stand over no column
            columns.append(column)
    return Table(path, columns, rows + 1, [f"sheet {sheet.name}", *notes], sheet=sheet.name)
