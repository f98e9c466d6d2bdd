"""Split the rows under a header with pyarrow, and keep each row's line for messages.

A row of the wrong width is set aside at first, as it may be a footnote, or only lack its empty last cells.
"""

import re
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
from shiftod.tables.cells import flags, map_columns, matches
from shiftod.tables.read import dialects
from shiftod.tables.read.outline import TAIL_ROWS, RawRow
from shiftod.tables.table import ONE_COLUMN, counted


def unused_character(text: str) -> str:
    """A control character to stand in for a separator."""
    return next(character for character in map(chr, range(31, 13, -1)) if character not in text)


def _parse(content: pa.Buffer, separator: str, has_quotes: bool, width: int) -> tuple[pa.Table, list[Any]]:
    """The rows that have `width` cells, as text, and pyarrow's account of the others."""
    names = [str(place) for place in range(width)]
    options = csv.ReadOptions(column_names=names, block_size=2**22)
    parsing = csv.ParseOptions(
        delimiter=separator, quote_char=has_quotes and '"', newlines_in_values=has_quotes, ignore_empty_lines=False
    )
    converting = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    invalid: list[Any] = []

    def set_aside(row: Any) -> str:
        invalid.append(row)
        return "skip"

    try:
        return csv.read_csv(pa.BufferReader(content), options, parsing, converting), invalid
    except pa.ArrowInvalid:  # it numbers the rows only on one thread, and wants each within one block
        options.use_threads, options.block_size = False, min(len(content) + 1, 2**31 - 1)
        parsing.invalid_row_handler = set_aside
        return csv.read_csv(pa.BufferReader(content), options, parsing, converting), invalid


class Body:
    """The rows under the header, as pyarrow splits them. Those of another width are kept apart, as `misfits`."""

    def __init__(self, text: str, separator: str, is_quoting: bool, width: int, first_line: int) -> None:
        # pyarrow wants a separator, and of one byte.
        stand_in = separator if separator.isascii() and separator != ONE_COLUMN else unused_character(text)
        text = text if separator in (stand_in, ONE_COLUMN) else text.replace(separator, stand_in)
        start = sum(len(line[0].encode()) for line in islice(dialects.LINE.finditer(text), first_line - 1))
        content = pa.py_buffer(text.encode())[start:]
        has_quotes = is_quoting and '"' in text
        table, invalid = _parse(content, stand_in, has_quotes, width)
        self.separator = separator
        self.columns = map_columns(pa.ChunkedArray.combine_chunks, table.columns, len(table))
        if separator not in (stand_in, ONE_COLUMN):
            self.columns = [pc.replace_substring(cells, stand_in, separator) for cells in self.columns]

        fits = np.ones(len(table) + len(invalid), bool)
        fits[[row.number - 1 for row in invalid]] = False
        heights = np.ones(len(fits), np.int64)  # in lines
        self.tall = [cells for cells in self.columns if has_quotes and re.search(rb"[\r\n]", cells.buffers()[2] or b"")]
        for cells in self.tall:
            heights[fits] += np.asarray(pc.count_substring_regex(cells, dialects.LINE_END))
        heights[~fits] = [1 + len(re.findall(dialects.LINE_END, row.text)) for row in invalid]
        lines = first_line + heights.cumsum() - heights
        self.lines: Ints = lines[fits]
        self.misfits = [
            RawRow(int(line), next(dialects.split_rows(row.text.replace(stand_in, separator), separator)).cells)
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

    def tail(self) -> list[RawRow]:
        """The last rows that are not blank."""
        last = np.flatnonzero(~self.blank)[-TAIL_ROWS:]
        grid = zip(*(column.take(last).to_pylist() for column in self.columns), strict=True)
        rows = [RawRow(int(line), list(cells)) for line, cells in zip(self.lines[last], grid, strict=True)]
        return sorted(rows + list(filter(RawRow.n_filled, self.misfits))[-TAIL_ROWS:])[-TAIL_ROWS:]

    def admit(self, last_line: int, least_width: int, path: Path) -> None:
        """Put the misfits up to a line in their places, if they only have empty last cells too many or too few."""
        width = len(self.columns)
        rows = [row for row in self.misfits if row.line <= last_line]
        for line, cells, _ in filter(RawRow.n_filled, rows):
            if len(cells) < least_width or "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}, line {line} has {counted(len(cells), 'cell')}, but the table has {width} "
                    "columns. Mend or delete the line, or pass --sep if the separator was mistaken."
                )
        if not rows:
            return
        lines = np.concatenate((self.lines, [row.line for row in rows]))
        order = lines.argsort()
        for place, cells in enumerate(self.columns):
            more = pa.array(["".join(row.cells[place : place + 1]) for row in rows], pa.string())
            self.columns[place] = pa.concat_arrays([cells, more]).take(order)
        self.lines = lines[order]
        del self.blank

    def check_quotes(self, path: Path) -> None:
        """Refuse a quote that was never closed, or closed only rows later."""
        suspects = [(row.line, cell) for row in self.misfits for cell in row.cells]
        for cells in self.tall:
            is_tall = matches(cells, dialects.LINE_END)
            found = zip(self.lines[is_tall], cells.filter(pa.array(is_tall)).to_pylist(), strict=True)
            suspects += [(line, cell) for line, cell in found if cell.count(self.separator) >= len(self.columns) - 1]
        if lines := [line for line, cell in suspects if _holds_rows(cell, self.separator)]:
            raise InputError(f'{path}, line {min(lines)}: a quote (") opens and takes in the next rows. Mend the line.')


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a cell of several lines is really rows, after a stray quote: its later lines are all cut alike."""
    counts = [line.count(separator) for line in cell.splitlines()[1:]]
    whole = counts if cell.endswith(("\n", "\r")) else counts[:-1]
    is_alike = len(set(whole)) == 1 and (whole[0] > 0 or len(whole) > 20)
    return is_alike and (len(whole) > 1 or whole == counts or whole[0] > 2)
