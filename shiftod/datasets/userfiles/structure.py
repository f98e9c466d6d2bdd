"""Find the table in a text file or a sheet: its separator, its header, and what stands above that."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shiftod.datasets.userfiles.numbers import is_missing, is_number
from shiftod.datasets.userfiles.table import Column, Reading, Table
from shiftod.errors import InputError

Record = tuple[int, list[str]]  # a line's number, and its cells

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
ONE_COLUMN = "\n"
_HEAD_RECORDS = 200
_HEAD_CELLS = 5000
_ROWS_AT_ONCE = 2**12
_HEADER_ADVICE = "Pass --header with the header's line, or --no-header."


def split_records(text: str, separator: str, path: Path, quote: str = '"', strict: bool = True) -> Iterator[Record]:
    """The records that are not blank."""
    if separator == ONE_COLUMN:
        yield from ((number, [line.rstrip("\r\n")]) for number, line in enumerate(_lines(text), 1) if line.strip())
        return
    lines = (" ".join(line.split()) for line in _lines(text)) if separator == " " else _lines(text)
    padded = separator == " " or f"{separator} {quote}" in text[:100_000]
    csv.field_size_limit(2**31 - 1)
    reader, start = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=padded), 1
    for cells in reader:
        if cells and (cells[0].strip() or "".join(cells).strip()):
            if strict and reader.line_num > start and any(_holds_rows(cell, separator) for cell in cells):
                raise InputError(
                    f"{path}, line {start}: a quote ({quote}) opens and takes in the next rows. Mend the line."
                )
            yield start, cells
        start = reader.line_num + 1


def _holds_rows(cell: str, separator: str) -> bool:
    """Whether a cell of several lines is really rows, after a stray quote: its later lines are all cut alike."""
    counts = [line.count(separator) for line in cell.splitlines()[1:]]
    whole = counts if cell.endswith(("\n", "\r")) else counts[:-1]
    return (
        len(set(whole)) == 1
        and (whole[0] > 0 or len(whole) > 20)
        and (len(whole) > 1 or whole == counts or whole[0] > 2)
    )


def _lines(text: str) -> Iterable[str]:
    return io.StringIO(text, newline="")


def _usual_width(records: list[Record]) -> int:
    widths = Counter(len(cells) for _, cells in records)
    return max(widths, key=lambda width: (widths[width], width))


def _head(records: Iterator[Record]) -> list[Record]:
    head = list(islice(records, 12))
    return head + list(
        islice(records, min(_HEAD_RECORDS, _HEAD_CELLS // max(len(cells) for _, cells in head or [(0, [""])])))
    )


def find_separator(text: str, path: Path, is_delimited: bool, decimal: str | None) -> str:
    """The separator that gives the most even rows and the most numbers. `is_delimited` is the name's promise."""
    if declared := re.match(r'"?sep=(.)"?\r?\n', text):
        return declared[1]
    text = text[: 2**20]
    merits: dict[str, float] = {}
    for separator in SEPARATORS:
        head = _head(split_records(text, separator, path, strict=False))
        if not head or (width := _usual_width(head)) == 1:
            continue
        cells = [cell for _, row in head for cell in row]
        numeric = sum(len(cell.strip()) for cell in cells if is_number(cell)) / sum(len(cell.strip()) for cell in cells)
        even = sum(len(row) == width for _, row in head) / len(head)
        if separator == " " and numeric < 0.3 and not (numeric and even == 1 and not any(map(is_number, head[0][1]))):
            continue  # words
        if separator == " " and merits.get("\t", 0) > 1 and not all(map(is_number, head[-1][1])):
            continue  # spaces inside the text of cells that tabs part
        if separator not in " \t" and not is_delimited and numeric < 0.1:
            continue  # a list of strings that have punctuation
        if separator in ", " and _is_one_column_of_numbers(head, separator, decimal):
            continue
        merits[separator] = even + numeric
    return max(merits, key=lambda separator: round(merits[separator], 2), default=ONE_COLUMN)


def _is_one_column_of_numbers(head: list[Record], separator: str, decimal: str | None) -> bool:
    """Whether the marks stand inside numbers, as the user, a row that lacks them, or a zero after one shows."""
    body = head[1:] if len(head[0][1]) == 1 else head
    is_shown = separator == decimal or any(len(row) == 1 or re.match("0[0-9]", row[1]) for _, row in head)
    return is_shown and all(is_number(separator.join(row)) for _, row in body)


def _is_sequence(cells: list[str]) -> bool:
    """0, 1, 2 or a run of years, as programs and people head columns."""
    if len(cells) < 2 or not all(cell.strip().isdecimal() for cell in cells):
        return False
    values = np.array([int(cell[:18]) for cell in cells])
    return bool((np.diff(values) == 1).all() and (values[0] == 0 or 1900 <= values[0] <= 2100))


