"""Tell how a text file is spelled, from its first lines."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from shiftod.tables.numbers import is_missing, is_number
from shiftod.tables.read.layout import Record, take_head, usual_width
from shiftod.tables.table import ONE_COLUMN

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

_QUOTED = r'("[^"]*")'


def split_records(text: str, separator: str) -> Iterator[Record]:
    """Split a few records at a time, of any widths. pyarrow splits the rest, once their width is known."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for match in LINE.finditer(text):
            taken.append(match[0])
            yield match[0]

    csv.field_size_limit(2**31 - 1)
    rows = (
        ([line.rstrip("\r\n")] for line in lines())
        if separator == ONE_COLUMN
        else csv.reader(lines(), delimiter=separator)
    )
    line = 1
    for cells in rows:
        yield Record(line, cells, "".join(taken))
        line += len(taken)
        taken.clear()


def inner_quote(text: str, separator: str) -> str:
    """A quote inside a quoted cell is doubled, or else follows a backslash, as from R's write.table."""
    mark = re.escape(separator)
    or_closing = '|"' if separator == " " else ""
    escaped = rf'"(?<![^{mark}\r\n]")[^"\r\n]*\\"(?:[^"{mark}\r\n]{or_closing})'
    return '\\"' if "\\" in text and re.search(escaped, text) else '""'


def standardise(text: str, separator: str) -> str:
    """Respell what a CSV parser would take amiss: aligned columns, padding before a quote, and stray quotes."""
    if separator == " ":
        text = text.replace("\t", " ")
        if text.startswith(" ") or text.endswith(" ") or any(run in text for run in ("  ", "\n ", " \n", " \r")):
            text = re.sub(rf"(?m){_QUOTED}|^ +| +(?=[ \r]|$)", r"\1", text)
    if separator == ONE_COLUMN or '"' not in text:
        return text
    mark = re.escape(separator)
    text = text.replace(inner_quote(text, separator), '""')
    if separator != " " and f'{separator} "' in text:
        text = re.sub(rf'{_QUOTED}|(?<={mark}) +(?=")', r"\1", text)
    # In a cell such as "Big" Al, the quotes are part of the text.
    loose = rf'"(?<![^{mark}\r\n]")[^"{mark}\r\n]+" *[^" {mark}\r\n][^{mark}\r\n]*'
    return text if separator == " " else re.sub(loose, lambda cell: '"' + cell[0].replace('"', '""') + '"', text)


def quoted_cells(record: Record) -> list[bool]:
    """Which of a record's cells stand in quotes."""
    start, quoted = 0, []
    for cell in record.cells:
        quoted.append(record.text.startswith('"', start))
        start += len(cell) + 1 + quoted[-1] * (2 + cell.count('"'))
    return quoted


@dataclass
class Quoting:
    """What some records show of where quotes stand."""

    quoted: set[int] = field(default_factory=set)  # the places of values that are quoted
    bare: set[int] = field(default_factory=set)  # of values that are not quoted
    bare_gaps: set[str] = field(default_factory=set)  # the spellings of gaps that are not
    has_quoted_empty: bool = False
    has_needless: bool = False  # a value is quoted that would be read the same without

    @classmethod
    def of(cls, records: list[Record], separator: str) -> "Quoting":
        found = cls()
        for record in records:
            for place, (cell, is_quoted) in enumerate(zip(record.cells, quoted_cells(record), strict=True)):
                if not is_quoted and is_missing(cell):
                    found.bare_gaps.add(cell)
                elif not is_quoted:
                    found.bare.add(place)
                elif not cell:
                    found.has_quoted_empty = True
                else:
                    found.quoted.add(place)
                    found.has_needless |= not any(mark in cell for mark in f'{separator}"\r\n')
        return found


def find_separator(text: str, is_delimited: bool, decimal: str | None) -> str:
    """The separator that gives the most even rows and the most numbers. `is_delimited` is the name's promise."""
    if declared := re.match(r'"?sep=(.)"?\r?\n', text):
        return declared[1]
    text = text[: 2**18] if text.count("\n", 0, 2**18) > 30 else text[: 2**23]
    merits: dict[str, float] = {}
    for separator in (separator for separator in SEPARATORS if separator in text):
        head = take_head(split_records(standardise(text, separator), separator))
        if not head or (width := usual_width(head)) == 1:
            continue
        cells = [cell.strip() for record in head for cell in record.cells]
        numeric = sum(len(cell) for cell in cells if is_number(cell)) / sum(map(len, cells))
        even = sum(len(record.cells) == width for record in head) / len(head)
        if separator == " ":
            is_headed = numeric and even == 1 and not any(map(is_number, head[0].cells))
            is_quoted = all(quoted_cells(head[0])) and any('" "' in record.text for record in head[:2])
            if numeric < 0.3 and not is_headed and not is_quoted:
                continue  # words
            if merits.get("\t", 0) > 1 and not all(map(is_number, head[-1].cells)):
                continue  # spaces inside the text of cells that tabs part
        if separator not in " \t" and not is_delimited and numeric < 0.1:
            continue  # a list of strings that have punctuation
        if separator in ", " and _is_one_column_of_numbers(head, separator, decimal):
            continue
        merits[separator] = even + numeric
    return max(merits, key=lambda separator: round(merits[separator], 2), default=ONE_COLUMN)


def _is_one_column_of_numbers(head: list[Record], separator: str, decimal: str | None) -> bool:
    """Whether the marks stand inside numbers, as the user, a row that lacks them, or a zero after one shows."""
    rows = [record.cells for record in head]
    is_shown = separator == decimal or any(len(row) == 1 or re.match("0[0-9]", row[1]) for row in rows)
    if len(rows[-1]) > 1 and any(quoted_cells(head[-1])):
        return False
    return is_shown and all(is_number(separator.join(row)) for row in rows[len(rows[0]) == 1 :])
