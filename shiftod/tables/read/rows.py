"""Split the rows under a header with pyarrow, and keep track of their lines."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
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
from shiftod.tables.read.layout import TAIL_RECORDS, Record
from shiftod.tables.table import ONE_COLUMN, counted

LINE_END = r"\r\n|\r|\n"


def unused_character(text: str) -> str:
    """A control character to stand in for a separator."""
    return next(character for character in map(chr, range(31, 13, -1)) if character not in text)


def _parse(content: pa.Buffer, separator: str, has_quotes: bool, width: int) -> tuple[pa.Table, list[Any]]:
    """The rows that have `width` cells, as text, and pyarrow's account of the others."""
    names = [str(place) for place in range(width)]
    reading = csv.ReadOptions(column_names=names, block_size=2**22)
    parsing = csv.ParseOptions(
        delimiter=separator, quote_char=has_quotes and '"', newlines_in_values=has_quotes, ignore_empty_lines=False
    )
    converting = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    invalid: list[Any] = []

    def set_aside(row: Any) -> str:
        invalid.append(row)
        return "skip"

    try:
        return csv.read_csv(pa.BufferReader(content), reading, parsing, converting), invalid
    except pa.ArrowInvalid:  # it numbers the rows only on one thread, and wants each within one block
        reading.use_threads, reading.block_size = False, min(len(content) + 1, 2**31 - 1)
        parsing.invalid_row_handler = set_aside
        return csv.read_csv(pa.BufferReader(content), reading, parsing, converting), invalid


class Rows:
    """The rows under the header, as pyarrow splits them. Those of another width are kept apart, as `misfits`."""

    def __init__(self, text: str, separator: str, is_quoting: bool, width: int, first_line: int) -> None:
        # pyarrow wants a separator, and of one byte.
        mark = separator if separator.isascii() and separator != ONE_COLUMN else unused_character(text)
        text = text if separator in (mark, ONE_COLUMN) else text.replace(separator, mark)
        start = sum(len(line[0].encode()) for line in islice(dialects.LINE.finditer(text), first_line - 1))
        content = pa.py_buffer(text.encode())[start:]
        has_quotes = is_quoting and '"' in text
        table, invalid = _parse(content, mark, has_quotes, width)
        with ThreadPoolExecutor(pa.cpu_count() if len(table) > 10_000 else 1) as pool:
            self.columns = list(pool.map(pa.ChunkedArray.combine_chunks, table.columns))
        if separator not in (mark, ONE_COLUMN):
            self.columns = [pc.replace_substring(cells, mark, separator) for cells in self.columns]

        fits = np.ones(len(table) + len(invalid), bool)
        fits[[row.number - 1 for row in invalid]] = False
        heights = np.ones(len(fits), np.int64)  # in lines
        self.tall = [cells for cells in self.columns if has_quotes and re.search(rb"[\r\n]", cells.buffers()[2] or b"")]
        for cells in self.tall:
            heights[fits] += np.asarray(pc.count_substring_regex(cells, LINE_END))
        heights[~fits] = [1 + len(re.findall(LINE_END, row.text)) for row in invalid]
        lines = first_line + heights.cumsum() - heights
        self.lines: Ints = lines[fits]
        self.misfits = [
            Record(int(line), next(dialects.split_records(row.text.replace(mark, separator), separator)).cells)
            for line, row in zip(lines[~fits], invalid, strict=True)
        ]

    @cached_property
    def blank(self) -> Flags:
        """Which rows have nothing but spaces."""
        blank = np.ones(len(self.lines), bool)
        for cells in self.columns:
            if blank.any():
                blank &= flags(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)))
        return blank

    def tail(self) -> list[Record]:
        """The last records that are not blank."""
        rows = np.flatnonzero(~self.blank)[-TAIL_RECORDS:]
        cells = zip(*(column.take(rows).to_pylist() for column in self.columns), strict=True)
        records = [Record(int(line), list(row)) for line, row in zip(self.lines[rows], cells, strict=True)]
        return sorted(records + list(filter(Record.filled, self.misfits))[-TAIL_RECORDS:])[-TAIL_RECORDS:]

    def admit(self, last_line: int, least_width: int, path: Path) -> None:
        """Put the misfits up to a line in their places, if they only have empty last cells too many or too few."""
        width = len(self.columns)
        records = [record for record in self.misfits if record.line <= last_line]
        for line, cells, _ in filter(Record.filled, records):
            if len(cells) < least_width or "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}, line {line} has {counted(len(cells), 'cell')}, but the table has {width} "
                    "columns. Mend or delete the line, or pass --sep if the separator was mistaken."
                )
        if not records:
            return
        lines = np.concatenate((self.lines, [record.line for record in records]))
        order = lines.argsort()
        for place, cells in enumerate(self.columns):
            more = pa.array(["".join(record.cells[place : place + 1]) for record in records], pa.string())
            self.columns[place] = pa.concat_arrays([cells, more]).take(order)
        self.lines = lines[order]
        del self.blank


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a cell of several lines is really rows, after a stray quote: its later lines are all cut alike."""
    counts = [line.count(separator) for line in cell.splitlines()[1:]]
    whole = counts if cell.endswith(("\n", "\r")) else counts[:-1]
    return (
        len(set(whole)) == 1
        and (whole[0] > 0 or len(whole) > 20)
        and (len(whole) > 1 or whole == counts or whole[0] > 2)
    )


def check_quotes(rows: Rows, separator: str, path: Path) -> None:
    """Refuse a quote that was never closed, or closed only rows later."""
    suspects = [(record.line, cell) for record in rows.misfits for cell in record.cells]
    for cells in rows.tall:
        is_tall = flags(pc.match_substring_regex(cells, LINE_END))
        suspects += [
            (line, cell)
            for line, cell in zip(rows.lines[is_tall], cells.filter(pa.array(is_tall)).to_pylist(), strict=True)
            if cell.count(separator) >= len(rows.columns) - 1
        ]
    if lines := [line for line, cell in suspects if _holds_rows(cell, separator)]:
        raise InputError(f'{path}, line {min(lines)}: a quote (") opens and takes in the next rows. Mend the line.')
