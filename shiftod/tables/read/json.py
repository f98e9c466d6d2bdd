"""Read JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shiftod.errors import InputError
from shiftod.tables.read.source import CELL_BYTES, check_size, decode
from shiftod.tables.table import INDEX, Column, Reading, Table

_SPACE = re.compile(r"\s*")


def _documents(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each value at the top of the file, with its line."""
    decoder = json.JSONDecoder(object_hook=lambda record: record)  # a call to Python lets Ctrl-C and progress through
    line, start, end = 1, 0, 0
    while (next_start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, next_start), next_start
        try:
            document, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno} is not JSON: {error.msg}. Mend the line.") from None
        yield line, document


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and value and not any(f"{key}.{inner}" in record for inner in value):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _from_rows(rows: list[Any], path: Path, names: list[Any] | None = None) -> list[Column]:
    if all(isinstance(row, dict) for row in rows):
        records = [dict(_flat(row)) if dict in map(type, row.values()) else row for row in rows]
        keys = dict.fromkeys(key for record in records for key in record)
        check_size(path, CELL_BYTES * len(keys) * len(rows))
        return [Column.of(key, [record.get(key) for record in records]) for key in keys]
    if not any(isinstance(row, list | dict) for row in rows):
        return [Column.of("", rows)]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(names or rows[0]):
            raise InputError(f"{path}, row {number} has another shape than the rest. Mend or delete it.")
    is_headed = all(isinstance(cell, str) for cell in rows[0]) and not all(isinstance(cell, str) for cell in rows[-1])
    if names is None:
        names, rows = (rows[0], rows[1:]) if is_headed else ([""] * len(rows[0]), rows)
    return [Column.of(str(name), cells) for name, cells in zip(names, zip(*rows, strict=True), strict=True)]


def _indexed(index: list[Any], columns: list[Column]) -> list[Column]:
    """Keep the keys of the rows as a first column, unless they only count them."""
    if list(map(str, index)) == [str(row) for row in range(len(index))]:
        return columns
    return [replace(Column.of("index", index), role="row names"), *columns]


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _from_object(document: dict[str, Any], path: Path) -> list[Column]:
    """The shapes that pandas writes, and records under one key, as web services give them."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _indexed(document.get("index", []), _from_rows(document["data"], path, document["columns"]))
    if isinstance(schema := document.get("schema"), dict) and isinstance(document.get("data"), list):
        columns = _from_rows(document["data"], path)
        return [replace(each, role=INDEX) if each.header in schema.get("primaryKey", []) else each for each in columns]
    tables = [value for value in values if _is_rows(value)] or [each for _, each in _flat(document) if _is_rows(each)]
    if len(tables) == 1:
        return _from_rows(tables[0], path)
    if not tables and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [Column.of(name, cells) for name, cells in document.items()]
    if all(isinstance(value, dict) for value in values):
        inner = list(dict.fromkeys(key for value in values for key in value))
        outer_count, inner_count = (all(key.isdecimal() for key in keys) for keys in (document, inner))
        # Rows are the keys that are numbers, or else the more numerous.
        if outer_count if outer_count != inner_count else len(document) > len(inner):
            return _indexed(list(document), _from_rows(values, path))
        records = [{name: document[name].get(key) for name in document} for key in inner]
        return _indexed(inner, _from_rows(records, path))
    raise InputError(f"{path} holds no one table. Save an array of records, or one record on each line.")


def read(content: bytes, path: Path, reading: Reading) -> Table:
    """Read a table in JSON. A nested object gives columns such as `size.width`, and a list stays in one cell."""
    text, encoding = decode(content, path, reading.encoding)
    documents = list(_documents(text.removeprefix("\ufeff"), path))
    if len(documents) != 1:
        columns = _from_rows([document for _, document in documents], path)
        lines = np.array([line for line, _ in documents[-len(columns[0].cells) :]]) if columns else None
        return Table(path, columns, lines, [encoding, "JSON Lines"])
    document = documents[0][1]
    rows = document if isinstance(document, list) else [document]
    columns = _from_object(document, path) if isinstance(document, dict) else _from_rows(rows, path)
    return Table(path, columns, notes=[encoding, "JSON"])