class _Head:
    """The first records of a file, and what they show."""

    def __init__(self, records: list[Record], path: Path) -> None:
        self.records, self.path, self.width = records, path, _usual_width(records)
        self.rows = [(cells + [""] * self.width)[: self.width] for _, cells in records]
        self.numeric = [place for place in range(self.width) if self._holds_numbers(place)]
        self.used = sum(any(row[place].strip() for row in self.rows) for place in range(self.width))

    def _holds_numbers(self, place: int) -> bool:
        cells = [row[place] for row in self.rows if not is_missing(row[place])]
        return 2 * sum(map(is_number, cells)) >= max(1, len(cells))

    def _numbers_and_words(self, at: int) -> tuple[int, int]:
        cells = [self.rows[at][place] for place in self.numeric if not is_missing(self.rows[at][place])]
        numbers = sum(map(is_number, cells))
        return numbers, len(cells) - numbers

    def _is_title(self, at: int) -> bool:
        (line, cells), (next_line, _) = self.records[at : at + 2]
        filled = sum(bool(cell.strip()) for cell in cells)
        numbers, words = self._numbers_and_words(at)
        if any(self._is_plain_header(later) for later in range(at + 1, min(at + 20, len(self.rows)))):
            is_set_apart = next_line > line + 1 or cells[0].startswith(("#", "sep="))
            return filled < self.used - 1 or filled == 1 or len(cells) != self.width or is_set_apart
        if numbers and not words:
            return False
        if len(cells) == self.width:  # with no header below, it may be a row with gaps
            return filled == 1 and self.used > 2 and bool(cells[0].strip()) and not self._recurs(at)
        return filled == 1 or len(cells) < self.used - 1

    def _recurs(self, at: int) -> bool:
        """Whether one of a record's words stands in the same column further down, as a header's would not."""
        words = [
            (place, cell) for place, cell in enumerate(self.rows[at]) if cell.strip() and place not in self.numeric
        ]
        return any(row[place] == cell for row in self.rows[at + 1 :] for place, cell in words)

    def _is_plain_header(self, at: int) -> bool:
        numbers, words = self._numbers_and_words(at)
        return not numbers and words >= max(1, len(self.numeric) - 1) and len(self.records[at][1]) >= self.used

    def find_header(self, is_delimited: bool) -> tuple[int, bool]:
        """The place of the table's first record, and whether that is a header."""
        at = 0
        while at + 1 < len(self.records) and self._is_title(at) and not self._heads_one_column(at):
            at += 1
        if not self.numeric:
            repeats = self.rows[at] in self.rows[at + 1 :]
            return at, is_delimited and not repeats
        numbers, words = self._numbers_and_words(at)
        doubt = InputError(f"{self.path}, line {self.records[at][0]} could be a header or data. {_HEADER_ADVICE}")
        cells = [self.rows[at][place] for place in self.numeric if is_number(self.rows[at][place])]
        if _is_sequence(cells):
            if words or not all(row[place].strip().isdecimal() for row in self.rows[at:] for place in self.numeric):
                return at, True
            if len(cells) > 2 or int(cells[0]):
                raise doubt
        mistyped = [
            self.rows[at][place]
            for place in self.numeric
            if re.fullmatch(r"\s*\d[\d.,]*\D?[\d.,]*\d\s*", self.rows[at][place])
        ]
        if words and (numbers >= words or len(mistyped) == len(self.numeric)):
            raise doubt
        return at, bool(words)

    def _heads_one_column(self, at: int) -> bool:
        """In a single column, a word further down is a bad cell if a number comes before it."""
        return self.used == 1 and (is_number(self.rows[at][0]) or is_number(self.rows[at + 1][0]))


def build_table(
    records: Iterator[Record], path: Path, reading: Reading, is_delimited: bool, names: list[str] | None = None
) -> Table:
    """Put records into columns. Without `names`, the header is looked for."""
    head, notes = _head(records), []
    if not head:
        raise InputError(f"{path} is empty." if names is None else f"{path} has no rows of data.")
    if names is None:
        if reading.header is None:
            first, has_header = _Head(head, path).find_header(is_delimited)
        else:
            first, has_header = sum(line < reading.header for line, _ in head), reading.header > 0
            if has_header and reading.header not in [line for line, _ in head]:
                raise InputError(f"{path} has no header at line {reading.header}: it is blank, or not near the top.")
        notes += [f"{first} title line{'s' * (first > 1)} skipped"] if first else []
        notes.append(f"header on line {head[first][0]}" if has_header else "no header")
        width = _usual_width(head[first:])
        names = head[first][1] if has_header else [""] * width
        if len(names) == width + 1 and names[0] == "#":  # a comment mark, as NumPy writes before a header
            names = names[1:]
        if len(names) < width and not any("".join(cells[len(names) :]).strip() for _, cells in head[first:]):
            width = len(names)
        if has_header and len(names) == width - 1 and all(len(cells) == width for _, cells in head[first + 1 :]):
            raise InputError(
                f"{path}, line {head[first][0]}: the header has {len(names)} names for {width} columns. Name them all."
            )
        while len(names) > width and not names[-1].strip():
            names = names[:-1]
        head = head[first + has_header :]
    columns, lines = _fill_columns(chain(head, records), names, path)
    # Padding around a table is no column.
    kept = [column for column in columns if column.header.strip() or pc.any(pc.not_equal(column.cells, "")).as_py()]
    return Table(path, kept, np.array(lines), notes=notes)


def _fill_columns(records: Iterator[Record], names: list[str], path: Path) -> tuple[list[Column], list[int]]:
    width = len(names)
    lines: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in names]
    while batch := list(islice(records, _ROWS_AT_ONCE)):
        for line, cells in batch:
            if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
                raise InputError(
                    f"{path}, line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, but the table has {width} "
                    "columns. Mend or delete the line, or pass --sep if the separator was mistaken."
                )
        numbers, rows = zip(*batch, strict=True)
        lines += numbers
        for chunk, column in zip(chunks, zip(*rows, strict=False), strict=False):
            chunk.append(pa.array(column, pa.string()))
    return [
        Column(name, pa.chunked_array(chunks[place], pa.string()), place=place) for place, name in enumerate(names)
    ], lines
