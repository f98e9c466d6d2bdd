"""Read a file by its format."""

import gzip
import io
import logging
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime, time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from bs4.dammit import UnicodeDammit

from shiftod.core.arrays import Array
from shiftod.datasets.userfiles.structure import (
    ONE_COLUMN,
    SEPARATORS,
    Record,
    build_table,
    find_separator,
    split_records,
)
from shiftod.datasets.userfiles.table import Column, Reading, Table
from shiftod.errors import InputError, unknown

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

LARGEST_FILE = 2**31 - 1  # bytes, unpacked
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "none": ONE_COLUMN}


def ending_of(path: Path) -> str:
    """A file's format, by its name."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _decode(content: bytes, path: Path, reading: Reading) -> str:
    if reading.encoding:
        "".encode(reading.encoding)  # refuses a name that is no text encoding
    known = [reading.encoding] if reading.encoding else []
    text = UnicodeDammit(content, known, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if re.search("[\x00-\x08]", text[:100_000]):
        raise InputError(
            f"{path} is binary, not text. Save it as CSV, xlsx or Parquet; if it is text, pass --encoding."
        )
    return text.removesuffix("\x1a")


def _read_text(content: bytes, path: Path, reading: Reading) -> Table:
    text, is_delimited = _decode(content, path, reading), ending_of(path) in (".csv", ".tsv")
    separator = _SEPARATOR_NAMES.get(reading.sep or "", reading.sep) or find_separator(
        text, path, is_delimited, reading.decimal
    )
    if len(separator) != 1 or separator in '"\r':
        raise InputError(f"--sep takes one character, or tab, space or none, not {separator!r}.")
    records = split_records(text, separator, path)
    if separator == ONE_COLUMN and is_delimited and not reading.sep:  # a lone column may still be quoted
        records = ((line, [",".join(cells).rstrip(",")]) for line, cells in split_records(text, ",", path))
    table = build_table(records, path, reading, is_delimited or separator != ONE_COLUMN)
    table.separator = separator
    table.notes.insert(
        0, "one column" if separator == ONE_COLUMN else f"separated by {SEPARATORS.get(separator, separator)}"
    )
    return table


def _read_arff(content: bytes, path: Path, reading: Reading) -> Table:
    """ARFF is CSV under a list of columns. SciPy's reader would refuse strings, and respell the cells."""
    text = re.sub(r"(?m)^[ \t]*%.*$", "", _decode(content, path, reading))
    head, *body = re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1)
    attributes = re.findall(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+(\S+)""", head)
    if not body or not attributes or body[0].lstrip().startswith("{"):
        raise InputError(f"{path} is not a dense ARFF file, with @attribute lines and then @data.")
    quote, separator = '"' if re.search(r'[,\n]\s*"', body[0]) else "'", "," if "," in body[0] else " "
    records = split_records("\n" * head.count("\n") + body[0], separator, path, quote)
    table = build_table(records, path, reading, True, [name.strip("'\"") for name, _ in attributes])
    for column, (_, kind) in zip(table.columns, attributes, strict=True):
        column.is_category = kind.lower() not in ("real", "numeric", "integer")
    return table


def _shown(cell: Any) -> str:
    """A workbook's cell as text."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return f"{value:0{len(cell.number_format)}}"
    return "" if value is None else str(value)


def _read_workbook(content: bytes, path: Path, reading: Reading) -> Table:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if reading.sheet is not None and reading.sheet not in sheets:
            raise unknown(f"sheet of {path}", reading.sheet, sheets)
        filled: dict[str, dict[int, Any]] = {}
        for name in sheets if reading.sheet is None else [reading.sheet]:
            sheets[name].reset_dimensions()  # some programs state them wrongly
            rows = {
                line: row for line, row in enumerate(sheets[name].iter_rows(), 1) if "".join(map(_shown, row)).strip()
            }
            filled |= {name: rows} if rows else {}
    if not filled:
        raise InputError(f"{path} is empty.")
    if len(filled) > 1:
        raise InputError(f"{path} has several sheets with data: {', '.join(filled)}. Choose one with --sheet.")
    ((name, rows),) = filled.items()
    used = sorted({place for row in rows.values() for place, cell in enumerate(row) if cell.value is not None})
    picked = {line: [row[place] if place < len(row) else None for place in used] for line, row in rows.items()}
    records: Iterator[Record] = ((line, [_shown(cell) if cell else "" for cell in row]) for line, row in picked.items())
    table = build_table(records, path, reading, True)
    table.notes.insert(0, f"sheet {name}")
    for column in table.columns:
        column.typed = [getattr(picked[line][column.place], "value", None) for line in list(picked)[-len(table) :]]
    return table


def _read_parquet(content: bytes, path: Path, _: Reading) -> Table:
    from pyarrow import parquet

    table = parquet.ParquetFile(io.BytesIO(content)).read()
    pairs = zip(table.column_names, table.columns, strict=True)
    return Table(path, [Column(name, cells, pa.types.is_dictionary(cells.type)) for name, cells in pairs])


def _from_arrays(arrays: dict[str, Array], path: Path) -> Table:
    """A matrix gives a column each, and a vector as long as it gives one of its own name."""
    if "X" in arrays:
        arrays = {"X": arrays["X"]} | {name: arrays[name].ravel() for name in ("y", "Y") if name in arrays}
    columns = []
    for name, array in arrays.items():
        array = array.astype(array.dtype.newbyteorder("="))
        if array.dtype.names:
            columns += [Column(field, pa.array(array[field])) for field in array.dtype.names]
        elif array.ndim == 1:
            columns.append(Column(name, pa.array(array)))
        elif array.ndim == 2:
            columns += [Column("", pa.array(cells)) for cells in array.T]
    shapes = {name: array.shape for name, array in arrays.items()}
    if (
        len({shape[:1] for shape in shapes.values()}) != 1
        or not columns
        or sum(len(shape) > 1 for shape in shapes.values()) > 1
    ):
        raise InputError(f"{path} must hold a matrix X, with a row each, and may hold labels y. It holds {shapes}.")
    return Table(path, columns)


def _read_numpy(content: bytes, path: Path, _: Reading) -> Table:
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    return _from_arrays({"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded), path)


def _read_matlab(content: bytes, path: Path, _: Reading) -> Table:
    from scipy.io import loadmat

    found = {name: value for name, value in loadmat(io.BytesIO(content)).items() if not name.startswith("__")}
    dense = {name: value.toarray() if hasattr(value, "toarray") else value for name, value in found.items()}
    return _from_arrays({name: value if name == "X" else value.squeeze() for name, value in dense.items()}, path)


_READERS: dict[str, Callable[[bytes, Path, Reading], Table]] = {
    ".arff": _read_arff,
    ".xlsx": _read_workbook,
    ".xlsm": _read_workbook,
    ".parquet": _read_parquet,
    ".npy": _read_numpy,
    ".npz": _read_numpy,
    ".mat": _read_matlab,
}


def _unpacked(path: Path) -> bytes:
    is_packed = path.suffix.lower() == ".gz"
    if path.stat().st_size <= LARGEST_FILE:
        try:
            with gzip.open(path) if is_packed else path.open("rb") as file:
                content = file.read(LARGEST_FILE + 1 if is_packed else -1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} is not a whole gzip file: {error}.") from None
        if len(content) <= LARGEST_FILE:
            return content
    raise InputError(f"{path} holds over 2 GiB, the limit for one file. Split it, or use the Python API.")


def read_table(path: Path, reading: Reading) -> Table:
    """Read a file of any known format. One with another ending is taken for text."""
    content, ending = _unpacked(path), ending_of(path)
    if not content:
        raise InputError(f"{path} is empty.")
    try:
        return _READERS.get(ending, _read_text)(content, path, reading)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own ways to call a file damaged
        raise InputError(f"{path} cannot be read as {ending or 'text'}: {' '.join(str(error).split())[:200]}") from None
