"""Find the table among the other things that people put in a text file or a sheet.

From the top come titles, a header, a row of units, the data and footnotes, and all but the data may be absent. The
first rows show which columns hold numbers. Each of those rows is then judged by what it has in these columns.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from shiftod.errors import InputError
from shiftod.tables.numbers import is_missing, is_number
from shiftod.tables.read.numeric_header import Verdict, judge_numbers
from shiftod.tables.table import counted

TAIL_ROWS = 40  # notes under a table are looked for this far up
_HEAD_ROWS = 200
_HEAD_CELLS = 5000

_MISTYPED = re.compile(r"\s*\d[\d.,]*([OoIl]|[.,]{2})[\d.,]*\d\s*")
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%‰°µμ²³$€£¥].*|[a-zA-Z\d^ -]+/[a-zA-Z\d^/ -]+|[A-Z]{3}|[CFKNVAWJLl]"
    r"|[kcmnuMGh]?(m[23]?|g|s|l|L|Pa|Wh?|V|A|Hz|J|N|mol|bar|B|t)|mmHg|[bpr]pm|ppb|psi|dB|deg ?[CF]?|ft|in|lbs?|oz|mph"
    r"|(?i:units?|pcs|count|percent|min|sec|h|hours?|minutes?|seconds?|days?|years?|met(er|re)s?|grams?|dollars?)"
    r"|(?i:ton(ne)?s|celsius|kelvin|degrees|euros?|thousands|millions|persons|[ymdhs]{2,4}([-/.: ]+[ymdhs]{2,4})+)"
    r"|:?[-=]{3,}:?"  # a rule under the names, as in Markdown
)
_STANDS_FOR_NUMBER = re.compile(r"(?i)[<>≤≥~] *\d.*|[-+]?inf(inity)?|n[/.]?[dr][.]?|#.+")
# Words that name a column of text, and are seldom a value in one.
_HEADING = re.compile(
    r"(?i)\s*(country|region|state|county|city|area|name|id|code|sample|subject|patient|station|site|product|item"
    r"|category|group|species|gene|company|sector|indicator|variable|date|time|month)([ _]?(name|code|id))?\s*"
)
_NOTE = re.compile(
    r"(?i)\s*(#(?!\d)|[*©†]|//|```|\(c\)|\(?\d\) |\(?\d+ (rows?|records?)\b"
    r"|(data )?(sources?|notes?|rows|quellen?|fuente|fonte|bron|källa|kilde|źródło)\s*(:|[-–] |$)"
    r"|(copyright|generated|exported|printed|downloaded|last updated|end of|data (from|as of))\b.)"
)


class RawRow(NamedTuple):
    """The cells that start on one line of a file. They may prove to be a title, the header, data or a footnote."""

    line: int
    cells: list[str]
    text: str = ""  # as it stands in a text file

    def n_filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    def is_comment(self) -> bool:
        return bool(re.match(r"#(\s|#)", self.text))


def take_head(rows: Iterator[RawRow]) -> list[RawRow]:
    """Enough of the first rows that are not blank to judge a file by."""
    rows = filter(RawRow.n_filled, rows)
    head = list(islice(rows, 12))
    while len(head) > 1 and head[0].is_comment() and head[1].is_comment():  # the last may be the header
        head = [*head[1:], *islice(rows, 1)]
    width = max((len(row.cells) for row in head), default=1)
    return head + list(islice(rows, min(_HEAD_ROWS, _HEAD_CELLS // width)))


def usual_width(rows: list[RawRow]) -> int:
    """The number of cells that most rows have."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


