"""Read CSV and its kin, and lists of strings."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from shiftod.core.arrays import Flags, Ints
from shiftod.errors import InputError
from shiftod.tables.numbers import flags
from shiftod.tables.read import dialects
from shiftod.tables.read.layout import TAIL_RECORDS, Layout, Record, find_layout, take_head, usual_width
from shiftod.tables.read.source import decode
from shiftod.tables.table import ONE_COLUMN, Column, Dialect, Reading, Table, counted, ending_of

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "none": ONE_COLUMN}
_DELIMITED_ENDINGS = {".csv", ".tsv", ".tab", ".psv"}
_TEXT_ENDINGS = {*_DELIMITED_ENDINGS, ".txt", ".dat", ".data", ""}
_LINE_END = r"\r\n|\r|\n"


def _unused_character(text: str) -> str:
    return next(character for character in map(chr, range(31, 13, -1)) if character not in text)


class _Rows:
    """The rows under the header, as pyarrow splits them. Those of another width are kept apart, as `misfits`."""

    def __init__(self, text: str, separator: str, is_quoting: bool, width: int, first_line: int) -> None:
        # pyarrow wants a separator, and of one byte.
        mark = separator if separator.isascii() and separator != ONE_COLUMN else _unused_character(text)
        content = (text if separator in (mark, ONE_COLUMN) else text.replace(separator, mark)).encode()
        names, has_quotes = [str(place) for place in range(width)], is_quoting and '"' in text
        invalid: list[Any] = []
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=min(len(content) + 1, 2**31 - 1)),
            csv.ParseOptions(
                delimiter=mark,
                quote_char=has_quotes and '"',
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=lambda row: invalid.append(row) or "skip",  # type: ignore[func-returns-value]
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        self.columns = [cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in table.columns]
        if separator not in (mark, ONE_COLUMN):
            self.columns = [pc.replace_substring(cells, mark, separator) for cells in self.columns]

        fits = np.ones(len(table) + len(invalid), bool)
        fits[[row.number - 1 for row in invalid]] = False
        heights = np.ones(len(fits), np.int64)  # in lines
        self.tall = [cells for cells in self.columns if has_quotes and re.search(rb"[\r\n]", cells.buffers()[2] or b"")]
        for cells in self.tall:
            heights[fits] += np.asarray(pc.count_substring_regex(cells, _LINE_END))
        heights[~fits] = [1 + len(re.findall(_LINE_END, row.text)) for row in invalid]
        lines = first_line + heights.cumsum() - heights
        self.lines: Ints = lines[fits]
        self.misfits = [
            Record(int(line), next(dialects.split_records(row.text.replace(mark, separator), separator)).cells)
            for line, row in zip(lines[~fits], invalid, strict=True)
        ]

    def blank(self) -> Flags:
        """Which rows have nothing but spaces."""
        blank = np.ones(len(self.lines), bool)
        for cells in self.columns:
            if blank.any():
                blank &= flags(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)))
        return blank

    def tail(self) -> list[Record]:
        """The last records that are not blank."""
        rows = np.flatnonzero(~self.blank())[-TAIL_RECORDS:]
        cells = zip(*(column.take(rows).to_pylist() for column in self.columns), strict=True)
        records = [Record(int(line), list(row)) for line, row in zip(self.lines[rows], cells, strict=True)]
        return sorted(records + self.misfits[-TAIL_RECORDS:])[-TAIL_RECORDS:]

    def admit(self, records: list[Record]) -> None:
        """Put misfits in their places, with their empty last cells dropped or added."""
        lines = np.concatenate((self.lines, [record.line for record in records]))
        order = lines.argsort()
        for place, cells in enumerate(self.columns):
            more = pa.array(["".join(record.cells[place : place + 1]) for record in records], pa.string())
            self.columns[place] = pa.concat_arrays([cells, more]).take(order)
        self.lines = lines[order]


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a cell of several lines is really rows, after a stray quote: its later lines are all cut alike."""
    counts = [line.count(separator) for line in cell.splitlines()[1:]]
    whole = counts if cell.endswith(("\n", "\r")) else counts[:-1]
    return (
        len(set(whole)) == 1
        and (whole[0] > 0 or len(whole) > 20)
        and (len(whole) > 1 or whole == counts or whole[0] > 2)
    )


def _check_quotes(rows: _Rows, separator: str, path: Path) -> None:
    suspects = [(record.line, cell) for record in rows.misfits for cell in record.cells]
    for cells in rows.tall:
        is_tall = flags(pc.match_substring_regex(cells, _LINE_END))
        suspects += [
            (line, cell)
            for line, cell in zip(rows.lines[is_tall], cells.filter(is_tall).to_pylist(), strict=True)
            if cell.count(separator) >= len(rows.columns) - 1
        ]
    if lines := [line for line, cell in suspects if _holds_rows(cell, separator)]:
        raise InputError(f'{path}, line {min(lines)}: a quote (") opens and takes in the next rows. Mend the line.')


def _names(layout: Layout) -> tuple[list[str], bool]:
    """A name for each cell of a row, and whether the header passes over a first column of row names, as R's does."""
    width = usual_width(layout.body)
    if layout.header is None:
        return [""] * width, False
    names = layout.header.cells
    if len(names) == width + 1 and names[0] == "#":  # a comment mark, as NumPy writes before a header
        names = names[1:]
    is_padded = not any("".join(record.cells[len(names) :]).strip() for record in layout.body)
    row_names = [record.cells[0] for record in layout.body]
    if len(names) == width - 1 and not is_padded and len(set(row_names)) == len(row_names):
        return ["", *names], True
    while len(names) > width and not names[-1].strip():
        names = names[:-1]
    return names + [""] * (width - len(names)) * is_padded, False


