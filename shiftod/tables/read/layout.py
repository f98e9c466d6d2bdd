"""Find the table in a text file or a sheet: its header, the titles above, and the notes below."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from shiftod.errors import InputError
from shiftod.tables.numbers import is_missing, is_number
from shiftod.tables.read.axes import Verdict, judge_axis
from shiftod.tables.table import counted

TAIL_RECORDS = 40  # notes under a table are looked for this far up
_HEAD_RECORDS = 200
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
# Words that name a column of text, and are never a value in one.
_HEADING = re.compile(
    r"(?i)\s*(country|region|state|county|city|area|name|id|code|sample|subject|patient|station|site|product|item"
    r"|category|group|species|gene|company|sector|indicator|variable|date|time|month)([ _]?(name|code|id))?\s*"
)
_NOTE = re.compile(
    r"(?i)\s*(#(?!\d)|[*©†]|//|```|\(c\)|\(?\d\) |\(?\d+ (rows?|records?)\b"
    r"|(data )?(sources?|notes?|rows|quellen?|fuente|fonte|bron|källa|kilde|źródło)\s*(:|[-–] |$)"
    r"|(copyright|generated|exported|printed|downloaded|last updated|end of|data (from|as of))\b.)"
)


class Record(NamedTuple):
    """A row of a file, and the line on which it starts."""

    line: int
    cells: list[str]
    text: str = ""  # as it stands in a text file

    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    def is_comment(self) -> bool:
        return bool(re.match(r"#(\s|#)", self.text))


def take_head(records: Iterator[Record]) -> list[Record]:
    """Enough of the first records that are not blank to judge a file by."""
    records = filter(Record.filled, records)
    head = list(islice(records, 12))
    while len(head) > 1 and head[0].is_comment() and head[1].is_comment():  # the last may be the header
        head = [*head[1:], *islice(records, 1)]
    width = max((len(record.cells) for record in head), default=1)
    return head + list(islice(records, min(_HEAD_RECORDS, _HEAD_CELLS // width)))


def usual_width(records: list[Record]) -> int:
    """The number of cells that most records have."""
    widths = Counter(len(record.cells) for record in records)
    return max(widths, key=lambda width: (widths[width], width))


@dataclass(frozen=True)
class Layout:
    """Where a table starts, and what heads it."""

    titles: int
    header: Record | None
    units: Record | None
    body: list[Record]  # the first rows of data
    numeric: list[int]  # the places of the columns that hold numbers

    @property
    def first_line(self) -> int:
        """The line of the first row. In a lone column, a blank line under the header is already a row."""
        above = self.units or self.header
        is_lone = above is not None and len(above.cells) == 1 and "\n" not in above.cells[0]
        return above.line + 1 if above and is_lone else self.body[0].line

    def last_line(self, tail: list[Record]) -> int:
        """The line of the last row, above any notes such as "Source: ...". `tail` has the last filled records."""
        last, longest = tail[-1].line, max(len(row.cells[0]) for row in self.body[: len(self.body) // 2 + 1])
        for above, record in reversed(list(pairwise(tail))):
            first = next(cell for cell in record.cells if cell.strip())
            numbers = [cell for place, cell in enumerate(record.cells) if place in self.numeric and is_number(cell)]
            is_whole = len(record.cells) >= len(self.body[0].cells)
            is_marked = bool(_NOTE.match(first)) and not any(_NOTE.match(row.cells[0]) for row in self.body[:3])
            is_cut_off = is_marked and ":" in first and len(numbers) < max(2, len(self.numeric))  # "Source: UN, 2020"
            has_gaps = any(cell.strip() and is_missing(cell) for cell in record.cells)  # such as NA
            is_text_row = not self.numeric and not (is_cut_off and record.filled() == 1 < len(self.body[0].cells))
            if is_text_row or is_number(first) or ((numbers or has_gaps) and is_whole and not is_cut_off):
                break
            is_out_of_place = record.cells.index(first) in self.numeric or (
                record.filled() == 1 and first == record.cells[0] and len(first) > 20 + longest
            )
            is_prose = len(first.split()) > 2 and not numbers and (not is_whole or is_out_of_place)
            is_set_apart = record.line > above.line + 1 and record.filled() == 1 < self.body[0].filled()
            if is_marked or is_prose or (is_set_apart and self.body[1:] and self.body[1].line == self.body[0].line + 1):
                last = above.line
        return last

    def notes(self, tail: list[Record], last_line: int, n_blank: int) -> list[str]:
        """What was made of the file, for the summary."""
        notes = [f"header on line {self.header.line}" if self.header else "no header"]
        notes += [f"units on line {self.units.line}"] if self.units else []
        n_footnotes = sum(record.line > last_line for record in tail)
        skipped = {"title line": self.titles, "blank line": n_blank, "footnote": n_footnotes}
        return notes + [f"{counted(count, noun)} skipped" for noun, count in skipped.items() if count]


class _Head:
    """The first records of a file, and what they show. `at` is a place among them."""

    def __init__(self, records: list[Record]) -> None:
        self.records, self.width = records, usual_width(records)
        self.rows = [(record.cells + [""] * self.width)[: self.width] for record in records]
        self.numeric = [place for place in range(self.width) if self._holds_numbers(place)]
        self._axes: dict[int, Verdict] = {}
        self.others = sorted(set(range(self.width)) - set(self.numeric))
        self.used = sum(any(row[place].strip() for row in self.rows) for place in range(self.width))

    def _holds_numbers(self, place: int) -> bool:
        cells = [row[place] for row in self.rows if not is_missing(row[place])]
        return 2 * sum(map(is_number, cells)) >= max(1, len(cells))

    def _numbers_and_words(self, at: int) -> tuple[list[int], list[str]]:
        """In the columns of numbers, where a record has a number, and what else it has."""
        row = self.rows[at]
        filled = [place for place in self.numeric if not is_missing(row[place])]
        return [place for place in filled if is_number(row[place])], [
            row[place].strip() for place in filled if not is_number(row[place])
        ]

    def _recurs(self, at: int) -> bool:
        """Whether one of a record's words stands in the same column further down, as a header's would not."""
        words = [(place, self.rows[at][place]) for place in self.others if self.rows[at][place].strip()]
        return any(row[place] == cell for row in self.rows[at + 1 :] for place, cell in words)

    def _axis(self, at: int) -> Verdict:
        if at not in self._axes:
            places = self._numbers_and_words(at)[0]
            labels, *below = ([row[place] for place in places] for row in self.rows[at:])
            is_possible = places and not self._recurs(at)
            self._axes[at] = judge_axis(labels, below, is_alone=self.used == len(places)) if is_possible else "data"
        return self._axes[at]

    def _is_plain_header(self, at: int) -> bool:
        numbers, words = self._numbers_and_words(at)
        is_named = not numbers and len(words) >= max(1, len(self.numeric) - 1)
        return is_named and len(self.records[at].cells) >= self.used - 1 and not self.is_units(at)

    def is_title(self, at: int) -> bool:
        record, filled = self.records[at], self.records[at].filled()
        numbers, words = self._numbers_and_words(at)
        if self.used == 1 and (is_number(self.rows[at][0]) or is_number(self.rows[at + 1][0])):
            return False  # in a lone column, a word further down is a bad cell if a number comes before it
        if any(self._is_plain_header(later) for later in range(at + 1, min(at + 20, len(self.rows)))):
            is_set_apart = self.records[at + 1].line > record.line + 1 or record.cells[0].startswith(("#", "sep="))
            is_odd = len(record.cells) != self.width or is_set_apart
            # A header stays one, though a row of words follows further down.
            is_over_row = len(self.records[at + 1].cells) >= self.used and bool(self._numbers_and_words(at + 1)[0])
            is_over_data = self._is_plain_header(at) and filled > 1 and is_over_row
            return not is_over_data and (filled < self.used - 1 or filled == 1 or is_odd)
        if filled < self.used - 1 and any(
            self._axis(later) == "header" for later in range(len(self.rows))[at + 1 : at + 4]
        ):
            return True
        if numbers and not words:
            return False
        if len(record.cells) == self.width:  # with no header below, it may be a row with gaps
            return filled == 1 and self.used > 2 and bool(record.cells[0].strip()) and not self._recurs(at)
        return (filled == 1 and not self._heads_row_names(at)) or len(record.cells) < self.used - 1

    def _heads_row_names(self, at: int) -> bool:
        """Whether a lone name heads two columns, of which the first has R's quoted row names."""
        return self.width == 2 and all(record.text.startswith('"') for record in self.records[at:])

    def is_units(self, at: int) -> bool:
        """Whether a record under the header gives units, and is no row whose cells are bad."""
        numbers, words = self._numbers_and_words(at)
        above, record = self.records[at - 1], self.records[at]
        has_values = any(self.rows[at][place] != "1" for place in numbers) or (numbers and len(words) < 2)  # 1: no unit
        if not at or has_values or any(map(_STANDS_FOR_NUMBER.fullmatch, words)) or self._recurs(at):
            return False
        is_apart = record.line > above.line + 1 + "".join(above.cells).count("\n")
        is_fuller = record.filled() > above.filled() and bool(above.cells[0].strip())
        if is_apart or is_fuller or above.filled() < max(1, self.used - 1):  # a header under a title, then
            return False
        if self._numbers_and_words(at - 1)[0] and self._axis(at - 1) != "header":
            return False
        if 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= max(1, len(words)):
            return True
        # Units that are not known pass if the record has nothing else. A dash stands for no unit.
        marks, beside = (
            {self.rows[at][place].strip().lower() for place in part} for part in (self.numeric, self.others)
        )
        is_dashes = bool(beside) and marks - {""} == {"-"}
        return beside <= {"", "-", "unit", "units"} and (is_dashes or len(set(words)) > 1) and not above.is_comment()

    def judge(self, at: int, is_delimited: bool) -> Verdict:
        """Whether the table's first record is a header."""
        if not self.numeric:
            return "header" if is_delimited and self.rows[at] not in self.rows[at + 1 :] else "data"
        numbers, words = self._numbers_and_words(at)
        is_short = len(self.records[at].cells) == self.width - 1 and not any(map(is_number, self.records[at].cells))
        is_named = any(_HEADING.fullmatch(self.rows[at][place]) for place in self.others) and not self._recurs(at)
        if is_short or is_named or self._axis(at) == "header":
            return "header"
        if not words:
            is_corner = (
                self.width > 1 and not self.rows[at][0].strip() and all(r[0].strip() for r in self.rows[at + 1 :])
            )
            return "header" if is_corner and self._axis(at) == "unclear" else self._axis(at)
        is_mistyped = len(words) == len(self.numeric) and all(map(_MISTYPED.fullmatch, words))
        return "unclear" if len(numbers) >= len(words) or is_mistyped else "header"


def find_layout(records: list[Record], path: Path, header_line: int | None, is_delimited: bool = True) -> Layout:
    """Judge a file by its head. In a file that `is_delimited`, a first line of words over words is a header."""
    if not records:
        raise InputError(f"{path} is empty.")
    head, at = _Head(records), 0
    if header_line is None:
        while at + 1 < len(records) and head.is_title(at):
            at += 1
        if (verdict := head.judge(at, is_delimited)) == "unclear":
            raise InputError(
                f"{path}, line {records[at].line} could be a header or data. "
                "Pass --header with the header's line, or --no-header."
            )
        has_header = verdict == "header"
    else:
        at, has_header = sum(record.line < header_line for record in records), header_line > 0
        if has_header and header_line not in [record.line for record in records]:
            raise InputError(f"{path} has no header at line {header_line}: it is blank, or not near the top.")
    has_units = has_header and at + 2 < len(records) and head.is_units(at + 1)
    if not (body := records[at + has_header + has_units :]):
        raise InputError(f"{path} has no rows of data.")
    n_titles = at + (records[0].line - 1) * records[0].is_comment()
    return Layout(
        n_titles, records[at] if has_header else None, records[at + 1] if has_units else None, body, head.numeric
    )
