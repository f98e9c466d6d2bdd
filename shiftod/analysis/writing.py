"""Write a user's table back, with every cell as it was."""

import csv
import errno
import gzip
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from shiftod.core.arrays import Flags
from shiftod.datasets.userfiles.formats import ending_of
from shiftod.datasets.userfiles.table import Column, Table
from shiftod.errors import InputError
from shiftod.files import atomic, printable

_ROWS_AT_ONCE = 2**14
_SHEET_ROWS = 2**20 - 1


def _write_text(headers: list[str], columns: list[Column], path: Path) -> None:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if ending_of(path) == ".tsv" else ",")
        writer.writerow(headers)
        for start in range(0, len(columns[0].cells), _ROWS_AT_ONCE):
            writer.writerows(
                zip(*(_plain(column.cells[start : start + _ROWS_AT_ONCE]) for column in columns), strict=True)
            )


def _plain(cells: Any) -> list[Any]:
    """Python's values, with floats as their shortest text."""
    cells = cells.cast(pa.string()) if pa.types.is_floating(cells.type) else cells
    is_simple = pa.types.is_string(cells.type) or (pa.types.is_integer(cells.type) and not cells.null_count)
    return list(cells.to_numpy(zero_copy_only=False).tolist() if is_simple else cells.to_pylist())


def _write_parquet(headers: list[str], columns: list[Column], path: Path) -> None:
    from pyarrow import parquet

    parquet.write_table(pa.table([column.cells for column in columns], [column.name for column in columns]), path)


def _write_workbook(headers: list[str], columns: list[Column], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(columns[0].cells) > _SHEET_ROWS:
        raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows of data at most. Write CSV or Parquet instead.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell_of(value: Any, typed: Any) -> Any:
        if typed is not None and not isinstance(typed, str) and not (type(typed) is int and str(typed) != value):
            return typed
        if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(lambda match: printable(match[0]), str(value)))
        cell.data_type = "s"  # never a formula, whatever it starts with
        return cell if value != "" else None

    sheet.append([cell_of(header, None) for header in headers])
    values = [map(cell_of, column.cells.to_pylist(), column.typed or [None] * len(column.cells)) for column in columns]
    for row in zip(*values, strict=True):
        sheet.append(row)
    book.save(path)


_WRITERS: dict[str, Callable[[list[str], list[Column], Path], None]] = {
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
    **dict.fromkeys([".csv", ".tsv", ".txt", ""], _write_text),
}


def check_target(path: Path, source: Path) -> None:
    """Refuse, before any work, a path that cannot be written or that would lose the input."""
    if path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the input. Choose another name, so that it is kept.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        code = errno.EISDIR if path.is_dir() else errno.EACCES if folder.is_dir() else errno.ENOTDIR
        raise InputError(f"Cannot write {path}: {os.strerror(code)}. Choose another place.")


def table_target(out: Path, source: Path, suffix: str) -> Path:
    """The file for `--out`, which may name a folder."""
    path = out / f"{Path(source.name.removesuffix('.gz')).stem}-{suffix}.csv" if out.is_dir() else out
    writer = _WRITERS.get(ending_of(path))
    if writer is None or (path.suffix.lower() == ".gz" and writer is not _write_text):
        raise InputError(f"Cannot write {path}: its name must end in .csv, .tsv, .csv.gz, .xlsx or .parquet.")
    check_target(path, source)
    return path


def write_table(table: Table, path: Path, added: dict[str, Any], kept: Flags | None = None) -> None:
    """Write the table's columns and then the added ones. An earlier result's column is renamed, not lost."""
    columns, taken = [], {column.name for column in table.columns} | set(added)
    for column in table.columns:
        header, name = column.header if column.header or table.has_header else column.name, column.name
        while column.name in added and name in taken:
            header = name = f"{name}_earlier"
        cells, typed = column.cells, column.typed
        if kept is not None:
            cells, typed = (
                cells.filter(kept),
                typed and [value for value, keep in zip(typed, kept, strict=True) if keep],
            )
        columns.append(Column(header, cells, typed=typed, name=name))
    columns += [Column(name, pa.array(values), name=name) for name, values in added.items()]
    with atomic(path) as scratch:
        _WRITERS[ending_of(path)]([column.header for column in columns], columns, scratch)