@dataclass(frozen=True)
class Outline:
    """Where a table stands in its file, and what heads it."""

    n_titles: int
    header: RawRow | None
    units: RawRow | None
    sample: list[RawRow]  # the first rows of data
    numeric: list[int]  # the places of the columns that hold numbers

    @property
    def first_line(self) -> int:
        """The line of the first row. In a lone column, a blank line under the header is already a row."""
        above = self.units or self.header
        is_lone = above is not None and len(above.cells) == 1 and "\n" not in above.cells[0]
        return above.line + 1 if above and is_lone else self.sample[0].line

    def last_line(self, tail: list[RawRow]) -> int:
        """The line of the last row, above any footnotes. `tail` has the file's last rows that are not blank."""
        last, model = tail[-1].line, self.sample[0]
        longest = max(len(row.cells[0]) for row in self.sample[: len(self.sample) // 2 + 1])
        is_dense = len(self.sample) > 1 and self.sample[1].line == model.line + 1
        for above, row in reversed(list(pairwise(tail))):
            place, first = next((place, cell) for place, cell in enumerate(row.cells) if cell.strip())
            n_numbers = sum(is_number(cell) for place, cell in enumerate(row.cells) if place in self.numeric)
            is_whole, is_alone = len(row.cells) >= len(model.cells), row.n_filled() == 1 < model.n_filled()
            is_marked = bool(_NOTE.match(first)) and not any(_NOTE.match(each.cells[0]) for each in self.sample[:3])
            is_source = is_marked and ":" in first and n_numbers < max(2, len(self.numeric))  # "Source: UN, 2020"
            has_values = n_numbers or any(cell.strip() and is_missing(cell) for cell in row.cells)  # NA is one
            is_data = (has_values and is_whole and not is_source) if self.numeric else not (is_source and is_alone)
            if is_data or is_number(first):
                break
            is_long = row.n_filled() == 1 and place == 0 and len(first) > 20 + longest
            is_prose = len(first.split()) > 2 and not n_numbers and (not is_whole or place in self.numeric or is_long)
            if is_marked or is_prose or (is_alone and is_dense and row.line > above.line + 1):
                last = above.line
        return last

    def notes(self, tail: list[RawRow], last_line: int, n_blank: int) -> list[str]:
        """What was made of the file, for the summary."""
        notes = [f"header on line {self.header.line}" if self.header else "no header"]
        notes += [f"units on line {self.units.line}"] if self.units else []
        n_footnotes = sum(row.line > last_line for row in tail)
        skipped = {"title line": self.n_titles, "blank line": n_blank, "footnote": n_footnotes}
        return notes + [f"{counted(count, noun)} skipped" for noun, count in skipped.items() if count]


class _Head:
    """The first rows of a file, and what they show. `at` counts among these rows, and `place` among the columns."""

    def __init__(self, rows: list[RawRow]) -> None:
        self.rows, self.width = rows, usual_width(rows)
        self.grid = [(row.cells + [""] * self.width)[: self.width] for row in rows]
        self.numeric = [place for place in range(self.width) if self._holds_numbers(place)]
        self.textual = sorted(set(range(self.width)) - set(self.numeric))
        self.n_used = sum(any(cells[place].strip() for cells in self.grid) for place in range(self.width))
        self._verdicts: dict[int, Verdict] = {}

    def _holds_numbers(self, place: int) -> bool:
        filled = [cells[place] for cells in self.grid if not is_missing(cells[place])]
        return 2 * sum(map(is_number, filled)) >= max(1, len(filled))

    def _numbers(self, at: int) -> list[int]:
        """The places where a row has a number in a column of numbers."""
        return [place for place in self.numeric if is_number(self.grid[at][place])]

    def _words(self, at: int) -> list[str]:
        """What else a row has in the columns of numbers."""
        cells = (self.grid[at][place].strip() for place in self.numeric)
        return [cell for cell in cells if not is_missing(cell) and not is_number(cell)]

    def _recurs(self, at: int) -> bool:
        """Whether one of a row's texts stands in the same column further down, as a header's would not."""
        texts = [(place, self.grid[at][place]) for place in self.textual if self.grid[at][place].strip()]
        return any(cells[place] == text for cells in self.grid[at + 1 :] for place, text in texts)

    def _judge_numbers(self, at: int) -> Verdict:
        if at not in self._verdicts:
            places = [] if self._recurs(at) else self._numbers(at)
            labels, *below = ([cells[place] for place in places] for cells in self.grid[at:])
            self._verdicts[at] = judge_numbers(labels, below, is_alone=self.n_used == len(places))
        return self._verdicts[at]

    def _is_plain_header(self, at: int) -> bool:
        is_named = not self._numbers(at) and len(self._words(at)) >= max(1, len(self.numeric) - 1)
        return is_named and len(self.rows[at].cells) >= self.n_used - 1 and not self.is_units(at)

    def _is_prose(self, at: int) -> bool:
        """Whether a row's one separator is punctuation, as in "Sales, 2020": only there does a space follow it."""
        cells = self.rows[at].cells
        return len(cells) == 2 and cells[1].startswith(" ") and not self.rows[at + 1].cells[-1].startswith(" ")

    def is_title(self, at: int) -> bool:
        """Whether a row stands above the table, and is neither its header nor data."""
        row, under, n_filled = self.rows[at], self.rows[at + 1], self.rows[at].n_filled()
        later, is_sparse = range(at + 1, len(self.rows)), n_filled < self.n_used - 1
        if self.n_used == 1 and (is_number(self.grid[at][0]) or is_number(self.grid[at + 1][0])):
            return False  # in a lone column, a word further down is a bad cell if a number comes before it
        if any(map(self._is_plain_header, later[:19])):
            if self._is_plain_header(at) and n_filled > 1 and len(under.cells) >= self.n_used and self._numbers(at + 1):
                return False  # a header stays one, though a row of words follows further down
            is_set_apart = under.line > row.line + 1 or row.cells[0].startswith(("#", "sep="))
            return is_sparse or n_filled == 1 or len(row.cells) != self.width or is_set_apart or self._is_prose(at)
        if is_sparse and "header" in map(self._judge_numbers, later[:3]):
            return True
        if self._numbers(at) and not self._words(at):
            return False
        if len(row.cells) == self.width:  # with no header below, it may be a row with gaps
            return n_filled == 1 and self.n_used > 2 and bool(row.cells[0].strip()) and not self._recurs(at)
        heads_row_names = self.width == 2 and all(each.text.startswith('"') for each in self.rows[at:])  # as R writes
        return (n_filled == 1 and not heads_row_names) or len(row.cells) < self.n_used - 1

    def is_units(self, at: int) -> bool:
        """Whether a row gives the units of a header above it, and is neither the header nor a row of bad values."""
        above, row, cells, words = self.rows[at - 1], self.rows[at], self.grid[at], self._words(at)
        has_values = any(cells[place] != "1" or len(words) < 2 for place in self._numbers(at))  # 1 is a ratio's unit
        if not at or has_values or any(map(_STANDS_FOR_NUMBER.fullmatch, words)) or self._recurs(at):
            return False
        if above.n_filled() < max(1, self.n_used - 1, row.n_filled() if above.cells[0].strip() else 0):
            return False  # the row above is a title
        if self._is_prose(at - 1) and not all(_UNIT.fullmatch(cell) for cell in cells if cell):
            return False
        if self._numbers(at - 1) and self._judge_numbers(at - 1) != "header":
            return False
        if 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= max(1, len(words)):
            return True
        # Units that are not known pass right under the header, with nothing beside them. A dash stands for no unit.
        is_under_header = row.line == above.line + 1 and not above.is_comment()
        beside = {cells[place].strip().lower() for place in self.textual}
        is_dashes = bool(beside) and {cells[place].strip() for place in self.numeric} - {""} == {"-"}
        return is_under_header and beside <= {"", "-", "unit", "units"} and (is_dashes or len(set(words)) > 1)

    def judge(self, at: int, is_delimited: bool) -> Verdict:
        """Whether the table's first row is a header."""
        row, first, below = self.rows[at], self.grid[at], self.grid[at + 1 :]
        if not self.numeric:
            return "header" if is_delimited and first not in below else "data"
        words, verdict = self._words(at), self._judge_numbers(at)
        is_short = len(row.cells) == self.width - 1 and not any(map(is_number, row.cells))
        is_named = any(_HEADING.fullmatch(first[place]) for place in self.textual) and not self._recurs(at)
        may_be_labels = verdict == "unclear" or all(first[place].strip().isdecimal() for place in self._numbers(at))
        if is_short or (is_named and may_be_labels) or verdict == "header":
            return "header"
        if not words:
            has_empty_corner = self.width > 1 and not first[0].strip() and all(cells[0].strip() for cells in below)
            return "header" if has_empty_corner and verdict == "unclear" else verdict
        is_mistyped = len(words) == len(self.numeric) and all(map(_MISTYPED.fullmatch, words))
        return "unclear" if len(self._numbers(at)) >= len(words) or is_mistyped else "header"


def find_outline(rows: list[RawRow], path: Path, header_line: int | None, is_delimited: bool = True) -> Outline:
    """Judge a file by its head. In a file that `is_delimited`, a first line of words over words is a header."""
    if not rows:
        raise InputError(f"{path} is empty.")
    head, at = _Head(rows), 0
    if header_line is None:
        while at + 1 < len(rows) and head.is_title(at):
            at += 1
        if (verdict := head.judge(at, is_delimited)) == "unclear":
            advice = "Pass --header with the header's line, or --no-header."
            raise InputError(f"{path}, line {rows[at].line} could be a header or data. {advice}")
        has_header = verdict == "header"
    else:
        at, has_header = sum(row.line < header_line for row in rows), header_line > 0
        if has_header and header_line not in [row.line for row in rows]:
            raise InputError(f"{path} has no header at line {header_line}: it is blank, or not near the top.")
    has_units = has_header and at + 2 < len(rows) and head.is_units(at + 1)
    if not (sample := rows[at + has_header + has_units :]):
        raise InputError(f"{path} has no rows of data.")
    n_titles = at + (rows[0].line - 1 if rows[0].is_comment() else 0)  # with the comments that `take_head` drops
    return Outline(
        n_titles, rows[at] if has_header else None, rows[at + 1] if has_units else None, sample, head.numeric
    )