def _choose_separator(text: str, path: Path, reading: Reading) -> tuple[str, bool]:
    """The separator, and whether cells may stand in quotes."""
    ending = ending_of(path)
    if reading.sep:
        separator = _SEPARATOR_NAMES.get(reading.sep, reading.sep)
        if len(separator) != 1 or separator in '"\r':
            raise InputError(f"--sep takes one character, or tab, space or none, not {separator!r}.")
        return separator, separator != ONE_COLUMN
    separator = dialects.find_separator(text, ending in _DELIMITED_ENDINGS, reading.decimal)
    is_markup = re.match(r"\s*<[?!]?\w+[^>]*>\s*<", text)
    if is_markup or (ending not in _TEXT_ENDINGS and separator == ONE_COLUMN):
        raise InputError(
            f"{path} is in no format that is known. Save it as CSV, xlsx, Parquet or JSON. "
            "If it is text, pass --sep with its separator, or --sep none for one cell a line."
        )
    return separator, separator != ONE_COLUMN or ending in _DELIMITED_ENDINGS or '\n""\n' in text.replace("\r", "")


def _check_text(text: str, path: Path) -> None:
    head = text[: 2**16]
    if len(set(re.findall("[\0-\x08\x0e-\x1f]", head))) > 8 or head.count("\0") > 0.4 * len(head):
        raise InputError(
            f"{path} is binary, not text. Save it as CSV, xlsx or Parquet; if it is text, pass --encoding."
        )


def read(content: bytes, path: Path, reading: Reading) -> Table:
    """Read delimited text. Every cell stays the text that it was."""
    text, encoding = decode(content, path, reading.encoding)
    dialect = Dialect(encoding=encoding, byte_order_mark="\ufeff" * text.startswith("\ufeff"))
    text = text.removeprefix("\ufeff").removesuffix("\x1a").replace("\r\r\n", "\r\n")
    _check_text(text, path)
    separator, is_quoting = _choose_separator(text, path, reading)
    dialect = replace(dialect, separator=separator, inner_quote=dialects.inner_quote(text, separator))
    is_lone = separator == ONE_COLUMN
    mark = _unused_character(text) if is_lone and is_quoting else separator
    text = dialects.standardise(text, mark)
    layout = find_layout(take_head(dialects.split_records(text, mark)), path, reading.header, is_quoting)
    names, has_row_names = _names(layout)
    start = sum(len(line[0]) for line in islice(dialects.LINE.finditer(text), layout.first_line - 1))
    rows = _Rows(text[start:], mark, is_quoting, len(names), layout.first_line)
    _check_quotes(rows, mark, path)

    tail = rows.tail()
    last_line = layout.last_line(tail)
    n_named = len(names) if layout.header is None else max(at + 1 for at, name in enumerate(names) if name or not at)
    misfits = [record for record in rows.misfits if record.filled() and record.line <= (last_line or record.line)]
    for line, cells, _ in misfits:
        if len(cells) < n_named or "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{path}, line {line} has {counted(len(cells), 'cell')}, but the table has {len(names)} "
                "columns. Mend or delete the line, or pass --sep if the separator was mistaken."
            )
    if misfits:
        rows.admit(misfits)
    # A blank line is no row, except in a lone column, where that is how a gap is written.
    is_within = rows.lines <= (last_line or tail[-1].line)
    if len(names) == 1 and not last_line:  # the lines after the last value count up to the last ""
        is_within = rows.lines <= len(re.findall(_LINE_END, text.rstrip())) + 1
    kept = is_within if len(names) == 1 else is_within & ~rows.blank()

    quoted, bare_gaps = dialects.quoting(layout.body, mark) if is_quoting else (set(), frozenset())
    units = [""] * has_row_names + (layout.units.cells if layout.units else []) + [""] * len(names)
    columns = [
        Column(name, cells if kept.all() else cells.filter(kept), is_untyped=True, is_quoted=place in quoted, unit=unit)
        for place, (name, cells, unit) in enumerate(zip(names, rows.columns, units, strict=False))
        if name.strip() or pc.any(pc.not_equal(cells, "")).as_py()  # padding around a table is no column
    ]
    if has_row_names:
        columns[0].role = "row names"
    quotes_all = all(column.is_quoted for column in columns) and not bare_gaps and bool(layout.numeric)
    dialect = replace(
        dialect,
        line_end=re.search(rf"({_LINE_END})?\Z", (layout.header or layout.body[0]).text)[0] or "\n",  # type: ignore[index]
        quotes_header=is_quoting and bool(layout.header and dialects.quoting([layout.header], mark)[0]),
        quotes_all=quotes_all,
        bare_gaps=bare_gaps | (set() if quotes_all else {"NA"}),
        has_row_names=has_row_names,
    )
    notes = [] if ending_of(path) in _TEXT_ENDINGS else [f"taken for text, as the ending {ending_of(path)} is unknown"]
    notes += [encoding, "one column" if is_lone else f"separated by {dialects.SEPARATORS.get(mark, mark)}"]
    n_footnotes = sum(record.line > last_line for record in tail) if last_line else 0
    notes += layout.notes(n_footnotes, int((is_within & ~kept).sum()))
    return Table(path, columns, rows.lines[kept], notes, dialect)
