"""Read Weka's ARFF.

No library does so as Weka does. SciPy's reader takes neither strings nor sparse rows, and liac-arff takes neither
dates nor a comment after a row.
"""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from shiftod.errors import InputError
from shiftod.tables.read.source import CELL_BYTES, check_size, decode
from shiftod.tables.table import Column, Reading, Table, counted

# Commas and spaces both part tokens. A quote that is never closed is a token by itself.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}'"]|[^\s,{}%'"]+""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ROLES = {"numeric": None, "real": None, "integer": None, "string": None, "date": "dates", "{": "categories"}


def _value(token: str) -> str | None:
    if token[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return None if token == "?" else token


def read(content: bytes, path: Path, reading: Reading) -> Table:
    """Read dense and sparse rows. The weights of rows are passed over."""
    text, encoding = decode(content, path, reading.encoding)
    text_lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    columns: list[Column] = []
    zeros: list[str | None] = []  # what a sparse row leaves out
    rows, lines, is_data = [], [], False
    for line, tokens in enumerate(map(_TOKEN.findall, text_lines), 1):
        if not (tokens := tokens[:-1] if tokens and tokens[-1][0] == "%" else tokens):
            continue
        if "'" in tokens or '"' in tokens:
            raise InputError(f"{path}, line {line}: a quote is never closed. Mend the line.")
        if not is_data:
            if tokens[0].lower() == "@attribute":
                if (kind := "".join(tokens[2:3]).lower()) not in _ROLES:
                    raise InputError(f"{path}, line {line}: a column must be numeric, nominal, string or date.")
                columns.append(Column(_value(tokens[1]) or "", None, _ROLES[kind], kind not in ("string", "{")))
                zeros.append(_value(tokens[3]) if kind == "{" else "" if kind in ("string", "date") else "0")
            if is_data := tokens[0].lower() == "@data":
                check_size(path, CELL_BYTES * len(columns) * (len(text_lines) - line))
            continue
        if len(tokens) > 3 and tokens[-3] == "{":
            del tokens[-3:]
        if tokens[0] == "{":
            row, places = zeros.copy(), tokens[1:-1:2]
            if len(tokens) % 2 or not all(place.isdecimal() and int(place) < len(row) for place in places):
                raise InputError(f"{path}, line {line} is not pairs of a column's number and a value. Mend the line.")
            for place, token in zip(places, tokens[2::2], strict=True):
                row[int(place)] = _value(token)
        elif len(row := list(map(_value, tokens))) != len(columns):
            raise InputError(f"{path}, line {line} has {counted(len(row), 'cell')}, for {len(columns)} columns.")
        rows.append(row)
        lines.append(line)
    if not is_data or not columns:
        raise InputError(f"{path} is not an ARFF file, with @attribute lines and then @data.")
    for place, column in enumerate(columns):
        column.cells = pa.array([row[place] for row in rows], pa.string())
    return Table(path, columns, np.array(lines), [encoding])
