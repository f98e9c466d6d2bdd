"""Tell a text file's dialect, such as its separator and quoting, from its first lines.

Each separator is tried, and the one that gives the most even rows and the most numbers wins.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from shiftod.tables.numbers import is_missing, is_number
from shiftod.tables.read.outline import RawRow, take_head, usual_width
from shiftod.tables.table import ONE_COLUMN

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LINE_END = r"\r\n|\r|\n"
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

_QUOTED = r'("[^"]*")'


def split_rows(text: str, separator: str) -> Iterator[RawRow]:
    """Split a few rows at a time, of any widths. pyarrow splits the rest, once their width is known."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for match in LINE.finditer(text):
            taken.append(match[0])
            yield match[0]

    csv.field_size_limit(2**31 - 1)
    line, whole_lines = 1, ([each.rstrip("\r\n")] for each in lines())
    for cells in whole_lines if separator == ONE_COLUMN else csv.reader(lines(), delimiter=separator):
        yield RawRow(line, cells, "".join(taken))
        line += len(taken)
        taken.clear()


def inner_quote(text: str, separator: str) -> str:
    """A quote inside a quoted cell is doubled, or else follows a backslash, as from R's write.table."""
    escaped = re.escape(separator)
    or_closing = '|"' if separator == " " else ""
    pattern = rf'"(?<![^{escaped}\r\n]")[^"\r\n]*\\"(?:[^"{escaped}\r\n]{or_closing})'
    return '\\"' if "\\" in text and re.search(pattern, text) else '""'


def standardise(text: str, separator: str) -> str:
    """Respell what a CSV parser would take amiss: aligned columns, padding before a quote, and stray quotes."""
    if separator == " ":
        text = text.replace("\t", " ")
        if text.startswith(" ") or text.endswith(" ") or any(run in text for run in ("  ", "\n ", " \n", " \r")):
            text = re.sub(rf"(?m){_QUOTED}|^ +| +(?=[ \r]|$)", r"\1", text)
    if separator == ONE_COLUMN or '"' not in text:
        return text
    escaped = re.escape(separator)
    text = text.replace(inner_quote(text, separator), '""')
    if separator != " " and f'{separator} "' in text:
        text = re.sub(rf'{_QUOTED}|(?<={escaped}) +(?=")', r"\1", text)
    # In a cell such as "Big" Al, the quotes are part of the text.
    loose = rf'"(?<![^{escaped}\r\n]")[^"{escaped}\r\n]+" *[^" {escaped}\r\n][^{escaped}\r\n]*'
    return text if separator == " " else re.sub(loose, lambda cell: '"' + cell[0].replace('"', '""') + '"', text)


def _quoted_cells(row: RawRow) -> list[bool]:
    """Which of a row's cells stand in quotes."""
    start, quoted = 0, []
    for cell in row.cells:
        quoted.append(row.text.startswith('"', start))
        start += len(cell) + 1 + quoted[-1] * (2 + cell.count('"'))
    return quoted


@dataclass
class Quoting:
    """What some rows show of where quotes stand."""

    quoted: set[int] = field(default_factory=set)  # the places of values that are quoted
    bare: set[int] = field(default_factory=set)  # of values that are not quoted
    bare_gaps: set[str] = field(default_factory=set)  # the spellings of gaps that are not
    has_quoted_empty: bool = False
    has_needless: bool = False  # a value is quoted that would be read the same without

    @classmethod
    def of(cls, rows: list[RawRow], separator: str) -> "Quoting":
        found = cls()
        for row in rows:
            for place, (cell, is_quoted) in enumerate(zip(row.cells, _quoted_cells(row), strict=True)):
                if not is_quoted and is_missing(cell):
                    found.bare_gaps.add(cell)
                elif not is_quoted:
                    found.bare.add(place)
                elif not cell:
                    found.has_quoted_empty = True
                else:
                    found.quoted.add(place)
                    found.has_needless |= not any(special in cell for special in f'{separator}"\r\n')
        return found


def find_separator(text: str, is_delimited: bool, decimal: str | None) -> str:
    """The separator that gives the most even rows and the most numbers. `is_delimited` is the name's promise."""
    if declared := re.match(r'"?sep=(.)"?\r?\n', text):
        return declared[1]
    text = text[: 2**18] if text.count("\n", 0, 2**18) > 30 else text[: 2**23]
    merits: dict[str, float] = {}
    for separator in (separator for separator in SEPARATORS if separator in text):
        head = take_head(split_rows(standardise(text, separator), separator))
        if not head or (width := usual_width(head)) == 1:
            continue
        cells = [cell.strip() for row in head for cell in row.cells]
        numeric = sum(len(cell) for cell in cells if is_number(cell)) / sum(map(len, cells))
        even = sum(len(row.cells) == width for row in head) / len(head)
        if separator == " ":
            is_headed = numeric and even == 1 and not any(map(is_number, head[0].cells))
            is_quoted = all(_quoted_cells(head[0])) and any('" "' in row.text for row in head[:2])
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


def _is_one_column_of_numbers(head: list[RawRow], separator: str, decimal: str | None) -> bool:
    """Whether the separators stand inside numbers, as the user, a row that lacks them, or a zero after one shows."""
    grid = [row.cells for row in head]
    is_shown = separator == decimal or any(len(cells) == 1 or re.match("0[0-9]", cells[1]) for cells in grid)
    if len(grid[-1]) > 1 and any(_quoted_cells(head[-1])):
        return False
    return is_shown and all(is_number(separator.join(cells)) for cells in grid[len(grid[0]) == 1 :])
